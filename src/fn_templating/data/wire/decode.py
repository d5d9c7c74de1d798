"""Request data, decoded from protobuf one key at a time as it is read.

Templates read a small part of a request, so each Struct stays as bytes inside a `RequestMap`. Reading a key decodes
that one value and stores it in the dict. A nested map becomes another `RequestMap`, still unread:

    >>> from fn_templating.data.wire.encode import encode_struct
    >>> xr = RequestMap(encode_struct({"spec": {"size": 3.0}, "status": {"id": "a"}}), Origin("xr"))
    >>> xr["spec"]["size"]  # Protobuf has only doubles. Whole ones are read as integers.
    3
    >>> list(dict.keys(xr))  # `status` has not been decoded.
    ['spec']

Each map and list knows its origin and its path, so that a missing field can be named in a message:

    >>> spec = xr["spec"]
    >>> spec.origin.absent((*spec.path, "region"))
    <absent: xr.spec.region>

It reads every legal encoding but one. If a single entry of a map has its value twice, protobuf merges the two and we
keep the last. No encoder writes that, and looking for it would cost a second pass over every map.
"""

import struct
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

from fn_templating import limits
from fn_templating.data.values.absent import Absent, Misspelt, Path
from fn_templating.data.wire import messages
from fn_templating.data.wire.raw import BOOL, HEADS, LIST, NUMBER, STRING, STRUCT, opened

_parse_struct = messages.Struct.FromString
_parse_list = messages.ListValue.FromString
_unpack_double = struct.Struct("<d").unpack
_store = dict.__setitem__
_cached = dict.get
_INT64_END = 2.0**63
# A list in a list is decoded at once up to this depth and size. Both are arbitrary, and more than is usual.
_EAGER_DEPTH, _EAGER_BYTES = 16, 65_536
# A RequestMap's `_unread` is None until its bytes are parsed, then its encoded entries, and this once all are
# decoded.
_ALL_READ: Mapping[str, bytes] = {}
_NOTHING: Any = object()


class Origin:
    """Says which part of the request some data comes from, such as the XR or a composed resource.

    Subclasses decide what a missing field means there: a mistake, or something to wait for.
    """

    # If this is set, each string and number that is read is passed through it, with the path of its container.
    mark: Callable[[Any, Path], Any] | None = None

    def __init__(self, name: str, text_type: type[str] | None = None) -> None:
        self.name = name
        # If this is set, strings and keys are read as this subclass of str.
        self.text_type = text_type

    def absent(self, path: Path, misspelt: Misspelt | None = None) -> Absent:
        return Absent(self.name, path=path, misspelt=misspelt)

    def resource_keys(self, path: Path) -> frozenset[str]:
        """The composed resources that the data at path belongs to."""
        return frozenset()


ANYWHERE = Origin("")


class Sourced:
    """A list or map that knows where it came from, and so what the absence of a member means."""

    __slots__ = ()
    origin: Origin
    path: Path
    is_read_only = False


class DerivedList(Sourced, list[Any]):
    """A list that a helper made from request data. Unlike request data, the template may change it."""


class ComparesInFull(dict[str, Any]):
    """The base of our other dict subclasses, which makes them compare correctly with a RequestMap.

    dict's own comparison would see only those keys of the RequestMap that have been read so far.
    """

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return other == self if isinstance(other, RequestMap) else dict.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class DerivedMap(Sourced, ComparesInFull):
    """A map that a helper made from request data. Unlike request data, the template may change it."""


def derived(made: Any, source: Sourced) -> Any:
    """Copy a helper's result into a map or list that has the origin and the path of `source`."""
    result = DerivedMap(made) if isinstance(made, dict) else DerivedList(made)
    result.origin, result.path = source.origin, source.path
    return result


class RequestList(Sourced, list[Any]):
    """A list from the request. Its items are decoded together, but the maps among them stay unread."""

    __slots__ = ("_unread", "origin", "path")
    is_read_only = True
    _unread: bytes


class _UnreadList(RequestList):
    """A deep or large list inside another. Its first use decodes it, and turns it into a plain RequestList.

    Each level of nesting costs a copy of all that is inside it, so only a reader should pay for it.
    """

    __slots__ = ()

    @classmethod
    def of(cls, wire: bytes, origin: Origin, path: Path) -> Self:
        made = cls()
        made._unread, made.origin, made.path = wire, origin, path
        return made

    def read(self) -> None:
        limits.check_depth(len(self.path))
        encoded = enumerate(_parse_list(self._unread).values)
        list.extend(self, [_decode(item, self.origin, self.path, index) for index, item in encoded])
        del self._unread
        self.__class__ = RequestList  # type: ignore[assignment]

    def __radd__(self, other: Any) -> Any:
        # Without this, a list on the left would copy the items that are here before any is decoded.
        return other + self[:]


