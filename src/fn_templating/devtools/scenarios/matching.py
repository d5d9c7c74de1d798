"""Comparing what a scenario expects, which may be partial, with what is there."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from fn_templating.data.values.absent import Path
from fn_templating.data.values.data import to_json_text
from fn_templating.devtools.simulator.diff import unified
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


def mismatches(wanted: Any, found: Any, path: Path) -> Iterator[Mismatch]:
    """A map needs only the keys that it names, and null means absent. Lists match item by item."""
    if isinstance(wanted, dict) and wanted.keys() == {_PATTERN}:
        if not (isinstance(found, str) and regex_match(found, str(wanted[_PATTERN]))):
            yield Mismatch(path, f"expected a string that matches {wanted[_PATTERN]}, found {shown(found)}")
    elif wanted and isinstance(wanted, dict) and isinstance(found, dict | None):
        for name, member in wanted.items():
            if member is not None and found and name not in found and (hint := did_you_mean(name, found)):
                yield Mismatch((*path, name), f"expected {shown(member)}, found nothing ({hint})")
            else:
                yield from mismatches(member, (found or {}).get(name), (*path, name))
    elif isinstance(wanted, list) and isinstance(found, list):
        if len(wanted) != len(found):
            yield Mismatch(
                path, f"expected a list of {len(wanted)}, found {len(found)}", unified(wanted, found)
            )
        else:
            for index, pair in enumerate(zip(wanted, found, strict=True)):
                yield from mismatches(*pair, (*path, index))
    elif not same(wanted, found):
        if isinstance(wanted, str) and isinstance(found, str) and "\n" in wanted + found:
            yield Mismatch(path, "the text differs", unified(wanted, found))
        else:
            yield Mismatch(path, f"expected {shown(wanted)}, found {shown(found)}")


def same(wanted: object, found: object) -> bool:
    """Python takes true for 1, and Kubernetes does not."""
    return wanted == found and to_json_text(wanted) == to_json_text(found)
