"""Makes the changes that need a whole YAML document in view.

Go forgives things that Jinja refuses, such as a key that is given twice, or a resource that an earlier step composed.
The pieces are grouped into rows and documents, and the functions here change them in place to mean what Go meant.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from fn_templating.devtools.convert.go.cursor import Line
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.statements import Gap, Piece, Print, Tag, Text
from fn_templating.devtools.convert.steps import ANY_KEY, Key
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE, indentation

DROPPED_ANNOTATION = "a name, ready or protect annotation that comes with this data is dropped"
_MAY_VANISH = ("status", "metadata", "labels", "annotations")


@dataclass
class Row:
    """One line of output, with the line break before it."""

    pieces: list[Piece] = field(default_factory=list)
    line: Line = field(default_factory=Line)
    # The branches that it stands in, outermost first.
    branches: tuple[Tag, ...] = ()

    @property
    def text(self) -> str:
        shown = (p.text if isinstance(p, Text) else HOLE for p in self.pieces if isinstance(p, Text | Print))
        return "".join(shown).removeprefix("\n")

    @property
    def source_line(self) -> int:
        return next((piece.line for piece in self.pieces if isinstance(piece, Text | Print)), 1)

    def clear(self) -> None:
        self.pieces = [piece for piece in self.pieces if isinstance(piece, Tag | Gap)]


def rows_of(pieces: Sequence[Piece]) -> list[Row]:
    rows, branches = [Row()], list[Tag]()
    for piece in pieces:
        if isinstance(piece, Text) and piece.text.startswith("\n"):
            rows.append(Row())
        if isinstance(piece, Tag):
            if piece.word in ("elif", "else", "endif", "endfor"):
                del branches[-1:]
            if piece.word in ("if", "for", "elif", "else"):
                branches.append(piece)
        elif not rows[-1].text.strip():
            rows[-1].branches = tuple(branches)
        rows[-1].pieces.append(piece)
    line = Line()
    for row in rows:
        row.line = line = line.then(row.text)
    return rows


def documents_in(rows: list[Row]) -> Iterator[list[Row]]:
    return (list(document) for _, document in groupby(rows, lambda row: row.line.document))


def has_code(row: Row) -> bool:
    return bool(row.text.strip()) and not row.text.lstrip().startswith("#")


def entry_at(rows: list[Row], start: int) -> list[Row]:
    """Return a key's row and the rows under it."""
    path, end = rows[start].line.path, start + 1
    while end < len(rows) and rows[end].line.path[: len(path)] == path:
        if rows[end].line.key and rows[end].line.path == path:
            break
        end += 1
    while not rows[end - 1].text.strip() or rows[end - 1].text.lstrip().startswith("#"):
        end -= 1
    return rows[start:end]


def _within(inner: Row, outer: Row) -> bool:
    """Whether outer is rendered whenever inner is."""
    return all(a is b for a, b in zip(inner.branches, outer.branches, strict=False)) and (
        len(inner.branches) >= len(outer.branches)
    )


def _can_give_way(entry: list[Row]) -> bool:
    """Whether the entry can go under `<<`, where a key that is written out later wins."""
    first = entry[0].pieces[0]
    starts_row = isinstance(first, Text) and first.text.startswith("\n") and ":" in first.text
    return len(entry) == 1 and starts_row and not entry[0].text.lstrip().startswith("- ")


def _let_later_win(document: list[Row], position: int, later: Row, findings: Findings) -> None:
    """Change the entry of a key that is given again in a later row, so that Jinja does not see it twice."""
    earlier = document[position]
    if _within(earlier, later) and not earlier.text.lstrip().startswith("- "):
        findings.note(f"{later.line.key} is given twice; the first, which Go ignored, is left out")
        for dropped in entry_at(document, position):
            dropped.clear()
    elif _within(later, earlier) and _can_give_way(entry_at(document, position)):
        first = next(piece for piece in earlier.pieces if isinstance(piece, Text))
        margin = " " * indentation(earlier.text)
        first.text = f"\n{margin}<<:\n{margin}  {first.text.lstrip()}"
    elif _within(later, earlier):
        findings.refuse(Unconvertible(f"{later.line.key} may be given twice", hint="use if and else"))


def drop_repeated_keys(document: list[Row], findings: Findings) -> None:
    """Go takes the last of two equal keys, and Jinja refuses them."""
    seen: dict[tuple[tuple[int, str], ...], int] = {}
    for position, row in enumerate(document):
        path = row.line.path
        if not row.line.key and row.line.is_yaml and row.text.lstrip().startswith(HOLE):
            seen = {known: at for known, at in seen.items() if known[-1][0] == indentation(row.text) > 0}
        elif HOLE in (row.line.key or "") and any(known[:-1] == path[:-1] for known in seen):
            findings.line = row.source_line
            findings.note("if this key equals one beside it, that is an error; in Go the last won")
        if not row.line.key or any(HOLE in key for key in row.line.keys) or row.line.key == "<<":
            continue
        if path in seen:
            findings.line = row.source_line
            _let_later_win(document, seen[path], row, findings)
        seen = {known: at for known, at in seen.items() if known[: len(path)] != path} | {path: position}


