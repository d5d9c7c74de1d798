"""What a printed value becomes. Go pastes text that is then read as YAML; in Jinja, values stay values."""

import json
import re
from collections.abc import Collection
from dataclasses import replace

from fn_templating.devtools.convert import directives, request
from fn_templating.devtools.convert.cursor import Line
from fn_templating.devtools.convert.expression import (
    Binds,
    Expr,
    defaulted,
    literal,
    map_of,
    parts_of,
    spell,
    text_of,
    unguarded,
)
from fn_templating.devtools.convert.findings import Unconvertible
from fn_templating.devtools.convert.follows import Follow, preceded
from fn_templating.devtools.convert.formats import shown
from fn_templating.devtools.convert.output import Output, holds_connection_detail, plain_detail
from fn_templating.devtools.convert.retyping import RETYPED, holds_strings, optional, retyped
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE, indentation

_ENDS_VALUE = re.compile(r"[ \t]*(?:\n|\Z)|[ \t]+#")
_ENDS_LINE = re.compile(r"[ \t]*(?:\n|\Z)")
_DEEPEST = 200
_ENDS_FLOW_VALUE = re.compile(r"\s*(?:[,\]}]|\Z)")
_NUMBER_LIKE = re.compile(rf"[-+.\d{HOLE}]+")
# Text after these would not be valid YAML, so a branch that puts any there is not one that runs.
_CLOSED = ("quote", "squote", "json")


def stands_alone(output: Output, follow: Collection[str]) -> bool:
    """Whether what is printed next is a whole YAML node, or whole lines."""
    line = output.cursor.after(HOLE).line
    ending = _ENDS_FLOW_VALUE if line.in_flow else _ENDS_VALUE
    return line.scalar == HOLE and not line.in_comment and all(map(ending.match, follow))


def print_value(output: Output, value: Expr, follow: Follow) -> None:
    # Go's YAML ends its last line itself, so a trim marker may follow it.
    ending = _yaml_ending(value) if not all(map(_ENDS_LINE.match, follow)) else ""
    _print_value(output, value, preceded(ending, follow))
    output.paste(ending)


def _yaml_ending(value: Expr) -> str:
    if value.op == "indent" and value.value is not None and isinstance(width := value.args[1].value, int):
        return (ending := _yaml_ending(value.args[0])) and ending + " " * min(width, _DEEPEST)
    return "\n" * (value.op == "yaml" and value.value is None)


def _print_value(output: Output, value: Expr, follow: Follow) -> None:
    line = output.cursor.after(HOLE).line
    if value.op == "indent":
        _print_indented(output, value, follow)
    elif _is_all_details(value, line):
        output.value(_all_details(value))
    elif holds_connection_detail(line) and value.op not in ("macro", "concat"):
        _print_detail(output, value, line)
    elif value.is_literal and value.value is not None:
        output.paste(value.value if value.kind == "str" else value.code)
    elif value.op == "concat":
        _print_parts(output, value.args, follow)
    elif value.op == "text macro":
        _print_macro(output, value.args[0])
    elif value.op == "macro":
        output.paste(value.value)
        _print_macro(output, value)
    elif line.in_comment:
        output.value(value)
    elif value.op in ("yaml", "json") and line.is_yaml and directives.may_hold(output):
        directives.print_as_text(output, value.args[0])
    elif _builds_yaml(value, line):
        _print_raw(output, value, 0)
    elif stands_alone(output, follow) or (
        value.op in _CLOSED and any(stands_alone(output, {one}) for one in follow)
    ):
        _print_whole(output, value, line, follow)
    elif value.op in ("quote", "squote") and line.scalar == HOLE:
        if not value.args[0].is_literal:
            directives.check_key(output, follow)
        _print_quoted(output, value.args[0])
    elif value.op == "json" and line.in_flow and line.scalar == HOLE:
        output.value(optional(value.args[0]))
    else:
        _print_part(output, value, line, follow)


def _builds_yaml(value: Expr, line: Line) -> bool:
    """Whether the value is meant to reach beyond its scalar, as a join inside brackets is."""
    if line.in_block or value.op in _CLOSED or not (line.quote or line.in_flow):
        return False
    return any((line.quote or ",") in text for text in value.options - {'""'})


