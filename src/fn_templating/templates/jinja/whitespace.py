"""Jinja's tokens, with the white space around tags as YAML authors expect it.

A line that holds only tags leaves nothing behind, and a tag within a line keeps that line's break. Jinja's own
trim_blocks gets the second wrong, and with Helm-style `{%-` it runs whole blocks together.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from jinja2 import TemplateSyntaxError

from fn_templating.templates.jinja import yaml_text
from fn_templating.templates.outline.lines import HOLE, Position, indentation, read_line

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
# Blocks whose output stands where their first tag does.
_PRINTING = ("filter", "call")
# What stands before a tag or a value that starts a line, or a list item.
MARGIN = re.compile(r"(?: |- )+")
_COMMENT_OR_BREAK = re.compile(r"[ \t]+#|[ \t]*(\n|\Z)")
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
    outer: "_Body | None" = None
    # Whether it has text of its own, and not only tags.
    has_text: bool = False
    # Names and hashes are made from a macro's or a block's text, so there a final dash means just what it does
    # in plain Jinja. The exception is a body in which that would move a line to another column.
    keeps_dashes: bool = False


@dataclass
class _Construct:
    """The tags of one if, for, filter, macro or the like."""

    # A filter block that gives a value, and so stands where a {{ }} would.
    gives_value: bool = False
    # An if that starts its body has no break before it to take.
    starts_body: bool = False
    # Dashes may build one line out of pieces, and that rests on the white space that plain Jinja leaves.
    # The first says that this is so of its lines that end in a dash, and the second of its lines with none.
    keeps_dashed_lines: bool = False
    keeps_plain_lines: bool = False
    # Where two dashes meet, the indentation before them goes on to whatever text runs next, in any branch.
    has_dashes_that_meet: bool = False


@dataclass
class _Tag:
    tokens: list[Token]
    word: str = ""
    body: _Body = field(default_factory=_Body)
    construct: _Construct = field(default_factory=_Construct)
    outermost: _Construct = field(default_factory=_Construct)

    @property
    def prints(self) -> bool:
        return self.tokens[0][1] == "variable_begin"

    @property
    def body_after(self) -> _Body:
        """That of the text which follows it, unless it opens a new one."""
        return self.body.outer if self.body.outer and _closes_body(self) else self.body

    @property
    def dash_first(self) -> bool:
        return bool(_DASH_FIRST.fullmatch(self.tokens[0][2]))

    @property
    def dash_last(self) -> bool:
        return bool(_DASH_LAST.search(self.tokens[-1][2]))

    @property
    def indentation_after(self) -> int | None:
        """That of the next line, if this tag's dash took it along with a line break."""
        _, line_break, margin = self.tokens[-1][2].rpartition("\n")
        return len(margin) if line_break and self.dash_last else None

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

    @property
    def column(self) -> int:
        return len(self.before.original.rpartition("\n")[2])

    @property
    def printing_includes(self) -> list[_Tag]:
        """Those that are not inside a set block or a macro which starts and ends on this line."""
        bodies = self.tags[0].body, self.tags[-1].body_after
        is_one_block = bodies[0] is bodies[1] and any(tag.word in ("endset", "endmacro") for tag in self.tags)
        return [
            tag for tag in self.tags if tag.word == "include" and (tag.body is bodies[0] or not is_one_block)
        ]


class _DashedInclude(NamedTuple):
    """An include on a line of its own, whose first dash took the line break and the indentation before it."""

    run: _Run
    tag: _Tag
    column: int
    # Whether the line above is a key or a list's dash, whose value is still to come.
    starts_value: bool


