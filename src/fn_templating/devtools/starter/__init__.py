"""The project that `init` makes. Its files are in `files/`, but for the JSON schemas, which are generated."""
