"""Finds entries in PyYAML's tree of nodes, which knows where each is written."""

from typing import Any

import yaml


def child(node: yaml.Node | None, *path: str) -> Any:
    """Return the node under these keys, or None."""
    for name in path:
        node = next((value for key, value in pairs(node) if key.value == name), None)
    return node


def pairs(node: yaml.Node | None) -> list[tuple[Any, Any]]:
    return node.value if isinstance(node, yaml.MappingNode) else []
