"""Printing a plan as text, as Markdown for a pull request's comment, or as JSON."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import click

from fn_templating.cli import terminal
from fn_templating.data.values.absent import path_text
from fn_templating.devtools.manifests.objects import Identity
from fn_templating.devtools.plan.findings import GATES, Finding, Plan, Verb, grouped
from fn_templating.devtools.simulator.diff import Edit
from fn_templating.errors import abridged

# GitHub takes 65,536 characters in a comment. The rest is left for the ending, and for what a workflow adds.
_LONGEST_COMMENT = 60_000
_WIDEST_LINE = 400
_WIDEST_VALUE = 120
_MOST_XRS = 5
_MOST_IN_COMMENT = 30
_GRAVE = GATES["delete"]
_COLOURS = {
    Verb.CREATED: "green",
    Verb.CHANGED: "yellow",
    Verb.MAY_CHANGE: "yellow",
    Verb.HELD: "magenta",
    **dict.fromkeys(_GRAVE, "red"),
}

Redact = Callable[[str], str]


def show(plan: Plan, form: str, redacted: Redact) -> None:
    if form == "json":
        # A CI runner would obey ##[ even inside a string.
        terminal.emit(json.dumps(_data(plan, redacted), indent=2).replace("##", "#\\u0023") + "\n")
    elif form == "markdown":
        terminal.emit(_markdown(plan, redacted))
    else:
        for group in grouped(plan.findings):
            # Every object that could be lost is named. Other groups name only a few.
            most = len(group) if group[0].verb in _GRAVE else _MOST_XRS
            terminal.say("\n".join(_group_lines(group, most, redacted)) + "\n")
        terminal.say(_summary(plan))
        for note in plan.notes:
            terminal.note(note)


def _summary(plan: Plan) -> str:
    # A nested XR whose spec and status both change has two findings, and is one object.
    counts = Counter(verb for verb, *_ in {(one.verb, one.xr, one.path, one.named) for one in plan.findings})
    parts = [f"{counts[verb]} {verb}" for verb in Verb if counts[verb]]
    return f"Plan for {terminal.count(plan.xrs, 'XR')}: {', '.join(parts) or 'no changes'}."


def label(verb: Verb) -> str:
    return terminal.style(verb.upper() if verb in _GRAVE else verb, fg=_COLOURS.get(verb), bold=True)


def _group_lines(group: list[Finding], most: int, redacted: Redact, most_edits: int = 0) -> Iterator[str]:
    first = group[0]
    subject = f"{first.path} ({first.named.kind})".removesuffix(" ()") if first.path else "the XR"
    xrs = terminal.count(len({one.xr for one in group}), "XR")
    yield f"{label(first.verb)} {subject}, in {xrs}"
    if first.message:
        yield f"  {first.message}"
    edits = []
    for index, edit in enumerate(first.edits):
        is_shared = all((one.edits[index].old, one.edits[index].new) == (edit.old, edit.new) for one in group)
        edits.append(f"{edit_text(edit, redacted)}{'' if is_shared else ' (in the first; values differ)'}")
    yield from (f"  {edit}" for edit in abridged(edits, most_edits or len(edits)))
    members = [f"{one.xr}: {one.named}" if one.path and one.named.name else str(one.xr) for one in group]
    yield from (f"    {member}" for member in abridged(members, most))


def edit_text(edit: Edit, redacted: Redact) -> str:
    def brief(value: Any) -> str:
        # Redaction comes first, since a secret that is cut short would no longer be found.
        text = redacted(json.dumps(value, ensure_ascii=False))
        return text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}..."

    values = " -> ".join(brief(value) for value in (edit.old, edit.new) if value is not None)
    return f"{path_text(edit.path)} {edit.action}: {values}"


def _markdown(plan: Plan, redacted: Redact) -> str:
    parts = [f"### {_summary(plan)}\n"]
    if plan.notes:
        parts.append(_fenced([f"note: {note}" for note in plan.notes]))
    groups, length = grouped(plan.findings), sum(len(part.encode()) for part in parts)
    for shown, group in enumerate(groups):
        most = _MOST_IN_COMMENT if group[0].verb in _GRAVE else _MOST_XRS
        block = _fenced(list(_group_lines(group, most, redacted, _MOST_IN_COMMENT)))
        if (length := length + len(block.encode()) + 1) > _LONGEST_COMMENT:
            left = Counter(one.verb for rest in groups[shown:] for one in rest)
            counts = ", ".join(f"{number} {verb}" for verb, number in left.items())
            parts.append(f"**Not shown, for want of room: {counts}.** `--format text` shows them.\n")
            break
        parts.append(block)
    return "\n".join(parts)


def _fenced(lines: list[str]) -> str:
    """Put lines in a code block, where an XR's text cannot become a link, an image or a mention."""
    safe = click.unstyle(terminal.printable("\n".join(lines))).split("\n")
    cut = (line if len(line) <= _WIDEST_LINE else f"{line[:_WIDEST_LINE]}..." for line in safe)
    text = "\n".join(abridged(list(cut), 2 * _MOST_IN_COMMENT))
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}text\n{text}\n{fence}\n"


def _data(plan: Plan, redacted: Redact) -> dict[str, Any]:
    def safe(value: Any) -> Any:
        if isinstance(value, dict):
            return {redacted(name): safe(member) for name, member in value.items()}
        if isinstance(value, list):
            return [safe(item) for item in value]
        return redacted(value) if isinstance(value, str) else value

    def named(one: Identity) -> dict[str, str]:
        return dict(zip(("apiVersion", "kind", "namespace", "name"), map(redacted, one), strict=True))

    findings = [
        {
            "verb": one.verb,
            "xr": named(one.xr),
            "key": redacted(one.path),
            "object": named(one.named),
            "message": redacted(one.message),
            "edits": [
                {
                    "path": redacted(path_text(e.path)),
                    "action": e.action,
                    "old": safe(e.old),
                    "new": safe(e.new),
                }
                for e in one.edits
            ],
        }
        for group in grouped(plan.findings)
        for one in group
    ]
    return {"xrs": plan.xrs, "summary": _summary(plan), "findings": findings, "notes": safe(plan.notes)}
