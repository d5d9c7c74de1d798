"""The text that a step's progress, notes and resources are made of, for telling which of it is secret."""

from collections.abc import Iterator
from typing import Any

from fn_templating.data.values.data import as_text
from fn_templating.function.desired.draft import Draft
from fn_templating.function.notes import THE_STATUS, Notes
from fn_templating.templates.outline.lines import HOLE


def keys_in(draft: Draft) -> set[str]:
    """The keys that the step's documents give. A renamed resource may live under another key."""
    return {resource.name for resource in draft.composed} | {
        one.name for one in draft.others if one.is_resource and one.name not in draft.notes.kept
    }


def names_in_notes(notes: Notes) -> set[str]:
    """The keys, reasons for waits and names of fields that the notes mention."""
    names = {*notes.hidden, *notes.adopted, *notes.unready, *notes.status_places}
    fields = (*notes.uncertain_desired, *notes.uncertain_context, *notes.uncertain_status)
    paths = (*(field.path for field in fields), *notes.context_waits)
    names.update(step for path in paths for step in path if isinstance(step, str))
    waits = {wait for group in notes.hidden.values() for wait in group}
    for dependent in notes.dependents:
        names.update([dependent.key], *dependent.paths)
        waits.update(dependent.causes)
    for progress in (*notes.waiting.values(), *notes.held.values()):
        names.update(progress.held_fields, [progress.name] * progress.is_resource)
        waits.update(progress.waits, progress.held_for)
    return names.union(str(part) for wait in waits for part in (wait.subject, *wait.path)) - {
        "",
        HOLE,
        THE_STATUS,
    }


def values_in(draft: Draft) -> set[str]:
    """Every string and number that the step writes to resources, the XR, the context and an Operation's output."""
    status = {name: part for name, part in (draft.status or {}).items() if name != "debug"}
    return set(leaves([draft.resources, status, draft.context, draft.output]))


def differing_fields(data: dict[str, Any], other: Any) -> Iterator[tuple[str, ...]]:
    """The path of each field that other lacks, or has with another value. A list counts as one value."""
    for key, member in data.items():
        rival = other.get(key) if isinstance(other, dict) else None
        if member is rival or member == rival:
            continue
        if isinstance(member, dict):
            yield from ((key, *path) for path in differing_fields(member, rival))
        else:
            yield (key,)


def leaves(value: Any) -> Iterator[str]:
    """The keys, strings and numbers at any depth."""
    if isinstance(value, dict | list):
        for member in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from leaves(member)
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        yield as_text(value)
