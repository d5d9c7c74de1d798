"""What a document that may be hidden could be, judged by the patterns of its kind, key and name.

A skipped branch that spells `kind: Subnet` and the key `subnet-{{ zone }}` could give the live Subnet `subnet-a`.
It could not give a Bucket, so a Bucket that the template drops is deleted as usual.
"""

from collections.abc import Iterable
from typing import Any

from fn_templating.data.kube.identity import (
    CONNECTION_KEY,
    CONNECTION_SECRET_TYPE,
    group_kind,
    group_of,
    kind_text,
)
from fn_templating.data.nested import at
from fn_templating.data.wire.search import type_of
from fn_templating.templates.documents.annotations import GO_META_API_VERSION, META_API_VERSION, READINESS
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches
from fn_templating.templates.tracing.reach import Field, Hidden

CONDITION_KINDS = ("Conditions", "ClaimConditions")
CONNECTION_KINDS = ("ConnectionDetails", "CompositeConnectionDetails")
READY_ANNOTATIONS = [("metadata", "annotations", name) for name in READINESS]
_META_KINDS = frozenset(("Context", "ExtraResources", "Output", *CONDITION_KINDS, *CONNECTION_KINDS))
_META_VERSIONS = frozenset((META_API_VERSION, GO_META_API_VERSION))
_STATUS_DOCUMENT = frozenset(("apiVersion", "kind", "metadata", "status"))


def fields_of(hidden: Hidden) -> list[Field]:
    return [Field(path, landing, hidden.doubt, hidden.is_replaced) for path, landing in hidden.fields]


def under(fields: Iterable[Field], key: str) -> list[Field]:
    """The fields at or below a top-level key, with paths from there."""
    below = (
        one for one in fields if not one.path or (isinstance(one.path[0], str) and matches(one.path[0], key))
    )
    return [one._replace(path=one.path[1:]) for one in below]


def fields_as(hidden: Hidden, kinds: tuple[str, ...], key: str) -> list[Field]:
    """The fields that it would give under key, if it could be of one of these kinds, such as Context."""
    is_spelled = any(kind in hidden.kinds for kind in kinds)
    if is_spelled and (not hidden.keys or kinds == CONNECTION_KINDS):
        return under(fields_of(hidden), key)
    could_be = not hidden.keys and any(could_have_kind(hidden, kind) for kind in kinds)
    return under(fields_of(hidden), key) if could_be else []


def could_have_kind(hidden: Hidden, kind: Any) -> bool:
    return not hidden.kinds or any(matches(pattern, str(kind)) for pattern in hidden.kinds)


def _is_meta(hidden: Hidden) -> bool:
    """Whether it is one of the function's own kinds. Other API groups use some of their names too, such as Output."""
    is_spelled = bool(hidden.kinds and hidden.api_versions)
    return (
        is_spelled and _META_KINDS.issuperset(hidden.kinds) and _META_VERSIONS.issuperset(hidden.api_versions)
    )


def composes(hidden: Hidden, xr: Any) -> bool:
    """Whether it could compose a resource, rather than patch one or write to the XR or the context."""
    if hidden.merges == ("Patch",) or _is_meta(hidden):
        return False
    return bool(hidden.keys) or not _writes_to_xr(hidden, xr)


def _writes_to_xr(hidden: Hidden, xr: Any) -> bool:
    api_version, kind = type_of(xr)
    is_of_xr_type = (
        bool(hidden.kinds)
        and {HOLE, kind}.issuperset(hidden.kinds)
        and all(HOLE in one or group_of(one) == group_of(api_version) for one in hidden.api_versions)
    )
    paths = [path for path, _ in hidden.fields] if is_of_xr_type else []
    is_only_status = bool(paths) and all(path[:1] and path[0] in _STATUS_DOCUMENT for path in paths)
    # With a kind that is printed, only what it says tells it from a resource that has no spec.
    has_status = kind in hidden.kinds or any(
        path[:1] == ("status",) or (path in READY_ANNOTATIONS and not hidden.names) for path in paths
    )
    return is_only_status and has_status


def key_patterns(hidden: Hidden) -> tuple[str, ...]:
    """The patterns of the keys that it could have. Without a name annotation, a key starts with the kind."""
    derived = [f"{kind.lower()}{HOLE}" for kind in hidden.kinds] or [HOLE]
    return hidden.keys or tuple(derived)


def could_give(hidden: Hidden, key: str, live: Any) -> bool:
    """Whether it could be the document of a live object, under that key or by taking the object over."""
    if not could_have_kind(hidden, at(live, "kind")):
        return False
    previous = (name.strip() for names in hidden.previous_keys for name in names.split(","))
    if any(matches(pattern, key) for pattern in (*hidden.keys, *previous)):
        return True
    head, _, last = key.rpartition("/") if "/" in key else (key, "", "")
    is_derived, name = head.partition("/")[0] == kind_text(live).lower(), str(at(live, "metadata", "name"))
    if hidden.names:
        return any(
            matches(pattern, name) or (is_derived and matches(pattern.lower(), last))
            for pattern in hidden.names
        )
    return not hidden.keys or (is_derived and last != name.lower())


def could_give_connection_secret(hidden: Hidden, key: str, live: Any) -> bool:
    is_ours = at(live, "type") == CONNECTION_SECRET_TYPE or key in hidden.keys or key == CONNECTION_KEY
    return CONNECTION_KINDS[0] in hidden.kinds and group_kind(live) == ("", "Secret") and is_ours
