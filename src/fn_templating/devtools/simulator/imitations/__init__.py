"""Imitations of three common functions, so that a pipeline which uses them needs no Docker."""
