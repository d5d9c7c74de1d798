"""Collects the Jinja pieces of one template or macro, and tracks where in the YAML the next one stands."""

import base64
import re

from fn_templating.devtools.convert.go import formats
from fn_templating.devtools.convert.go.cursor import Cursor, Line
from fn_templating.devtools.convert.go.follows import END, Follow
from fn_templating.devtools.convert.go.forms import ReadAsYaml, UnlessBlank
from fn_templating.devtools.convert.go.request import NO_SPELLING
from fn_templating.devtools.convert.jinja.containers import wrapped
from fn_templating.devtools.convert.jinja.defaults import Default, Optional, defaulted
from fn_templating.devtools.convert.jinja.expression import Expr, spell
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import Check, choice, tested
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.statements import Gap, Piece, Print, Tag, Text
from fn_templating.templates.documents import annotations
from fn_templating.templates.documents.annotations import GO_META_API_VERSION, META_API_VERSION
from fn_templating.templates.outline.lines import HOLE, indentation

CONNECTION_DETAILS = "ConnectionDetails"
# A variable for a null that is sent. none would leave its key out.
NULL = "null"
SET_NULL = f'{{% set {NULL} = "null" | raw_yaml %}}{{# unlike none, this keeps its key #}}\n'
_KINDS = {"CompositeConnectionDetails": CONNECTION_DETAILS, "ClaimConditions": "Conditions"}
_ANNOTATIONS = {annotations.GO_NAME: annotations.NAME, annotations.GO_READY: annotations.READY}
# One of them inside a longer string. On its own it is a key, which the module directives takes care of.
_BUILT_ANNOTATION = "|".join(rf'(?<!"){name}|{name}(?!")' for name in map(re.escape, _ANNOTATIONS))
_ONLY_AS_TEXT = "in Jinja this annotation counts only as template text"
_CAVEATS = {
    formats.MAKES_YAML: "this YAML text has the same data as Go's, but its indentation and quotes may differ",
    formats.MAKES_JSON: "this JSON text has the same data as Go's, but <, > and & are not escaped",
    formats.NIL_TEXT: 'as in Go, an absent value becomes the text "<nil>" here, which counts as true',
    formats.WHOLE_CONDITION: formats.CONDITION_AS_MAP,
}


def holds_connection_detail(line: Line) -> bool:
    return line.kind == CONNECTION_DETAILS and line.keys[:1] == ("data",) and not line.in_comment


def _with_null(value: Expr, *, is_item: bool) -> str:
    """If the value may leave its key out where Go had a null, return code that gives the null instead.

    Most XR fields that are printed this way are always set, so they get it only in a list, where a place would be lost.
    """
    match value.form:
        case Default(inner, Expr(code="none"), if_empty) if is_item or value.facts.waits:
            return defaulted(inner, Expr(NULL), if_empty=if_empty).code
        case Optional(inner) if is_item:
            return defaulted(inner, Expr(NULL)).code
        case UnlessBlank(inner):
            return choice(inner, tested(Check.NOT_EQUAL, inner, literal("")), Expr(NULL)).code
        case ReadAsYaml(inner) if "" in inner.facts.options and not inner.facts.may_be_absent:
            return spell("{0} | default({1})", value, Expr(NULL)).code
    return ""


