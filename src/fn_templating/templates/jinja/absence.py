"""Absent values

Most helpers never see an absent value, because `wrapper` passes it on for them. The helpers here do see it, and
decide what it means. The first line of this docstring is their heading in docs/helpers.md.
"""

import functools
import re
from typing import Any

from fn_templating.data.values.absent import Absent, Lost, carried
from fn_templating.data.values.data import as_text, check_size, is_left_out, real, tested, type_name
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.wire.decode import Sourced, derived
from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import Helper, as_list, as_map
from fn_templating.templates.jinja.fields import field
from fn_templating.templates.jinja.wrapper import sees_everything

NO_DEFAULT: Any = object()
_DIGGABLE = (dict, list, tuple, Absent)
_LONGEST_JSONPATH = 2000
_MOST_DOTS = 50
_INDEX = re.compile(r"-?[0-9]{1,9}")
_INDEX_IN_BRACKETS = re.compile(rf"\[({_INDEX.pattern})\]")
_OBJECT_FIELDS = ("metadata", "spec", "status")


def _absent_or_same(value: Any) -> Any:
    """Give the absent value that a macro's output holds, if it holds one. Any other value is given back as it is."""
    text = real(value)
    return text if isinstance(text, Absent) else value


@sees_everything
def default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    """Replace an absent or null value. `false`, `0` and `""` are kept, unless `boolean` is true.

    {{ xr.spec.nothing | default("small") }} -> "small"
    {{ false | default(true) }} -> false
    {{ "" | default("x", true) }} -> "x"
    """
    if type(value) is Fragment:
        value = _absent_or_same(value)
    if value is None or type(value) is Absent:
        if (
            value is not None
            and value.lost is Lost.MEMBERS
            and isinstance(default_value, dict | list)
            and not default_value
        ):
            value.check_dropped()
        return default_value
    return default_value if boolean and not tested(value) else value


@sees_everything
def optional(value: Any) -> Any:
    """Leave the key or list item out if the value is absent.

    Under `resources` and `connection()` it first waits until that resource is ready.

    {{ {"a": 1, "b": xr.spec.nothing | optional} }} -> {"a": 1}
    """
    value = _absent_or_same(value)
    if not isinstance(value, Absent):
        return value
    if value.lost is Lost.MEMBERS:
        value.check_dropped()
    expectations = value.expectations
    waits = tuple(wait for wait in value.waits if expectations is None or expectations.is_expected(wait))
    return value.changed(optional=True, waits=waits, lost=Lost.NOTHING, is_unset=False)


@sees_everything
def current(value: Any) -> Any:
    """Use the value as it is now, even while its source is not ready. What depends on it is not held in an outage.

    {{ "main" if {"up": true}.up | current else "standby" }} -> "main"
    """
    return value


@sees_everything
def required(value: Any, message: str = "") -> Any:
    """Fail with a message if the value is absent, null or the empty string. A value that waits still waits.

    {{ "eu" | required("spec.region must be set") }} -> "eu"
    """
    value = _absent_or_same(value)
    if isinstance(value, Absent):
        if value.waits:
            return value
        raise Fault(as_text(message) or f"{value.spelling} is required")
    if value is None or value == "":
        raise Fault(as_text(message) or "a required value is empty")
    return value


@sees_everything
def mandatory(value: Any, msg: str = "") -> Any:
    """Ansible's `required`: it fails only if the value is absent, and lets null and the empty string pass.

    {{ "" | mandatory(msg="set spec.suffix, even if it is empty") }} -> ""
    """
    return required(value, msg) if isinstance(real(value), Absent) else value


@sees_everything
def dig(value: Any, *keys: Any, default: Any = NO_DEFAULT) -> Any:
    """Follow map keys and list indices into anything. With no `default`, what is absent is left out.

    A key with dots that is not there is read as a path.

    {{ dig({"a": {"b.c": 1}}, "a.b.c") }} -> 1
    {{ dig({"a": [10, 20]}, "a", 1) }} -> 20
    {{ "text" | dig("a", "b", default="none") }} -> "none"
    """
    found = field(value if isinstance(value, _DIGGABLE) or not keys else None, *keys)
    if found is None or type(found) is Absent or (keys and type(keys[-1]) is int):
        return _dug(value, path_in(value, keys), default)
    return found


def path_in(value: Any, keys: tuple[Any, ...]) -> tuple[Any, ...]:
    """Split each key that is a dotted path into its steps, unless `value` really has a key with those dots."""
    if not any(map(_may_be_path, keys)) or Absent in map(type, keys):
        return keys
    path: list[Any] = []
    for key in keys:
        steps = _steps_of(value, key) if _may_be_path(key) else [key]
        value = _member(value, *steps)
        path += steps
    return tuple(path)


def _may_be_path(key: Any) -> bool:
    return isinstance(key, str) and ("." in key or key.endswith("]"))


def _member(value: Any, *keys: Any) -> Any:
    return field(value if isinstance(value, _DIGGABLE) or not keys else None, *keys)


