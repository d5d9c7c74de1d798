"""What a branch that did not run could have given.

Its text is read from the position of its mark, as if it had been printed there. What comes before its first `---`
gives fields of the document around it, and the rest gives documents that may be hidden.
"""

import re
from collections.abc import Iterator

from fn_templating.templates.documents import annotations
from fn_templating.templates.outline import lines
from fn_templating.templates.outline.branches import LINES
from fn_templating.templates.outline.lines import HOLE, Item, Part, Role
from fn_templating.templates.outline.passage import SCALARS, Passage, Place
from fn_templating.templates.tracing.doubt import SHORT_TO_CHOICE, changed
from fn_templating.templates.tracing.reach import Hidden, Landing
from fn_templating.templates.tracing.reading import identity, repeats
from fn_templating.templates.tracing.reading.marked import (
    MarkedDocument,
    Names,
    field_path,
    is_merged,
    keys_from,
    leaves,
    prefixes,
)
from fn_templating.templates.tracing.sketch import Region

# A line that has nothing yet, or that ends where a value must come.
_AWAITS_VALUE = re.compile(r"[-?\s]*|.*(?::\s+|[,\[{]\s*)")
_Fields = list[tuple[lines.Path, Landing]]


def read_branch(document: MarkedDocument, region: Region, offset: int) -> None:
    real = document.real
    place = real.place_of(offset)
    text = place.followed_by(region.text + ("" if region.text.endswith("\n") else real.rest_of_line(offset)))
    start, end = len(place.before), len(place.before) + len(region.text)
    retype(document, text, region, start, end)
    if region.text.startswith(HOLE) and _follows_a_value(place):
        # What is printed there may start with a comma or a line break, and so give any field.
        document.add((HOLE,), Landing.MAYBE, region)
        if region.may_end_document:
            document.hidden.append(Hidden(region.doubt, region.lineno, is_replaced=region.is_replaced))
    if LINES in region.text:
        # Text of the template's own can close a quote or a bracket around it, and so give any field.
        document.add((HOLE,), Landing.MAYBE, region)
    if HOLE in region.text:
        add_to_what_is_open(document, region, place, text.within(start, end))
    repeats.repoint(document, text.anchors(start, end), region, offset)
    # An item that the branch starts is not the real one that stands in the same place.
    started = {path[-1] for path in keys_from(text.within(start, end), start)}
    open_items = {*place.above.path, *(step for part in text.within(0, start) for step in part.path)}
    names = {item: real.names[item] for item in open_items - started if item in real.names} | text.names
    for number, parts in enumerate(_documents(text.within(start, end))):
        fields = list(_fields(parts, start, end, text.names))
        top = {path[0] for path in keys_from(parts, 0) if len(path) == 1}
        is_whole = number or not real.parts or {"apiVersion", "kind"} <= top
        if any(part.role is Role.LOOSE and not part.path for part in parts):
            document.hidden.append(Hidden(region.doubt, region.lineno, is_replaced=region.is_replaced))
        is_named = is_whole or "kind" in top or identity.patterns(parts, annotations.NAMES)
        if is_named and any(part.path for part in parts):
            scalars = [p._replace(text=HOLE) if p.start < start or p.end > end else p for p in parts]
            paths = tuple((field_path(path, text.names), landing) for path, landing in fields)
            document.hidden.append(identity.described(scalars, region, paths))
        if not is_whole:
            _add_fields(document, region, offset, fields, names, started)


def _follows_a_value(place: Place) -> bool:
    """Whether the text before the place could be a whole value, which has no open quote or block scalar."""
    if _AWAITS_VALUE.fullmatch(place.before):
        return False
    position, _ = lines.read_line(place.above, place.before)
    return not position.quote and not position.header


def add_to_what_is_open(document: MarkedDocument, region: Region, place: Place, parts: list[Part]) -> None:
    """A value that is not known may add to the flow map or the block scalar that is open at its place."""
    position, _ = lines.read_line(place.above, place.before)
    if position.brackets and position.brackets[-1][0] == "{":  # It may bring commas and keys.
        around = position._replace(brackets=position.brackets[:-1]).path
        document.add((*around, HOLE), Landing.MAYBE, region)
    elif position.header and parts and parts[0].role is Role.LOOSE:  # It may bring its own indentation.
        document.add(position.path, Landing.TEXT, region)


def _documents(parts: list[Part]) -> list[list[Part]]:
    documents: list[list[Part]] = [[]]
    for part in parts:
        if part.role is Role.SEPARATOR:
            documents.append([])
        else:
            documents[-1].append(part)
    return documents


def _fields(parts: list[Part], start: int, end: int, names: Names) -> Iterator[tuple[lines.Path, Landing]]:
    keys = {part.path for part in parts if part.role is Role.KEY and start <= part.start and part.end <= end}
    for path in keys_from(parts, 0):
        if path not in keys:  # The branch gives only part of the key.
            yield (*path[:-1], HOLE), Landing.MAYBE
    for part in leaves(parts):
        own_steps = [part.path[at] for at in range(len(part.path)) if part.path[: at + 1] in keys]
        spelled = [names.get(step, HOLE) if isinstance(step, Item) else step for step in own_steps]
        if part.role is Role.LOOSE or is_merged(part.path):
            yield (*part.path, HOLE), Landing.MAYBE
        elif part.role in SCALARS and not own_steps:
            yield part.path, Landing.TEXT
        elif own_steps:
            yield part.path, Landing.MAYBE if HOLE in "".join(spelled) else Landing.SKIPPED


def _add_fields(
    document: MarkedDocument,
    region: Region,
    offset: int,
    fields: _Fields,
    names: Names,
    started: set[lines.Step],
) -> None:
    # Without a pass that may be missing, what `<<` brings is only a default. So is a field that every pass spells.
    as_choice = region._replace(doubt=changed(region.doubt, SHORT_TO_CHOICE))
    for path, landing in fields:
        if landing is Landing.SKIPPED or (
            landing is Landing.MAYBE and _overrides_merged(document, path, offset)
        ):
            document.add(path, Landing.SKIPPED, as_choice, names)
        else:
            document.add(path, landing, region, names)
        if landing is Landing.TEXT:
            document.uncertain.update(part for part in document.real.parts if part.path == path)
        elif started.isdisjoint(step for step in path if isinstance(step, Item)):
            document.may_give_key(path, region, offset)
    if region.lineno in document.loops or not region.lineno:  # A map or list that was printed has no line.
        document.from_skipped_passes |= {
            (region.origin, _item_around(path, started), field_path(path, names)) for path, _ in fields
        }


def _item_around(path: lines.Path, started: set[lines.Step]) -> lines.Path:
    """The path of the innermost item that was open before the branch."""
    items = (one for one in prefixes(path) if isinstance(one[-1], Item) and started.isdisjoint(one))
    return max(items, key=len, default=())


def _overrides_merged(document: MarkedDocument, path: lines.Path, offset: int) -> bool:
    """Whether a new key on this path could win over one that `<<` brings into the same map."""
    if path[-1:] == (HOLE,) and is_merged(path[:-1]):
        return isinstance(path[-2], Item)
    new = (key for key in prefixes(path) if key == path or document.key_starts.get(key, offset) >= offset)
    return any(map(document.is_beside_merge, new))


def retype(document: MarkedDocument, text: Passage, region: Region, start: int, end: int) -> None:
    """A decision that gives a tag without its key chooses the type of a value that is there either way."""
    if tagged := text.tagged(start, end):
        own = set(keys_from(text.within(start, end), start))
        for path in tagged:
            if path not in own:
                document.add(path, Landing.VALUE, region, document.real.names | text.names)
