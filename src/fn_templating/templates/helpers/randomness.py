"""Random values

These change on every reconcile, and so does any resource that holds one. For a value that lasts, use
`password`, `unique_name` or `uuid5`.
"""

import base64
import os
from random import SystemRandom
from string import ascii_letters, digits
from typing import Any

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import table
from fn_templating.templates.helpers.text import joined

_source = SystemRandom()


def random(items: list[Any]) -> Any:
    """Any one item of a list.

    {{ ["a", "b"] | random in ["a", "b"] }} -> true
    """
    if not items:
        raise Fault("there is nothing to choose from")
    return _source.choice(items)


def shuffle(items: list[Any]) -> list[Any]:
    """The items of a list in any order.

    {{ [2, 1, 3] | shuffle | sort }} -> [1, 2, 3]
    """
    return _source.sample(items, len(items))


def random_int(start: int, stop: int) -> int:
    """A whole number from `start` up to `stop`, which is left out.

    {{ random_int(5, 6) }} -> 5
    """
    if stop <= start:
        raise Fault("the upper bound must be above the lower one")
    return _source.randrange(start, stop)


def random_string(length: int, alphabet: str = ascii_letters + digits) -> str:
    """So many characters of an alphabet.

    {{ random_string(12) | length }} -> 12
    {{ random_string(3, "x") }} -> "xxx"
    """
    if length < 0 or not alphabet:
        raise Fault("the length cannot be negative, nor the alphabet empty")
    limits.reserve(length)
    return joined(_source.choice(alphabet) for _ in range(length))


def random_bytes(count: int) -> str:
    """So many random bytes, as base64.

    {{ random_bytes(32) | length }} -> 44
    """
    if count < 0:
        raise Fault("the count cannot be negative")
    limits.reserve(count * 4 // 3)
    return base64.b64encode(os.urandom(count)).decode()


def uuid4() -> str:
    """A random UUID.

    {{ uuid4() | length }} -> 36
    """
    import uuid

    return str(uuid.uuid4())


HELPERS = table(random, shuffle, random_int, random_string, random_bytes, uuid4)
UNSTABLE = set(HELPERS)
