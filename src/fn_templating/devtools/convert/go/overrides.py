"""Lets a printed map override the keys that are written beside it, as it did in Go.

Helm values are often written as defaults with `toYaml $values` below them. Go takes the last of two equal keys, and
Jinja refuses them. So both parts go into a `<<` merge, where the first wins:

    <<:
    - {{ values | optional }}
    -
      replicas: 1
"""

import re
from itertools import zip_longest

from fn_templating.devtools.convert.go.documents import Row, has_code
from fn_templating.devtools.convert.go.output import NULL
from fn_templating.devtools.convert.jinja.findings import Finding, Findings
from fn_templating.devtools.convert.jinja.statements import Piece, Print, Tag, Text
from fn_templating.templates.outline.lines import HOLE, indentation

BESIDE_KEYS = "a key that is both in this data and beside it is an error; in Go the last won"


def let_data_override(document: list[Row], findings: Findings) -> None:
    """Rewrite the maps for which that is safe, and take back their note."""
    for position, row in enumerate(document):
        value = next((piece for piece in row.pieces if isinstance(piece, Print)), None)
        if not (value and value.spread and row.text.strip() == HOLE):
            continue
        above, below = _map_around(document, position)
        column = indentation(row.text)
        if _is_plain_map(above, below, column) and _merged(above, row, value, value.spread):
            findings.found.discard(Finding(value.line, BESIDE_KEYS, False))
            _let_nulls_override(below, column, findings)


def _let_nulls_override(below: list[Row], column: int, findings: Findings) -> None:
    """A key that Go set to null took the data's value away, and one that is left out would let it through."""
    rows = [row for row in below if has_code(row)]
    for row, after in zip_longest(rows, rows[1:]):
        if not row.line.key or indentation(row.text) != column:
            continue
        values = [piece for piece in row.pieces if isinstance(piece, Print)]
        if len(values) == 1 and row.line.scalar.strip() == HOLE:
            values[0].code = values[0].with_null or _sending_null(values[0].code)
        elif row.text.rstrip().endswith(":") and (not after or len(after.branches) > len(row.branches)):
            findings.line = row.source_line
            findings.note(
                "if nothing is rendered under this key, the data above gives its value; Go had null"
            )


def _sending_null(code: str) -> str:
    code = re.sub(r"\| (?:optional|default\(none\))$", f"| default({NULL})", code)
    return re.sub(" or none$", f" or {NULL}", code)


def _map_around(document: list[Row], position: int) -> tuple[list[Row], list[Row]]:
    """Return the other rows of the map that a row is in: those above it, and those below."""
    column = indentation(document[position].text)
    ends = [n for n, row in enumerate(document) if has_code(row) and indentation(row.text) < column]
    start = max((n for n in ends if n < position), default=position)
    end = min((n for n in ends if n > position), default=len(document))
    if start == position or not _may_merge(document[start], document[position]):
        return [], []
    above = document[start + 1 : position]
    first = next((n for n, row in enumerate(above) if has_code(row)), len(above))
    return above[first:], document[position + 1 : end]


def _may_merge(parent: Row, row: Row) -> bool:
    """Our annotations count only where they are written, and of a loop's merges the first would win."""
    is_own_key = parent.line.key not in (None, "metadata", "annotations") and "- " not in parent.text
    return is_own_key and not any(tag.word == "for" for tag in row.branches[len(parent.branches) :])


def _is_plain_map(above: list[Row], below: list[Row], column: int) -> bool:
    """Whether the data stands among keys that are all written out, and cannot be the items of a list."""
    before, after = (
        [row.text.strip() for row in rows if has_code(row) and indentation(row.text) == column]
        for rows in (above, below)
    )
    last = next((row for row in reversed(above) if has_code(row)), None)
    follows_bare_key = last is not None and last.text.partition("#")[0].rstrip().endswith(":")
    if follows_bare_key or any(text.startswith("-") for text in (*before[-1:], *after[:1])):
        return False
    keys = [text.partition(":")[0] for text in (*before, *after) if not text.startswith("-")]
    return bool(keys) and not any(HOLE in key or key == "<<" for key in keys)


def _merged(above: list[Row], row: Row, value: Print, data: str) -> bool:
    margin = "\n" + " " * indentation(row.text)
    if not above:
        row.pieces.insert(row.pieces.index(value), Text("<<: ", value.line))
        value.code = f"{data} | optional"
        return True
    pieces = [piece for one in (*above, row) for piece in one.pieces]
    own = row.branches[len(above[0].branches) :]
    if not _can_move_up(pieces, above, row) or [tag.code for tag in own] not in ([], [f"if {data}"]):
        return False
    for piece in pieces:
        if isinstance(piece, Text) and piece.text.startswith("\n"):
            piece.text = "\n  " + piece.text[1:]
        elif isinstance(piece, Tag) and piece.indent:
            piece.indent += "  "
    row.clear()
    moved = Print(f"{data} or none" if own else f"{data} | optional", value.line)
    above[0].pieces[:0] = [Text(margin + text, value.line) for text in ("<<:", "- ", "-")]
    above[0].pieces.insert(2, moved)
    return True


def _can_move_up(pieces: list[Piece], above: list[Row], row: Row) -> bool:
    """Whether the data means the same above these rows, and they can be indented further."""
    outer = above[0].branches
    are_inside = all(
        len(one.branches) >= len(outer) and all(a is b for a, b in zip(one.branches, outer, strict=False))
        for one in (*filter(has_code, above), row)
    )
    has_statements = any(isinstance(piece, Tag) and piece.word in ("set", "do") for piece in pieces)
    values = [piece for one in above for piece in one.pieces if isinstance(piece, Print)]
    has_lines = any(one.text.lstrip().startswith(HOLE) for one in above)
    return are_inside and not (has_statements or has_lines or any("indent(" in one.code for one in values))
