"""Parses a Jinja template with the server's parser, finds the column of each node, and carries on after errors.

Jinja's nodes know only their line. So the parser is given each token of a tag on a line of its own, and a line
number then names a token. A tag that the parser refuses is reported and replaced by a harmless one, as
`{% if a && b %}` is by `{% if none %}`. Then the text is parsed again.
"""

import bisect
import re
from dataclasses import dataclass
from functools import cached_property

from jinja2 import nodes

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.passages import Tagged
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.tags import STRING, Tag, blocks, jinja_tags, tag_at, without_repeats
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.files import File, Files
from fn_templating.templates.jinja import hints
from fn_templating.templates.jinja.parse import Delimiters, parse
from fn_templating.templates.jinja.variables import names_set_in
from fn_templating.templates.program import JinjaOptions, JinjaProgram

MOST_ATTEMPTS = 50
TOO_MANY = "there are too many syntax errors to read on from here"

# Digits and dots stay together, since a break could split a number. So does the shell's ${#.
_TOKEN = re.compile(rf"{STRING}|\.?\d(?:[eE][-+]|\.\d|\w)*|\w+|\$\{{#|[=!<>]=|\*\*|//|\S", re.DOTALL)
_SPACE = re.compile(r"\s*")
_NAMES = r"[^\W\d]\w*(?:\s*,\s*[^\W\d]\w*)*"
# Each pair is the start of a broken statement and what replaces it, so that its block still closes and its variables
# still exist.
_STAND_INS = (
    (r"(if|elif)\b", r"\1 none"),
    (r"else\s*if\b", "elif none"),
    (rf"for\s+({_NAMES})\s+in\b", r"for \1 in none"),
    (rf"set\s+\$?({_NAMES})\s*:?=", r"set \1 = none"),
    (r"(else|end(?:if|for|macro|call|filter|with|set))\s+\S", r"\1"),
    (r"(do|include)\b", "do none"),
)
_OPENINGS = {
    "if": "if none",
    "for": "for _ in none",
    "macro": "macro _()",
    "call": "call range()",
    "with": "with",
    "filter": "filter trim",
    "set": "set _",
    "block": "block _",
}
_NESTING = re.compile(r"(Encountered unknown tag)|Unexpected end of template")


@dataclass(eq=False)
class Parsed(Tagged):
    """A Jinja file with its syntax tree. If it is not valid, the tree is that of the mended text."""

    tree: nodes.Template
    # The offset in the source of each line that the parser saw.
    _offsets: list[int]
    is_valid: bool
    # This is false if a tag that may have set variables was dropped.
    has_all_variables: bool

    @cached_property
    def variables(self) -> frozenset[str]:
        """Every name that is set anywhere in the file."""
        return frozenset(names_set_in(self.tree))

    def offset(self, node: nodes.Node, tokens_on: int = 0) -> int:
        """Give the offset in the source of a node, or of the token that is `tokens_on` tokens after it."""
        return self._offsets[min((node.lineno or 1) + tokens_on, len(self._offsets)) - 1]


def parse_jinja(source: Source, delimiters: Delimiters, findings: Findings) -> Parsed | None:
    """Parse a file and report its syntax errors. The result is None if they cannot be worked around."""
    return _Recovery(source, delimiters, findings).parsed()


def check_compiles(parsed: Parsed, delimiters: Delimiters, findings: Findings) -> None:
    """Report what only the compiler refuses, such as a break outside a loop."""
    try:
        JinjaProgram(
            Files((File("template", without_repeats(parsed.source.text, parsed.tags)),)),
            JinjaOptions(delimiters),
        )
    except Fault as fault:
        start = parsed.source.offset(fault.location.line if fault.location else 1)
        index = bisect.bisect_right(parsed.tags, start, key=lambda tag: tag.end)
        offset = max(parsed.tags[index].start, start) if index < len(parsed.tags) else start
        if not findings.has_error_on_line(parsed.source, offset):
            findings.add_fault(Rule.SYNTAX, parsed.source, offset, fault)


