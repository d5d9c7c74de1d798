"""Other text to put in place of a secret, or of an XR's data, to see what then changes.

Every letter and digit changes, and so does the length, so that no part of the text gives the same result as before.
For example, `unlike("a:1")` is "nt2nt2", and `alike` makes it "nn:2".
"""

import base64
import re
import string
from collections.abc import Callable

_OTHER = str.maketrans(
    string.ascii_letters + string.digits,
    "nopqrstuvwxyzabcdefghijklmNOPQRSTUVWXYZABCDEFGHIJKLM1234567891",
)
_NOT_ALPHANUMERIC = re.compile(r"[^A-Za-z0-9]")
# An escape in a quoted string, what may be base64, or a word.
_PART = re.compile(r"(\\u[0-9a-fA-F]{4}|\\[bfnrt])|([A-Za-z0-9+/]{8,}={0,2})|[^\W_]+")
_WORD = re.compile(r"[^\W_]+")
# For each of JSON's keywords, another value that is valid in its place.
OTHER_KEYWORD = {"true": "false", "false": "true", "null": "0"}


def unlike(text: str) -> str:
    """Text that has nothing in common with this, except that a number stays a number."""
    return 2 * _NOT_ALPHANUMERIC.sub(lambda found: string.ascii_letters[ord(found[0]) % 52], text).translate(
        _OTHER
    )


def alike(text: str, is_kept: Callable[[str], bool], *, swaps_keywords: bool = False) -> str:
    """Text with other words in the same punctuation, so that JSON, YAML, a URL or base64 can still be read.

    The words for which is_kept is true stay. So do `true`, `false` and `null`, unless swaps_keywords is set.
    """

    def word(found: re.Match[str]) -> str:
        if found[0] in OTHER_KEYWORD:
            return OTHER_KEYWORD[found[0]] if swaps_keywords else found[0]
        if is_kept(found[0]):
            return found[0]
        return found[0].translate(_OTHER) if found[0].isascii() and found[0].isdigit() else unlike(found[0])

    def part(found: re.Match[str]) -> str:
        if found[2] and not is_kept(found[2]) and (inner := _text_in_base64(found[2])):
            return base64.b64encode(alike(inner, is_kept, swaps_keywords=swaps_keywords).encode()).decode()
        return found[1] or _WORD.sub(word, found[0])

    return _PART.sub(part, text)


def _text_in_base64(encoded: str) -> str | None:
    try:
        text = base64.b64decode(encoded, validate=True).decode("ascii")
    except ValueError:
        return None
    return text if _WORD.search(text) and "".join(text.split()).isprintable() else None


def for_bytes(change: Callable[[str], str]) -> Callable[[bytes], bytes]:
    """Make a change of text work on bytes. Bytes that are not UTF-8 get a stand-in that is not UTF-8 either."""

    def changed(data: bytes) -> bytes:
        try:
            return change(data.decode()).encode()
        except UnicodeDecodeError:
            return unlike(data.decode("latin-1")).encode() + b"\xff"

    return changed
