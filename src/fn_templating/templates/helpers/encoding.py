"""Encodings and checksums

Text is encoded as UTF-8 first.
"""

import base64
import hashlib
import json
import math
import zlib
from collections.abc import Callable
from typing import Any

from fn_templating import limits
from fn_templating.data.values.data import check_size, to_json_text
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import table
from fn_templating.templates.helpers.text import to_bytes


def b64encode(text: str) -> str:
    """Encode text as base64.

    {{ "a" | b64encode }} -> "YQ=="
    """
    return base64.b64encode(to_bytes(text)).decode()


def b64decode(text: str) -> str:
    """Decode base64 into text; line breaks in it are ignored.

    {{ "YQ==" | b64decode }} -> "a"
    """
    return _decoded(text, "base64", lambda data: base64.b64decode(data, validate=True))


def b32encode(text: str) -> str:
    """Encode text as base32.

    {{ "a" | b32encode }} -> "ME======"
    """
    return base64.b32encode(to_bytes(text)).decode()


def b32decode(text: str) -> str:
    """Decode base32 into text.

    {{ "ME======" | b32decode }} -> "a"
    """
    return _decoded(text, "base32", base64.b32decode)


def _decoded(text: str, name: str, decode: Callable[[str], bytes]) -> str:
    try:
        return decode(text.replace("\n", "").replace("\r", "")).decode()
    except UnicodeDecodeError as error:
        raise Fault(f"this {name} holds bytes that are not text", hint="pass it on undecoded") from error
    except ValueError as error:
        raise Fault(f"this string is not {name}") from error


def to_json(value: Any, indent: int | None = None) -> str:
    r"""Write a value as JSON with sorted keys: compact, or indented by so many spaces.

    {{ {"b": [1, true], "a": none} | to_json }} -> "{\"a\":null,\"b\":[1,true]}"
    {{ [1] | to_json(indent=2) }} -> "[\n  1\n]"
    """
    if indent:
        check_size(value)
        level, depth, size = [value], 0, indent
        while level:
            size += 2 * indent * depth * len(level)
            limits.reserve(size)
            containers = (item for item in level if isinstance(item, dict | list | tuple))
            level = [item for one in containers for item in (one.values() if isinstance(one, dict) else one)]
            depth += 1
    return to_json_text(value, indent)


def _finite_number(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(text)
    return number


def parse_json(text: str, *, floats_only: bool = False) -> Any:
    """The data in a JSON document, within the limits."""
    try:
        data = json.loads(
            text,
            parse_int=_finite_number if floats_only else int,
            parse_float=_finite_number,
            parse_constant=_finite_number,
        )
    except json.JSONDecodeError as error:
        raise Fault(f"invalid JSON at line {error.lineno}, column {error.colno}: {error.msg}") from error
    except ValueError as error:
        raise Fault("invalid JSON: a number is out of range") from error
    except RecursionError as error:
        raise LimitFault("JSON is nested deeper than the limit") from error
    check_size(data)
    return data


def from_json(text: str) -> Any:
    """Read JSON text.

    {{ '{"a": [1, 2.5]}' | from_json }} -> {"a": [1, 2.5]}
    """
    data = parse_json(text.removeprefix("\ufeff"))
    if "\\u" in text:
        try:
            to_json_text(data).encode()
        except UnicodeEncodeError as error:
            raise Fault("invalid JSON: a \\u escape is half of a surrogate pair") from error
    return data


def escape(text: str) -> str:
    """Escape text for HTML or XML.

    {{ "a < b & c" | escape }} -> "a &lt; b &amp; c"
    """
    import html

    return html.escape(text)


def sha256(text: str) -> str:
    """The SHA-256 digest, in hexadecimal; for a map, apply `to_json` first.

    {{ ("a" | sha256)[:16] }} -> "ca978112ca1bbdca"
    """
    return hashlib.sha256(to_bytes(text)).hexdigest()


def sha512(text: str) -> str:
    """The SHA-512 digest, in hexadecimal.

    {{ ("abc" | sha512)[:16] }} -> "ddaf35a193617aba"
    """
    return hashlib.sha512(to_bytes(text)).hexdigest()


def sha1(text: str) -> str:
    """The SHA-1 digest, in hexadecimal.

    {{ "abc" | sha1 }} -> "a9993e364706816aba3e25717850c26c9cd0d89d"
    """
    return hashlib.sha1(to_bytes(text), usedforsecurity=False).hexdigest()


def md5(text: str) -> str:
    """The MD5 digest, in hexadecimal.

    {{ "abc" | md5 }} -> "900150983cd24fb0d6963f7d28e17f72"
    """
    return hashlib.md5(to_bytes(text), usedforsecurity=False).hexdigest()


def adler32(text: str) -> str:
    """The Adler-32 checksum, in decimal digits.

    {{ "abc" | adler32 }} -> "38600999"
    """
    return str(zlib.adler32(to_bytes(text)))


def uuid5(text: str, namespace: str = "6ba7b810-9dad-11d1-80b4-00c04fd430c8") -> str:
    """A UUID that is always the same for the same text; the default namespace is that of DNS names.

    {{ "python.org" | uuid5 }} -> "886313e1-3b8a-5372-9b90-0c9aee199e5d"
    """
    import uuid

    try:
        return str(uuid.uuid5(uuid.UUID(namespace), text))
    except ValueError as error:
        raise Fault("the namespace is not a UUID") from error


HELPERS = table(
    b64encode,
    b64decode,
    b32encode,
    b32decode,
    to_json,
    from_json,
    escape,
    sha256,
    sha512,
    sha1,
    md5,
    adler32,
    uuid5,
    tojson=to_json,
    e=escape,
)
