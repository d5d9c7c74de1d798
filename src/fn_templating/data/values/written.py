"""Strings that remember how a Jinja template wrote them."""

from fn_templating.data.values.marked import Traced


class WrittenKey(str):
    """The name of one of our annotations, when the template itself spelled it out.

    Only such a key is a directive. The same name in a map that was copied from the request is not.
    """

    __slots__ = ()


class WrittenText(str):
    """The value that the template itself gave to a WrittenKey.

    The key alone proves nothing: when a user's map is merged over the template's, Python keeps the old key.
    """

    __slots__ = ()


class JoinedItems(Traced, str):
    """The result of `join` with a comma. It looks like the inside of a list, but is one string.

    The type lets `[{{ items | join(",") }}]` be reported as a mistake.
    """

    # Whether the separator has quotes, as in `["{{ items | join('", "') }}"]`.
    has_quotes = False


class TextWithKeys(Traced, str):
    """JSON or YAML text that remembers which of our annotations the template itself wrote in it."""

    written_keys: frozenset[str] = frozenset()


def remembering(source: object, text: str) -> str:
    """Give `text`, which was computed from `source`, the type of `source` if that type still describes it."""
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
