"""Converts an ExtraResources document to statements that call lookup()."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from fn_templating.data.yaml import YamlFault, load_all
from fn_templating.devtools.convert.go.documents import Row
from fn_templating.devtools.convert.go.request import COMPUTED, Requirement
from fn_templating.devtools.convert.jinja.containers import map_of
from fn_templating.devtools.convert.jinja.expression import Expr, spell
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import NAME
from fn_templating.devtools.convert.jinja.statements import Gap, Piece, Print, Tag, Text, set_code
from fn_templating.devtools.convert.jinja.strings import concat
from fn_templating.templates.outline.lines import HOLE

_NUMBERED_HOLE = re.compile(rf"{HOLE}(\d+){HOLE}")
_PATH = re.compile(rf"{NAME.pattern}(\.\w+)*")
# Code that reads nothing but the request, and so can run anywhere.
_FREE = re.compile(r'(xr|environment|context)(\.\w+|\["[^"]*"\])*')
_COMPUTED_NAMESPACE = re.compile(r', namespace=(?!("[^"]*"|xr\.metadata\.namespace)\)$)')


class Lookups:
    """Converts a template's ExtraResources documents, and remembers the variable for each requirement."""

    def __init__(self, findings: Findings, name_for: Callable[[str], str], last_text: str) -> None:
        self._findings = findings
        self._name_for = name_for
        # What the last pass wrote, which shows the requirements whose items are used whole.
        self._last_text = last_text
        self.requirements: dict[str, Requirement] = {}
        # Statements for the top of the template.
        self.hoisted: list[str] = []

    def convert(self, document: list[Row], earlier: str) -> None:
        """Rewrite the document's rows in place. `earlier` is all the code that comes before the document."""
        kinds = [row for row in document if row.line.key and row.line.keys == ("kind",)]
        prints = [row for row in document if not row.line.key and row.text.lstrip().startswith(HOLE)]
        self._findings.line = kinds[0].source_line
        if len(kinds) > 1 or prints:
            self._findings.refuse(
                Unconvertible("ExtraResources must be written out, in a document of its own")
            )
            return
        self._findings.note("asking whether a requirement was answered now asks whether anything was found")
        for rows in _requirements(document):
            self._findings.line = rows[0].source_line
            try:
                code, is_free, variable = self._statement(rows)
                codes = [code, *self._wrapping(variable)]
                if re.search(rf"\b{variable}(__items)?\b(?!\.update)", earlier):
                    if not is_free or rows[0].branches:
                        raise Unconvertible(
                            "this requirement is read before it is asked for", hint="move the document up"
                        )
                    self.hoisted += codes
                else:
                    rows[0].pieces[:0] = [piece for code in codes for piece in (Gap("\n"), Tag(code))]
            except Unconvertible as fault:
                self._findings.refuse(fault)
        for row in document:
            comment = row.text.strip()
            keeps = comment.startswith("#") and HOLE not in comment
            if not keeps:
                row.clear()

    def _wrapping(self, variable: str) -> list[str]:
        """Return the statements that put Go's wrapper around each object of a lookup, if the template needs them."""
        wrapped = Requirement(variable, False).items_variable
        if not re.search(rf"\b{wrapped}\b", self._last_text):
            return []
        return [
            f"set {wrapped} = []",
            f"for found in {variable}",
            f'do {wrapped}.append({{"resource": found}})',
            "endfor",
        ]

    def _statement(self, rows: list[Row]) -> tuple[str, bool, str]:
        """Return a requirement's statement, whether that can run anywhere, and the variable that it sets."""
        text, codes = _text_with_holes(rows)
        key, call, by_name = _lookup_call(text, codes)
        if _COMPUTED_NAMESPACE.search(call.code):
            self._findings.note(
                "if a namespaced XR chooses this namespace, and it is not its own, list it under lookupNamespaces"
            )
        is_free = all(map(_FREE.fullmatch, codes))
        if HOLE in key or any(tag.word == "for" for tag in rows[0].branches):
            self.requirements[HOLE] = Requirement(COMPUTED, False)
            found = spell("[{0}] | select | list", call) if by_name else call
            return f"do {COMPUTED}.update({map_of([(_value(key, codes), found)]).code})", is_free, COMPUTED
        known = self.requirements.setdefault(key, Requirement(self._name_for(key), by_name))
        if known.by_name != by_name:
            raise Unconvertible("this requirement is asked for both by name and by labels")
        return set_code(known.variable, call), is_free, known.variable


def _text_with_holes(rows: list[Row]) -> tuple[str, list[str]]:
    """Return a requirement as YAML with a numbered hole for each printed value, and the code of those values."""
    pieces: list[Piece] = [piece for row in rows for piece in row.pieces]
    while isinstance(pieces[-1], Tag | Gap) or (isinstance(pieces[-1], Text) and not pieces[-1].text.strip()):
        pieces.pop()
    if any(isinstance(piece, Tag) and not piece.is_comment for piece in pieces):
        raise Unconvertible("a requirement with statements inside it cannot become a lookup()")
    codes = [piece.code for piece in pieces if isinstance(piece, Print)]
    text = "".join(
        piece.text if isinstance(piece, Text) else f"{HOLE}{codes.index(piece.code)}{HOLE}"
        for piece in pieces
        if isinstance(piece, Text | Print)
    )
    return text, codes


def _lookup_call(text: str, codes: list[str]) -> tuple[str, Expr, bool]:
    """Return a requirement's key, its call of lookup(), and whether it asks by name."""

    def code(given: Any) -> str:
        return _value(given, codes).code

    try:
        ((key, wanted),) = load_all(text)[0].items()
        arguments = [code(wanted["apiVersion"]), code(wanted["kind"])]
        by_name = "matchName" in wanted
        arguments.append(
            f"name={code(wanted['matchName'])}" if by_name else f"labels={code(wanted['matchLabels'] or {})}"
        )
    except (YamlFault, KeyError, TypeError, ValueError, AttributeError):
        raise Unconvertible("a requirement needs apiVersion, kind, and matchName or matchLabels") from None
    if arguments[-1] == "labels={}":
        raise Unconvertible("lookup() does not fetch every object of a kind", hint="give a label")
    if wanted.get("namespace") or not by_name:
        arguments.append(f"namespace={code(wanted.get('namespace') or '*')}")
    return key, Expr(f"lookup({', '.join(arguments)})"), by_name


def _value(given: Any, codes: list[str]) -> Expr:
    """Return part of a requirement as an expression, with the code back in its holes."""
    if isinstance(given, dict):
        return map_of([(_value(label, codes), _value(wanted, codes)) for label, wanted in given.items()])
    if not isinstance(given, str):
        return literal(str(given).lower())
    parts = _NUMBERED_HOLE.split(given)
    found = [_code(codes[int(part)]) if n % 2 else literal(part) for n, part in enumerate(parts) if part]
    return found[0] if len(found) == 1 else concat(*found)


def _code(code: str) -> Expr:
    return Expr(code, Binds.ATOM if _PATH.fullmatch(code) else Binds.CONDITIONAL)


def _requirements(document: list[Row]) -> Iterator[list[Row]]:
    rows: list[Row] = []
    for row in document:
        keys = row.line.keys
        if rows and row.line.key and len(keys) <= 2:
            yield rows
            rows = []
        is_inline = keys == ("requirements",) and row.text.partition("#")[0].strip() not in (
            "requirements:",
            "",
        )
        if rows or is_inline or (keys[:1] == ("requirements",) and row.line.key and len(keys) == 2):
            rows.append(row)
    if rows:
        yield rows
