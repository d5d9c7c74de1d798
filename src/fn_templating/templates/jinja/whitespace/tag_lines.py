"""Removes the lines that hold only tags, each with one line break.

A line with no dashes is simply removed. A line that ends in a dash first gets back what the dash took, and is then
removed too, unless the author seems to rely on what plain Jinja does with it.
"""

from collections.abc import Iterator

from fn_templating.templates.jinja.whitespace.tags import (
    LEADING_BREAK,
    Tag,
    TagRun,
    Text,
    can_move,
    captures,
    closes_body,
    only_controls_flow,
)

# The output of these blocks is printed where their first tag stands.
_PRINTING = ("filter", "call")


def find_removable(leading: list[TagRun], tags: list[Tag], texts: list[Text]) -> list[TagRun]:
    """Find the lines of tags to remove, in order. `leading` holds the runs that start a line."""
    dashed = [run for run in leading if run.tags[-1].indentation_after is not None]
    _find_moved_lines(dashed, leading)
    dashed = [run for run in dashed if not run.tags[-1].body_after.keeps_dashes]
    _find_pieced_lines(dashed, leading, tags, texts)
    alone = [run for run in leading if run.ends_line]
    _find_helm_style(alone, texts[-1])
    removable = [run for run in alone if not run.tags[0].dash_first and not run.tags[-1].dash_last]
    removable += _with_line_breaks_restored(dashed, leading)
    return sorted(removable, key=lambda run: run.tags[0].tokens[0][0])


def _find_moved_lines(dashed: list[TagRun], leading: list[TagRun]) -> None:
    """Find the bodies in which plain Jinja's `-%}` would move a line to the wrong column, and stop keeping their
    dashes.

    The dash takes the next line's indentation, so that line ends up with the indentation of the tag.
    """
    plain = [
        run
        for run in leading
        if run.ends_line
        and not run.tags[0].dash_first
        and not run.tags[-1].dash_last
        and only_controls_flow(run)
    ]
    constructs = {id(tag.construct) for run in plain for tag in run.tags}
    above_plain = {id(run.before) for run in plain if not run.before.original}
    last_texts = {id(run.before) for run in leading if closes_body(run.tags[0]) and not run.before.original}
    for run in dashed:
        last = run.tags[-1]
        is_at_end = id(run.after) in last_texts and last.word != "endfor"
        if not run.column or run.tags[0].dash_first or is_at_end:
            continue
        is_too_deep = bool(run.after.text) and (last.indentation_after or 0) < run.column
        if is_too_deep or id(last.construct) in constructs or id(run.after) in above_plain:
            last.body_after.keeps_dashes = False


def _find_pieced_lines(
    dashed: list[TagRun], leading: list[TagRun], tags: list[Tag], texts: list[Text]
) -> None:
    """Mark the constructs whose dashes build one line out of pieces, so that they are left as plain Jinja has them.

    The sign is that one dash takes a line's indentation and another takes a line break.
    """
    joining = {id(tag.construct) for tag in tags if tag.dash_first and tag.word not in ("if", "for")}
    taken = {id(text) for text, tag in zip(texts, tags, strict=False) if tag.dash_first and not text.text}
    below = {id(run.before): run for run in leading if not run.before.original}
    for run in dashed:
        construct, is_taken = run.tags[-1].construct, id(run.after) in taken
        if is_taken or (run.column and id(construct) in joining) or run.tags[0].dash_first:
            construct.keeps_dashed_lines = True
            construct.keeps_plain_lines |= not is_taken
        run.tags[-1].outermost.has_dashes_that_meet |= is_taken
        # With a dash at each end it takes both line breaks, so a line of tags below it must leave its own.
        if run.tags[0].dash_first and (other := below.get(id(run.after))):
            other.tags[-1].construct.keeps_dashed_lines = other.tags[-1].construct.keeps_plain_lines = True


def _find_helm_style(alone: list[TagRun], last_text: Text) -> None:
    """Mark the bodies in which a `{%-` takes the line break before a line of tags, or the one after it."""
    for run in alone:
        break_is_taken = "\n" not in run.after.original and run.after is not last_text
        if (
            (run.tags[0].dash_first or break_is_taken)
            and not run.tags[-1].dash_last
            and only_controls_flow(run)
        ):
            run.tags[0].body.helm_style = True


def _with_line_breaks_restored(dashed: list[TagRun], leading: list[TagRun]) -> Iterator[TagRun]:
    """Give each line that ends in a dash its line break back, and yield it as an ordinary line of tags.

    The dash also took the next line's indentation, and in plain Jinja the tag's own indentation takes its place.
    That is right only if the text before the tag is printed exactly once. So the indentation is put on the line that
    needs it.
    """
    tag_lines = {
        id(run.before) for run in leading if run.ends_line or run.tags[-1].indentation_after is not None
    }
    lent: dict[int, int] = {}
    for run in dashed:
        last, following = run.tags[-1], run.tags[-1].indentation_after or 0
        column = lent.get(id(run.before), run.column)
        if (
            last.construct.keeps_dashed_lines
            or last.outermost.has_dashes_that_meet
            or any(tag.word in _PRINTING for tag in run.tags)
            or not all(can_move(tag, run.column) for tag in run.printing_includes)
        ):
            continue
        if captures(last) and not closes_body(last):
            column = 0
        elif id(run.after) in tag_lines and not run.after.text:
            column = lent[id(run.after)] = max(column, following) if last.word.startswith("end") else column
        else:
            column = following if last.word == "include" else min(column, following)
        run.after.text, run.after.line = "\n" + " " * column + run.after.text, run.after.line - 1
        yield run


def remove_line(run: TagRun) -> bool:
    """Remove the white space of a line of tags, and say whether the line break after it went too."""
    before, after, first = run.before, run.after, run.tags[0]
    if first.construct.keeps_plain_lines and only_controls_flow(run):
        return False
    for text in run.between:
        text.text = ""
    is_kept = first.body.keeps_dashes and run.tags[-1].dash_last
    if not is_kept and not any(tag.word == "filter" and tag.construct.gives_value for tag in run.tags):
        before.text = before.text.rstrip(" \t")
    if _takes_break_before(run):
        before.text = before.text.removesuffix("\n")
        after.text = after.text.lstrip(" \t")
        return False
    if any(tag.word == "endfilter" and tag.construct.gives_value for tag in run.tags):
        return False
    blank = LEADING_BREAK.match(after.text)
    if blank:
        after.text, after.line = after.text[blank.end() :], after.line + len(blank[1])
    return True


def _takes_break_before(run: TagRun) -> bool:
    """Say whether a line of tags is removed with the line break before it, as in Helm, or with the one after."""
    first = run.tags[0]
    if not first.body.helm_style or not only_controls_flow(run) or first.construct.starts_body:
        return False
    if run.before.text.endswith("\n") or any(
        tag.word.endswith(("for", "else", "elif", "endif")) for tag in run.tags
    ):
        return True
    first.construct.starts_body = True
    return False
