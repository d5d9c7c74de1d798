"""Indents included files to their tag, and keeps `nindent` blocks from adding a blank line.

An include's text is known only at run time. So its tag is wrapped in a filter block, which is told the column.
"""

import re
from typing import NamedTuple

from fn_templating.templates.jinja import yaml_text
from fn_templating.templates.jinja.whitespace.tags import (
    LEADING_BREAK,
    Tag,
    TagRun,
    Text,
    Token,
    can_move,
    captures,
)
from fn_templating.templates.outline.lines import HOLE, Position, indentation, read_line

# This matches what stands before a tag or a value that starts a line or a list item.
MARGIN = re.compile(r"(?: |- )+")
_COMMENT_OR_BREAK = re.compile(r"[ \t]+#|[ \t]*(\n|\Z)")


class DashedInclude(NamedTuple):
    """An include on a line of its own, whose first dash took the line break and the indentation before it."""

    run: TagRun
    tag: Tag
    column: int
    # Whether the line above is a key or a list's dash, whose value is still to come.
    starts_value: bool


def find_dashed(leading: list[TagRun], tags: list[Tag], lines: list[str]) -> list[DashedInclude]:
    """Find the includes that stand alone on their line after a `{%-`. `lines` is the source, split into lines."""
    found = []
    first_tags = {id(tag.body): tag for tag in reversed(tags)}
    for run in leading:
        first, last = run.tags[0], run.tags[-1]
        include = next((tag for tag in run.tags if tag.word == "include"), None)
        if include is None or not first.dash_first or any(map(captures, run.tags)):
            continue
        has_line_above = run.before.text or first is not first_tags[id(first.body)]
        if last.dash_last:
            is_alone = last.indentation_after is not None and not first.body.keeps_dashes
        else:
            is_alone = bool(_COMMENT_OR_BREAK.match(run.after.text)) and (
                run.ends_line or bool(run.after.text)
            )
        if is_alone and has_line_above and can_move(include, 1):
            number = first.tokens[0][0] - 1
            opening = first.tokens[0][2].removesuffix("-")
            above = (lines[at].strip() for at in reversed(range(number)))
            text_above = next((line for line in above if line and not line.startswith(opening)), "")
            starts_value = text_above == "-" or text_above.endswith(":")
            found.append(DashedInclude(run, include, indentation(lines[number]), starts_value))
    return found


def give_own_line(include: DashedInclude, scalar_margins: dict[int, int]) -> None:
    """Have an include after `{%-` start a new line, unless it is meant as a piece of the line above."""
    scalar_margin, after = scalar_margins.get(id(include.tag), 0), include.run.after
    may_join = not include.starts_value and not scalar_margin
    if (following := include.run.tags[-1].indentation_after) is not None:
        if may_join and not yaml_text.WHOLE_LINE.match(after.text):
            return  # The dashes build one line out of pieces.
        after.text, after.line = "\n" + " " * following + after.text, after.line - 1
    _put_in_filter(include.tag, yaml_text.END_LINE, include.column, scalar_margin, may_join=may_join)


def find_scalar_margins(texts: list[Text], tags: list[Tag], dashed: list[DashedInclude]) -> dict[int, int]:
    """Find the includes and `nindent` blocks that are inside a YAML block scalar.

    The result maps the `id` of each such tag to the least indentation that keeps a line inside that scalar.
    """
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


def replace_removed_line(run: TagRun, scalar_margins: dict[int, int]) -> None:
    """Have each include on a removed line indent its file to that line's column, and end it with a line break."""
    for tag in run.printing_includes if run.tags[-1].dash_last else run.tags:
        if tag.word == "include":
            column = run.column if can_move(tag, run.column) else 0
            _put_in_filter(tag, yaml_text.END_LINE, column, scalar_margins.get(id(tag), 0))


def align(run: TagRun) -> None:
    """Line up the later lines of an include with its first, where it shares its line with a `- ` or a comment."""
    margin = run.before.text.rpartition("\n")[2]
    if MARGIN.fullmatch(margin) and _COMMENT_OR_BREAK.match(run.after.original):
        for tag in run.tags:
            if tag.word == "include" and not tag.dash_last and can_move(tag, len(margin)):
                _put_in_filter(tag, "indent", len(margin))


def _put_in_filter(tag: Tag, name: str, column: int, *numbers: int, **flags: bool) -> None:
    """Wrap a tag in `{% filter name(column, *numbers, **flags) %}` and `{% endfilter %}`."""
    first, last = tag.tokens[0], tag.tokens[-1]
    opening = [("name", "filter"), ("name", name), ("operator", "("), ("integer", str(column))]
    for number in numbers:
        opening += ("operator", ","), ("integer", str(number))
    for word, flag in flags.items():
        opening += ("operator", ","), ("name", word), ("operator", "="), ("name", str(flag))

    def tokens(*parts: tuple[str, str]) -> list[Token]:
        return [first, *((first[0], kind, value) for kind, value in parts), last]

    tag.tokens = [*tokens(*opening, ("operator", ")")), *tag.tokens, *tokens(("name", "endfilter"))]


def _nindent_at(tag: Tag) -> int:
    """Give the index of the token `nindent`, if that is the last filter of a filter block, and otherwise 0."""
    depth = last_name = 0
    for position, (_, kind, value) in enumerate(tag.tokens if tag.word == "filter" else ()):
        if kind == "operator":
            depth += (value in "([{") - (value in ")]}")
        elif kind == "name" and not depth:
            last_name = position
    return last_name if tag.tokens[last_name][2] == "nindent" else 0


def drop_blank_line_of_nindent(run: TagRun, scalar_margins: dict[int, int], *, is_removed: bool) -> None:
    """Remove the extra line break beside an `nindent` block in a block scalar, where it would be a blank line."""
    tag = next((tag for tag in run.tags if tag.word == "filter" and id(tag) in scalar_margins), None)
    if tag is None:
        return
    if not is_removed and (blank := LEADING_BREAK.match(run.after.text)):
        run.after.text, run.after.line = run.after.text[blank.end() :], run.after.line + len(blank[1])
    if run.starts_line and not run.tags[0].dash_first:
        run.before.text = run.before.text.rstrip(" \t")
        _indent_in_place_of_nindent(tag)


def _indent_in_place_of_nindent(tag: Tag) -> None:
    """Rewrite `nindent(n)` as `indent(n, first=true)`, which adds no line break."""
    name = _nindent_at(tag)
    code = [at for at, (_, kind, _) in enumerate(tag.tokens) if kind != "whitespace"]
    (line, _, closing), before_closing = tag.tokens[code[-2]], tag.tokens[code[-3]][2]
    if closing == ")" and before_closing != "(":
        first = [("operator", ","), ("name", "first"), ("operator", "="), ("name", "true")]
        tag.tokens[code[-2] : code[-2]] = [(line, *token) for token in first[before_closing == "," :]]
        tag.tokens[name] = (tag.tokens[name][0], "name", "indent")
