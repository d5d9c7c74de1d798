"""Follows the request's strings through Go's functions, so that what is made of them stays text too.

Each rule calls a function and marks its result. No function says which parts of its result came from where, so it
is called a second time with a token in place of each string that needs care:

    printf "name: %s" (upper $v)    gives "name: A, B", and with a token "name: <token>"

What stands around the tokens is the template's own, and is pasted. What fills their places is the request's. If the
two results do not line up, all of it counts as the request's. Most strings are inert, and need no second call.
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
# It ends the name of a directive that was copied. toYaml would write a token as an escape.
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
        if type(value) is IncludedText:
            return "".join(map(self.over, value.parts))
        if isinstance(value, str):
            return self.token(value) if needs_care(value) else value
        if isinstance(value, list) and not is_item:
            return [self.over(item, is_item=True) for item in value]
        # Anything else that can hold text is not looked into.
        if isinstance(value, dict):
            return {self.token(""): self.token("")} if value else value
        return self.token("") if isinstance(value, list | bytes | GoStruct) else value

    def parts(self, text: str, outline: str) -> list[str] | None:
        """The text cut as the outline is by its tokens, or None if they do not line up."""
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

    def lifted(self, data: Any) -> Any:
        """Data with each token replaced by the string that it stands for."""
        return _each_string(data, lambda text: _TOKEN.sub(lambda token: self._original(token[0]), text))

    def _original(self, token: str) -> str:
        return unindented(self.hidden.get(token, token))


def built(function: Function, arguments: tuple[Any, ...]) -> Any:
    """The default: whatever a function makes of a string that needs care needs it too."""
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
    """Inert text may encode any other."""
    return RequestText(function(*arguments))


def escaped(function: Function, arguments: tuple[Any, ...]) -> Any:
    """What quote and toJson give is safe to paste, but may have the name of a directive that was copied."""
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
    """toYaml indents the lines of a string as if it stood at the margin, so they could be keys anywhere else."""
    made = escaped(function, arguments)
    return RequestText(made) if type(arguments[0]) in _MARKED and made.count("\n") > 1 else made


def with_copied_names(text: str) -> str:
    """Text from the request that is to be pasted, except for the names of directives."""
    return _with_copies(annotations.split_at_go_names(text)) if OUR_DOMAIN in text else text


def _with_copies(pieces: Sequence[str]) -> str:
    """Every second piece is a name that was copied."""
    return from_parts([RequestText(piece) if at % 2 else piece for at, piece in enumerate(pieces)])


def parsed(function: Function, arguments: tuple[Any, ...]) -> Any:
    """Escapes may spell any string. In text that the template built, the request's stay in their nodes."""
    (text,) = arguments
    parts = text.parts if type(text) is IncludedText else [text]
    copied = [part for part in parts if isinstance(part, RequestText)]
    own = {name for name in annotations.IN_GO if name in text and not any(name in part for part in copied)}
    data = _parsed_in_place(function, text) if type(text) is IncludedText else function(text)
    return _each_string(data, lambda found: found if found in own else RequestText(found))


def _parsed_in_place(function: Function, text: IncludedText) -> Any:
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
        return mask.lifted(expected)
    return data if expected is None or _has_shape(data, expected) else mask.lifted(expected)


def _masked_unless_pasted(parts: Sequence[str], mask: _Mask) -> Iterator[str]:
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
    """A list or map that a function has just made, of its own Go type."""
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