def _print_macro(output: Output, call: Expr) -> None:
    """Jinja lines a macro's output up under the call, and Go left each further line where it was."""
    output.value(spell("{0} | indent(0)", call) if call.spans_lines and output.cursor.text else call)


def _print_parts(output: Output, parts: tuple[Expr, ...], follow: Follow) -> None:
    texts = [part.value if part.is_literal else HOLE for part in parts]
    for position, part in enumerate(parts):
        print_value(output, part, preceded("".join(texts[position + 1 :]), follow))


def _print_part(output: Output, value: Expr, line: Line, follow: Follow) -> None:
    """Part of a string, or a key."""
    directives.check_key(output, follow)
    if line.is_yaml:
        if value.op in ("yaml", "json"):
            raise Unconvertible("this YAML or JSON text shares its place with other text")
        if all(_NUMBER_LIKE.fullmatch(line.scalar + rest.partition("\n")[0]) for rest in follow):
            output.findings.note(RETYPED)
    elif line.quote and value.op in ("quote", "squote") and (value.op == "quote") == (line.quote == '"'):
        raise Unconvertible("this prints quotes inside the same quotes")
    (value,) = parts_of(shown(value))
    _note_absence(output, value)
    output.value(value)


def _note_absence(output: Output, value: Expr) -> None:
    if value.may_be_absent:
        outcome = "the document waits for it" if value.waits else "that is an error"
        output.findings.note(f"if this value is absent, {outcome}; Go printed <no value>")


def _print_quoted(output: Output, value: Expr) -> None:
    output.paste('"')
    for part in parts_of(text_of(value)):
        if part.is_literal:
            output.paste(json.dumps(part.value, ensure_ascii=False)[1:-1])
        else:
            output.value(part)
    output.paste('"')


def _print_whole(output: Output, value: Expr, line: Line, follow: Follow) -> None:
    starts_line = not output.cursor.text.strip() and not line.in_flow
    if value.op in ("quote", "squote"):
        (inner,) = value.args
        if holds_strings(line) and inner.op == "string":
            (inner,) = inner.args
        if inner.op == "concat" or inner.is_literal:
            _print_quoted(output, inner)
        elif inner.kind == "str" or holds_strings(line):
            output.value(optional(inner))
        elif inner.may_be_absent:
            output.value(optional(replace(text_of(inner), may_be_absent=True)))
        else:
            _print_quoted(output, inner)
    elif value.op == "yaml" and starts_line:
        _print_data(output, value.args[0], len(output.cursor.text), follow)
    elif value.op in ("yaml", "json") and value.args[0].op == "concat":
        _print_quoted(output, value.args[0])
    elif value.op in ("yaml", "json"):
        directives.note_dropped(output)
        output.value(optional(value.args[0]))
    elif starts_line and value.kind == "str" and not (output.is_macro or value.borrowed):
        _print_raw(output, value, 0)
    elif value.kind in ("list", "dict") and value.borrowed and value.op != "view":
        output.findings.note(
            "this stays a list or a map; Go printed it in its own notation, as [a b] or map[a:b]"
        )
        output.value(value)
    else:
        (value,) = parts_of(shown(value))
        _note_absence(output, value)
        output.value(value if line.key in (annotations.NAME, annotations.GO_NAME) else retyped(output, value))


