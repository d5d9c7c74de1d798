"""The composition function: a request in, a response out."""