def tidied(tokens: Iterable[Token], source: str) -> Iterator[Token]:
    texts, tags = _grouped(tokens)
    _pair_constructs(tags)
    for text, tag in zip(texts, tags, strict=False):
        tag.body.has_text |= bool(text.original.strip())
    all_runs = list(_runs(texts, tags))
    every_run = [run for run in all_runs if run.starts_line]
    dashed_includes = _dashed_includes(every_run, tags, source.split("\n"))
    in_block_scalars = _in_block_scalars(texts, tags, dashed_includes)
    dashed = [run for run in every_run if run.tags[-1].indentation_after is not None]
    _find_moved_lines(dashed, every_run)
    dashed = [run for run in dashed if not run.tags[-1].body_after.keeps_dashes]
    _find_pieced_lines(dashed, every_run, tags, texts)
    runs = [run for run in every_run if run.ends_line]
    for run in runs:
        break_is_taken = "\n" not in run.after.original and run.after is not texts[-1]
        if (
            (run.tags[0].dash_first or break_is_taken)
            and not run.tags[-1].dash_last
            and _only_controls_flow(run)
        ):
            run.tags[0].body.helm_style = True
    whole_lines = [run for run in runs if not run.tags[0].dash_first and not run.tags[-1].dash_last]
    whole_lines += _with_line_breaks_restored(dashed, every_run)
    for run in sorted(whole_lines, key=lambda run: run.tags[0].tokens[0][0]):
        _remove_line(run, in_block_scalars)
    for include in dashed_includes:
        _give_own_line(include, in_block_scalars)
    removed = set(map(id, whole_lines))
    at_line_start = {id(texts[0]), *(id(run.after) for run in whole_lines)}
    for run in all_runs:
        if id(run) not in removed and ("\n" in run.before.text or id(run.before) in at_line_start):
            _align_include(run)
        _drop_blank_line_of_nindent(run, in_block_scalars, is_removed=id(run) in removed)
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
        tag.outermost = open_tags[0].construct if open_tags else tag.construct
        if open_tags and tag.word in ("else", "elif", f"end{open_tags[-1].word}"):
            tag.construct = open_tags[-1].construct
            if tag.word.startswith("end") and _captures(open_tags.pop()):
                bodies.pop()
        elif tag.word in ("if", "for") or (_captures(tag) and not tag.word.startswith("end")):
            names = {value for _, kind, value in tag.tokens if kind == "name"}
            tag.construct.gives_value = tag.word == "filter" and not names <= _STILL_YAML
            open_tags.append(tag)
            if _captures(tag):
                is_text = tag.word in ("macro", "set") or tag.construct.gives_value
                bodies.append(_Body(outer=tag.body, keeps_dashes=is_text or tag.body.keeps_dashes))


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


def _find_moved_lines(dashed: list[_Run], every_run: list[_Run]) -> None:
    """Mark the bodies in which the indentation before a final dash would go to a line that it does not suit."""
    plain = [
        run
        for run in every_run
        if run.ends_line
        and not run.tags[0].dash_first
        and not run.tags[-1].dash_last
        and _only_controls_flow(run)
    ]
    constructs = {id(tag.construct) for run in plain for tag in run.tags}
    above_plain = {id(run.before) for run in plain if not run.before.original}
    last_texts = {
        id(run.before) for run in every_run if _closes_body(run.tags[0]) and not run.before.original
    }
    for run in dashed:
        last = run.tags[-1]
        is_at_end = id(run.after) in last_texts and last.word != "endfor"
        if not run.column or run.tags[0].dash_first or is_at_end:
            continue
        is_too_deep = bool(run.after.text) and (last.indentation_after or 0) < run.column
        if is_too_deep or id(last.construct) in constructs or id(run.after) in above_plain:
            last.body_after.keeps_dashes = False


def _find_pieced_lines(
    dashed: list[_Run], every_run: list[_Run], tags: list[_Tag], texts: list[_Text]
) -> None:
    """Mark the constructs in which one dash takes a line's indentation and another takes a line break."""
    joining = {id(tag.construct) for tag in tags if tag.dash_first and tag.word not in ("if", "for")}
    taken = {id(text) for text, tag in zip(texts, tags, strict=False) if tag.dash_first and not text.text}
    below = {id(run.before): run for run in every_run if not run.before.original}
    for run in dashed:
        construct, is_taken = run.tags[-1].construct, id(run.after) in taken
        if is_taken or (run.column and id(construct) in joining) or run.tags[0].dash_first:
            construct.keeps_dashed_lines = True
            construct.keeps_plain_lines |= not is_taken
        run.tags[-1].outermost.has_dashes_that_meet |= is_taken
        # With a dash at each end it takes both line breaks, so a line of tags below it must leave its own.
        if run.tags[0].dash_first and (other := below.get(id(run.after))):
            other.tags[-1].construct.keeps_dashed_lines = other.tags[-1].construct.keeps_plain_lines = True