def _after_reading(name: str) -> Callable[..., Any]:
    """Wrap a method of list so that it first decodes any _UnreadList among its arguments."""

    def method(*args: Any, **kwargs: Any) -> Any:
        for one in args:
            if type(one) is _UnreadList:
                one.read()
        return getattr(list, name)(*args, **kwargs)

    return method


_NOT_READING = ("__new__", "__init__", "__getattribute__", "__class_getitem__", "__sizeof__")
for _name, _member in vars(list).items():
    if callable(_member) and _name not in _NOT_READING:
        setattr(_UnreadList, _name, _after_reading(_name))


class RequestMap(Sourced, dict[str, Any]):
    """A protobuf Struct that acts as a dict with sorted keys, and decodes each value when it is first read.

    `wire` holds the Struct's bytes. It is None once a key has been set or removed, or if there never were any.

    Keys that were read sit in the dict itself, so reading them again runs no Python. C code that looks inside
    dicts, as json.dumps does, would see only those keys, so give it `values.data.plain(map)`.
    """

    __slots__ = ("_unread", "origin", "path", "wire")
    is_read_only = True

    def __init__(self, wire: bytes, origin: Origin = ANYWHERE, path: Path = ()) -> None:
        self.wire: bytes | None = wire
        self.origin = origin
        self.path = path
        self._unread: Mapping[str, bytes] | None = None

    @classmethod
    def of(cls, items: Mapping[str, Any], origin: Origin, path: Path = ()) -> Self:
        """Make a RequestMap of data that did not arrive as a Struct, and so has no bytes."""
        made = cls(b"", origin, path)
        made.wire, made._unread = None, _ALL_READ
        dict.update(made, {key: items[key] for key in sorted(items)})
        return made

    def __missing__(self, key: str, default: Any = _NOTHING) -> Any:
        fields = self._unread
        if fields is None:
            fields = self._unread = _parse_struct(self.wire).fields
        try:
            raw = fields.get(key)
        except (TypeError, ValueError):  # No Struct has a key that is not UTF-8 text.
            raw = None
        if raw is None:
            if default is _NOTHING:
                raise KeyError(key)
            return default
        value = _decode(raw, self.origin, self.path, key)
        _store(self, key, value)
        return value

    def peek(self, key: str) -> Any:
        """Return the value of a key, or None. It is quicker than get() where the key is often missing."""
        value = _cached(self, key, _NOTHING)
        return self.__missing__(key, None) if value is _NOTHING else value

    def twin(self, origin: Origin, path: Path) -> "RequestMap":
        """Make a second map over the same bytes, without parsing them again. Changing one does not change the other."""
        made = RequestMap(self.wire or b"", origin, path)
        made._unread = self.encoded()
        return made

    @property
    def is_as_sent(self) -> bool:
        """Whether the map still has the bytes that it arrived as, which `twin` and `encoded` need."""
        return self.wire is not None

    @property
    def encoded_size(self) -> int:
        return len(self.wire or b"")

    @property
    def was_opened(self) -> bool:
        """Whether anything has asked for a member, or for a twin."""
        return self._unread is not None

    def encoded(self) -> Mapping[str, bytes]:
        """Return each key with its value still encoded. The map must have its bytes (see `is_as_sent`)."""
        fields = self._unread
        if fields is None:
            fields = self._unread = _parse_struct(self.wire).fields
        return _parse_struct(self.wire).fields if fields is _ALL_READ else fields

    def get(self, key: str, default: Any = None) -> Any:
        try:
            return self[key]
        except KeyError:
            return default

    def __contains__(self, key: Any) -> bool:
        return self.get(key, _NOTHING) is not _NOTHING

    def __len__(self) -> int:
        return dict.__len__(self) if self._unread is _ALL_READ else len(self.encoded())

    def _read_all(self) -> Self:
        if self._unread is not _ALL_READ:
            fields = self.encoded()
            origin, path, read = self.origin, self.path, dict(dict.items(self))
            dict.clear(self)
            # Keys come from the request as much as values do, and stay marked in any copy of the map.
            for key in map(origin.text_type, sorted(fields)) if origin.text_type else sorted(fields):
                _store(self, key, read[key] if key in read else _decode(fields[key], origin, path, key))
            self._unread = _ALL_READ
        return self

    def __iter__(self) -> Iterator[str]:
        return dict.__iter__(self._read_all())

    def __reversed__(self) -> Iterator[str]:
        return dict.__reversed__(self._read_all())

    def keys(self) -> Any:
        return dict.keys(self._read_all())

    def values(self) -> Any:
        return dict.values(self._read_all())

    def items(self) -> Any:
        return dict.items(self._read_all())

    def copy(self) -> dict[str, Any]:
        return dict(self.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, dict) and dict.__eq__(
            self._read_all(), other._read_all() if isinstance(other, RequestMap) else other
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __or__(self, other: Any) -> Any:
        return {**self, **other}

    def __ror__(self, other: Any) -> Any:
        return {**other, **self}

    def __repr__(self) -> str:
        return repr(self.copy())

    # Go templates may change their own copy of the request. The Jinja sandbox never calls these.

    def _changing(self) -> Self:
        self._read_all().wire = None
        return self

    def __setitem__(self, key: str, value: Any) -> None:
        _store(self._changing(), key, value)

    def __delitem__(self, key: str) -> None:
        dict.__delitem__(self._changing(), key)

    def pop(self, key: str, *default: Any) -> Any:
        return dict.pop(self._changing(), key, *default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        return dict.setdefault(self._changing(), key, default)

    def update(self, *others: Any, **more: Any) -> None:
        dict.update(self._changing(), *others, **more)


class WatchedMap(RequestMap):
    """A RequestMap that records which of its keys were asked for, and which keys of its `status`.

    Its twins share the record. Going through the whole map counts as asking for every key.
    """

    __slots__ = ("_asked",)

    def __init__(
        self, original: RequestMap, origin: Origin, path: Path, asked: dict[object, Any] | None = None
    ) -> None:
        super().__init__(original.wire or b"", origin, path)
        self._unread = original.encoded()
        # Each key that was asked for, with the same record for the keys below it. _NOTHING stands for every key.
        self._asked = {} if asked is None else asked

    def was_asked_for(self, key: str) -> bool:
        return key in self._asked or _NOTHING in self._asked

    def may_have_read_status(self, key: str) -> bool:
        """Whether the template may have used this key of the status.

        If it took the status but asked for none of its keys, it may have passed all of it on, so every key counts.
        """
        below = self._asked.get("status")
        return _NOTHING in self._asked or (
            below is not None and (not below or key in below or _NOTHING in below)
        )

    def __missing__(self, key: str, default: Any = _NOTHING) -> Any:
        below = self._asked.setdefault(key, {})
        value = RequestMap.__missing__(self, key, default)
        if key == "status" and type(value) is RequestMap and value is not default:
            _store(self, key, value := WatchedMap(value, value.origin, value.path, below))
        return value

    def _read_all(self) -> Self:
        self._asked[_NOTHING] = {}
        return super()._read_all()

    def twin(self, origin: Origin, path: Path) -> RequestMap:
        return WatchedMap(self, origin, path, self._asked)


def _decode(raw: bytes, origin: Origin, path: Path, key: str | int) -> Any:
    """Decode a google.protobuf.Value, which is the member `key` of the container at `path`."""
    value: Any
    # This is the quick case of `opened`, written out to save a call for each value.
    try:
        data = raw.removeprefix(HEADS[kind := raw[0]][len(raw)])
    except LookupError:
        data = raw
    if data == raw:
        kind, data = opened(raw)
    if kind == STRING:
        value = data.decode()
        if origin.text_type is not None:
            return origin.text_type(value)
    elif kind == STRUCT:
        return RequestMap(data, origin, (*path, key))
    elif kind == LIST:
        if type(key) is int and (len(path) >= _EAGER_DEPTH or len(data) > _EAGER_BYTES):
            return _UnreadList.of(data, origin, (*path, key))
        made = RequestList()
        made.origin = origin
        made.path = path = (*path, key)
        for item in _parse_list(data).values[:]:
            made.append(_decode(item, origin, path, len(made)))
        return made
    elif kind == NUMBER:
        value = _unpack_double(data)[0]
        value = int(value) if value.is_integer() and -_INT64_END <= value < _INT64_END else value
    else:
        return None if kind != BOOL else data != b"\0"
    return value if origin.mark is None else origin.mark(value, path)


def read_anew(data: object, origin: Origin, path: Path = ()) -> RequestMap:
    """Make a fresh map over the bytes of a RequestMap, with another origin. Any other value gives an empty map."""
    return RequestMap((data.wire or b"") if isinstance(data, RequestMap) else b"", origin, path)


def decode_value(value: bytes) -> Any:
    return _decode(value, ANYWHERE, (), "")
