"""One rendered document, and the rules by which printed values enter it."""

import enum
from typing import Any

from fn_templating import limits
from fn_templating.data.values.absent import Absent, AbsentUsed, Wait
from fn_templating.data.values.data import TextLike, as_text, not_data
from fn_templating.data.values.marked import QuotedText, Traced
from fn_templating.data.wire.decode import RequestList, RequestMap
from fn_templating.data.wire.encode import check_number
from fn_templating.data.wire.search import may_mention
from fn_templating.errors import Fault
from fn_templating.templates.documents.indented import Indented

_NO_KEYS = frozenset[str]()
# A node gives this in place of a value to say that its key or item is left out.
OMIT: Any = object()
# A map has this in place of a key to say that it has more keys, which are not known yet.
UNKNOWN_KEYS: Any = object()


class Place(enum.Enum):
    """Where in a document a value goes. Numbers and booleans become strings where Kubernetes takes only strings.

    For example `metadata` is METADATA, `metadata.labels` is a STRING_MAP, and each label is a STRING.
    """

    ANYWHERE = enum.auto()
    METADATA = enum.auto()
    STRING_MAP = enum.auto()
    STRING = enum.auto()

    def under(self, key: object) -> "Place":
        if self is Place.STRING_MAP:
            return Place.STRING
        if self is Place.METADATA and key in ("labels", "annotations"):
            return Place.STRING_MAP
        return Place.METADATA if key == "metadata" else Place.ANYWHERE


class Document:
    """One YAML document of a template's output, as data.

    Its `body` holds an Absent wherever a value is waited for. Parts of the body are shared with plans and with the
    request, so code that changes it must copy it.
    """

    __slots__ = ("absent", "body", "directives", "lineno", "number", "stopped", "text_with_marks", "uses")

    def __init__(self, lineno: int) -> None:
        self.lineno = lineno
        # Its position in the output, where empty documents count too.
        self.number = 0
        # The document's text is kept so that a message can find the template line of a field.
        self.text_with_marks = ""
        self.body: Any = None
        # The annotations that direct the function, by full name.
        self.directives: dict[str, Any] = {}
        # Every absent value that the document waits for.
        self.absent: list[Absent] = []
        # Whether it waits as a whole, rather than in some fields.
        self.stopped = False
        # The keys of the composed resources whose values it printed.
        self.uses = _NO_KEYS

    def wait_for(self, absent: Absent) -> Absent:
        self.absent.append(absent)
        return absent

    @property
    def waits(self) -> tuple[Wait, ...]:
        return tuple(dict.fromkeys(wait for absent in self.absent for wait in absent.waits))

    def whole(self, value: Any, place: Place) -> Any:
        """Turn a value that is printed on its own, as in `size: {{ v }}`, into data for the body, or into OMIT."""
        if isinstance(value, Indented):
            value = value.value
        if type(value) is QuotedText:
            self.uses |= value.resource_keys
            value = value.inside
        return OMIT if value is None else self._data(value, place, 0)

    def _data(self, value: Any, place: Place, depth: int) -> Any:
        if isinstance(value, Traced):
            self.uses |= value.resource_keys
        if isinstance(value, str) or value is None:
            return value
        if isinstance(value, int | float):
            if place is Place.STRING:
                return as_text(value)
            check_number(value)
            return value
        if isinstance(value, Absent):
            return OMIT if value.optional and not value.waits else self._wait_or_fail(value)
        if isinstance(value, RequestMap | RequestList):
            self.uses |= value.origin.resource_keys(value.path)
        if isinstance(value, dict):
            return self._map(value, place, depth)
        if isinstance(value, list):
            limits.check_depth(depth)
            items = [self._data(item, Place.ANYWHERE, depth + 1) for item in value]
            return [item for item in items if item is not OMIT] or (OMIT if items else [])
        if isinstance(value, TextLike):
            return self.text(value)
        raise not_data(value)

    def _wait_or_fail(self, absent: Absent) -> Absent:
        """A value that is needed is either still to come, or a mistake."""
        if not absent.waits:
            raise absent.fault()
        return self.wait_for(absent)

    def _map(self, value: dict[Any, Any], place: Place, depth: int) -> Any:
        if isinstance(value, RequestMap) and place is Place.ANYWHERE and not may_mention(value, "metadata"):
            return value
        limits.check_depth(depth)
        made = {}
        for spelling, member in value.items():
            key = spelling if type(spelling) is str else self.text(spelling)
            if isinstance(key, Absent):
                made[UNKNOWN_KEYS] = key
            elif (data := self._data(member, place.under(key), depth + 1)) is not OMIT:
                made[key] = data
        return made or (OMIT if value else {})

    def text(self, value: Any) -> str | Absent:
        """Return the text of a value that is printed inside a string, or an Absent if the document must wait for it."""
        if isinstance(value, Indented) and not value.asked:
            value = value.value
        if isinstance(inner := value.value if isinstance(value, Indented) else value, Traced):
            self.uses |= inner.resource_keys
        try:
            return as_text(value)
        except AbsentUsed as used:
            if not used.absent.waits:
                raise used.absent.fault(in_text=True) from None
            return self.wait_for(used.absent)


def duplicate_key(key: str, lineno: int, *, is_computed: bool = False, is_in_loop: bool = False) -> Fault:
    hint = "if these are two documents, put --- between them, on a line that no {%- or -%} joins to another"
    if is_computed:
        hint = "a loop or a printed map gave it again: leave it out with omit, or use merge to say which wins"
    elif is_in_loop and key not in ("apiVersion", "kind", "metadata"):
        hint = "each pass of a loop gives it: for a list, start each item with -; for documents, put --- in the loop"
    return Fault(f"the key '{key}' appears twice in one map", hint=hint, lineno=lineno)
