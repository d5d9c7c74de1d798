"""Naming styles

Words are found as sprig finds them, so a name stays the same when a template moves from Go to Jinja.
"""

import re
import unicodedata
from collections.abc import Iterator

from fn_templating.templates.helpers.arguments import table

# What Go counts as white space. Python adds four control characters.
SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))

_CONNECTORS = "-_" + SPACES
_IDEOGRAPHS = re.compile("[\u4e00-\u9fcc\u3400-\u4d85\U00020000-\U0002b81d]")
# This finds words in a string that has one letter for the class of each character (see _class_of): U for upper case,
# l for lower case, d for a digit, p for punctuation, - for a hyphen or an underscore, s for a space, o for other.
_WORD = re.compile(r"[-s]+|p[-p]*|U+(?=Ul)|Ul+|U+|l+|d+|o+")
# These characters have one upper-case character in Go, but several in Python.
_SINGLE_UPPER = {
    chr(code): chr(code + 8) for row in (0x1F80, 0x1F90, 0x1FA0) for code in range(row, row + 8)
} | {"\u1fb3": "\u1fbc", "\u1fc3": "\u1fcc", "\u1ff3": "\u1ffc"}


def upper_character(character: str) -> str:
    changed = character.upper()
    return changed if len(changed) == 1 else _SINGLE_UPPER.get(character, character)


def lower_character(character: str) -> str:
    return character.lower()[0]


def is_upper(character: str) -> bool:
    return unicodedata.category(character) == "Lu"


def _class_of(character: str) -> str:
    if character in _CONNECTORS:
        return "-" if character in "-_" else "s"
    category = unicodedata.category(character)
    if category[0] == "L" and not _IDEOGRAPHS.match(character):
        return "U" if category == "Lu" else "l"
    return {"N": "d", "P": "p"}.get(category[0], "o")


def _lower_words(text: str, connector: str) -> Iterator[str]:
    classes = "".join(map(_class_of, text)).replace("s-", "ss")
    words = [(word[0][0], text[word.start() : word.end()]) for word in _WORD.finditer(classes)]
    kinds = "".join(kind for kind, _ in words).replace("s", "-")
    previous, in_number = "-", False
    for index, (_, word) in enumerate(words):
        kind = kinds[index]
        if kind in "-p" or previous in "-p" or (in_number and kind in "ld"):
            starts_word = False
        else:
            # Digits end the word before them (http2), unless lower-case letters follow (http_2xx).
            starts_word = kind != "d" or kinds[index + 1 : index + 2] == "l"
        in_number = kind == "d" or (in_number and kind == "l")
        previous = kind
        if starts_word:
            yield connector
        yield connector * len(word) if kind == "-" else "".join(map(lower_character, word))


def snake_case(text: str) -> str:
    """Write a name in lower case, with underscores between its words.

    {{ "HTTPServer name" | snake_case }} -> "http_server_name"
    """
    return "".join(_lower_words(text, "_"))


def kebab_case(text: str) -> str:
    """Write a name in lower case, with hyphens between its words.

    {{ "myApp_name" | kebab_case }} -> "my-app-name"
    """
    return "".join(_lower_words(text, "-"))


def pascal_case(text: str) -> str:
    """Join the words of a name, each starting with a capital.

    {{ "http_server-name" | pascal_case }} -> "HttpServerName"
    """
    body = text.lstrip(_CONNECTORS)
    made = list(text[: len(text) - len(body)])
    previous, in_capitals = "", False
    for character in body:
        if previous and previous in _CONNECTORS and character not in _CONNECTORS:
            made.pop()
            previous = ""
        in_capitals = (in_capitals or not previous) and is_upper(character)
        if not previous:
            made.append(upper_character(character))
        else:
            made.append(lower_character(character) if in_capitals else character)
        previous = character
    return "".join(made)


def camel_case(text: str) -> str:
    """Join the words of a name, each but the first starting with a capital.

    {{ "http_server-name" | camel_case }} -> "httpServerName"
    """
    name = pascal_case(text)
    return name[:1].lower() + name[1:]


HELPERS = table(snake_case, kebab_case, camel_case, pascal_case)
