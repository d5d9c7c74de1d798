"""Rendered text to data: parse each shape of document once, as a plan with holes, then fill the holes."""
