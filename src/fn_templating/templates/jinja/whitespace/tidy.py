"""Applies the rules for white space to a file's tokens, in the order that they need."""

from collections.abc import Iterable, Iterator

from fn_templating.templates.jinja.whitespace import includes, tag_lines
from fn_templating.templates.jinja.whitespace.tags import Tag, Token, find_runs, read_tags


def tidied(tokens: Iterable[Token], source: str) -> Iterator[Token]:
    """Give back the tokens that Jinja's lexer made of `source`, with their white space adjusted."""
    texts, tags = read_tags(tokens)
    runs = list(find_runs(texts, tags))
    leading = [run for run in runs if run.starts_line]
    dashed_includes = includes.find_dashed(leading, tags, source.split("\n"))
    scalar_margins = includes.find_scalar_margins(texts, tags, dashed_includes)

    removable = tag_lines.find_removable(leading, tags, texts)
    for run in removable:
        took_break_after = tag_lines.remove_line(run)
        if took_break_after:
            includes.replace_removed_line(run, scalar_margins)
    for include in dashed_includes:
        includes.give_own_line(include, scalar_margins)

    removed = set(map(id, removable))
    at_line_start = {id(texts[0]), *(id(run.after) for run in removable)}
    for run in runs:
        if id(run) not in removed and ("\n" in run.before.text or id(run.before) in at_line_start):
            includes.align(run)
        includes.drop_blank_line_of_nindent(run, scalar_margins, is_removed=id(run) in removed)

    for text, tag in zip(texts, [*tags, Tag([])], strict=True):
        if text.text:
            yield text.line, "data", text.text
        yield from tag.tokens
