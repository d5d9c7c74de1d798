"""Text that a Go template built, as with `include` or `printf`, and that remembers the request's strings inside it.

To Go it is one string. Without its parts, printing that string would paste in what the template had meant to
stay inside a YAML node.
"""

from collections.abc import Iterable, Iterator, Sequence

from fn_templating.data.values.marked import RequestText, needs_care


class IncludedText(str):
    """Printing it is like printing each part in turn."""

    parts: Sequence[str]


class IndentedText(RequestText):
    """A string from the request whose further lines were indented along with the text around it."""

    unindented: str


def from_parts(parts: Sequence[str]) -> str:
    """A plain string, unless one of the parts is the request's and needs care."""
    text = "".join(parts)
    if not any(type(part) is IncludedText or needs_care(part) for part in parts if type(part) is not str):
        return text
    made = IncludedText(text)
    made.parts = [leaf for part in parts for leaf in getattr(part, "parts", (part,)) if leaf]
    return made


def indented(text: IncludedText, lead: str, pad: str) -> str:
    """With lead before it, and pad after each line break."""
    return from_parts([lead, *(_padded(part, pad) for part in text.parts)])


def _padded(part: str, pad: str) -> str:
    if "\n" not in part:
        return part
    moved = part.replace("\n", "\n" + pad)
    if not isinstance(part, RequestText):
        return moved
    made = IndentedText(moved)
    made.unindented = unindented(part)
    return made


def unindented(text: str) -> str:
    return text.unindented if type(text) is IndentedText else text


def trimmed(text: str, left: str, start: int | None = None) -> str:
    """left is what remains of text once its ends are cut off. It starts where it is first found, or at start."""
    if type(text) is not IncludedText:
        return left
    start = text.find(left) if start is None else start
    return from_parts(list(_between(text.parts, start, start + len(left))))


def _between(parts: Iterable[str], start: int, end: int) -> Iterator[str]:
    offset = 0
    for part in parts:
        kept = part[max(start - offset, 0) : max(end - offset, 0)]
        offset += len(part)
        if len(kept) == len(part):
            yield part
        else:
            yield RequestText(kept) if isinstance(part, RequestText) else kept