def _steps_of(value: Any, key: str) -> list[str | int]:
    """Split a path such as `a.b.0` into keys and indices. It may also be spelled `a.b[0]` or `.a.b[0]`."""
    if isinstance(value, dict) and key in value:
        return [key]
    parts = _INDEX_IN_BRACKETS.sub(r".\1", key).split(".", _MOST_DOTS)
    # A key such as `.dockerconfigjson` keeps its dot.
    if not parts[0] and (len(parts) > 2 or isinstance(value, list)):
        del parts[0]
    steps: list[str | int] = []
    while parts:
        size = _parts_in_next_key(value, parts)
        step = ".".join(parts[:size])
        steps.append(int(step) if isinstance(value, list) and _INDEX.fullmatch(step) else step)
        value, parts = _member(value, steps[-1]), parts[size:]
    return steps


def _parts_in_next_key(value: Any, parts: list[str]) -> int:
    """Say how many of the dot-separated parts make up the next key, since a key can have dots in it.

    The longest key that the map has wins. A resource that does not exist yet has no key to match, so its key is
    taken to end before `metadata`, `spec` or `status`.
    """
    if isinstance(value, dict):
        for size in range(len(parts), 0, -1):
            member = value.get(".".join(parts[:size]), NO_DEFAULT)
            if member is not NO_DEFAULT and (size == len(parts) or isinstance(member, _DIGGABLE)):
                return size
    if isinstance(value, list) or parts[0] in _OBJECT_FIELDS:
        return 1
    return next((size for size, part in enumerate(parts) if part in _OBJECT_FIELDS), len(parts))


def _dug(value: Any, keys: tuple[Any, ...], default: Any) -> Any:
    """Follow the keys, and give the default, or else an optional absent value, if there is nothing at their end."""
    found = _member(value, *keys)
    if (
        keys
        and type(keys[-1]) is int
        and isinstance(found, str)
        and isinstance(field(value, *keys[:-1]), str)
    ):
        found = field(None, *keys)  # A string has no items.
    if found is not None and type(found) is not Absent:
        return found
    if (unknown_key := carried(keys)) is not None and not unknown_key.optional and not unknown_key.waits:
        return unknown_key
    if default is not NO_DEFAULT:
        return default
    if found is None:
        return None
    expectations = found.expectations
    waits = tuple(wait for wait in found.waits if expectations is None or expectations.has_source(wait))
    return found.changed(optional=True, waits=waits)


@sees_everything
def get(value: Any, key: Any, default: Any = NO_DEFAULT) -> Any:
    """`dig` with one key, which is never read as a path.

    {{ get({"a": 1}, "b", default=2) }} -> 2
    """
    return _dug(value, (key,), default)


@sees_everything
def length(value: Any) -> Any:
    """The number of items, keys or characters. The length of an absent value is absent too, but compares as 0.

    {{ [1, 2] | length }} -> 2
    {{ xr.spec.nothing | length == 0 }} -> true
    """
    if isinstance(value := real(value), Absent):
        return value.changed(derived=True, stands_for=0)
    if not isinstance(value, str | list | tuple | dict):
        raise Fault(f"{type_name(value)} has no length")
    return len(present(value))


def present(value: Any) -> Any:
    """Drop the optional absent members of a list or a map. If it has none, the same object is given back."""
    if type(value) is dict:
        if Absent in map(type, value.values()) and any(map(is_left_out, value.values())):
            return as_map(value)
    elif type(value) in (list, tuple) and Absent in map(type, value) and any(map(is_left_out, value)):
        return as_list(value)
    return value


def jsonpath(value: Any, path: str) -> list[Any]:
    """The list of matches of a JSONPath expression, filters included. Quote dotted keys: `m['a.b/c']`.

    {{ jsonpath({"a": [{"n": 1}, {"n": 2}]}, "$.a[?(@.n > 1)].n") }} -> [2]
    """
    if len(path) > _LONGEST_JSONPATH:
        raise Fault(f"the path is longer than the limit of {_LONGEST_JSONPATH} characters")
    if ".." in path:
        check_size(value)
    return [match.value for match in _parsed_jsonpath(path).find(value)]


@functools.lru_cache(maxsize=256)
def _parsed_jsonpath(path: str) -> Any:
    from fn_templating.templates.jinja.jsonpath import parse  # Its parser is slow to import.

    return parse(path)


def condition(resource: Any, kind: str) -> Any:
    """The condition of this type in a resource's status; absent if there is none.

    {{ condition({"status": {"conditions": [{"type": "Ready", "status": "True"}]}}, "Ready").status }} -> "True"
    """
    conditions = field(resource, "status", "conditions")
    for found in conditions if isinstance(conditions, list) else ():
        if field(found, "type") == kind:
            return found
    return field(resource, "status", "conditions", kind)


def copying(helper: Helper) -> Helper:
    """Wrap a helper that copies a map, so that a key missing from the copy of a resource's map is still waited for."""

    @functools.wraps(helper)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = helper(*args, **kwargs)
        sources = [arg for arg in args if isinstance(arg, Sourced) and arg.origin.resource_keys(arg.path)]
        return derived(result, sources[0]) if sources and type(result) is dict else result

    return call


HELPERS = {
    helper.__name__: helper
    for helper in (default, optional, required, mandatory, current, dig, get, length, jsonpath, condition)
}
ALIASES: dict[str, Helper] = {"d": default, "count": length}
# These are called most often, and only pick a value, so they run without the checks of `wrapper`.
UNWRAPPED: dict[str, Helper] = {
    "default": default,
    "d": default,
    "dig": dig,
    "get": get,
    "optional": optional,
    "current": current,
}
