"""Jinja's tokens, with the white space around tags as YAML authors expect it.

A line that holds only tags leaves nothing behind, and a tag within a line keeps that line's break. Jinja's own
trim_blocks gets the second wrong, and with Helm-style `{%-` it runs whole blocks together.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jinja2 import TemplateSyntaxError

from fn_templating.templates.jinja import yaml_text

Token = tuple[int, str, str]

_TAG_ENDS = {
    "block_begin": "block_end",
    "comment_begin": "comment_end",
    "variable_begin": "variable_end",
    "raw_begin": "raw_begin",
    "raw_end": "raw_end",
}
_STILL_YAML = frozenset(
    ("filter", "indent", "nindent", "raw_yaml", "first", "blank", "width", "true", "false")
)
_LEADING_BREAK = re.compile(r"[ \t]*(\n|\Z)")
_DASH_LAST = re.compile(r"(^|raw\s*)-")
_DASH_FIRST = re.compile(r"\S*-(\s*(end)?raw.*)?", re.DOTALL)


@dataclass
class _Text:
    line: int
    text: str
    # As it was before a tag's line took anything from it.
    original: str


@dataclass
class _Body:
    """A file, or text that is kept for later, such as a macro's.

    A line of tags takes the line break after it. One that starts with a dash takes the break before it instead,
    and then the body's other lines of tags must do the same, or lines of text could be joined.
    """

    helm_style: bool = False


@dataclass
class _Construct:
    """The tags of one if, for, filter, macro or the like."""

    # A filter block that gives a value, and so stands where a {{ }} would.
    gives_value: bool = False
    # An if that starts its body has no break before it to take.
    starts_body: bool = False


@dataclass
class _Tag:
    tokens: list[Token]
    word: str = ""
    body: _Body = field(default_factory=_Body)
    construct: _Construct = field(default_factory=_Construct)

    @property
    def prints(self) -> bool:
        return self.tokens[0][1] == "variable_begin"

    @property
    def dash_first(self) -> bool:
        return bool(_DASH_FIRST.fullmatch(self.tokens[0][2]))

    @property
    def dash_last(self) -> bool:
        return bool(_DASH_LAST.search(self.tokens[-1][2]))

    @property
    def last_line(self) -> int:
        return self.tokens[-1][0] + self.tokens[-1][2].count("\n")


@dataclass
class _Run:
    """Tags that share a line with no text between them, and the text on each side."""

    before: _Text
    tags: list[_Tag]
    between: list[_Text]
    after: _Text
    starts_line: bool = False
    ends_line: bool = False


def tidied(tokens: Iterable[Token]) -> Iterator[Token]:
    texts, tags = _grouped(tokens)
    _pair_constructs(tags)
    runs = [run for run in _runs(texts, tags) if run.starts_line and run.ends_line]
    for run in runs:
        break_is_taken = "\n" not in run.after.original and run.after is not texts[-1]
        if (
            (run.tags[0].dash_first or break_is_taken)
            and not run.tags[-1].dash_last
            and _only_controls_flow(run)
        ):
            run.tags[0].body.helm_style = True
    for run in runs:
        if not run.tags[0].dash_first and not run.tags[-1].dash_last:
            _remove_line(run)
    for text, tag in zip(texts, [*tags, _Tag([])], strict=True):
        if text.text:
            yield text.line, "data", text.text
        yield from tag.tokens


def _grouped(tokens: Iterable[Token]) -> tuple[list[_Text], list[_Tag]]:
    """The tags, and the text before, between and after them."""
    texts, tags = [_Text(1, "", "")], []
    stream = iter(tokens)
    for token in stream:
        line, kind, value = token
        if kind == "data":
            texts[-1] = _Text(line, value, value)
            continue
        tag = _Tag([token])
        while tag.tokens[-1][1] != _TAG_ENDS[kind] and (following := next(stream, None)):
            tag.tokens.append(following)
        if tag.tokens[-1][1] != _TAG_ENDS[kind]:
            raise TemplateSyntaxError("a tag or comment is not closed", line)
        if kind == "block_begin":
            tag.word = next((value for _, kind, value in tag.tokens if kind == "name"), "")
        tags.append(tag)
        texts.append(_Text(tag.last_line, "", ""))
    if tags and tags[-1].tokens[0][1] == "raw_begin":
        raise TemplateSyntaxError("raw has no endraw", tags[-1].last_line)
    return texts, tags


def _pair_constructs(tags: list[_Tag]) -> None:
    open_tags: list[_Tag] = []
    bodies = [_Body()]
    for tag in tags:
        tag.body = bodies[-1]
        if open_tags and tag.word in ("else", "elif", f"end{open_tags[-1].word}"):
            tag.construct = open_tags[-1].construct
            if tag.word.startswith("end") and _captures(open_tags.pop()):
                bodies.pop()
        elif tag.word in ("if", "for") or (_captures(tag) and not tag.word.startswith("end")):
            names = {value for _, kind, value in tag.tokens if kind == "name"}
            tag.construct.gives_value = tag.word == "filter" and not names <= _STILL_YAML
            open_tags.append(tag)
            if _captures(tag):
                bodies.append(_Body())


def _runs(texts: list[_Text], tags: list[_Tag]) -> Iterator[_Run]:
    def breaks_after(position: int) -> bool:
        """Whether the source has a line break between this tag and the next, even if a dash took it."""
        return position + 1 < len(tags) and tags[position + 1].tokens[0][0] > tags[position].tokens[-1][0]

    start = 0
    for end, tag in enumerate(tags):
        after, is_last = texts[end + 1], end + 1 == len(tags)
        if tag.prints:
            start = end + 1
        elif is_last or tags[end + 1].prints or breaks_after(end) or after.text.strip(" \t"):
            before = texts[start]
            run = _Run(before, tags[start : end + 1], texts[start + 1 : end + 1], after)
            lost_break = run.tags[0].tokens[0][0] > before.line + before.text.count("\n")
            begins_line = "\n" in before.text or start == 0 or breaks_after(start - 1)
            run.starts_line = lost_break or (begins_line and not before.text.rpartition("\n")[2].strip(" \t"))
            blank = _LEADING_BREAK.match(after.text)
            run.ends_line = blank is not None and bool(blank[1] or is_last or breaks_after(end))
            yield run
            start = end + 1


def _remove_line(run: _Run) -> None:
    before, after = run.before, run.after
    for text in run.between:
        text.text = ""
    if not any(tag.word == "filter" and tag.construct.gives_value for tag in run.tags):
        before.text = before.text.rstrip(" \t")
    if _takes_break_before(run):
        before.text = before.text.removesuffix("\n")
        after.text = after.text.lstrip(" \t")
        return
    if any(tag.word == "endfilter" and tag.construct.gives_value for tag in run.tags):
        return
    blank = _LEADING_BREAK.match(after.text)
    if blank:
        after.text, after.line = after.text[blank.end() :], after.line + len(blank[1])
    for tag in run.tags:
        if tag.word == "include":
            tag.tokens = _ending_its_line(tag.tokens)


def _takes_break_before(run: _Run) -> bool:
    first = run.tags[0]
    if not first.body.helm_style or not _only_controls_flow(run) or first.construct.starts_body:
        return False
    if run.before.text.endswith("\n") or any(
        tag.word.endswith(("for", "else", "elif", "endif")) for tag in run.tags
    ):
        return True
    first.construct.starts_body = True
    return False


def _only_controls_flow(run: _Run) -> bool:
    return not any(_captures(tag) or tag.word == "include" for tag in run.tags)


def _captures(tag: _Tag) -> bool:
    """Whether the tag opens or closes text that is kept for later, where a line break must not move across it."""
    if tag.word == "set":
        return not any(value == "=" for _, _, value in tag.tokens)
    return tag.word.removeprefix("end") in ("macro", "call", "set", "block", "filter")


def _ending_its_line(include: list[Token]) -> list[Token]:
    line = include[0][0]

    def tag(*names: str) -> list[Token]:
        return [include[0], *((line, "name", name) for name in names), include[-1]]

    return [*tag("filter", yaml_text.END_LINE), *include, *tag("endfilter")]
