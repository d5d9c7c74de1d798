"""Template text to documents, in both dialects. Nothing here knows of requests or of live resources."""