def _with_line_breaks_restored(dashed: list[_Run], every_run: list[_Run]) -> Iterator[_Run]:
    """Make lines of tags that end in a dash into ordinary lines of tags.

    The dash takes the indentation of the next line, and in plain Jinja the tag's own stands in for it. That holds
    only while the text before the tag runs once and always, so the indentation moves to the line that needs it.
    """
    tag_lines = {
        id(run.before) for run in every_run if run.ends_line or run.tags[-1].indentation_after is not None
    }
    lent: dict[int, int] = {}
    for run in dashed:
        last, following = run.tags[-1], run.tags[-1].indentation_after or 0
        column = lent.get(id(run.before), run.column)
        if (
            last.construct.keeps_dashed_lines
            or last.outermost.has_dashes_that_meet
            or any(tag.word in _PRINTING for tag in run.tags)
            or not all(_can_move(tag, run.column) for tag in run.printing_includes)
        ):
            continue
        if _captures(last) and not _closes_body(last):
            column = 0
        elif id(run.after) in tag_lines and not run.after.text:
            column = lent[id(run.after)] = max(column, following) if last.word.startswith("end") else column
        else:
            column = following if last.word == "include" else min(column, following)
        run.after.text, run.after.line = "\n" + " " * column + run.after.text, run.after.line - 1
        yield run


def _dashed_includes(every_run: list[_Run], tags: list[_Tag], lines: list[str]) -> list[_DashedInclude]:
    found = []
    first_tags = {id(tag.body): tag for tag in reversed(tags)}
    for run in every_run:
        first, last = run.tags[0], run.tags[-1]
        include = next((tag for tag in run.tags if tag.word == "include"), None)
        if include is None or not first.dash_first or any(map(_captures, run.tags)):
            continue
        has_line_above = run.before.text or first is not first_tags[id(first.body)]
        if last.dash_last:
            is_alone = last.indentation_after is not None and not first.body.keeps_dashes
        else:
            is_alone = bool(_COMMENT_OR_BREAK.match(run.after.text)) and (
                run.ends_line or bool(run.after.text)
            )
        if is_alone and has_line_above and _can_move(include, 1):
            number = first.tokens[0][0] - 1
            opening = first.tokens[0][2].removesuffix("-")
            above = (lines[at].strip() for at in reversed(range(number)))
            text_above = next((line for line in above if line and not line.startswith(opening)), "")
            starts_value = text_above == "-" or text_above.endswith(":")
            found.append(_DashedInclude(run, include, indentation(lines[number]), starts_value))
    return found


def _give_own_line(include: _DashedInclude, in_block_scalars: dict[int, int]) -> None:
    scalar_margin, after = in_block_scalars.get(id(include.tag), 0), include.run.after
    may_join = not include.starts_value and not scalar_margin
    if (following := include.run.tags[-1].indentation_after) is not None:
        if may_join and not yaml_text.WHOLE_LINE.match(after.text):
            return  # The dashes build one line out of pieces.
        after.text, after.line = "\n" + " " * following + after.text, after.line - 1
    _put_in_filter(include.tag, yaml_text.END_LINE, include.column, scalar_margin, may_join=may_join)


def _in_block_scalars(texts: list[_Text], tags: list[_Tag], dashed: list[_DashedInclude]) -> dict[int, int]:
    """For the id of each include and nindent block in a block scalar, the least indentation of that one's lines."""
    taken = {id(include.run.before): "\n" + " " * include.column for include in dashed}
    wanted = {id(tag) for tag in tags if tag.word == "include" or _nindent_at(tag)}
    found, position, line = dict[int, int](), Position(), ""
    for text, tag in zip(texts, tags, strict=False) if wanted else ():
        *whole_lines, line = (line + text.original + taken.get(id(text), "")).split("\n")
        for whole in whole_lines:
            position, _ = read_line(position, whole)
        if id(tag) in wanted:
            # The column of a filter block says nothing, since the filter indents its text.
            is_filter = tag.word == "filter"
            here = read_line(position, line)[0] if is_filter else position
            if here.header and (is_filter or len(line) > (here.scalar_column or 0)):
                found[id(tag)] = (here.scalar_column or 0) + 1
        line += HOLE * tag.prints
    return found


