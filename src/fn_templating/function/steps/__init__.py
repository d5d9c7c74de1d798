"""One pipeline step in each dialect, from its input to a draft of the response."""
