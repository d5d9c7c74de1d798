"""Text

Numbers and booleans count as the text that they print as: `3`, `true`.
"""

import json
import re
from collections.abc import Iterable
from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import as_text
from fn_templating.data.values.marked import QuotedText
from fn_templating.data.values.written import JoinedItems
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import members, table

_WORD_START = re.compile(r"(?<![^-\s({\[<])[^-\s({\[<]")
_MOST_TO_STRIP = 256


def to_bytes(text: str) -> bytes:
    """Encode text as UTF-8. Lone surrogates turn back into the invalid bytes of a Go string that they stand for."""
    return text.encode(errors="surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def joined(pieces: Iterable[str], separator: str = "") -> str:
    """Join pieces as they are made, and stop as soon as they pass a limit."""
    most, size, kept = limits.budget().limits.value_bytes, -len(separator), []
    for piece in pieces:
        kept.append(piece)
        size += len(piece) + len(separator)
        if size > most:
            break
    limits.reserve(size)
    return separator.join(kept)


def indent_lines(text: str, width: int, first: bool, blank: bool) -> str:
    """Indent the lines of text: the first one only if first, and empty ones only if blank."""
    if width < 0:
        raise Fault("the indentation cannot be negative")
    limits.reserve(len(text) + width * (text.count("\n") + 1))
    pad = " " * width
    if blank:
        return (pad if first else "") + text.replace("\n", "\n" + pad)
    indented = re.sub(r"\n(?!\r?\n|\Z)", "\n" + pad, text)
    return pad + indented if first and text[:1] not in ("", "\n") else indented


def strip_set(characters: str) -> str:
    """Prepare characters for str.strip, which searches them all at each step: drop repeats, and limit their number."""
    distinct = "".join(set(characters))
    if len(distinct) > _MOST_TO_STRIP:
        raise LimitFault(f"the characters to trim pass the limit of {_MOST_TO_STRIP}")
    return distinct


def string(value: str) -> str:
    """Turn a number or boolean into text.

    {{ 8080 | string }} -> "8080"
    {{ true | string }} -> "true"
    """
    return value


def upper(text: str) -> str:
    """Put text in upper case.

    {{ "eu-west" | upper }} -> "EU-WEST"
    """
    return text.upper()


def lower(text: str) -> str:
    """Put text in lower case.

    {{ "Team-A" | lower }} -> "team-a"
    """
    return text.lower()


def capitalize(text: str) -> str:
    """Put the first character in upper case and the rest in lower case.

    {{ "hello WORLD" | capitalize }} -> "Hello world"
    """
    return text.capitalize()


def title(text: str) -> str:
    """Start each word with a capital and put the rest in lower case.

    {{ "the team's DB" | title }} -> "The Team's Db"
    """
    return _WORD_START.sub(lambda start: start[0].upper(), text.lower())


def upper_initials(text: str) -> str:
    """Start each word with a capital and leave the rest as it is, as sprig's `title` does.

    {{ "readOnly db-user" | upper_initials }} -> "ReadOnly Db-User"
    """
    return re.sub(r"\b\w", lambda start: start[0].title(), text)


def replace(text: str, old: str, new: str, count: int | None = None) -> str:
    """Replace every occurrence of `old`, or the first `count` of them.

    {{ "a.b.c" | replace(".", "-") }} -> "a-b-c"
    {{ "a.b.c" | replace(".", "-", 1) }} -> "a-b.c"
    """
    count = -1 if count is None else count
    if len(new) > len(old):
        found = text.count(old)
        limits.reserve(len(text) + (len(new) - len(old)) * (found if count < 0 else min(found, count)))
    return text.replace(old, new, count)


def trunc(text: str, length: int) -> str:
    """Keep the first `length` characters, or the last ones if it is negative.

    {{ "production" | trunc(4) }} -> "prod"
    {{ "production" | trunc(-3) }} -> "ion"
    """
    return text[:length] if length >= 0 else text[length:]


def truncate(text: str, length: int = 255, killwords: bool = False, end: str = "...", leeway: int = 0) -> str:
    """Shorten text to `length` characters that finish with `end`.

    It cuts between words unless `killwords`. Text that is at most `leeway` too long is kept.

        {{ "foo bar baz qux" | truncate(9) }} -> "foo..."
        {{ "foo bar baz qux" | truncate(9, true) }} -> "foo ba..."
    """
    if length < len(end):
        raise Fault("the length must leave room for the ending")
    if len(text) <= length + max(leeway, 0):
        return text
    kept = text[: length - len(end)]
    return (kept if killwords else kept.rsplit(" ", 1)[0]) + end


def has_prefix(text: str, prefix: str) -> bool:
    """Whether text starts with `prefix`.

    {{ "eu-west-1" | has_prefix("eu-") }} -> true
    """
    return text.startswith(prefix)


def has_suffix(text: str, suffix: str) -> bool:
    """Whether text ends with `suffix`.

    {{ "example.org" | has_suffix(".com") }} -> false
    """
    return text.endswith(suffix)


def trim_prefix(text: str, prefix: str) -> str:
    """Remove `prefix` from the start, if it is there.

    {{ "folders/123" | trim_prefix("folders/") }} -> "123"
    """
    return text.removeprefix(prefix)


def trim_suffix(text: str, suffix: str) -> str:
    """Remove `suffix` from the end, if it is there.

    {{ "name-" | trim_suffix("-") }} -> "name"
    """
    return text.removesuffix(suffix)


def split(text: str, separator: str | None = None, limit: int = -1) -> list[str]:
    """Cut text at each `separator`, or at white space, at most `limit` times.

    {{ "a,b,c" | split(",") }} -> ["a", "b", "c"]
    {{ "key=a=b" | split("=", 1) }} -> ["key", "a=b"]
    {{ " a  b " | split }} -> ["a", "b"]
    """
    if separator == "":
        raise Fault("the separator is empty", hint="| list gives the characters")
    most = limits.budget().limits.items
    parts = text.split(separator, limit if 0 <= limit < most else most)
    limits.reserve_items(len(parts))
    return parts


def join(items: list[Any], separator: str = "", attribute: str | None = None) -> str:
    """Join the items of a list, or one `attribute` of each.

    {{ ["a", 1, true] | join(",") }} -> "a,1,true"
    {{ [{"id": "a"}, {"id": "b"}] | join("+", attribute="id") }} -> "a+b"
    """
    text = joined(map(as_text, members(items, attribute)), separator)
    if "," not in separator:
        return text
    items_text = JoinedItems(text)
    items_text.has_quotes = '"' in separator or "'" in separator
    return items_text


def quote(text: str) -> str:
    r"""Put text in double quotes, with JSON's escapes, for a script or a configuration file.

    YAML needs none of this. Printed as a whole value or key, it is the string without the quotes, as in Helm.

        {{ "echo " ~ 'say "hi"' | quote }} -> "echo \"say \\\"hi\\\"\""
        {{ 8080 | quote }} -> "8080"
    """
    quoted = QuotedText(json.dumps(text, ensure_ascii=False))
    quoted.inside = text
    return quoted


def shell_quote(text: str) -> str:
    """Make text one word of a POSIX shell command.

    {{ "two words" | shell_quote }} -> "'two words'"
    """
    import shlex

    return shlex.quote(text)


HELPERS = table(
    string,
    upper,
    lower,
    capitalize,
    title,
    upper_initials,
    replace,
    trunc,
    truncate,
    has_prefix,
    has_suffix,
    trim_prefix,
    trim_suffix,
    split,
    join,
    quote,
    shell_quote,
)
