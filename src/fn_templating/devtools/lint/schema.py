"""Answers what a definition says about a path in an object. With no definition, any path may exist."""

import difflib
import enum
import re
from collections.abc import Iterable, Iterator
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, member_schema
from fn_templating.data.nested import at
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.manifests.definitions import Definition, Scope, ServedKind
from fn_templating.devtools.manifests.objects import Object, without
from fn_templating.errors import nearest


class Wild(enum.Enum):
    """A step of a path that the template does not spell."""

    ITEM = "each item of a loop"
    KEY = "a computed key"


Step = str | int | Wild
Path = tuple[Step, ...]

_FREE = {PRESERVES_UNKNOWN: True}
_STRINGS = {"type": "object", "additionalProperties": {"type": "string"}}
_METADATA: Object = {"labels": _STRINGS, "annotations": _STRINGS} | dict.fromkeys(
    """name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp
    deletionGracePeriodSeconds ownerReferences finalizers managedFields selfLink""".split(),
    _FREE,
)
_EMBEDDED = ("apiVersion", "kind", "metadata")
_MOST_LISTED = 8


def spelling(path: Path) -> str:
    text = ""
    for step in path:
        text = f"{text}[*]" if isinstance(step, Wild) else path_text((step,), text)
    return text


def slip_of(word: str, known: Iterable[str], closeness: float = 0.8) -> str | None:
    """Find the known word that this one is probably a typo of, being a letter or so away. Otherwise give None."""
    by_lower = {one.lower(): one for one in known if abs(len(one) - len(word)) <= 1 and one != word}
    found = difflib.get_close_matches(word.lower(), by_lower, n=1, cutoff=closeness)
    return by_lower[found[0]] if found else None


