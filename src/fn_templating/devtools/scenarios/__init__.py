"""Tests of Compositions, written as YAML: what happens in the cluster, and what must follow."""
