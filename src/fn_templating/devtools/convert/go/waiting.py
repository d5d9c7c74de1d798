"""Takes out the guards and defaults that waiting makes needless, for `--idiomatic`.

Go cannot wait, so its templates test for a value before they print it:

    {% if resources.vpc.status.atProvider.id %}
    vpcId: {{ resources.vpc.status.atProvider.id }}
    {% endif %}

Without the test the field waits, and ends up the same. But a wait that never ends keeps the XR from being ready. So a
guard or a default goes only if its value is sure to come, and if what then waits cannot be needed for it to come.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fn_templating.devtools.convert.go.composed import Document, has_content, prints_in
from fn_templating.devtools.convert.go.documents import Row, documents_in, rows_of
from fn_templating.devtools.convert.jinja.guards import Guard, guards_in, without_tags
from fn_templating.devtools.convert.jinja.readings import (
    Branch,
    Pattern,
    Readings,
    Source,
    is_inside,
    may_equal,
)
from fn_templating.devtools.convert.jinja.statements import Piece, Print, Tag, Text
from fn_templating.devtools.convert.steps import Composed
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE, indentation

_PROVIDER_CONFIG = re.compile(r"^kind: .*ProviderConfig", re.M)


@dataclass(frozen=True)
class Surroundings:
    """What the rest of the pipeline means for waiting."""

    xr_kind: str
    composed_earlier: Sequence[Composed] = ()
    # Whether the environment stays the same while the XR's resources come up.
    has_steady_environment: bool = True
    # Whether a step may read the XR's status back, and so need what stood in for a value there.
    is_status_read: bool = False
    # Whether a later step may read or patch this step's resources, and so miss one that waits.
    are_resources_read: bool = False
    # Whether the step has documents that are not in view, in other files or in macros.
    has_other_documents: bool = False


def with_waits(pieces: list[Piece], around: Surroundings) -> tuple[list[Piece], list[Composed]]:
    """Return the pieces without needless guards and defaults, and the resources that they are sure to compose."""
    while True:
        template = _Template(pieces, around)
        # Without its guard a resource may be sure to come, and then the guards on that one can go.
        if not (dropped := template.drop_needless()):
            return pieces, [composed for composed, _ in template.composed]
        pieces = without_tags(pieces, [piece for piece in dropped if isinstance(piece, Tag)])
        pieces = _without_unread(pieces, template)


def _without_unread(pieces: list[Piece], before: "_Template") -> list[Piece]:
    """Take out the variables that only held a value for a guard or a default that has gone."""
    readings, unread = Readings(pieces, has_steady_environment=False), []
    # For each name, the later pieces that read it or set it, the last first.
    uses = defaultdict[str, list[Piece]](list)
    for piece in reversed(pieces):
        names = readings.names(piece)
        if isinstance(piece, Tag) and piece.word == "set":
            name = piece.code.split()[1]
            is_freed = before.readings[piece].source and name in before.freed_names
            if is_freed and not _is_read(name, piece, reversed(uses[name]), readings):
                unread.append(piece)
            names = names | {name}
        for name in names:
            uses[name].append(piece)
    return without_tags(pieces, unread)


def _is_read(name: str, statement: Tag, later: Iterable[Piece], readings: Readings) -> bool:
    for piece in later:
        if name in readings.names(piece):
            return True
        if readings.branches(piece) == readings.branches(statement):
            break
    return False


class _Template:
    """A template's pieces as they stand, and what can go from them."""

    def __init__(self, pieces: list[Piece], around: Surroundings) -> None:
        self._pieces, self._around = pieces, around
        self.readings = Readings(pieces, has_steady_environment=around.has_steady_environment)
        self._documents = [
            Document(rows, self.readings, around.xr_kind) for rows in documents_in(rows_of(pieces))
        ]
        self._places = {
            id(piece): (document, row)
            for document in self._documents
            for row in document.rows
            for piece in row.pieces
        }
        self.composed = [(composed, one) for one in self._documents if (composed := one.composed())]
        self._positions = {document: position for position, document in enumerate(self._documents)}
        self._has_own_config = any(_PROVIDER_CONFIG.search(one.text) for one in self._documents)
        self._sure = defaultdict[Pattern | None, list[Composed]](list)
        for composed in (*around.composed_earlier, *(composed for composed, _ in self.composed)):
            self._sure[composed.key].append(composed)
            self._sure[None].append(composed)
        self._by_key = defaultdict[Pattern | None, list[Document]](list)
        for document in self._documents:
            if document.is_named:
                self._by_key[document.key].append(document)
        self._computed_keys = [key for key in self._by_key if key and _is_computed(key)]
        self._times_read = Counter(name for piece in pieces for name in self.readings.names(piece))
        # The names that a dropped guard or default read.
        self.freed_names: set[str] = set()

    def drop_needless(self) -> list[Print | Tag]:
        """Take the defaults off values in place, and return those values and the tags that are to go."""
        guards = [guard for guard in guards_in(self._pieces) if self._is_needless(guard)]
        dropped: list[Print | Tag] = [tag for guard in guards for tag in (guard.start, guard.end)]
        values = [value for guard in guards for value in self._tested_values(guard)]
        values += [p for p in self._pieces if isinstance(p, Print) and self._has_needless_default(p)]
        for piece in (*dropped, *values):
            self.freed_names |= self.readings.names(piece)
        for value in values:
            value.code, value.with_null = self.readings[value].bare_code, ""
        return [*dropped, *values]

    def _is_sure(self, source: Source, reader: Piece) -> bool:
        """Whether the source comes for certain, wherever the reader is rendered."""
        conditions = {branch.reading.identity for branch in self.readings.branches(reader)}
        return any(
            one.conditions <= conditions
            and any(field[: len(source.fields)] == source.fields for field in one.fields)
            for one in self._sure.get(source.key, ())
        )

    def _may_wait(self, document: Document, source: Source) -> bool:
        """Whether a resource, or the connection details, can wait for a sure source with no risk of a cycle.

        Resources also need each other through selectors, references and ProviderConfigs, which no wait shows.
        """
        if document.key is not None and document.waits_for(source):
            return True
        can_be_late = document.is_details or (document.is_cloud_resource and self._is_only_one(document))
        owners = self._by_key.get(source.key, []) if source.key is not None else []
        return (
            can_be_late
            and not (self._has_own_config or self._around.are_resources_read)
            and bool(owners)
            and all(self._positions[one] < self._positions[document] and one.stands_alone for one in owners)
        )

    def _is_only_one(self, document: Document) -> bool:
        """Whether no other document, here or in an earlier step, may give this resource while it waits."""
        if document.key is None or annotations.MERGE in document.text or self._around.has_other_documents:
            return False
        if None in self._by_key or len(self._by_key[document.key]) > 1:
            return False
        others = self._by_key if _is_computed(document.key) else self._computed_keys
        return not any(key and key != document.key and may_equal(key, document.key) for key in others)

    def _has_needless_default(self, value: Print) -> bool:
        reading, (document, row) = self.readings[value], self._places[id(value)]
        source = reading.source
        if not (source and reading.bare_code and _is_field(source) and self._is_sure(source, value)):
            return False
        is_guarded = any(source in branch.reading.asks for branch in self.readings.branches(value))
        if is_guarded or not _holds_data(row) or value not in prints_in([row]):
            return False
        if document.is_status:
            return not self._around.is_status_read or (reading.fallback == "none" and not _is_in_list(row))
        return self._may_wait(document, source)

    def _tested_values(self, guard: Guard) -> list[Print]:
        """Return the values in a guard that have a default only because the guard shares their variable."""
        asks = self.readings[guard.start].asks
        values = (piece for piece in guard.body if isinstance(piece, Print))
        return [one for one in values if self.readings[one].bare_code and self.readings[one].source in asks]

    def _needs(self, value: Print, guard: Guard) -> frozenset[Source]:
        """Return what a value in the guard would wait for."""
        reading = self.readings[value]
        is_tested = reading.bare_code and reading.source in self.readings[guard.start].asks
        return reading.asks if is_tested else reading.needs

    def _is_needless(self, guard: Guard) -> bool:
        asks = self.readings[guard.start].asks
        if guard.start.word != "if" or not asks or guard.start.is_exact or guard.end.is_exact:
            return False
        if not all(self._is_sure(source, guard.start) for source in asks) or not self._can_run_early(guard):
            return False
        rows = self._rows_of(guard)
        return bool(rows) and all(
            self._waits_instead(document, part, guard) for document, part in rows.items()
        )

    def _can_run_early(self, guard: Guard) -> bool:
        """Whether nothing in the guard can fail, or leave a mark, if it runs before the guard's sources are there."""
        for piece in guard.body:
            if isinstance(piece, Print):
                needs = self._needs(piece, guard)
                if not (
                    self.readings[piece].is_steady or (needs and _holds_data(self._places[id(piece)][1]))
                ):
                    return False
                if not all(self._is_sure(Source(need.key), piece) for need in needs):
                    return False
            elif isinstance(piece, Tag) and not self._is_harmless(piece, guard):
                return False
        return True

    def _is_harmless(self, tag: Tag, guard: Guard) -> bool:
        reading = self.readings[tag]
        if tag.word != "set":
            return reading.is_steady
        name = tag.code.split()[1]
        is_local = self._times_read[name] == sum(name in self.readings.names(p) for p in guard.body)
        return is_local and (reading.is_steady_or_waits or reading.source is not None)

    def _rows_of(self, guard: Guard) -> dict[Document, list[Row]]:
        """Return the guard's rows by document, or none if it holds only a part of a row."""
        inside, found = set(map(id, guard.body)), dict[Document, list[Row]]()
        places = (self._places[id(piece)] for piece in guard.body if _shows(piece))
        for document, row in {id(place[1]): place for place in places}.values():
            if has_content(row):
                if any(id(piece) not in inside for piece in row.pieces if _shows(piece)):
                    return {}
                found.setdefault(document, []).append(row)
        return found

    def _waits_instead(self, document: Document, rows: list[Row], guard: Guard) -> bool:
        """Whether, without the guard, these rows of a document come no earlier, and hold up nothing."""
        is_whole = len(rows) == len([*filter(has_content, document.rows)])
        if not is_whole and _may_repeat_keys(rows, document):
            return False
        if document.is_status or document.is_details:
            values = [row for row in rows if not _is_frame(row)]
            is_read = self._around.is_status_read and any(map(_is_in_list, values))
            return not is_read and all(
                self._wait_like(guard, [row], document.branches_of(row)) for row in values
            )
        if is_whole:
            return self._is_only_one(document) and self._wait_like(guard, rows, document.branches)
        needs = {need for value in prints_in(rows) for need in self._needs(value, guard)}
        branches = self.readings.branches(guard.end)
        return self._wait_like(guard, rows, branches) and all(
            self._is_sure(need, guard.start) and self._may_wait(document, need) for need in needs
        )

    def _wait_like(self, guard: Guard, rows: Sequence[Row], branches: Sequence[Branch]) -> bool:
        """Whether the rows, wherever these branches run, wait for all that the guard asks for."""
        values = [one for one in prints_in(rows) if is_inside(branches, self.readings.branches(one))]
        needs = {need for value in values for need in self._needs(value, guard)}
        return all(any(need.implies(source) for need in needs) for source in self.readings[guard.start].asks)


