"""Comparing what a scenario expects, which may be partial, with what is there.

A map whose one key is an operator, such as {$contains: a}, says how to compare a string or a list. No operator
applies to a map, so where a map is found such a key is data like any other.
"""

import json
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from fn_templating.data.values.absent import Path
from fn_templating.data.values.data import to_json_text
from fn_templating.devtools.manifests.files import parse_documents
from fn_templating.devtools.simulator.diff import unified
from fn_templating.devtools.simulator.secrets import SeenSecrets, is_secret_field
from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.helpers.encoding import from_json
from fn_templating.templates.helpers.regexes import regex_match

_PATTERN = "$matches"
_CONTAINS = "$contains"
_LONGEST_SHOWN = 200
_SECRET_DIFFERS = "the value differs, and is not shown since it is secret"


class Mismatch(NamedTuple):
    # Below a step's expect.
    path: Path
    message: str
    diff: list[str] = []  # noqa: RUF012  # Never changed.


def shown(value: object) -> str:
    if value is None:
        return "nothing"
    text = json.dumps(value, ensure_ascii=False, sort_keys=True)
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def mismatches(
    wanted: Any, found: Any, path: Path, secrets: SeenSecrets, *, is_hidden: bool = False
) -> Iterator[Mismatch]:
    """A map needs only the keys that it names, and null means absent. Lists match item by item.

    With is_hidden, the values are secret because of where they are.
    """

    def masked(*sides: str) -> tuple[Any, Any]:
        old, new = sides or ("", "")
        return (
            secrets.masked(wanted, found, old, is_hidden=is_hidden),
            secrets.masked(found, wanted, new, is_hidden=is_hidden),
        )

    if isinstance(wanted, dict) and wanted.keys() == {_PATTERN}:
        if not (isinstance(found, str) and regex_match(found, str(wanted[_PATTERN]))):
            pattern = "(hidden)" if is_hidden else wanted[_PATTERN]
            yield Mismatch(path, f"expected a string that matches {pattern}, found {shown(masked()[1])}")
    elif (operator := _operator(wanted, found)) == _CONTAINS:
        yield from _missing_items(wanted[operator], found, path, secrets, is_hidden=is_hidden)
    elif operator:
        yield from _mismatches_inside(operator, wanted[operator], found, path, secrets, is_hidden=is_hidden)
    elif wanted and isinstance(wanted, dict) and isinstance(found, dict | None):
        for name, member in wanted.items():
            is_below_hidden = is_hidden or is_secret_field(name, wanted, found)
            if member is not None and found and name not in found and (hint := did_you_mean(name, found)):
                expected = secrets.masked(member, None, is_hidden=is_below_hidden)
                yield Mismatch((*path, name), f"expected {shown(expected)}, found nothing ({hint})")
            else:
                below = (found or {}).get(name)
                yield from mismatches(member, below, (*path, name), secrets, is_hidden=is_below_hidden)
    elif isinstance(wanted, list) and isinstance(found, list):
        if len(wanted) != len(found):
            message = f"expected a list of {len(wanted)}, found {len(found)}"
            yield Mismatch(path, message, unified(*masked("expected", "found")))
        else:
            for index, (item, other) in enumerate(zip(wanted, found, strict=True)):
                yield from mismatches(item, other, (*path, index), secrets, is_hidden=is_hidden)
    elif not same(wanted, found):
        expected, actual = masked()
        if expected == actual and expected != wanted:
            yield Mismatch(path, _SECRET_DIFFERS)
        elif isinstance(expected, str) and isinstance(actual, str) and "\n" in expected + actual:
            yield Mismatch(path, "the text differs", unified(expected, actual))
        else:
            yield Mismatch(path, f"expected {shown(expected)}, found {shown(actual)}{_operator_hint(wanted)}")


def _operator(wanted: object, found: object) -> str | None:
    if not isinstance(wanted, dict) or len(wanted) != 1 or isinstance(found, dict):
        return None
    ((name, operand),) = wanted.items()
    return name if name in (_CONTAINS, *_READERS) and operand is not None else None


def _operator_hint(wanted: object) -> str:
    if not (isinstance(wanted, dict) and any(name.startswith("$") for name in wanted)):
        return ""
    return f" (an operator is the only key of its map, and is one of {', '.join((_PATTERN, _CONTAINS, *_READERS))})"


def _missing_items(
    wanted: Any, found: Any, path: Path, secrets: SeenSecrets, *, is_hidden: bool
) -> Iterator[Mismatch]:
    if wanted == []:
        yield Mismatch(path, f"{_CONTAINS} names no item, so it could not fail")
    for item in wanted if isinstance(wanted, list) else [wanted]:
        if isinstance(found, list) and any(not any(mismatches(item, one, (), secrets)) for one in found):
            continue
        # The item has no one counterpart, and may be a near miss of any secret in the list.
        expected = secrets.masked(item, None, is_hidden=is_hidden or secrets.are_in(found))
        actual = secrets.masked(found, None, is_hidden=is_hidden)
        hint = f" (for a part of a string, use {_PATTERN})" if isinstance(found, str) else ""
        yield Mismatch(path, f"expected a list that contains {shown(expected)}, found {shown(actual)}{hint}")


def _from_yaml(text: str) -> Any:
    documents = [document.data for document in parse_documents(text, "the text")]
    return documents[0] if len(documents) == 1 else documents or None


_READERS: dict[str, Callable[[str], Any]] = {"$json": from_json, "$yaml": _from_yaml}


def _mismatches_inside(
    operator: str, wanted: Any, found: Any, path: Path, secrets: SeenSecrets, *, is_hidden: bool
) -> Iterator[Mismatch]:
    expected = f"expected a string of {operator.removeprefix('$').upper()}"
    if not isinstance(found, str):
        yield Mismatch(path, f"{expected}, found {shown(secrets.masked(found, None, is_hidden=is_hidden))}")
        return
    # A secret that is taken apart is no longer recognised, so nothing of such a text is shown, not even its keys.
    is_hidden = is_hidden or secrets.are_in(found)
    try:
        data = _READERS[operator](found)
    except Fault as fault:
        what = "other text, which is secret" if is_hidden else f"{shown(found)} ({fault.message})"
        yield Mismatch(path, f"{expected}, found {what}")
        return
    for mismatch in mismatches(wanted, data, (*path, operator), secrets, is_hidden=is_hidden):
        yield Mismatch(mismatch.path, _SECRET_DIFFERS) if is_hidden else mismatch


def same(wanted: object, found: object) -> bool:
    """Python takes true for 1, and Kubernetes does not."""
    return wanted == found and to_json_text(wanted) == to_json_text(found)
