"""Where template text comes from: the input itself, a ConfigMap, a folder or the environment."""
