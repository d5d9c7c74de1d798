r"""Regular expressions

The syntax is RE2's, as in Go, so matching takes linear time. Write a backslash twice: `"\\d+"`.
"""

import functools
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from fn_templating.data.values.absent import Absent
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.arguments import table
from fn_templating.templates.helpers.text import from_bytes, joined, to_bytes

_LONGEST_PATTERN = 65_536
# One search cannot be interrupted, and at worst takes a step for each instruction and byte.
_MOST_STEPS = 300_000_000
_REFERENCE = re.compile(r"\$(?:\$|\{(\w+)\}|(\w+))")
_GROUP_NUMBER = re.compile(r"0|[1-9][0-9]{0,7}")
_SPECIAL = r"\.+*?()|[]{}^$"
_ESCAPES = {ord(character): "\\" + character for character in _SPECIAL}


@functools.lru_cache(maxsize=64)
def _compiled(pattern: str) -> Any:
    import re2

    if len(pattern) > _LONGEST_PATTERN:
        raise LimitFault(f"a regular expression passes the limit of {_LONGEST_PATTERN} characters")
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(to_bytes(pattern), options)
    except re2.error as error:
        reason = from_bytes(error.args[0]).partition(":")[0]  # The rest quotes the pattern.
        hint = "RE2 has no lookaround or backreferences" if re.search(r"\(\?<?[=!]|\\\d", pattern) else None
        raise Fault(f"invalid regular expression: {reason}", hint=hint) from error


