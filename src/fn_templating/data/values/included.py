"""Text that a Go template built, as with `include` or `printf`, and that remembers the request's strings inside it.

To Go, `printf "name: %s" .v` gives one string. If it were pasted into the output as one string, a line break in
`.v` could add keys. So the string keeps its parts: "name: " is pasted, and `.v` stays inside its YAML node.
"""

from collections.abc import Iterable, Iterator, Sequence

from fn_templating.data.values.marked import RequestText, needs_care


class IncludedText(str):
    """A string that knows the parts it was joined from. Printing it is like printing each part in turn."""

    parts: Sequence[str]


class IndentedText(RequestText):
    """A string from the request that has several lines, and was indented along with the text around it.

    `unindented` is the string as it came, for places where the added indentation must not become part of the value.
    """

    unindented: str


def from_parts(parts: Sequence[str]) -> str:
    """Join the parts.

    The result is an IncludedText if a part from the request needs care, and otherwise a plain str.
    """
    text = "".join(parts)
    if not any(type(part) is IncludedText or needs_care(part) for part in parts if type(part) is not str):
        return text
    made = IncludedText(text)
    made.parts = [leaf for part in parts for leaf in getattr(part, "parts", (part,)) if leaf]
    return made


def indented(text: IncludedText, lead: str, pad: str) -> str:
    """Put `lead` before the text and `pad` after each line break, keeping track of its parts."""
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


def trimmed(text: str, remainder: str, start: int | None = None) -> str:
    """Return `remainder`, which is `text` with its ends cut off, and keep track of the parts that remain.

    `start` is the position of `remainder` in `text`. By default it is the first place where `remainder` occurs.
    """
    if type(text) is not IncludedText:
        return remainder
    start = text.find(remainder) if start is None else start
    return from_parts(list(_between(text.parts, start, start + len(remainder))))


def _between(parts: Iterable[str], start: int, end: int) -> Iterator[str]:
    offset = 0
    for part in parts:
        kept = part[max(start - offset, 0) : max(end - offset, 0)]
        offset += len(part)
        if len(kept) == len(part):
            yield part
        else:
            yield RequestText(kept) if isinstance(part, RequestText) else kept
