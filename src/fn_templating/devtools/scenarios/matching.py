"""Comparing what a scenario expects, which may be partial, with what is there."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from fn_templating.data.values.absent import Path
from fn_templating.data.values.data import to_json_text
from fn_templating.devtools.simulator.diff import unified
from fn_templating.devtools.simulator.secrets import SeenSecrets, is_secret_field
from fn_templating.errors import did_you_mean
from fn_templating.templates.helpers.regexes import regex_match

_PATTERN = "$matches"
_LONGEST_SHOWN = 200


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
            yield Mismatch(path, "the value differs, and is not shown since it is secret")
        elif isinstance(expected, str) and isinstance(actual, str) and "\n" in expected + actual:
            yield Mismatch(path, "the text differs", unified(expected, actual))
        else:
            yield Mismatch(path, f"expected {shown(expected)}, found {shown(actual)}")


def same(wanted: object, found: object) -> bool:
    """Python takes true for 1, and Kubernetes does not."""
    return wanted == found and to_json_text(wanted) == to_json_text(found)
