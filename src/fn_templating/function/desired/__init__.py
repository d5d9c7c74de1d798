"""Documents to desired state: keys, merges, waiting, readiness, and what must not be deleted."""
