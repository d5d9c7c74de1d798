"""URLs

They are taken apart and put together by Go's rules.
"""

import re
from typing import Any
from urllib.parse import quote, quote_plus, unquote

from fn_templating.data.values.data import as_text
from fn_templating.errors import Fault
from fn_templating.templates.helpers.arguments import table
from fn_templating.templates.helpers.text import joined, to_bytes

# What each part may hold unescaped, beside letters, digits and -_.~
_IN_USER = "$&+,;="
_IN_HOST = "!$&'()*+,;=:[]<>\""
_IN_PATH = "$&+,/:;=@"
_IN_FRAGMENT = "$&+,/:;=?@!()*"

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*+:")
_USER = re.compile(r"[\w.:~!$&'()*+,;=%@-]*", re.ASCII)
_HOST = re.compile(rf"(?:[\w.~{re.escape(_IN_HOST)}-]|[^\x00-\x7f]|%25|%[89a-fA-F].)*+", re.ASCII)
_PORT = re.compile(r":[0-9]*+\Z")
_BAD_ESCAPE = re.compile(r"%(?![0-9a-fA-F]{2})")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_PIECE = 4096
PARTS = ("scheme", "userinfo", "host", "path", "query", "fragment", "opaque")


def _invalid(reason: str) -> Fault:
    return Fault(f"invalid URL: {reason}")


def _escaped(text: str, safe: str) -> str:
    data = to_bytes(text)
    return joined(quote(data[start : start + _PIECE], safe) for start in range(0, len(data), _PIECE))


def _unescaped(text: str) -> str:
    if _BAD_ESCAPE.search(text):
        raise _invalid("a % is not followed by two hexadecimal digits")
    return unquote(text, errors="surrogateescape")


def _userinfo(text: str) -> str:
    if not _USER.fullmatch(text):
        raise _invalid("the user or password has a character that must be escaped")
    return ":".join(_escaped(_unescaped(part), _IN_USER) for part in text.split(":", 1))


def _host(text: str) -> str:
    if "[" in text[1:] or (text.startswith("[") and "]" not in text):
        raise _invalid("the brackets of the host are out of place")
    port = text.rpartition("]")[2] if text.startswith("[") else text[text.rfind(":") :] * (":" in text)
    if port and not _PORT.match(port):
        raise _invalid("the port is not a number")
    if not _HOST.fullmatch(text):
        raise _invalid("the host has a character that is not allowed")
    return _unescaped(text)


def url_parse(url: str) -> dict[str, Any]:
    """Take a URL apart.

    The keys are `scheme`, `userinfo`, `host` (with its port), `hostname`, `port`, `path`, `query`, `fragment`
    and `opaque`. Each is a string, empty if the URL lacks that part.

        {{ ("https://db.example.org:5432/app?ssl=1" | url_parse).hostname }} -> "db.example.org"
        {{ ("https://db.example.org:5432/app?ssl=1" | url_parse).port }} -> "5432"
    """
    parts = dict.fromkeys(PARTS, "")
    rest, _, fragment = url.partition("#")
    if _CONTROL.search(rest):
        raise _invalid("it has a control character")
    parts["fragment"] = _unescaped(fragment)
    if scheme := _SCHEME.match(rest):
        parts["scheme"], rest = scheme[0][:-1].lower(), rest[scheme.end() :]
    rest, _, parts["query"] = rest.partition("?")
    if scheme and not rest.startswith("/"):
        parts["opaque"], rest = rest, ""
    elif ":" in rest.partition("/")[0]:
        raise _invalid("it has a colon but no scheme")
    elif rest.startswith("//") and (scheme or not rest.startswith("///")):
        authority, slash, path = rest[2:].partition("/")
        userinfo, _, host = authority.rpartition("@")
        parts["userinfo"], parts["host"], rest = _userinfo(userinfo), _host(host), slash + path
    parts["path"] = _unescaped(rest)
    port = _PORT.search(parts["host"])
    name = parts["host"][: port.start()] if port else parts["host"]
    bracketed = name.startswith("[") and name.endswith("]")
    return parts | {"hostname": name[1:-1] if bracketed else name, "port": port[0][1:] if port else ""}


def url_join(parts: dict[str, Any]) -> str:
    """Put a URL together from `scheme`, `userinfo`, `host`, `path`, `query` and `fragment`.

    {{ {"scheme": "https", "host": "example.org", "path": "a b"} | url_join }} -> "https://example.org/a%20b"
    """
    scheme, userinfo, host, path, query, fragment, opaque = (as_text(parts.get(name, "")) for name in PARTS)
    user = userinfo and _userinfo(userinfo) + "@"
    path = path if path == "*" else _escaped(path, _IN_PATH)
    if opaque:
        body = opaque
    elif host or user or (scheme and path):
        slash = "/" if host and path and not path.startswith("/") else ""
        body = f"//{user}{_escaped(host, _IN_HOST)}{slash}{path}"
    else:
        body = f"./{path}" if ":" in path.partition("/")[0] else path
    ending = (query and f"?{query}") + (fragment and f"#{_escaped(fragment, _IN_FRAGMENT)}")
    return joined((scheme and f"{scheme}:", body, ending))


def urlencode(value: Any) -> str:
    """Escape text for any part of a URL, or write a map or a list of pairs as a query.

    Unlike Jinja's own, it escapes `/` too, so it is safe for a password in a connection string.

        {{ "p@ss/w d" | urlencode }} -> "p%40ss%2Fw%20d"
        {{ {"ssl": true, "q": "a b"} | urlencode }} -> "ssl=true&q=a+b"
    """
    if not isinstance(value, dict | list | tuple):
        return _escaped(as_text(value), "")
    pairs = value.items() if isinstance(value, dict) else value
    return joined((f"{quote_plus(as_text(key))}={quote_plus(as_text(item))}" for key, item in pairs), "&")


def urldecode(text: str) -> str:
    """Undo the `%` escapes of a part of a URL.

    {{ "a%20b" | urldecode }} -> "a b"
    """
    return to_bytes(_unescaped(text)).decode(errors="replace")


HELPERS = table(url_parse, url_join, urlencode, urldecode)
