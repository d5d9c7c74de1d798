"""The project that `init` makes. Its JSON schemas are generated, and its other files are in `files/`."""
