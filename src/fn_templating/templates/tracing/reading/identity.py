"""Which resource a document may be, judged by the kind, key and name that its text spells."""

from collections.abc import Sequence

from fn_templating.templates.documents import annotations
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.lines import HOLE, Part, Role
from fn_templating.templates.outline.passage import is_literal
from fn_templating.templates.tracing.doubt import Doubt, union
from fn_templating.templates.tracing.reach import FieldPath, Hidden, Landing
from fn_templating.templates.tracing.reading.marked import MarkedDocument
from fn_templating.templates.tracing.sketch import Kind, Region

_ANNOTATIONS = ("metadata", "annotations")
_GIVEN_KEY = [(*_ANNOTATIONS, name) for name in (*annotations.NAMES, annotations.MERGE)]
# Without a name annotation, the key is derived from these.
_DERIVED_KEY = [
    ("kind",),
    ("metadata",),
    *(("metadata", name) for name in ("name", "generateName", "namespace", "annotations")),
]
_DECIDING = (Landing.VALUE, Landing.SKIPPED, Landing.TEXT)


def key_paths(document: MarkedDocument) -> Sequence[lines.Path]:
    """The fields that say which resource the document is."""
    return _GIVEN_KEY if patterns(document.real.parts, annotations.NAMES) else [*_GIVEN_KEY, *_DERIVED_KEY]


def doubt_about_key(document: MarkedDocument) -> Doubt:
    """If the key of the document is uncertain, this also notes that the one it stands in for may be hidden."""
    parts, paths = document.real.parts, key_paths(document)
    doubt = union(one.doubt for one in document.fields if one.path in paths and one.landing in _DECIDING)
    if doubt:
        scalars = [part._replace(text=HOLE) if part in document.uncertain else part for part in parts]
        document.hidden.append(described(scalars, Region(Kind.VALUE, doubt), ()))
    return doubt


def patterns(parts: list[Part], names: Sequence[str], above: lines.Path = _ANNOTATIONS) -> tuple[str, ...]:
    """The patterns of the values at any of these names."""
    size = len(above)
    found = (p for p in parts if p.path[:size] == above and p.path[size:] and p.path[size] in names)
    scalars = (part for part in found if part.role not in (Role.KEY, Role.ANCHOR))
    return tuple(
        dict.fromkeys(p.text if p.role is Role.VALUE and is_literal(p.text) else HOLE for p in scalars)
    )


def described(parts: list[Part], region: Region, fields: tuple[tuple[FieldPath, Landing], ...]) -> Hidden:
    # Annotations that are printed as a whole may say that the document is a patch.
    is_printed = any(p.path in (_ANNOTATIONS[:1], _ANNOTATIONS) and HOLE in p.text for p in parts)
    return Hidden(
        region.doubt,
        region.lineno,
        kinds=patterns(parts, ["kind"], ()),
        api_versions=patterns(parts, ["apiVersion"], ()),
        keys=patterns(parts, annotations.NAMES),
        previous_keys=patterns(parts, [annotations.PREVIOUS_NAME]),
        names=patterns(parts, ["name"], ("metadata",)),
        merges=patterns(parts, [annotations.MERGE]) or (HOLE,) * is_printed,
        fields=fields,
        is_replaced=region.is_replaced,
        runs=frozenset([region.run] if region.run else ()),
    )
