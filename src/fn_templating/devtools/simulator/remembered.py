"""Working out each fact about an object only once, however many passes see that object.

The simulator never changes an object in place, so a result stays right for as long as the same object is in use.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from fn_templating.data.kube import readiness
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.devtools.manifests.objects import Object

_Result = TypeVar("_Result")
# This is room for the resources of a large XR, in the versions of two passes.
_MOST_REMEMBERED = 10_000
# The key is a function and the id of an object. Each entry holds that object, so that no other gets the same id.
_results: dict[tuple[object, int], tuple[Object, Any]] = {}


def once_per_object(work: Callable[[Object], _Result]) -> Callable[[Object], _Result]:
    """Cache a function of one object by that object's identity, since a map cannot be hashed."""

    @wraps(work)
    def remembering(thing: Object) -> _Result:
        if (entry := _results.get((work, id(thing)))) is None:
            if len(_results) >= _MOST_REMEMBERED:
                forget()
            entry = _results[work, id(thing)] = thing, work(thing)
        result: _Result = entry[1]
        return result

    return remembering


def forget() -> None:
    """Free the memory, when the objects that were seen so far will not be seen again."""
    _results.clear()


wire_of = once_per_object(encode_struct)


@once_per_object
def is_ready(thing: Object) -> bool:
    return readiness.is_ready(RequestMap(wire_of(thing)))
