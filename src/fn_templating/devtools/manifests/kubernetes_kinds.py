"""The schemas of Kubernetes' own kinds, which have no CRD. tools/generate_kubernetes_kinds.py writes their file."""

import functools
import json
from pathlib import Path
from typing import Any, NamedTuple

from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.manifests.openapi import inlined

FILE = Path(__file__).with_suffix(".json")


class KubernetesKind(NamedTuple):
    """The scope and the schemas of one of Kubernetes' own kinds."""

    is_namespaced: bool
    # By apiVersion.
    schemas: dict[str, Object]


@functools.cache
def _data() -> Any:
    return json.loads(FILE.read_bytes())


def names() -> list[tuple[str, str]]:
    """List the group and the name of each kind."""
    return [(group, kind) for group, _, kind in (name.rpartition("/") for name in _data()["kinds"])]


@functools.cache
def find(group: str, kind: str) -> KubernetesKind | None:
    found, types = _data()["kinds"].get(f"{group}/{kind}"), _data()["types"]
    if found is None:
        return None
    schemas = {version: inlined({"$ref": name}, types) for version, name in found["versions"].items()}
    return KubernetesKind(found["namespaced"], schemas)