def _is_computed(key: Pattern) -> bool:
    return any(isinstance(part, int) for part in key)


def _shows(piece: Piece) -> bool:
    return isinstance(piece, Print) or (isinstance(piece, Text) and bool(piece.text.strip()))


def _is_field(source: Source) -> bool:
    """Whether it is a string, rather than a map that may be there before it is complete."""
    return source.fields[-1:] not in ((), ("status",), ("atProvider",), ("metadata",), ("annotations",))


def _holds_data(row: Row) -> bool:
    """Whether a value in this row is a plain part of the object, and no directive or merged map."""
    is_directive = (
        any(key.startswith(annotations.OURS) for key in row.line.keys) or annotations.OURS in row.text
    )
    return (
        not is_directive and "<<" not in row.line.keys and row.line.keys not in (("apiVersion",), ("kind",))
    )


def _is_in_list(row: Row) -> bool:
    return any(key.startswith("- ") for key in row.line.keys) or "[" in row.text


def _is_frame(row: Row) -> bool:
    """Whether the row gives no value of its own to a status or to connection details."""
    return row.line.keys in (("apiVersion",), ("kind",)) or (
        row.text.rstrip().endswith(":") and HOLE not in row.text
    )


def _may_repeat_keys(rows: Iterable[Row], document: Document) -> bool:
    """Whether another row may give one of these rows' keys, as one under the opposite test would."""
    own = {id(row): row for row in rows}
    others = [row for row in document.rows if id(row) not in own and has_content(row)]
    for row in own.values():
        for other in others:
            is_beside = other.line.key and other.line.path[:-1] == row.line.path[:-1]
            is_computed = HOLE in f"{row.line.key}{other.line.key}"
            is_data = other.text.lstrip().startswith(HOLE) and indentation(other.text) == indentation(
                row.text
            )
            if not row.line.key or is_data or (is_beside and (is_computed or other.line.key == row.line.key)):
                return True
    return False
