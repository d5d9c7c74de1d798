"""Finds where a template's tags lie, even if it does not parse. Only the parsers say whether it is valid."""

import bisect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fn_templating.templates.jinja.parse import Delimiters

STRING = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
_GO_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`]*`"""
_GO_OPENERS = ("if", "with", "range", "define", "block")
_GO_STATEMENT = re.compile(rf"({'|'.join(_GO_OPENERS)}|else|end|break|continue)\b|\$\w*\s*:?=")
_JINJA_OPENERS = ("if", "for", "macro", "call", "filter", "with", "block", "autoescape")
# The compiler looks into escapes, and into the first argument of lookup.
_FIELD_OR_STRING = re.compile(r"""(?<!lookup\()(?:"[^"\\]*"|'[^'\\]*')|(?<=\.)[A-Za-z]\w*+(?!\s*\()""")
_WORD = re.compile(r"\w*")


@dataclass(slots=True)
class Tag:
    """One Jinja tag or Go action. `start` and `end` are its offsets in the source, delimiters included."""

    kind: Literal["print", "statement", "comment"]
    start: int
    end: int
    # What is between the delimiters, without trim marks and the space around it.
    code: str
    code_start: int
    # A tag that is never closed is taken to end with its line.
    is_closed: bool = True
    opens_block: bool = False

    @property
    def word(self) -> str:
        return _WORD.match(self.code)[0] if self.kind == "statement" else ""  # type: ignore[index]


def tag_at(tags: list[Tag], offset: int) -> Tag | None:
    """The last tag that starts at or before offset."""
    index = bisect.bisect_right(tags, offset, key=lambda tag: tag.start)
    return tags[index - 1] if index else None


def blocks(tags: list[Tag]) -> Iterator[tuple[Tag, Tag | None]]:
    """Each tag that opens a block, inner ones first, with the tag that ends it."""
    open_tags: list[Tag] = []
    for tag in tags:
        if tag.opens_block:
            open_tags.append(tag)
        elif tag.word.startswith("end") and any(tag.word[3:] in ("", one.word) for one in open_tags):
            while tag.word[3:] not in ("", open_tags[-1].word):
                yield open_tags.pop(), None
            yield open_tags.pop(), tag
    yield from ((tag, None) for tag in reversed(open_tags))


def without_repeats(text: str, tags: list[Tag]) -> str:
    """Overwrite with letters each printing tag that differs from an earlier one only in its fields and strings.

    Compiling is the slowest part of lint, and a compiler that would refuse such a tag refuses the earlier one too.
    """
    pieces, seen, copied = list[str](), set(), 0
    for tag in tags:
        if tag.kind == "print" and tag.is_closed:
            if (shape := _FIELD_OR_STRING.sub("_", tag.code)) in seen:
                pieces += text[copied : tag.start], re.sub(".", "x", text[tag.start : tag.end])
                copied = tag.end
            seen.add(shape)
    return "".join(pieces) + text[copied:]


def jinja_tags(text: str, delimiters: Delimiters) -> list[Tag]:
    block_left, block_right, left, right, comment_left, comment_right = delimiters
    lefts = sorted((block_left, left, comment_left), key=len, reverse=True)
    opener = re.compile(r"\$\{#|" + "|".join(map(re.escape, lefts)))
    raw_end = re.compile(rf"{re.escape(block_left)}[-+]?\s*endraw\b")
    tags, at = [], 0
    while found := opener.search(text, at):
        if found[0] not in lefts:
            at = found.end()
            continue
        if found[0] == comment_left:
            tag = _comment(text, found, comment_right)
        elif found[0] == left:
            tag = _code("print", text, found, right, (left, block_left), f"{STRING}|[][(){{}}]")
        else:
            tag = _code("statement", text, found, block_right, (block_left,), f"{STRING}|[][(){{}}]")
            is_capture = tag.word == "set" and not re.match(r"[^|]*=", tag.code)
            tag.opens_block = is_capture or tag.word in _JINJA_OPENERS
        tags.append(tag)
        at = tag.end
        if tag.code == tag.word == "raw" and (closing := raw_end.search(text, at)):
            at = closing.start()
    return tags


def go_tags(text: str, left: str, right: str) -> list[Tag]:
    opener = re.compile(rf"{re.escape(left)}((?:-\s)?/\*)?")
    tags, at = [], 0
    while found := opener.search(text, at):
        if found[1]:
            tag = _comment(text, found, right, after="*/")
        else:
            tag = _code("print", text, found, right, (left,), _GO_STRING)
            if _GO_STATEMENT.match(tag.code):
                tag.kind = "statement"
                tag.opens_block = tag.word in _GO_OPENERS
        tags.append(tag)
        at = tag.end
    return tags


def _comment(text: str, opener: re.Match[str], right: str, after: str = "") -> Tag:
    end = text.find(after, opener.end())
    end = text.find(right, end) if end >= 0 else end
    if end < 0:
        return Tag(
            "comment", opener.start(), _line_end(text, opener.end()), "", opener.end(), is_closed=False
        )
    return Tag("comment", opener.start(), end + len(right), "", opener.end())


def _code(
    kind: Literal["print", "statement"],
    text: str,
    opener: re.Match[str],
    right: str,
    lefts: tuple[str, ...],
    tokens: str,
) -> Tag:
    """Find the end of the tag that `opener` starts.

    `tokens` matches strings and brackets, inside which a closing delimiter does not count. One of `lefts` on a later
    line means that the tag was left open.
    """
    token = re.compile("|".join((*map(re.escape, (right, *lefts)), tokens)), re.DOTALL)
    line_end = _line_end(text, opener.end())
    at, depth, first_closer, closer = opener.end(), 0, None, None
    while closer is None and (found := token.search(text, at)):
        at = found.end()
        if found[0] in lefts and found.start() > line_end:
            break
        if found[0] == right and depth <= 0:
            closer = found.start()
        elif found[0][0] not in "\"'`":
            if found[0] == right and first_closer is None:
                first_closer = found.start()
            at = found.start() + 1
            depth += (found[0][0] in "([{") - (found[0][0] in ")]}")
    if closer is None:  # A bracket or a quote is left open, or the tag is.
        on_its_line = text.find(right, opener.end(), line_end)
        closer = on_its_line if on_its_line >= 0 else first_closer
    inside = text[opener.end() : line_end if closer is None else closer]
    code = (inside[1:] if inside.startswith(("-", "+")) else inside).lstrip()
    end = line_end if closer is None else closer + len(right)
    code_start = opener.end() + len(inside) - len(code)
    code = (code[:-1] if code.endswith(("-", "+")) else code).rstrip()
    return Tag(kind, opener.start(), end, code, code_start, is_closed=closer is not None)


def _line_end(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end