class Output:
    """The pieces written so far, and a cursor at their end."""

    def __init__(
        self, findings: Findings, cursor: Cursor, *, is_macro: bool, has_directives_from_data: bool
    ) -> None:
        self.findings = findings
        self.cursor = cursor
        self.is_macro = is_macro
        # Whether the template puts a name, ready or protect annotation into a map.
        self.has_directives_from_data = has_directives_from_data
        self.pieces: list[Piece] = []
        # Of the Go node that is being converted: what can follow it, and the indentation of its line.
        self.follow: Follow = END
        self.indent = ""

    def text(self, text: str) -> None:
        for part in filter(None, re.split(r"(?=\n)", text)):
            self.findings.line += part.startswith("\n")
            after = self.cursor.after(part)
            renamed = self._renamed(part, after.line)
            self.pieces.append(Text(renamed, self.findings.line))
            self.cursor = after if renamed == part else self.cursor.after(renamed)

    def paste(self, text: str) -> None:
        """Write text that an action printed. It takes up no lines of the Go template."""
        line = self.findings.line
        self.text(text)
        self.findings.line = line

    def gap(self, text: str) -> None:
        if text:
            self.pieces.append(Gap(text))

    def value(self, value: Expr, spread: Expr | None = None) -> None:
        if value.facts.options & _ANNOTATIONS.keys():
            raise Unconvertible(_ONLY_AS_TEXT, hint="write it out under annotations")
        is_item = (self.cursor.line.key or "").startswith("- ") or self.cursor.text.rstrip().endswith("[")
        with_null = self._finished(_with_null(value, is_item=is_item))
        code = wrapped(value, " " * indentation(self.cursor.text))
        spread_code = self._finished(spread.at_least(Binds.FILTER)) if spread else ""
        self.pieces.append(Print(self._finished(code), self.findings.line, with_null, spread_code))
        self.cursor = self.cursor.after(HOLE)

    def margin(self, width: Expr) -> None:
        """Write as many spaces as a value says."""
        self.value(spell("{0} | raw_yaml", spell('" " * {0}', width, binds=Binds.PRODUCT)))

    def tag(self, code: str, construct: object = None, *, is_comment: bool = False) -> None:
        code = code if is_comment else self._finished(code)
        self.pieces.append(
            Tag(code, self.indent, construct, self.cursor.keeps_space(self.follow), is_comment)
        )

    def drop_blanks(self) -> str:
        """Take back the white space at the end, and give what then ends the output."""
        while self.pieces and isinstance(last := self.pieces[-1], Text | Gap):
            if isinstance(last, Text) and last.text.strip():
                last.text = last.text.rstrip()
                return last.text
            self.pieces.pop()
        return ""

    def last_text(self) -> str:
        """Return the last line of text, if only white space has come since."""
        for piece in reversed(self.pieces):
            if not isinstance(piece, Text | Gap):
                break
            if isinstance(piece, Text) and piece.text.strip():
                return piece.text.rstrip()
        return ""

    def _finished(self, code: str) -> str:
        """Check code that is about to be written, and turn the marks in it into notes or a refusal."""
        if NO_SPELLING in code:
            raise Unconvertible(
                "this uses as a whole a value that only Go has: a version, the map from split, the wrapper "
                "around required resources with computed keys, or a type's name from kindOf or typeOf",
                hint="read its fields, range over its items, or compare the name with eq",
            )
        if re.search(_BUILT_ANNOTATION, code):
            raise Unconvertible(_ONLY_AS_TEXT, hint="write it out under annotations")
        for mark, caveat in _CAVEATS.items():
            if mark in code:
                self.findings.note(caveat)
                code = code.replace(mark, "")
        return code

    def _renamed(self, part: str, line: Line) -> str:
        """Return part of a line with our annotations and meta kinds in place of Go's."""
        if line.in_block:
            return part
        parents = line.keys[:-1] if line.key and not line.in_flow and "{" not in part else line.keys
        where = ("metadata", "annotations")
        if parents == where or (self.is_macro and parents in ((), where[1:])):
            for old, new in _ANNOTATIONS.items():
                part = part.replace(old, new)
        if line.key and line.keys == ("apiVersion",):
            return part.replace(GO_META_API_VERSION, META_API_VERSION)
        if line.key and line.keys == ("kind",) and line.kind in _KINDS:
            if _KINDS[line.kind] == CONNECTION_DETAILS:
                self.findings.note("on a Crossplane v2 XR, which ignored them, these details become a Secret")
            return part.replace(line.kind, _KINDS[line.kind])
        if holds_connection_detail(line) and line.key and len(line.keys) == 2:
            written = line.scalar.strip()
            if written.strip("\"'") and HOLE not in written and written in part:
                start = part.rindex(written)
                return part[:start] + plain_detail(written.strip("\"'")).code + part[start + len(written) :]
        return part


def plain_detail(encoded: str) -> Expr:
    try:
        return literal(base64.b64decode(encoded, validate=True).decode())
    except ValueError:
        raise Unconvertible("this connection detail is not text in base64") from None
