"""Reads YAML text as JSON-like data."""

from typing import Any

from fn_templating import limits
from fn_templating.data.yaml import scalars, tree


def load_all(text: str) -> list[Any]:
    """Read every document in the text. An empty document gives None, and of two equal keys the last wins."""
    return [to_data(root) for root in tree.parse(text)]


def to_data(node: tree.Node, depth: int = 0) -> Any:
    if isinstance(node, tree.Scalar):
        return tree.scalar_value(node)
    limits.check_depth(depth)
    if not isinstance(node, tree.Mapping):
        return [to_data(child, depth + 1) for child in node.children]
    data: dict[str, Any] = {}
    for key, child in node.pairs():
        value = to_data(child, depth + 1)
        if tree.is_merge_key(key):
            for merged in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(merged, dict):
                    raise tree.YamlFault("<< needs a map, or a list of maps", tree.line_of(key))
                data.update(merged)
        elif isinstance(key, tree.Scalar):
            data[scalars.key_text(tree.scalar_value(key))] = value
        else:
            raise tree.YamlFault("a key must be a scalar", tree.line_of(key))
    return data
