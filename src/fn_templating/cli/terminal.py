"""Everything that the commands print for a person goes through this module.

Much of that text quotes an XR or a template. It must not steer the terminal or give a command to a CI runner, so it
is escaped on its way out. Our own colour codes get past that because `style` wraps them in a random mark, which no
other text can forge. click drops the colour if the stream is not a terminal.
"""

import os
import re
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import click

from fn_templating.errors import Fault, Location

_LINES_AROUND = 2
_WIDEST_LINE = 160
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_MARK = secrets.token_hex(8)
# Control characters other than the tab and the line feed, those that reorder or break a line, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# GitHub Actions obeys :: at the start of a line, and ##[ anywhere. Other runners obey ##vso[ and ##teamcity[.
_COMMAND = re.compile(r"^(?:[^\S\n]|\x1b\[[\d;]*m)*+:(?=:)|#(?=#\w*\[)", re.MULTILINE)
_redacted: ContextVar[Callable[[str], str]] = ContextVar("redacted", default=str)


def style(text: str, **look: Any) -> str:
    """Use this in place of click.style, whose codes would be escaped like any others."""
    start, end = click.style("\0", **look).split("\0")
    return f"{_MARK}{start}{_MARK}{text}{_MARK}{end}{_MARK}"


@contextmanager
def redacting(redacted: Callable[[str], str]) -> Iterator[None]:
    """Pass all that is printed inside the block through `redacted`, and any fault that ends the block too."""
    token = _redacted.set(redacted)
    try:
        yield
    except Fault as fault:
        fault.message, fault.hint = redacted(fault.message), fault.hint and redacted(fault.hint)
        raise
    finally:
        _redacted.reset(token)


def printable(text: str) -> str:
    """Redact and escape the text, and let the colour codes from style() through."""
    parts = text.split(_MARK)
    parts[::2] = (escaped(_redacted.get()(part)) for part in parts[::2])
    return _COMMAND.sub(lambda found: f"{found[0]}\\", "".join(parts))


def escaped(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line that may hold the marks of style()."""
    click.echo(printable(text), err=err, color=False if os.environ.get("NO_COLOR") else None)


def emit(text: str) -> None:
    """Write data to standard output as it is, in UTF-8 whatever the locale."""
    click.echo(text.encode(), nl=False)


def warn(message: str) -> None:
    say(f"{style('warning:', fg='yellow', bold=True)} {message}", err=True)


def note(message: str, label: str = "note") -> None:
    say(f"{style(f'{label}:', fg='cyan', bold=True)} {message}", err=True)


def show_fault(fault: Fault, sources: Mapping[str, str] = {}) -> None:
    """Print a fault to standard error. `sources` maps file names to template text, for showing its line."""
    say(f"{style('error:', fg='red', bold=True)} {fault_text(fault, sources)}", err=True)


def fault_text(fault: Fault, sources: Mapping[str, str] = {}) -> str:
    """Give a fault's message, followed by the lines around it, its hint and its notes."""
    place = fault.location
    start = style(f"{place.path or place.file}:{place.line}:", bold=True) + " " if place else ""
    lines = [start + fault.message]
    if place and place.file in sources:
        lines += excerpt(sources[place.file], place)
    if fault.hint:
        lines.append(f"  {style('hint:', fg='cyan')} {fault.hint}")
    lines += (f"  {text}" for text in getattr(fault, "__notes__", ()))
    return "\n".join(lines)


def excerpt(text: str, place: Location) -> list[str]:
    """Give the numbered lines around a place, with a mark on the line of that place."""
    lines = text.removesuffix("\n").split("\n")
    last = min(place.line + _LINES_AROUND, len(lines))
    shown = []
    for number in range(max(place.line - _LINES_AROUND, 1), last + 1):
        line = lines[number - 1]
        line = line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}..."
        marked = number == place.line
        row = f"  {'>' if marked else ' '} {number:>{len(str(last))}} | {line}".rstrip()
        shown.append(style(row, bold=marked, dim=not marked))
    return shown


def coloured_diff(lines: Iterable[str], indent: str = "") -> str:
    """Join the lines of a unified diff, and colour each by its first character."""
    return "\n".join(indent + style(line, fg=_DIFF_COLOURS.get(line[:1])) for line in lines)


def count(number: int, one: str, several: str = "") -> str:
    return f"{number} {one if number == 1 else several or f'{one}s'}"


def existing_path(*, folder: bool = True, file: bool = True) -> click.Path:
    """Give the click type for an argument that names a file or a folder which must exist."""
    return click.Path(exists=True, dir_okay=folder, file_okay=file, path_type=Path)
