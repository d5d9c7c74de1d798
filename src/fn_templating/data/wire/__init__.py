"""Protobuf in and out, without converting what no template reads."""