def _print_indented(output: Output, value: Expr, follow: Follow) -> None:
    text, width = value.args
    if not width.is_literal or width.kind != "int" or not 0 <= width.value <= _DEEPEST:
        if text.op == "yaml":
            text = spell("{0} | to_yaml", optional(text.args[0]))
        elif text.op != "macro" and output.cursor.line.is_yaml:
            text = spell("{0} | raw_yaml", text)
        output.value(spell(value.code.replace(value.args[0].at_least(Binds.FILTER), "{0}", 1), text))
        return
    # With trim after it, the first line gets no indentation.
    lead = "" if value.value is None else value.value + " " * width.value
    if lead and text.op == "macro" and text.value:
        lead = "\n" + lead.lstrip("\n")
    is_blank = not output.cursor.text.strip() and output.cursor.after(lead + HOLE).line.is_yaml
    ends_key = output.cursor.line.is_yaml and output.cursor.text.rstrip().endswith(":")
    if lead.startswith("\n") and (is_blank or ends_key) and output.last_text():
        output.drop_blanks()
    output.paste(lead)
    line = output.cursor.after(HOLE).line
    if _is_all_details(text, line):
        _print_data(output, _all_details(text), width.value, follow)
        return
    if holds_connection_detail(line) and text.op != "macro":
        raise Unconvertible("connection details must be written one by one, to be decoded from base64")
    if not line.is_yaml or text.op == "macro":
        output.value(spell("{0} | indent({1})", text, width) if width.value else text)
    elif text.op in ("yaml", "json") and directives.may_hold(output):
        directives.print_as_text(output, text.args[0])
    elif text.op in ("yaml", "json"):
        _print_data(output, text.args[0], width.value, follow)
    elif text.op in ("quote", "squote", "b64encode") or _is_name_annotation(text):
        print_value(output, text, follow)
    else:
        _print_raw(output, text, width.value)


def _is_name_annotation(text: Expr) -> bool:
    first = parts_of(text)[0]
    return first.is_literal and str(first.value).startswith(annotations.GO_NAME) and "\\n" not in text.code


def _print_raw(output: Output, text: Expr, width: int) -> None:
    output.findings.note("this text is read as YAML, as in Go, so whoever controls it can add keys")
    output.value(spell("{0} | raw_yaml" + f" | indent({width})" * bool(width), text))


def _print_data(output: Output, data: Expr, width: int, follow: Follow) -> None:
    """Data that Go wrote out as lines of YAML. If it is all there is under its key, it moves up beside it."""
    directives.note_dropped(output)
    cursor = output.cursor
    if cursor.text.strip():
        output.value(optional(data))
        return
    owner = cursor.above.path[-1][0] if cursor.above.path else -1
    next_lines = [rest.rpartition("\n")[2] for rest in follow if "\n" in rest]
    has_siblings = any(
        indentation(text) > owner
        or (indentation(text) == owner == width and text.lstrip()[:1] in ("-", HOLE))
        for text in next_lines
        if text.strip() and text != "--"
    )
    last = output.last_text()
    if not has_siblings and width >= owner and last.endswith((":", " -", "\n-")) and "#" not in last:
        output.drop_blanks()
        output.pieces[-1].text += " "  # type: ignore[union-attr]
        output.value(optional(data))
    elif not has_siblings and owner < 0 and not output.is_macro:
        output.value(optional(data))
    else:
        if width < owner and last.endswith(":"):
            output.findings.note("this data is not under the key above, so that key, null in Go, is left out")
        if data.kind != "list":
            output.findings.note(
                "a key that is both in this data and beside it is an error; in Go the last won"
            )
        output.value(spell(f"{{0}} | to_yaml | indent({width})", optional(data)))


def _is_all_details(value: Expr, line: Line) -> bool:
    """Whether a resource's connection details are passed on whole."""
    if value.op not in ("yaml", "json") or not holds_connection_detail(line):
        return False
    data = unguarded(value.args[0])
    return data.op == "view" and data.value == "encoded" and (not line.key or len(line.keys) == 1)


def _all_details(value: Expr) -> Expr:
    return defaulted(request.bare(value.args[0]), map_of([]))


def _print_detail(output: Output, value: Expr, line: Line) -> None:
    """Ours are plain text, and Go's are base64."""
    if line.scalar.strip("\"'") != HOLE or (line.key and len(line.keys) == 1) or line.in_block:
        raise Unconvertible("each connection detail must be one value, to be decoded from base64")
    if not line.key and not line.in_flow:
        output.value(value)
        return
    while value.op in ("quote", "squote", "string", "yaml", "json"):
        value = defaulted(value.args[0], literal("")) if value.op != "string" else value.args[0]
    value = plain_detail(value.value) if value.is_literal else request.decoded(value)
    if value.may_be_absent:
        output.findings.note(
            "as in Go, this detail is empty until it is there; without the default, it waits"
        )
        value = defaulted(value, literal(""))
    if value.op == "concat" and not line.quote:
        _print_quoted(output, value)
    else:
        output.value(value)