def keep_emptied_lists(document: list[Row]) -> None:
    """Go made an empty list of `[{{ .x }}]` if it printed nothing there, and Jinja would leave the key out."""
    for row in document:
        for before, piece, after in zip(row.pieces, row.pieces[1:], row.pieces[2:], strict=False):
            if not (isinstance(before, Text) and isinstance(piece, Print) and isinstance(after, Text)):
                continue
            if piece.with_null and before.text.rstrip().endswith("[") and after.text.lstrip().startswith("]"):
                before.text, after.text = before.text.rstrip()[:-1], after.text.lstrip()[1:]
                piece.code, piece.with_null = f'[{piece.code}] | reject("none") | list', ""
            elif before.text.rstrip().endswith("["):
                piece.with_null = ""


def keep_emptied_items(document: list[Row]) -> None:
    """Go made a null of `- {{ if .x }}a{{ end }}`. Jinja would leave the item out, and move up the later ones."""
    for position, row in enumerate(document):
        tags = [(n, piece) for n, piece in enumerate(row.pieces) if isinstance(piece, Tag)]
        own = [(n, tag) for n, tag in tags if tag.construct is tags[0][1].construct]
        if not row.line.is_yaml or {tag.word for _, tag in own} - {"elif"} != {"if", "endif"}:
            continue
        (start, _), (end, closing) = own[0], own[-1]
        before, after = Row(row.pieces[:start]).text, Row(row.pieces[end:]).text
        below = next(filter(has_code, document[position + 1 :]), Row())
        is_whole_item = re.fullmatch(" *- +", before) and re.fullmatch(r" *| +#.*", after)
        if is_whole_item and indentation(below.text) <= indentation(before):
            row.pieces[end:end] = [replace(closing, code="else"), Text("null", row.source_line)]


def keep_emptied_maps(document: list[Row], findings: Findings) -> None:
    """Send a null where leaving the key out could empty its map.

    Jinja leaves out a map that has nothing left in it. Go's nulls kept the map there, and it may be required.
    """
    omitting = {id(row): p for row in document for p in row.pieces if isinstance(p, Print) and p.with_null}
    certain: dict[object, list[Row]] = {}
    for row in document:
        if row.line.key and id(row) not in omitting:
            certain.setdefault(row.line.path[:-1], []).append(row)
    for parent, (row, *others) in certain.items():
        inner = certain.get(row.line.path, [])
        if parent and not others and inner and not any(_within(row, child) for child in inner):
            findings.line = row.source_line
            findings.note("if nothing is rendered under this key, the map that holds it is left out too")
    for row in document:
        parents = row.line.keys[:-1]
        if id(row) in omitting and row.line.key and parents and parents[-1] not in _MAY_VANISH:
            siblings = certain.setdefault(row.line.path[:-1], [])
            if row.line.key.startswith("- ") or not any(_within(row, other) for other in siblings):
                omitting[id(row)].code = omitting[id(row)].with_null
                siblings.append(row)


def gives_key(row: Row) -> bool:
    """Whether the row has the annotation that names a resource."""
    return not row.line.in_block and any(name in row.text for name in (annotations.NAME, annotations.GO_NAME))


def replace_earlier(rows: list[Row], earlier: Collection[Key], findings: Findings) -> Iterator[Key]:
    """Annotate the documents whose key an earlier step may have used, and give the keys of all documents."""
    for row in rows:
        is_text = any(isinstance(piece, Print) and "| raw_yaml" in piece.code for piece in row.pieces)
        starts_with_data = row.text.lstrip().startswith(HOLE) and not is_text
        if row.line.keys[:2] == ("metadata", "annotations") and starts_with_data:
            findings.line = row.source_line
            findings.note(DROPPED_ANNOTATION)
        text = next((p for p in row.pieces if isinstance(p, Text) and annotations.NAME in p.text), None)
        if text is None or not gives_key(row) or row.text.lstrip().startswith("#"):
            continue
        is_simple = row.line.key == annotations.NAME and not any(
            isinstance(piece, Tag) and piece.construct for piece in row.pieces[: _last_output(row)]
        )
        start, hole, _ = row.line.scalar.strip().strip("\"'").partition(HOLE)
        key = Key(start, not hole) if is_simple else ANY_KEY
        yield key
        if any(map(key.may_equal, earlier)):
            findings.line = row.source_line
            findings.note("an earlier step may compose this key, so it is marked to replace that, as in Go")
            between = "\n" + " " * indentation(row.text) if row.line.key == annotations.NAME else ", "
            quote = text.text[: text.text.index(annotations.NAME)][-1:].strip(" \n{,")
            merge = f"{annotations.MERGE}{quote}: Replace{between}{quote}"
            text.text = text.text.replace(annotations.NAME, merge + annotations.NAME)


def note_repeated_documents(rows: list[Row], findings: Findings) -> None:
    """Of a loop's documents with one key Go took the last, and Jinja refuses them."""
    for row in filter(gives_key, rows):
        read = " ".join(piece.code for piece in row.pieces if isinstance(piece, Print))
        if any(tag.word == "for" and not _counts_passes(tag, read) for tag in row.branches):
            findings.line = row.source_line
            findings.note("if two passes of the loop give the same key, that is an error; in Go the last won")


def _counts_passes(loop: Tag, code: str) -> bool:
    """Whether the code reads the loop's index, or the key of the map that it goes over."""
    distinct = re.match(r"for (\w+)(?:,| in range\()", loop.code)
    return "loop.index" in code or bool(distinct and re.search(rf"\b{distinct[1]}\b", code))


def _last_output(row: Row) -> int:
    return max(n for n, piece in enumerate(row.pieces) if isinstance(piece, Text | Print))
