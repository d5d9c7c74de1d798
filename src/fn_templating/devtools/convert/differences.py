"""Finds the places where two results differ, and describes them without showing a secret."""

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from fn_templating.data.values.absent import Path, path_text
from fn_templating.data.values.data import type_name
from fn_templating.devtools.manifests.objects import Object, is_secret
from fn_templating.devtools.simulator.secrets import SeenSecrets

# This is the value at a place that one of the results does not have.
NOTHING: Any = object()
_WIDEST = 300


class Difference(NamedTuple):
    """One place where the two versions differ, with each value as it is shown."""

    where: str
    original: str
    converted: str
    # Whether a whole resource is gone. A summary shows those first, so that no other difference hides one.
    is_loss: bool = False


def described(
    wanted: Object, path: Path, old: Any, new: Any, secrets: SeenSecrets, cause: str = ""
) -> Difference:
    """Describe a place where the converted version does not give what is wanted."""
    hidden = path[0] == "connection details" or _in_secret(wanted, path) or secrets.are_in([old, new])
    converted = _shown(new, hidden) + secrets.redacted(cause)
    return Difference(secrets.redacted(named(path)), _shown(old, hidden), converted, _is_loss(path, new))


def without_nulls(value: Any) -> Any:
    """A null field and a field that is left out mean the same to Kubernetes."""
    if isinstance(value, list):
        return [without_nulls(item) for item in value]
    if not isinstance(value, dict):
        return value
    inner = {key: without_nulls(item) for key, item in value.items() if item is not None}
    return {key: item for key, item in inner.items() if item or key not in ("annotations", "metadata")}


def differing(old: Any, new: Any, path: Path) -> Iterator[tuple[Path, Any, Any]]:
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        for key in sorted(old.keys() | new.keys()):
            if path != ("ready",) or (key in old and key in new):
                yield from differing(old.get(key, NOTHING), new.get(key, NOTHING), (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from differing(*pair, (*path, position))
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield path, old, new


def _is_loss(path: Path, new: Any) -> bool:
    return path[0] == "resources" and len(path) == 2 and new is NOTHING


def _in_secret(value: Any, path: Path) -> bool:
    for step in path[:-1]:
        value = value[step]
        if isinstance(value, dict) and is_secret(value):
            return bool({"data", "stringData"} & set(path))
    return False


def named(path: Path) -> str:
    return path_text(path[1:], str(path[0]))


def _shown(value: Any, hidden: bool) -> str:
    if value is NOTHING:
        return "nothing"
    if hidden or (isinstance(value, dict | list) and "'Secret'" in str(value)):
        return f"{type_name(value)} (hidden)"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _WIDEST else f"{text[:_WIDEST]}..."
