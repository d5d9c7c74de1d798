"""Serving the function over gRPC."""
