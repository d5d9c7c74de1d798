"""Follows the request's strings through Go's functions, so that what is made of them cannot add YAML either.

A rule calls a function and marks the parts of its result that came from the request. No function says which parts
those are. So the default rule, `built`, calls it a second time with a token in place of each string that needs
care. The text around the tokens is the template's own, and is pasted. What fills their places is the request's:

    >>> def labelled(value):
    ...     return "name: " + value.upper()
    >>> made = built(labelled, (RequestText("a, b"),))  # The second call gives "name: <token>".
    >>> made
    'name: A, B'
    >>> [(type(part).__name__, part) for part in made.parts]
    [('str', 'name: '), ('RequestText', 'A, B')]

If the two results do not line up, all of the result counts as the request's. Most strings are inert, and need no
second call. `calls.py` says which functions have another rule: `decoded`, `escaped`, `dumped` or `parsed`.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from fn_templating import limits
from fn_templating.data.values import fragment
from fn_templating.data.values.fragment import Fragment
from fn_templating.data.values.included import IncludedText, from_parts, unindented
from fn_templating.data.values.marked import OUR_DOMAIN, RequestText, is_inert, needs_care
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.documents import annotations, go_pasting
from fn_templating.templates.go.types import GoStruct

Function = Callable[..., Any]
Rule = Callable[[Function, tuple[Any, ...]], Any]

_MARKED = (RequestText, IncludedText)
# Tokens are rare letters with no case, which every function that writes or quotes text leaves as they are.
_FIRST_TOKEN, _TOKEN_COUNT = 0x20000, 0xA000
_TOKEN = re.compile(f"([{chr(_FIRST_TOKEN)}-{chr(_FIRST_TOKEN + _TOKEN_COUNT - 1)}])")
# This suffix flags the name of a directive that was copied from the request. A token would not do, since toYaml
# writes one as an escape.
_COPIED = "-c0p1ed"
_split_at_copies = re.compile(f"({'|'.join(map(re.escape, sorted(annotations.IN_GO)))}){_COPIED}").split


class _Mask:
    """Puts tokens in place of the request's strings, and remembers what each stands for."""

    def __init__(self) -> None:
        self.hidden: dict[str, str] = {}
        self._count = 0

    def token(self, text: str) -> str:
        token = chr(_FIRST_TOKEN + self._count % _TOKEN_COUNT)
        self.hidden[token] = text
        self._count += 1
        return token

    def over(self, value: Any, *, is_item: bool = False) -> Any:
        """Return an argument with tokens in place of whatever in it may be the request's."""
        if type(value) is IncludedText:
            return "".join(map(self.over, value.parts))
        if isinstance(value, str):
            return self.token(value) if needs_care(value) else value
        if isinstance(value, list) and not is_item:
            return [self.over(item, is_item=True) for item in value]
        # Maps, structs, bytes and nested lists are not looked into. All that they hold counts as the request's.
        if isinstance(value, dict):
            return {self.token(""): self.token("")} if value else value
        return self.token("") if isinstance(value, list | bytes | GoStruct) else value

    def parts(self, text: str, outline: str) -> list[str] | None:
        """Cut a function's real result, `text`, into the template's parts and the request's.

        `outline` is what the function gave for the tokens. Returns None if the two do not line up.
        """
        first, *rest = _TOKEN.split(outline)
        if not text.startswith(first):
            return None
        parts, start = [first], len(first)
        for at in range(0, len(rest), 2):
            original, after = self.hidden.get(rest[at], ""), rest[at + 1]
            if at + 2 == len(rest):
                end = len(text) - len(after) if text.endswith(after) else -1
            elif text.startswith(original + after, start):
                end = start + len(original)
            else:
                end = text.find(after, start)
            if end < start:
                return None
            found = text[start:end]
            parts += (original if found == original else RequestText(found), after)
            start = end + len(after)
        return parts if start == len(text) else None

    def restored(self, data: Any) -> Any:
        """Return the data with each token replaced by the string that it stands for."""
        return _each_string(data, lambda text: _TOKEN.sub(lambda token: self._original(token[0]), text))

    def _original(self, token: str) -> str:
        return unindented(self.hidden.get(token, token))