class Schema:
    """The schema of one version of a kind. Paths start below the object, as `("spec", "region")` does."""

    def __init__(
        self,
        api_version: str = "",
        kind: str = "",
        definition: ServedKind | None = None,
        *,
        is_xr: bool = True,
    ) -> None:
        self.api_version = api_version
        self.kind = kind
        self._root: Object = _FREE
        self._own: Any = None
        self._found: dict[Path, Object | None] = {}
        if definition and api_version in definition.schemas:
            served = definition.schemas[api_version]
            # Crossplane drops the namespace of a composed resource that cannot have one.
            has_namespace = definition.scope is Scope.NAMESPACED or not is_xr
            metadata = _METADATA if has_namespace else without(_METADATA, "namespace")
            self._root = served | {
                "properties": served["properties"] | {"metadata": {"properties": metadata}}
            }
        if is_xr and isinstance(definition, Definition) and self.is_known:
            versions = definition.source.data["spec"]["versions"]
            version = next(one for one in versions if api_version.endswith(f"/{one['name']}"))
            self._own = at(version, "schema", "openAPIV3Schema")

    @property
    def is_known(self) -> bool:
        return self._root is not _FREE

    def of(self, path: Path) -> Object | None:
        """Give the schema of the field at a path, or None if the API server would never store that field."""
        if path not in self._found:
            holder = self.of(path[:-1]) if path else None
            self._found[path] = holder and _member(holder, path[-1]) if path else self._root
        return self._found[path]

    def first_undeclared(self, path: Path) -> Path:
        """The shortest start of path that does not exist."""
        return next((path[:end] for end in range(1, len(path)) if self.of(path[:end]) is None), path)

    def has_wrong_shape(self, path: Path) -> bool:
        """Say whether an undeclared path treats a value as the wrong type, such as a list as a map."""
        return isinstance(path[-1], int) or (self.of(path[:-1]) or {}).get("type", "object") != "object"

    def is_slip(self, path: Path) -> bool:
        """Say whether the last step of a path looks like a typo of a declared field."""
        return slip_of(str(path[-1]), (self.of(path[:-1]) or {}).get("properties", ())) is not None

    def likely_meant(self, path: Path) -> str | None:
        """Guess what an undeclared field was meant to be: a similar name beside it, or the same name one level down."""
        known, name = (self.of(path[:-1]) or {}).get("properties", {}), str(path[-1])
        below = (f"{other}.{name}" for other in known if at(known, other, "properties", name) is not None)
        return nearest(name, known) or next(below, None)

    def hint_for(self, path: Path) -> str:
        parent = self.of(path[:-1]) or {}
        if path == ("metadata", "namespace"):
            return "this XR is cluster-scoped; a claim's namespace is in spec.claimRef.namespace"
        if parent.get("type") == "array":
            return f"{spelling(path[:-1])} is a list, not a map"
        if isinstance(path[-1], int):
            return f"{spelling(path[:-1])} is of type {parent.get('type')}, not a list"
        if meant := self.likely_meant(path):
            return f"did you mean '{meant}'?"
        if not (known := list(parent.get("properties", ()))):
            return f"{spelling(path[:-1])} is of type {parent.get('type')}, with no fields"
        more = ", ..." if len(known) > _MOST_LISTED else ""
        return f"the fields there are {', '.join(known[:_MOST_LISTED])}{more}"

    def optional_parts(self, path: Path) -> Iterator[Path]:
        """Yield each start of `path` that a valid XR can lack. The fields that Crossplane adds are not counted."""
        if path[:1] not in (("spec",), ("status",)) or self._is_crossplanes(path):
            return
        for length in range(2, len(path) + 1):
            parent, step = self.of(path[: length - 1]), path[length - 1]
            member = parent and _member(parent, step)
            if not parent or not member or member is _FREE:
                return
            is_sure = not isinstance(step, str) or step in parent.get("required", ()) or "default" in member
            if not is_sure and at(parent, "default", str(step)) is None:
                yield path[:length]

    def is_editable(self, path: Path) -> bool:
        """Say whether a user can change this field of the XR after creating it."""
        if path[:2] in (("metadata", "labels"), ("metadata", "annotations")):
            return len(path) > 2 and "crossplane.io/" not in str(path[2])
        if path[:1] != ("spec",) or len(path) < 2 or self._is_crossplanes(path) or not self.of(path):
            return False
        return not any(self._pins(path[:length], path[length:]) for length in range(len(path) + 1))

    def _is_crossplanes(self, path: Path) -> bool:
        """Say whether a path is under a field that Crossplane adds to the XR, and that the XRD's author did not
        declare.
        """
        if not self.is_known:
            return path[1:2] in (("claimRef",), ("crossplane",))
        return len(path) > 1 and at(self._own, "properties", str(path[0]), "properties", str(path[1])) is None

    def _pins(self, holder: Path, below: Path) -> bool:
        """Say whether the schema at `holder` forbids changing the field `below` it, as `self == oldSelf` does."""
        schema = (self.of(holder) if holder else self._own) or {}
        rules = schema.get("x-kubernetes-validations")
        fields = ["".join(f".{step}" for step in below[:length]) for length in range(len(below) + 1)]
        for rule in rules if isinstance(rules, list) else ():
            for left, right in re.findall(r"([\w.]+)\s*==\s*([\w.]+)", str(at(rule, "rule"))):
                if any({left, right} == {f"self{field}", f"oldSelf{field}"} for field in fields):
                    return True
        return not below and len(schema.get("enum", ())) == 1


def _member(schema: Object, step: Step) -> Object | None:
    if isinstance(step, Wild):
        return member_schema(schema, None) or _FREE
    is_list = schema.get("type") == "array"
    if (found := member_schema(schema, step if is_list else str(step))) is not None:
        return found or _FREE
    if schema.get("x-kubernetes-embedded-resource") and step in _EMBEDDED:
        return _FREE
    is_open = schema.get(PRESERVES_UNKNOWN) or not schema.keys() & {"type", "properties"}
    return _FREE if is_open or (isinstance(step, int) and schema.get("type") in ("string", "array")) else None


def request_fields(path: Path) -> list[str] | None:
    """The fields at this path in a request, or None where it holds a map, a list or free data."""
    message = fnv1.RunFunctionRequest.DESCRIPTOR
    for step in path:
        is_map = message.GetOptions().map_entry
        field = message.fields_by_camelcase_name.get("value" if is_map else str(step))
        if field is None or field.message_type is None or field.message_type.name == "Struct":
            return None
        message = field.message_type
        if field.is_repeated and not message.GetOptions().map_entry:
            return None
    return None if message.GetOptions().map_entry else list(message.fields_by_camelcase_name)
