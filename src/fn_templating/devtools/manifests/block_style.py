"""Writing data as YAML that a person can review, with text of several lines in literal blocks.

PyYAML's emitter will not do, since it puts a whole template on one quoted line if that has a tab, an emoji or a
trailing space.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, Self

from fn_templating.data.yaml import dump

# What YAML refuses in a block, or would read as a line break.
_UNFIT = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff"
_WORD = re.compile(r"[\w./-]+", re.ASCII)


class Commented(str):
    """Text that is written with a comment above it, when it is an item of a list."""

    comment: str

    def __new__(cls, text: str, comment: str) -> Self:
        made = super().__new__(cls, text)
        made.comment = comment
        return made


def block_lines(data: dict[str, Any] | list[Any]) -> Iterator[str]:
    """The lines of a map or a list that is not empty, at the margin."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _entry(f"{_scalar(key)}:", value)
        return
    for item in data:
        if isinstance(item, Commented):
            yield f"# {_scalar(item.comment)}"
        yield from _entry("-", item)


def _entry(lead: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list) and value:
        lines = block_lines(value)
        if lead == "-" and isinstance(value, dict):
            yield f"- {next(lines)}"
        else:
            yield lead
        yield from lines if isinstance(value, list) and lead != "-" else map(_indented, lines)
    elif isinstance(value, str) and "\n" in value and value.strip() and not re.search(f"[{_UNFIT}]", value):
        yield from _literal(lead, value)
    else:
        yield f"{lead} {_scalar(value)}"


def _literal(lead: str, text: str) -> Iterator[str]:
    depth = "2" if text[0] in " \t\n" else ""
    ending = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
    yield f"{lead} |{depth}{ending}"
    yield from map(_indented, text.removesuffix("\n").split("\n"))
    if ending == "+":
        # Without this line, blank lines that follow in the file would become part of the text.
        yield "# The blank lines above are part of the text."


def _indented(line: str) -> str:
    return f"  {line}" if line else ""


@cache
def _needs_no_quotes(word: str) -> bool:
    return dump([word]) == f"- {word}\n"


def _scalar(value: Any) -> str:
    if not isinstance(value, str):
        return dump(value).rstrip()
    if _WORD.fullmatch(value) and _needs_no_quotes(str(value)):
        return value
    escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("\t", "\\t")
    return '"' + re.sub(f"[{_UNFIT}]", lambda found: f"\\u{ord(found[0]):04x}", escaped) + '"'