def _matches(pattern: str, data: bytes) -> Iterator[Any]:
    """Each match in turn. As in Go, an empty match right after another match does not count."""
    regex = _compiled(pattern)
    if regex.programsize * (1 + regex.groups // 8) * len(data) > _MOST_STEPS:
        raise LimitFault("this regular expression, on a text this long, would pass the time limit")
    position, last_end = 0, -1
    while position <= len(data) and (match := regex.search(data, position)):
        start, end = match.span()
        if end > start or start != last_end:
            yield match
        position = last_end = end
        if end == start:
            position += len(to_bytes(from_bytes(data[end : end + 4])[:1])) or 1


def _listed(texts: Iterator[bytes]) -> list[str]:
    return [from_bytes(text) for text in texts]


def regex_match(text: str, pattern: str) -> bool:
    """Whether the pattern matches anywhere in the text; anchor it with `^` and `$` to match the whole.

    {{ "eu-west-1" | regex_match("^eu-") }} -> true
    """
    return next(_matches(pattern, to_bytes(text)), None) is not None


def matching(text: str, pattern: str) -> bool:
    """Whether a regular expression matches anywhere in the text.

    {{ "eu-west-1" is matching("^eu-") }} -> true
    {{ ["a1", "b"] | select("matching", "[0-9]") | list }} -> ["a1"]
    """
    return regex_match(text, pattern)


def _flagged(pattern: str, ignorecase: bool, multiline: bool) -> str:
    """The pattern with Ansible's two options in RE2's spelling."""
    return "(?i)" * ignorecase + "(?m)" * multiline + pattern


def search(text: str, pattern: str, ignorecase: bool = False, multiline: bool = False) -> bool:
    """Ansible's name for `matching`.

    {{ "eu-west-1" is search("WEST", ignorecase=true) }} -> true
    """
    return regex_match(text, _flagged(pattern, ignorecase, multiline))


def match(text: str, pattern: str, ignorecase: bool = False, multiline: bool = False) -> bool:
    """Whether a regular expression matches at the start of the text, as in Ansible.

    {{ "eu-west-1" is match("west") }} -> false
    """
    found = next(_matches(_flagged(pattern, ignorecase, multiline), to_bytes(text)), None)
    return found is not None and found.start() == 0


def regex_find(text: str, pattern: str, group: Any = 0) -> str | Absent:
    """The first match, or one `group` of it by number or name; absent if there is none.

    {{ "db-42-a" | regex_find("[0-9]+") }} -> "42"
    {{ "arn:aws:iam::123:root" | regex_find("::([0-9]+):", 1) }} -> "123"
    """
    number = _group_number(_compiled(pattern), str(group))
    if number is None:
        raise Fault("the pattern has no such group")
    match = next(_matches(pattern, to_bytes(text)), None)
    found = match and match.group(number)
    return Absent("a match for the regular expression") if found is None else from_bytes(found)


def regex_find_all(text: str, pattern: str, limit: int = -1) -> list[str]:
    """Every match, or the first `limit` of them.

    {{ "a1b22" | regex_find_all("[0-9]+") }} -> ["1", "22"]
    """
    matches = islice(_matches(pattern, to_bytes(text)), None if limit < 0 else min(limit, len(text) + 1))
    _compiled(pattern)  # A bad pattern is a fault even if no match is wanted.
    return _listed(match.group() for match in matches)


def _group_number(regex: Any, name: str) -> int | None:
    if _GROUP_NUMBER.fullmatch(name):
        return int(name) if int(name) <= regex.groups else None
    number: int | None = regex.groupindex.get(to_bytes(name))
    return number


def _replacement_parts(regex: Any, replacement: str) -> list[str | int | None]:
    """Literal text and group numbers; None stands for a group that the pattern lacks."""
    parts: list[str | int | None] = []
    end = 0
    for reference in _REFERENCE.finditer(replacement):
        name = reference[1] or reference[2]
        parts += replacement[end : reference.start()], _group_number(regex, name) if name else "$"
        end = reference.end()
    return [*parts, replacement[end:]]


def replace_all(text: str, pattern: str, replacement: str, literal: bool) -> str:
    """Replace every match. As in Go, a reference to a group that the pattern lacks gives empty text."""
    parts = [replacement] if literal else _replacement_parts(_compiled(pattern), replacement)
    data = to_bytes(text)

    def pieces() -> Iterator[str]:
        end = 0
        for match in _matches(pattern, data):
            yield from_bytes(data[end : match.start()])
            for part in parts:
                yield from_bytes(match.group(part) or b"") if isinstance(part, int) else part or ""
            end = match.end()
        yield from_bytes(data[end:])

    return joined(pieces())


def regex_replace(
    text: str,
    pattern: str,
    replacement: str,
    literal: bool = False,
    *,
    ignorecase: bool = False,
    multiline: bool = False,
) -> str:
    """Replace every match; unless `literal`, `$1` or `${name}` in the replacement is a group and `$$` is `$`.

    {{ "My App!" | regex_replace("[^A-Za-z]+", "-") }} -> "My-App-"
    {{ "a=1" | regex_replace("(.)=(.)", "${2}_$1") }} -> "1_a"
    """
    if not literal:
        # Jinja reads "\1" as the character with code 1.
        if re.search(r"\\[1-9]|[\x01-\x03]", replacement):
            raise Fault("a backslash does not name a group here", hint="write ${1}, or pass literal=true")
        if None in _replacement_parts(_compiled(pattern), replacement):
            raise Fault(
                "the replacement names a group that the pattern lacks",
                hint="write ${1}x rather than $1x, and $$ for a dollar sign",
            )
    return replace_all(text, _flagged(pattern, ignorecase, multiline), replacement, literal)


def regex_split(text: str, pattern: str, limit: int = -1) -> list[str]:
    """Cut text at each match, at most `limit` times.

    {{ "a, b;c" | regex_split("[,;] *") }} -> ["a", "b", "c"]
    """
    data = to_bytes(text)

    def parts() -> Iterator[bytes]:
        start = last_start = cuts = 0
        for match in _matches(pattern, data):
            if cuts == limit:
                break
            last_start = match.start()
            if match.end():
                yield data[start:last_start]
                cuts += 1
            start = match.end()
        if last_start != len(data) or (pattern and not data):
            yield data[start:]

    return _listed(parts())


def regex_escape(text: str) -> str:
    r"""Make a pattern that matches exactly this text.

    {{ "a.b" | regex_escape }} -> "a\\.b"
    """
    return text.translate(_ESCAPES)


HELPERS = table(regex_match, regex_find, regex_find_all, regex_replace, regex_split, regex_escape)
TESTS = table(matching, search, match)
