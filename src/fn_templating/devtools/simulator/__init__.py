"""Crossplane and the API server, imitated in memory, so that the commands need no cluster."""
