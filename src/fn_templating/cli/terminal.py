"""What the commands say to a person. click drops the colour when the stream is not a terminal."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from fn_templating.errors import Fault, Location

_LINES_AROUND = 2
_WIDEST_LINE = 160
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def say(text: str = "", *, err: bool = False) -> None:
    """Print a line that may hold click.style codes."""
    click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


def emit(text: str) -> None:
    """Write data to standard output as it is, in UTF-8 whatever the locale."""
    click.echo(text.encode(), nl=False)


def warn(message: str) -> None:
    say(f"{click.style('warning:', fg='yellow', bold=True)} {message}", err=True)


def note(message: str, label: str = "note") -> None:
    say(f"{click.style(f'{label}:', fg='cyan', bold=True)} {message}", err=True)


def show_fault(fault: Fault, sources: Mapping[str, str] = {}) -> None:
    """Print a fault to standard error. sources holds template text by file name."""
    say(f"{click.style('error:', fg='red', bold=True)} {fault_text(fault, sources)}", err=True)


def fault_text(fault: Fault, sources: Mapping[str, str] = {}) -> str:
    """The message, then the lines around the fault, its hint and any notes added to it."""
    place = fault.location
    lines = [f"{click.style(f'{place}:', bold=True)} {fault.message}" if place else fault.message]
    if place and place.file in sources:
        lines += excerpt(sources[place.file], place)
    if fault.hint:
        lines.append(f"  {click.style('hint:', fg='cyan')} {fault.hint}")
    lines += (f"  {text}" for text in getattr(fault, "__notes__", ()))
    return "\n".join(lines)


def excerpt(text: str, place: Location) -> list[str]:
    """The numbered lines around place, with its own marked."""
    lines = text.removesuffix("\n").split("\n")
    last = min(place.line + _LINES_AROUND, len(lines))
    shown = []
    for number in range(max(place.line - _LINES_AROUND, 1), last + 1):
        line = lines[number - 1]
        line = line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}..."
        marked = number == place.line
        row = f"  {'>' if marked else ' '} {number:>{len(str(last))}} | {line}".rstrip()
        shown.append(click.style(row, bold=marked, dim=not marked))
    return shown


def coloured_diff(lines: Iterable[str], indent: str = "") -> str:
    """The lines of a unified diff, as one text."""
    return "\n".join(indent + click.style(line, fg=_DIFF_COLOURS.get(line[:1])) for line in lines)


def count(number: int, one: str, several: str = "") -> str:
    return f"{number} {one if number == 1 else several or f'{one}s'}"


def existing_path(*, folder: bool = True, file: bool = True) -> click.Path:
    """The type of an argument that names something to read."""
    return click.Path(exists=True, dir_okay=folder, file_okay=file, path_type=Path)
