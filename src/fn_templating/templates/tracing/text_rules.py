"""Rules for the helpers that join, format or indent text.

Such text may become part of the YAML, so these rules also work out its sketch: `"subnet-" ~ id` can only be a key
that starts with `subnet-`, and `indent` moves the lines of a skipped branch along with the others.
"""

from collections.abc import Callable, Sequence
from typing import Any

from fn_templating.data.values.absent import Absent
from fn_templating.templates.outline.branches import FORMAT_VERB
from fn_templating.templates.tracing.doubt import (
    TO_CHOICE,
    Uncertain,
    bare,
    changed,
    doubt_of,
    doubted,
    union,
)
from fn_templating.templates.tracing.general import Call, made_from
from fn_templating.templates.tracing.ledger import CONTAINERS


def words(call: Call, parts: Sequence[Any] | None) -> Any:
    """The result is the parts, joined. Its sketch keeps the certain ones, so "subnet-" ~ id can only be such a key."""
    result, sketcher = made_from(call), call.findings.sketcher
    if type(result) is not Uncertain or parts is None:
        return result
    is_one_scalar = isinstance(result.value, str) and "\n" not in result.value and ": " not in result.value
    if not (is_one_scalar or isinstance(result.value, Absent)):
        return result
    if any(isinstance(bare(part), CONTAINERS) for part in parts):
        return result
    return Uncertain(result.value, result.doubt, "".join(map(sketcher.of, parts)))


def formatted(call: Call) -> Any:
    form, *values = call.args
    texts = FORMAT_VERB.split(form) if isinstance(form, str) else []
    if len(texts) != len(values) + 1 or "%" in "".join(texts):
        return made_from(call)
    return words(
        call, [part for pair in zip(texts, [*values, ""], strict=True) for part in pair if _has_text(part)]
    )


def _has_text(part: Any) -> bool:
    return not isinstance(part, str) or bool(part)


def dumped(call: Call, ending: str = "") -> Any:
    """The result is its argument as YAML or JSON, which may go on to be read as data."""
    result = made_from(call)
    if type(result) is not Uncertain:
        return result
    return Uncertain(result.value, result.doubt, call.findings.sketcher.of_data(call.args[0]) + ending)


def laid_out(call: Call, position: int, change: Callable[[str], str]) -> Any:
    """The result is the argument at position, with other white space. change does the same to its sketch."""
    others = [value for at, value in enumerate(call.inputs) if at != position]
    if any(map(doubt_of, others)):
        # With another width, the lines could land anywhere.
        call.findings.lost |= union(map(doubt_of, others))
        return doubted(call.run(), changed(union(map(call.ledger.whole, call.inputs)), TO_CHOICE))
    text, result = call.findings.sketcher.sketched(call.args[position]), call.run()
    if type(text) is not Uncertain:
        return result
    return Uncertain(result, doubt_of(doubted(result, text.doubt)), change(text.sketch or ""))


def indentation(
    call: Call, position: int, as_text: Callable[[str], Any], *, moves_documents: bool = True
) -> Any:
    """The rule for indent and its like. It runs the helper on two sample lines, to see how it moves them."""

    def change(sketch: str) -> str:
        args = (*call.args[:position], as_text("a\nb\n"), *call.args[position + 1 :])
        moved = call._replace(args=args).run()
        lead, _, rest = getattr(moved, "text", moved).partition("a\n")
        pad, _, last = rest.partition("b\n")
        if (
            "\n" not in lead and pad
        ):  # Further lines need not be as far in as the first, which follows other text.
            sketch += call.findings.sketcher.further_lines(call.args[position])
        return call.findings.sketcher.indented(
            sketch, lead, pad, pads_blank_lines=bool(last), moves_documents=moves_documents
        )

    return laid_out(call, position, change)
