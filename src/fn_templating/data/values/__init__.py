"""What templates compute with: request data, absent values, and text with holes."""
