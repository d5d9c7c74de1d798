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


class TextWithKeys(Traced, str):
    """JSON or YAML in which the template wrote some of our annotations."""

    written_keys: frozenset[str] = frozenset()


def remembering(source: object, text: str) -> str:
    """Text that was made from source, with what source remembers, so long as that still holds."""
    if isinstance(source, JoinedItems):
        # A hash or a quoted string no longer looks like the inside of a list.
        has_items = "," in text and (source.has_quotes or text[0] not in "\"'")
        if has_items or text.strip().casefold() == source.strip().casefold():
            items = JoinedItems(text)
            items.has_quotes = source.has_quotes
            return items
    elif isinstance(source, TextWithKeys) and source.written_keys:
        marked = TextWithKeys(text)
        marked.written_keys = source.written_keys
        return marked
    return text
