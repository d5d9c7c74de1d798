"""Says what a patch of the XR's status meets there: the XRD's schema, and what earlier steps have written."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any

from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, member_schema
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Path, path_text
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.patches.legacy import is_patching
from fn_templating.devtools.convert.patches.model import path_of
from fn_templating.devtools.manifests.files import Document

# Crossplane adds these to the status that an XRD declares.
_CROSSPLANES = ("conditions", "connectionDetails", "claimConditionTypes")


def is_declared(xr_schema: Mapping[str, Any], path: Path) -> bool:
    """Whether the API server keeps the XR's field at this path."""
    schema: Any = xr_schema
    if len(path) < 2 or path[1] in _CROSSPLANES:
        return True
    for step in path:
        if (below := member_schema(schema, step)) is None:
            return schema is not xr_schema and bool(schema.get(PRESERVES_UNKNOWN))
        schema = below
    return True


def check_adds_to_no_earlier_step(path: Path, merges: bool, earlier_steps: Sequence[Document]) -> None:
    """A template's list replaces that of an earlier step, so it would lose what that step put there."""
    own = _up_to_list(path)
    if own == path and not merges:
        return
    for step in earlier_steps:
        for other in map(_up_to_list, _status_paths(step.data)):
            if other[: len(own)] == own[: len(other)]:
                raise Unconvertible(
                    f"this adds to {path_text(own)}, which the step {step.data.get('step')} also patches",
                    hint="move the patches of this field into one step",
                )


def _up_to_list(path: Path) -> Path:
    return tuple(takewhile(lambda step: isinstance(step, str), path))


def _status_paths(step: Any) -> Iterator[Path]:
    """Give the fields of the XR's status that a step of patches writes. The step may be one that is refused."""
    given = step["input"] if is_patching(step) else {}
    owners = [*_listed(given, "resources"), *_listed(given, "patchSets"), given.get("environment")]
    for owner in owners:
        to_xr = ("ToCompositeFieldPath", "CombineToComposite")
        types = (*to_xr, "FromEnvironmentFieldPath") if owner is owners[-1] else to_xr
        for patch in _listed(owner, "patches"):
            if at(patch, "type") in types:
                with suppress(Unconvertible):
                    yield path_of(str(patch.get("toFieldPath") or patch.get("fromFieldPath")))


def _listed(owner: Any, field: str) -> list[Any]:
    found = at(owner, field)
    return found if isinstance(found, list) else []
