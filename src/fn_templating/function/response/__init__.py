"""A draft to the bytes of a response, with the debug report, and with secrets kept out of what people read."""