class _Recovery:
    """Parses one file again and again, and mends more of it each time, until the parser accepts it."""

    def __init__(self, source: Source, delimiters: Delimiters, findings: Findings) -> None:
        self._source = source
        self._delimiters = delimiters
        self._findings = findings
        self._tags = jinja_tags(source.text, delimiters)
        # This maps the start of each broken tag to the text that replaces it.
        self._stand_ins: dict[int, str] = {}
        # These are the end tags that are added for blocks that lack one: before the tag at an offset, or at the
        # file's end.
        self._ends_before: dict[int, str] = {}
        self._ending = ""
        # After one fault in how blocks nest, further ones most likely follow from it, and are not reported.
        self._nesting_broke = False
        self._has_all_variables = True

    def parsed(self) -> Parsed | None:
        for attempt in range(MOST_ATTEMPTS):
            text, offsets = self._spread_out(self._tags, 0, len(self._source.text))
            try:
                tree = parse(text + self._ending, self._delimiters)
            except Fault as error:
                fault, offset = error, _offset_of(error, offsets)
            else:
                return Parsed(self._source, self._tags, tree, offsets, not attempt, self._has_all_variables)
            if not attempt and not isinstance(fault, LimitFault) and self._mend_tags():
                continue
            if not self._mend_nesting(fault, offset):
                return None
        self._report(offset, TOO_MANY)
        return None

    def _spread_out(self, tags: list[Tag], start: int, end: int) -> tuple[str, list[int]]:
        """Give the mended text with each token on a line of its own, and the offset in the source of each line."""
        text, pieces, offsets, copied = self._source.text, [], [start], start

        def copy_to(end: int) -> None:
            nonlocal copied
            pieces.append(piece := text[copied:end])
            if "\n" in piece:
                offsets.extend(copied + found.end() for found in re.finditer("\n", piece))
            copied = end

        for tag in tags:
            if tag.start in self._stand_ins:
                copy_to(tag.start)
                pieces += "\n", self._stand_ins[tag.start]
                offsets.append(tag.start)
                copied = tag.end
                continue
            if tag.start in self._ends_before:
                copy_to(tag.start)
                pieces.append(self._ends_before[tag.start])
            starts = [tag.code_start + token.start() for token in _TOKEN.finditer(tag.code)]
            if starts and tag.is_closed:
                starts.append(_SPACE.match(text, tag.code_start + len(tag.code)).end())  # type: ignore[union-attr]
            for token_start in starts:
                copy_to(token_start)
                pieces.append("\n")
                offsets.append(copied)
        copy_to(end)
        return "".join(pieces).rstrip(), offsets

    def _mend_tags(self) -> bool:
        """Report and replace each tag that does not parse on its own, and say whether there was one."""
        delimiters = self._delimiters
        closers = {"print": delimiters.right, "statement": delimiters.block_right}
        for tag in self._tags:
            if not tag.is_closed:
                closer = closers.get(tag.kind, delimiters.comment_right)
                self._report(tag.start, f"this tag is not closed with {closer}")
                self._replace(tag)
            elif tag.kind != "comment" and tag.word not in ("raw", "endraw"):
                text, offsets = self._spread_out([tag], tag.start, tag.end)
                opener = {"elif": "if", "else": "if"}.get(tag.word, tag.word.removeprefix("end"))
                before = "" if opener == tag.word else _OPENINGS.get(opener)
                try:
                    parse((self._statement(before) if before else "") + text, delimiters)
                except Fault as fault:
                    if not _NESTING.match(fault.message):
                        self._report(_offset_of(fault, offsets), fault.message, self._hint(tag))
                        self._replace(tag)
        return bool(self._stand_ins)

    def _mend_nesting(self, fault: Fault, offset: int) -> bool:
        """Report and mend a fault in how the blocks fit together, and say whether parsing can go on."""
        tag, nesting = tag_at(self._tags, offset), _NESTING.match(fault.message)
        inner = re.search(r"needs to be closed is '(\w+)'", fault.message)
        end = self._statement(f"end{inner[1]}") if inner else ""
        if not nesting or not tag:
            self._report(offset, fault.message)
            return False
        if inner and (not nesting[1] or "nesting mistake" in fault.message):
            unended = (one for one, closing in blocks(self._tags) if closing is None and one.word == inner[1])
            if not self._nesting_broke:
                self._report(next(unended, tag).start, f"this {inner[1]} has no end{inner[1]}")
            if nesting[1]:
                self._ends_before[tag.start] = self._ends_before.get(tag.start, "") + end
            else:
                self._ending += end
            self._nesting_broke = True
            return tag.start not in self._stand_ins or not nesting[1]
        is_end, is_known = (
            tag.word.startswith("end"),
            tag.word[3:] in _OPENINGS or tag.word in ("else", "elif"),
        )
        if not (self._nesting_broke and (is_end or is_known)):
            hint = self._hint(tag) or (inner and f"the open block ends with end{inner[1]}")
            self._report(offset, f"unexpected tag '{tag.word}'", hint)
        self._nesting_broke = self._nesting_broke or not is_end or is_known
        self._has_all_variables &= is_end
        stand_in = end if is_end and not is_known else ""
        is_new, self._stand_ins[tag.start] = self._stand_ins.get(tag.start) != stand_in, stand_in
        return is_new

    def _report(self, offset: int, message: str, hint: str | None = None) -> None:
        self._findings.add(Rule.SYNTAX, self._source, offset, re.sub(r" at \d+$", "", message), hint)

    def _hint(self, tag: Tag) -> str | None:
        code = tag.code.replace("\n", " ")
        return hints.for_syntax(f"{{{{ {code} }}}}" if tag.kind == "print" else f"{{% {code} %}}")

    def _replace(self, tag: Tag) -> None:
        code = None
        if tag.kind == "statement":
            kept = (found.expand(new) for old, new in _STAND_INS if (found := re.match(old, tag.code)))
            if (code := next(kept, None)) is None:
                self._has_all_variables = False
                code = _OPENINGS.get(tag.word) if tag.opens_block else None
                self._nesting_broke |= code is None and (tag.opens_block or tag.word.startswith("end"))
        elif ":=" in tag.code:
            self._has_all_variables = False
        self._stand_ins[tag.start] = self._statement(code) if code else ""

    def _statement(self, code: str) -> str:
        return f"{self._delimiters.block_left} {code} {self._delimiters.block_right}"


def _offset_of(fault: Fault, offsets: list[int]) -> int:
    return offsets[min(fault.lineno or 1, len(offsets)) - 1]
