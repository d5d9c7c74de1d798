"""Comparing what a scenario expects, which may be partial, with what is there.

A map whose one key is an operator, such as {$contains: a}, says how to compare a string or a list. No operator
applies to a map, so where a map is found such a key is data like any other.
"""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fn_templating.data.values.absent import Path
from fn_templating.data.values.data import to_json_text
from fn_templating.devtools.manifests.files import parse_documents
from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.simulator.diff import unified
from fn_templating.devtools.simulator.secrets import SeenSecrets, is_secret_field, mask
from fn_templating.errors import Fault, did_you_mean
from fn_templating.templates.helpers.encoding import from_json
from fn_templating.templates.helpers.regexes import regex_match

_PATTERN = "$matches"
_CONTAINS = "$contains"
_LONGEST_SHOWN = 200
_SECRET_DIFFERS = "the value differs, and is not shown since it is secret"


class Mismatch(NamedTuple):
    """One expectation that does not hold."""

    # The path starts below the step's `expect`.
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
    """Give each place where `found` does not match `wanted`.

    A map needs only the keys that `wanted` names, and null means absent. Lists match item by item. `is_hidden` says
    that the values are secret because of where they are, as in a Secret's data.
    """
    return _Matcher(secrets, is_hidden).compare(wanted, found, path)


@dataclass(frozen=True)
class _Matcher:
    """Compares values, and words each mismatch so that it shows no secret."""

    secrets: SeenSecrets
    is_hidden: bool = False

    def compare(self, wanted: Any, found: Any, path: Path) -> Iterator[Mismatch]:
        if isinstance(wanted, dict) and wanted.keys() == {_PATTERN}:
            yield from self._pattern(wanted, found, path)
        elif (operator := _operator(wanted, found)) == _CONTAINS:
            yield from self._contained_items(wanted[operator], found, path)
        elif operator:
            yield from self._inside_text(operator, wanted[operator], found, path)
        elif wanted and isinstance(wanted, dict) and isinstance(found, dict | None):
            yield from self._maps(wanted, found, path)
        elif isinstance(wanted, list) and isinstance(found, list):
            yield from self._lists(wanted, found, path)
        elif not same(wanted, found):
            yield self._difference(wanted, found, path)

    def _hiding(self, is_secret: bool) -> "_Matcher":
        return replace(self, is_hidden=self.is_hidden or is_secret)

    def _masked(self, value: Any, other: Any = None, side: str = "") -> Any:
        return self.secrets.masked(value, other, side, is_hidden=self.is_hidden)

    def _pattern(self, wanted: Object, found: Any, path: Path) -> Iterator[Mismatch]:
        if not (isinstance(found, str) and regex_match(found, str(wanted[_PATTERN]))):
            pattern, actual = mask() if self.is_hidden else wanted[_PATTERN], self._masked(found, wanted)
            yield Mismatch(path, f"expected a string that matches {pattern}, found {shown(actual)}")

    def _maps(self, wanted: Object, found: Object | None, path: Path) -> Iterator[Mismatch]:
        for name, member in wanted.items():
            below = self._hiding(is_secret_field(name, wanted, found))
            if member is not None and found and name not in found and (hint := did_you_mean(name, found)):
                yield Mismatch(
                    (*path, name), f"expected {shown(below._masked(member))}, found nothing ({hint})"
                )
            else:
                yield from below.compare(member, (found or {}).get(name), (*path, name))

    def _lists(self, wanted: list[Any], found: list[Any], path: Path) -> Iterator[Mismatch]:
        if len(wanted) != len(found):
            diff = unified(self._masked(wanted, found, "expected"), self._masked(found, wanted, "found"))
            yield Mismatch(path, f"expected a list of {len(wanted)}, found {len(found)}", diff)
            return
        for index, (item, other) in enumerate(zip(wanted, found, strict=True)):
            yield from self.compare(item, other, (*path, index))

    def _difference(self, wanted: Any, found: Any, path: Path) -> Mismatch:
        expected, actual = self._masked(wanted, found), self._masked(found, wanted)
        if expected == actual and expected != wanted:
            return Mismatch(path, _SECRET_DIFFERS)
        if isinstance(expected, str) and isinstance(actual, str) and "\n" in expected + actual:
            return Mismatch(path, "the text differs", unified(expected, actual))
        return Mismatch(path, f"expected {shown(expected)}, found {shown(actual)}{_operator_hint(wanted)}")

    def _contained_items(self, wanted: Any, found: Any, path: Path) -> Iterator[Mismatch]:
        if wanted == []:
            yield Mismatch(path, f"{_CONTAINS} names no item, so it could not fail")
        for item in wanted if isinstance(wanted, list) else [wanted]:
            if isinstance(found, list) and any(not any(self.compare(item, one, ())) for one in found):
                continue
            # The item could be a near miss of any secret in the list, so it is hidden if the list has one.
            expected = shown(self._hiding(self.secrets.are_in(found))._masked(item))
            actual = shown(self._masked(found))
            hint = f" (for a part of a string, use {_PATTERN})" if isinstance(found, str) else ""
            yield Mismatch(path, f"expected a list that contains {expected}, found {actual}{hint}")

    def _inside_text(self, operator: str, wanted: Any, found: Any, path: Path) -> Iterator[Mismatch]:
        expected = f"expected a string of {operator.removeprefix('$').upper()}"
        if not isinstance(found, str):
            yield Mismatch(path, f"{expected}, found {shown(self._masked(found))}")
            return
        # A secret that is taken apart is no longer recognised, so nothing of such a text is shown, not even its keys.
        inside = self._hiding(self.secrets.are_in(found))
        try:
            data = _READERS[operator](found)
        except Fault as fault:
            what = "other text, which is secret" if inside.is_hidden else f"{shown(found)} ({fault.message})"
            yield Mismatch(path, f"{expected}, found {what}")
            return
        for mismatch in inside.compare(wanted, data, (*path, operator)):
            yield Mismatch(mismatch.path, _SECRET_DIFFERS) if inside.is_hidden else mismatch


def _operator(wanted: object, found: object) -> str | None:
    if not isinstance(wanted, dict) or len(wanted) != 1 or isinstance(found, dict):
        return None
    ((name, operand),) = wanted.items()
    return name if name in (_CONTAINS, *_READERS) and operand is not None else None


def _operator_hint(wanted: object) -> str:
    if not (isinstance(wanted, dict) and any(name.startswith("$") for name in wanted)):
        return ""
    return f" (an operator is the only key of its map, and is one of {', '.join((_PATTERN, _CONTAINS, *_READERS))})"


def _from_yaml(text: str) -> Any:
    documents = [document.data for document in parse_documents(text, "the text")]
    return documents[0] if len(documents) == 1 else documents or None


_READERS: dict[str, Callable[[str], Any]] = {"$json": from_json, "$yaml": _from_yaml}


def same(wanted: object, found: object) -> bool:
    """Whether two values are equal as Kubernetes sees them. Unlike Python, it does not take true for 1."""
    return wanted == found and to_json_text(wanted) == to_json_text(found)
