"""Facts about Kubernetes objects: their identity, and when they are ready."""