def _remove_line(run: _Run, in_block_scalars: dict[int, int]) -> None:
    before, after, first = run.before, run.after, run.tags[0]
    if first.construct.keeps_plain_lines and _only_controls_flow(run):
        return
    for text in run.between:
        text.text = ""
    is_kept = first.body.keeps_dashes and run.tags[-1].dash_last
    if not is_kept and not any(tag.word == "filter" and tag.construct.gives_value for tag in run.tags):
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
    for tag in run.printing_includes if run.tags[-1].dash_last else run.tags:
        if tag.word == "include":
            column = run.column if _can_move(tag, run.column) else 0
            _put_in_filter(tag, yaml_text.END_LINE, column, in_block_scalars.get(id(tag), 0))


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


def _closes_body(tag: _Tag) -> bool:
    return tag.word.startswith("end") and _captures(tag)


def _can_move(include: _Tag, column: int) -> bool:
    """In a macro or a block with no text to line up with, the tag is indented only to be read more easily."""
    return column > 0 and (include.body.outer is None or include.body.has_text)


def _align_include(run: _Run) -> None:
    """For an include that shares its line with a list's dash or a comment: further lines follow the first."""
    margin = run.before.text.rpartition("\n")[2]
    if MARGIN.fullmatch(margin) and _COMMENT_OR_BREAK.match(run.after.original):
        for tag in run.tags:
            if tag.word == "include" and not tag.dash_last and _can_move(tag, len(margin)):
                _put_in_filter(tag, "indent", len(margin))


def _put_in_filter(tag: _Tag, name: str, column: int, *numbers: int, **flags: bool) -> None:
    first, last = tag.tokens[0], tag.tokens[-1]
    opening = [("name", "filter"), ("name", name), ("operator", "("), ("integer", str(column))]
    for number in numbers:
        opening += ("operator", ","), ("integer", str(number))
    for word, flag in flags.items():
        opening += ("operator", ","), ("name", word), ("operator", "="), ("name", str(flag))

    def tokens(*parts: tuple[str, str]) -> list[Token]:
        return [first, *((first[0], kind, value) for kind, value in parts), last]

    tag.tokens = [*tokens(*opening, ("operator", ")")), *tag.tokens, *tokens(("name", "endfilter"))]


def _nindent_at(tag: _Tag) -> int:
    """Which token names the last filter of a filter block, if that is nindent. Otherwise 0."""
    depth = last_name = 0
    for position, (_, kind, value) in enumerate(tag.tokens if tag.word == "filter" else ()):
        if kind == "operator":
            depth += (value in "([{") - (value in ")]}")
        elif kind == "name" and not depth:
            last_name = position
    return last_name if tag.tokens[last_name][2] == "nindent" else 0


def _drop_blank_line_of_nindent(run: _Run, in_block_scalars: dict[int, int], *, is_removed: bool) -> None:
    """nindent starts with a line break. In a block scalar, one more beside its tag would be a blank line."""
    tag = next((tag for tag in run.tags if tag.word == "filter" and id(tag) in in_block_scalars), None)
    if tag is None:
        return
    if not is_removed and (blank := _LEADING_BREAK.match(run.after.text)):
        run.after.text, run.after.line = run.after.text[blank.end() :], run.after.line + len(blank[1])
    if run.starts_line and not run.tags[0].dash_first:
        run.before.text = run.before.text.rstrip(" \t")
        _indent_in_place_of_nindent(tag)


def _indent_in_place_of_nindent(tag: _Tag) -> None:
    """`nindent(n)` becomes `indent(n, first=true)`."""
    name = _nindent_at(tag)
    code = [at for at, (_, kind, _) in enumerate(tag.tokens) if kind != "whitespace"]
    (line, _, closing), before_closing = tag.tokens[code[-2]], tag.tokens[code[-3]][2]
    if closing == ")" and before_closing != "(":
        first = [("operator", ","), ("name", "first"), ("operator", "="), ("name", "true")]
        tag.tokens[code[-2] : code[-2]] = [(line, *token) for token in first[before_closing == "," :]]
        tag.tokens[name] = (tag.tokens[name][0], "name", "indent")