def built(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The default rule: whatever a function makes of a string that needs care is marked as the request's too."""
    made = function(*arguments)
    if type(made) is str:
        if is_inert(made) and OUR_DOMAIN not in made:
            return made
    elif not isinstance(made, list | dict):
        return made
    for argument in arguments:
        if type(argument) is not str and _may_need_care(argument):
            return _split_up(made, function, arguments) if type(made) is str else _marked(made)
    return made


def _may_need_care(value: Any) -> bool:
    if isinstance(value, str):
        return type(value) is IncludedText or needs_care(value)
    if isinstance(value, list):
        return any(isinstance(item, list) or _may_need_care(item) for item in value)
    return isinstance(value, dict | bytes | GoStruct)


def _split_up(made: str, function: Function, arguments: tuple[Any, ...]) -> str:
    """Mark the request's parts of the string `made`, by calling the function again with tokens."""
    mask = _Mask()
    try:
        parts = mask.parts(made, function(*map(mask.over, arguments)))
    except LimitFault:
        raise
    except (Fault, TypeError, AttributeError):  # The function cannot work with a token.
        parts = None
    if parts is None or made in parts[1::2]:
        return RequestText(made)
    return from_parts(parts)


def decoded(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The rule for decoders such as b64dec: the result is the request's, since inert text can encode anything."""
    return RequestText(function(*arguments))


def escaped(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The rule for quote and toJson. Their result is safe to paste, so only copied names of directives are marked."""
    made = function(*arguments)
    if OUR_DOMAIN not in made or not (copied := set(_copied_names(arguments))):
        return made
    # The template's own annotations may be in there too, under the same names.
    pieces = _split_at_copies(function(*(_each_string(value, _flagged) for value in arguments)))
    if "".join(pieces) == made:
        return _with_copies(pieces)
    return from_parts([RequestText(p) if p in copied else p for p in annotations.split_at_go_names(made)])


def _copied_names(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, dict):
            yield from _copied_names((*value, *value.values()))
        elif isinstance(value, list):
            yield from _copied_names(value)
        elif isinstance(value, RequestText) and value in annotations.IN_GO:
            yield value


def _flagged(text: str) -> str:
    return text + _COPIED if isinstance(text, RequestText) and text in annotations.IN_GO else text


def dumped(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The rule for toYaml, which is that of `escaped` except for a lone string of the request with several lines.

    toYaml indents those lines as if the string stood at the left margin. Pasted anywhere else they could become
    keys, so that result counts as the request's.
    """
    made = escaped(function, arguments)
    return RequestText(made) if type(arguments[0]) in _MARKED and made.count("\n") > 1 else made


def with_copied_names(text: str) -> str:
    """Mark only the names of directives as the request's, in text from the request that is to be pasted."""
    return _with_copies(annotations.split_at_go_names(text)) if OUR_DOMAIN in text else text


def _with_copies(pieces: Sequence[str]) -> str:
    """Join pieces that alternate between ordinary text and names of directives, marking the names as copied."""
    return from_parts([RequestText(piece) if at % 2 else piece for at, piece in enumerate(pieces)])


def parsed(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The rule for fromYaml and fromJson.

    An escape can spell any string, so every string in the result counts as the request's, except for the names of
    directives that the template itself wrote. If the template built the text, the request's strings in it stay
    inside their own nodes.
    """
    (text,) = arguments
    parts = text.parts if type(text) is IncludedText else [text]
    copied = [part for part in parts if isinstance(part, RequestText)]
    own = {name for name in annotations.IN_GO if name in text and not any(name in part for part in copied)}
    data = _parsed_in_place(function, text) if type(text) is IncludedText else function(text)
    return _each_string(data, lambda found: found if found in own else RequestText(found))


def _parsed_in_place(function: Function, text: IncludedText) -> Any:
    """Parse text that the template built, without letting the request's strings in it change its structure.

    It is parsed with tokens in their places, and then as it is. If the structures differ, the first one is used.
    """
    mask = _Mask()
    outline = "".join(_masked_unless_pasted(text.parts, mask))
    if not mask.hidden:
        return function(text)
    expected = function(outline)
    try:
        data = function(text)
    except LimitFault:
        raise
    except Fault:
        return mask.restored(expected)
    return data if expected is None or _has_shape(data, expected) else mask.restored(expected)


def _masked_unless_pasted(parts: Sequence[str], mask: _Mask) -> Iterator[str]:
    """Yield the parts, with a token for each string of the request that `go_pasting` would not paste in its place."""
    risky = [at for at, part in enumerate(parts) if needs_care(part) and not is_inert(part)]
    texts = [fragment.RESERVED.sub(" ", part) for part in parts]
    for at in risky:
        texts[at] = fragment.mark(fragment.VALUE)
    pasted = go_pasting.positions_to_paste(Fragment("".join(texts), [parts[at] for at in risky]))
    kept = set(risky) - {risky[position] for position in pasted}
    return (mask.token(part) if at in kept else part for at, part in enumerate(parts))


def _has_shape(data: Any, expected: Any) -> bool:
    """Whether data differs from expected only where that has tokens."""
    if isinstance(expected, str) and _TOKEN.search(expected):
        return len(expected) == 1 or (isinstance(data, str) and data.startswith(_TOKEN.split(expected)[0]))
    if isinstance(expected, dict) and isinstance(data, dict):
        return _has_shape([*data, *data.values()], [*expected, *expected.values()])
    if isinstance(expected, list) and isinstance(data, list):
        return len(data) == len(expected) and all(map(_has_shape, data, expected))
    return bool(data == expected)


def _marked(made: Any) -> Any:
    """Mark every string in a list or map that a function has just made as the request's, keeping its Go type."""
    return type(made)(_each_string(made, RequestText))


def _each_string(data: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    if isinstance(data, str):
        return change(data)
    if not data or not isinstance(data, dict | list):
        return data
    limits.check_depth(depth)
    if isinstance(data, list):
        return [_each_string(item, change, depth + 1) for item in data]
    return {change(key): _each_string(value, change, depth + 1) for key, value in data.items()}
