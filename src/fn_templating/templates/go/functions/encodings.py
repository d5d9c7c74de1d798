"""sprig's encodings and checksums. A decoder that fails gives Go's error message as its result."""

import base64
import re

from fn_templating.templates.go.functions.table import table
from fn_templating.templates.helpers import encoding
from fn_templating.templates.helpers.text import from_bytes, to_bytes

_BASE64_DIGITS = re.compile(rb"[A-Za-z0-9+/\r\n]*")
_BASE32_DIGITS = re.compile(rb"[A-Z2-7]*")


def _after_line_breaks(data: bytes, position: int) -> int:
    return len(data) - len(data[position:].lstrip(b"\r\n"))


def _base64_mistake(data: bytes) -> int | None:
    """Return the position at which Go would report a mistake in base64, or None if the data is valid."""
    rest = _BASE64_DIGITS.sub(b"", data, count=1)
    end = len(data) - len(rest)
    spare = len(data[:end].translate(None, b"\r\n")) % 4
    if not rest:
        return end - spare if spare else None
    if spare < 2 or not rest.startswith(b"="):
        return end
    position = _after_line_breaks(data, end + 1)
    if spare == 2:
        if not data.startswith(b"=", position):
            return position if position == len(data) else position - 1
        position = _after_line_breaks(data, position + 1)
    return position if position < len(data) else None


def b64dec(text: str) -> str:
    data = to_bytes(text)
    mistake = _base64_mistake(data)
    if mistake is not None:
        return f"illegal base64 data at input byte {mistake}"
    return from_bytes(base64.b64decode(data))


def _base32_mistake(end: int, rest: bytes) -> int | None:
    """Return the position at which Go would report a mistake in base32, or None if the data is valid.

    `end` is the number of digits that the data starts with, and `rest` is what follows them.
    """
    spare = end % 8
    if not rest:
        return end - spare if spare else None
    if spare < 2 or len(rest) > 8 or not rest.startswith(b"="):
        return end
    if len(rest) + spare < 8:
        return end + len(rest)
    padding = len(rest) - len(rest.lstrip(b"="))
    if padding + spare < 8:
        return end + padding - 1
    return end if spare in (3, 6) else None


def b32dec(text: str) -> str:
    data = to_bytes(text).translate(None, b"\r\n")
    rest = _BASE32_DIGITS.sub(b"", data, count=1)
    end = len(data) - len(rest)
    mistake = _base32_mistake(end, rest)
    if mistake is not None:
        return f"illegal base32 data at input byte {mistake}"
    return from_bytes(base64.b32decode(data[:end] + b"=" * (-end % 8)))


FUNCTIONS = table(
    b64dec,
    b32dec,
    b64enc=encoding.b64encode,
    b32enc=encoding.b32encode,
    sha1sum=encoding.sha1,
    sha256sum=encoding.sha256,
    sha512sum=encoding.sha512,
    adler32sum=encoding.adler32,
)
