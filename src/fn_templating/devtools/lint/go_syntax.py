"""Parses a Go template with the server's parser, and carries on after a syntax error.

An action that the parser refuses is reported and overwritten by a harmless one of the same length. Then the text is
parsed again.
"""

import re

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.jinja_syntax import MOST_ATTEMPTS, TOO_MANY
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.tags import Tag, tag_at, without_repeats
from fn_templating.errors import Fault
from fn_templating.templates.files import File, Files
from fn_templating.templates.go import calls, nodes, parser
from fn_templating.templates.program import GoOptions, GoProgram

# This much of a broken action is kept, so that its block still closes and its variables still exist.
_KEPT = re.compile(r"(?:(?:else\s+)?(?:if|with)\b|range\b)?\s*(?:\$\w*\s*(?:,\s*\$\w*\s*)?:?=)?")


def parse_go(
    source: Source, tags: list[Tag], options: GoOptions, findings: Findings, *, is_fragment: bool
) -> nodes.Template | None:
    """Parse a template, and report its syntax errors and unknown functions.

    The result is None if the errors cannot be worked around, as when blocks do not nest and dot is then unknown.
    """
    text, functions, mended = source.text, set(calls.NAMES), set()
    for attempt in range(MOST_ATTEMPTS):
        try:
            template = parser.parse(text, functions, left=options.left, right=options.right)
        except nodes.SyntaxFault as error:
            fault, offset = error, Source("", text).offset(error.line, error.column)
        else:
            if not attempt:
                _check_compiles(source, tags, options, findings)
            return template
        tag = tag_at(tags, offset)
        if tag is None or isinstance(fault, nodes.NestingFault):
            if not is_fragment:
                findings.add_fault(Rule.SYNTAX, source, offset, fault)
            return None
        if tag.start in mended:  # Its stand-in is refused too.
            return None
        if tag.is_closed and isinstance(fault, nodes.UnknownFunction):
            functions.add(fault.name)
            findings.add_fault(Rule.UNKNOWN_HELPER, source, offset, fault)
            continue
        _report_broken_action(source, tag, offset, fault, options, findings)
        mended.add(tag.start)
        if (stand_in := _stand_in(tag, options)) is None:
            return None
        text = text[: tag.start] + stand_in + text[tag.end :]
    findings.add(Rule.SYNTAX, source, offset, TOO_MANY)
    return None


def _report_broken_action(
    source: Source, tag: Tag, offset: int, fault: Fault, options: GoOptions, findings: Findings
) -> None:
    if tag.is_closed:
        rule = Rule.UNKNOWN_VARIABLE if isinstance(fault, nodes.UnknownVariable) else Rule.SYNTAX
        findings.add_fault(rule, source, offset, fault)
    else:
        findings.add(Rule.SYNTAX, source, tag.start, f"this action is not closed with {options.right}")


def _stand_in(tag: Tag, options: GoOptions) -> str | None:
    """Make harmless text of the same length as a broken action, or give None if there is no such text."""
    kept = _KEPT.match(tag.code)[0]  # type: ignore[index]
    code = f"{kept} 1" if kept else tag.word if tag.word in ("else", "end") else ""
    if not code:
        return None if tag.opens_block else " " * (tag.end - tag.start)
    room = tag.end - tag.start - len(options.left + options.right)
    return options.left + code.ljust(room) + options.right if len(code) <= room else None


def _check_compiles(source: Source, tags: list[Tag], options: GoOptions, findings: Findings) -> None:
    try:
        GoProgram(Files((File("template", without_repeats(source.text, tags)),)), options)
    except Fault as fault:
        offset = source.offset(fault.location.line if fault.location else 1, getattr(fault, "column", 0))
        findings.add_fault(Rule.SYNTAX, source, offset, fault)
