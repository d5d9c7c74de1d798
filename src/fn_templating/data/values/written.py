"""Strings that remember how a Jinja template wrote them."""

from fn_templating.data.values.marked import Traced


class WrittenKey(str):
    """The name of one of our annotations, spelled out in the template."""

    __slots__ = ()


class WrittenText(str):
    """The value that the template itself gave to a WrittenKey.

    The key alone proves nothing: when a user's map is merged over the template's, Python keeps the old key.
    """

    __slots__ = ()


class JoinedItems(Traced, str):
    """Items joined by commas, which look like the inside of a list but are one string."""

    # Whether the separator has quotes, and so is meant to close one item's and open the next one's.
    has_quotes = False
