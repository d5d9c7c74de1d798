"""Decides how to print a value, by its form and its place in the YAML.

Go pastes text, which is then read as YAML. In Jinja a printed value stays a value. So most quoting and indenting can
go: `name: {{ .name | quote }}` needs no filter if the name is a string.
"""

import json
import re
from collections.abc import Collection

from fn_templating.devtools.convert.go import directives, request
from fn_templating.devtools.convert.go.cursor import Line
from fn_templating.devtools.convert.go.follows import Follow, preceded
from fn_templating.devtools.convert.go.formats import note_absence, shown, without_nil_text
from fn_templating.devtools.convert.go.forms import (
    Base64,
    EncodedValues,
    Indented,
    Json,
    Quoted,
    Root,
    Serialised,
    TextMacro,
    View,
    Yaml,
    YamlMacro,
)
from fn_templating.devtools.convert.go.output import Output, holds_connection_detail, plain_detail
from fn_templating.devtools.convert.go.overrides import BESIDE_KEYS
from fn_templating.devtools.convert.go.retyping import RETYPED, holds_strings, retyped
from fn_templating.devtools.convert.jinja.containers import map_of
from fn_templating.devtools.convert.jinja.defaults import defaulted, optional, unguarded
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, Literal, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import NAME_SCHEMA
from fn_templating.devtools.convert.jinja.strings import AsString, Concat, parts_of, text_of, unstringed
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE, indentation

_ENDS_VALUE = re.compile(r"[ \t]*(?:\n|\Z)|[ \t]+#")
_ENDS_LINE = re.compile(r"[ \t]*(?:\n|\Z)")
_DEEPEST = 200
_ENDS_FLOW_VALUE = re.compile(r"\s*(?:[,\]}]|\Z)")
_NUMBER_LIKE = re.compile(rf"[-+.\d{HOLE}]+")
# Text after these would not be valid YAML, so a branch that puts any there is not one that runs.
_CLOSED = (Quoted, Json)
_IN_QUOTES = "this text stays as it is; between quotes, Go folded its line breaks and read its escapes"


def stands_alone(output: Output, follow: Collection[str]) -> bool:
    """Whether what is printed next is a whole YAML node, or whole lines."""
    line = output.cursor.after(HOLE).line
    ending = _ENDS_FLOW_VALUE if line.in_flow else _ENDS_VALUE
    return line.scalar == HOLE and not line.in_comment and all(map(ending.match, follow))


def print_value(output: Output, value: Expr, follow: Follow) -> None:
    # Go's YAML ends its last line itself, so a trim marker may follow it.
    ending, widths = _yaml_ending(value) if not all(map(_ENDS_LINE.match, follow)) else ("", [])
    _print_value(output, value, preceded(ending + HOLE * bool(widths), follow))
    output.paste(ending)
    for width in widths:
        output.margin(width)


def _yaml_ending(value: Expr) -> tuple[str, list[Expr]]:
    """Return the white space that Go's text for the value ends with, and any computed widths to add to it."""
    match value.form:
        case Yaml(is_trimmed=False):
            return "\n", []
        case Indented(text, width, is_trimmed=False):
            ending, widths = _yaml_ending(text)
            if isinstance(width.form, Literal) and isinstance(width.form.value, int):
                return ending and ending + " " * min(width.form.value, _DEEPEST), widths
            return ending, [*widths, width] if ending else []
    return "", []


def _print_value(output: Output, value: Expr, follow: Follow) -> None:
    """Take apart a value that is made of text. What cannot be taken apart is printed by its place in the YAML."""
    line, value = output.cursor.after(HOLE).line, without_nil_text(value)
    if isinstance(value.form, Serialised) and isinstance(value.form.data.form, Root):
        output.findings.note("the whole request is printed here, and its input is now the new one")
    match value.form:
        case Indented():
            _print_indented(output, value, value.form, follow)
        case _ if details := _all_details(value, line):
            output.value(details)
        case Concat(parts):
            _print_parts(output, parts, follow)
        case YamlMacro(starts_own_line, spans_lines):
            output.paste("\n" * starts_own_line)
            _print_macro(output, value, spans_lines)
        case _ if holds_connection_detail(line):
            _print_detail(output, value, line)
        case Literal(written) if written is not None:
            output.paste(written if isinstance(written, str) else value.code)
        case TextMacro(call, spans_lines):
            _print_macro(output, call, spans_lines)
        case _:
            _print_in_place(output, value, line, follow)


def _print_in_place(output: Output, value: Expr, line: Line, follow: Follow) -> None:
    form = value.form
    if line.in_comment:
        output.value(value)
    elif isinstance(form, Serialised) and line.is_yaml and directives.may_hold(output):
        directives.print_as_text(output, form.data)
    elif _builds_yaml(value, line):
        _print_raw(output, value, 0)
    elif stands_alone(output, follow) or (
        isinstance(form, _CLOSED) and any(stands_alone(output, {one}) for one in follow)
    ):
        _print_whole(output, value, line, follow)
    elif isinstance(form, Quoted) and line.scalar == HOLE:
        if not form.value.is_literal:
            directives.check_key(output, follow)
        _print_quoted(output, form.value)
    elif isinstance(form, Json) and line.in_flow and line.scalar == HOLE:
        output.value(optional(form.data))
    else:
        _print_part(output, value, line, follow)


def _builds_yaml(value: Expr, line: Line) -> bool:
    """Whether the value is meant to reach beyond its scalar, as a join inside brackets is."""
    if line.in_block or isinstance(value.form, _CLOSED) or not (line.quote or line.in_flow):
        return False
    return any((line.quote or ",") in text for text in value.facts.options - {'""'})


def _print_macro(output: Output, call: Expr, spans_lines: bool) -> None:
    """Jinja lines a macro's output up under the call, and Go left each further line where it was."""
    output.value(spell("{0} | indent(0)", call) if spans_lines and output.cursor.text else call)


def _print_parts(output: Output, parts: tuple[Expr, ...], follow: Follow) -> None:
    texts = [HOLE if part.literal_text is None else part.literal_text for part in parts]
    for position, part in enumerate(parts):
        print_value(output, part, preceded("".join(texts[position + 1 :]), follow))


def _print_part(output: Output, value: Expr, line: Line, follow: Follow) -> None:
    """Print a value that is part of a string, or a key."""
    directives.check_key(output, follow)
    if line.is_yaml:
        if isinstance(value.form, Serialised):
            raise Unconvertible("this YAML or JSON text shares its place with other text")
        if all(_NUMBER_LIKE.fullmatch(line.scalar + rest.partition("\n")[0]) for rest in follow):
            output.findings.note(RETYPED)
    elif line.quote and isinstance(value.form, Quoted) and value.form.is_double == (line.quote == '"'):
        raise Unconvertible("this prints quotes inside the same quotes")
    value = unstringed(shown(value))
    note_absence(output.findings, value)
    if line.quote and _may_be_free_text(value):
        output.findings.note(_IN_QUOTES)
    output.value(value)


def _may_be_free_text(value: Expr) -> bool:
    is_string = value.kind in (Kind.ANY, Kind.STR)
    return is_string and value.facts.borrowed and value.facts.schema is not NAME_SCHEMA


def _print_quoted(output: Output, value: Expr) -> None:
    output.paste('"')
    for part in parts_of(text_of(value)):
        if isinstance(part.form, Literal) and isinstance(part.form.value, str):
            output.paste(json.dumps(part.form.value, ensure_ascii=False)[1:-1])
        else:
            output.value(part)
    output.paste('"')


def _print_whole(output: Output, value: Expr, line: Line, follow: Follow) -> None:
    """Print a value that is a whole YAML node, or whole lines."""
    starts_line = not output.cursor.text.strip() and not line.in_flow
    match value.form:
        case Quoted(inner):
            _print_whole_string(output, inner, line)
        case Yaml(data) if starts_line:
            _print_data(output, data, len(output.cursor.text), follow)
        case Serialised(Expr(form=Concat()) as text):
            _print_quoted(output, text)
        case Serialised(data):
            directives.note_dropped(output)
            output.value(optional(data))
        case _ if starts_line and value.kind is Kind.STR and not (output.is_macro or value.facts.borrowed):
            _print_raw(output, value, 0)
        case _:
            _print_plain(output, value, line)


def _print_whole_string(output: Output, value: Expr, line: Line) -> None:
    """Print a value that Go quoted. Jinja needs the quotes only to make it a string."""
    if holds_strings(line):
        value = unstringed(value)
    if isinstance(value.form, Concat | Literal):
        _print_quoted(output, value)
    elif value.kind is Kind.STR or holds_strings(line):
        output.value(optional(value))
    elif value.facts.may_be_absent:
        output.value(optional(text_of(value).with_facts(may_be_absent=True)))
    else:
        _print_quoted(output, value)


def _print_plain(output: Output, value: Expr, line: Line) -> None:
    """Print a value that Go neither quoted nor serialised."""
    if value.kind in (Kind.LIST, Kind.DICT) and value.facts.borrowed and not isinstance(value.form, View):
        output.findings.note(
            "this stays a list or a map; Go printed it in its own notation, as [a b] or map[a:b]"
        )
        output.value(value)
        return
    value = unstringed(shown(value))
    note_absence(output.findings, value)
    output.value(
        value if line.key in (annotations.NAME, annotations.GO_NAME) else retyped(output, value, line)
    )


def _print_indented(output: Output, value: Expr, indented: Indented, follow: Follow) -> None:
    match indented.width.form:
        case Literal(int(width)) if not isinstance(width, bool) and 0 <= width <= _DEEPEST:
            _paste_lead(output, indented, width)
            _print_lines(output, indented.text, width, follow)
        case _:
            _print_with_computed_width(output, value, indented.text)


def _print_with_computed_width(output: Output, value: Expr, text: Expr) -> None:
    """Keep the indent filter, and change only what goes into it."""
    pattern = value.code.replace(text.at_least(Binds.FILTER), "{0}", 1)
    if isinstance(text.form, Yaml):
        text = spell("{0} | to_yaml", optional(text.form.data))
    elif not isinstance(text.form, YamlMacro) and output.cursor.line.is_yaml:
        text = spell("{0} | raw_yaml", text)
    output.value(spell(pattern, text))


def _paste_lead(output: Output, indented: Indented, width: int) -> None:
    """Write what indent or nindent puts before the first line as template text."""
    lead = "" if indented.is_trimmed else "\n" * indented.breaks + " " * width
    if lead and isinstance(macro := indented.text.form, YamlMacro) and macro.starts_own_line:
        lead = "\n" + lead.lstrip("\n")
    is_blank = not output.cursor.text.strip() and output.cursor.after(lead + HOLE).line.is_yaml
    ends_key = output.cursor.line.is_yaml and output.cursor.text.rstrip().endswith(":")
    if lead.startswith("\n") and (is_blank or ends_key) and output.last_text():
        output.drop_blanks()
    output.paste(lead)


def _print_lines(output: Output, text: Expr, width: int, follow: Follow) -> None:
    """Print text whose first line is already indented, and whose other lines must be."""
    line, form = output.cursor.after(HOLE).line, text.form
    if details := _all_details(text, line):
        _print_data(output, details, width, follow)
    elif holds_connection_detail(line) and not isinstance(form, YamlMacro):
        raise Unconvertible("connection details must be written one by one, to be decoded from base64")
    elif not line.is_yaml or isinstance(form, YamlMacro):
        output.value(spell("{0} | indent({1})", text, literal(width)) if width else text)
    elif isinstance(form, Serialised) and directives.may_hold(output):
        directives.print_as_text(output, form.data)
    elif isinstance(form, Serialised):
        _print_data(output, form.data, width, follow)
    elif isinstance(form, Quoted | Base64) or _is_name_annotation(text):
        print_value(output, text, follow)
    else:
        _print_raw(output, text, width)


def _is_name_annotation(text: Expr) -> bool:
    start = parts_of(text)[0].literal_text or ""
    return start.startswith(annotations.GO_NAME) and "\\n" not in text.code


def _print_raw(output: Output, text: Expr, width: int) -> None:
    output.findings.note("this text is read as YAML, as in Go, so whoever controls it can add keys")
    output.value(spell("{0} | raw_yaml" + f" | indent({width})" * bool(width), text))


def _print_data(output: Output, data: Expr, width: int, follow: Follow) -> None:
    """Print data that Go wrote out as lines of YAML. If nothing else is under its key, it moves up beside the key."""
    directives.note_dropped(output)
    cursor = output.cursor
    if cursor.text.strip():
        output.value(optional(data))
        return
    owner = cursor.above.path[-1][0] if cursor.above.path else -1
    has_siblings = _has_siblings(owner, width, follow)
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
        if data.kind is not Kind.LIST:
            output.findings.note(BESIDE_KEYS)
        # An outage must not bring back the keys that data from a resource overrides.
        spread = None if data.facts.waits or data.kind is Kind.LIST else data
        output.value(spell(f"{{0}} | to_yaml | indent({width})", optional(data)), spread)


def _has_siblings(owner: int, width: int, follow: Follow) -> bool:
    """Whether a line that may come next is also under the key whose column is `owner`."""
    next_lines = [rest.rpartition("\n")[2] for rest in follow if "\n" in rest]
    return any(
        indentation(text) > owner
        or (indentation(text) == owner == width and text.lstrip()[:1] in ("-", HOLE))
        for text in next_lines
        if text.strip() and text != "--"
    )


def _all_details(value: Expr, line: Line) -> Expr | None:
    """If the value passes on all of a resource's connection details, return them as plain text."""
    if not isinstance(value.form, Serialised) or not holds_connection_detail(line):
        return None
    data = unguarded(value.form.data).form
    if isinstance(data, EncodedValues) and (not line.key or len(line.keys) == 1):
        return defaulted(data.inside, map_of([]))
    return None


def _unquoted(value: Expr) -> Expr:
    """Drop whatever only made the value into a YAML string."""
    match value.form:
        case Quoted(inner) | Serialised(inner):
            return _unquoted(defaulted(inner, literal("")))
        case AsString(inner):
            return _unquoted(inner)
    return value


def _print_detail(output: Output, value: Expr, line: Line) -> None:
    """Print one connection detail. Ours are plain text, and Go's are base64."""
    if line.scalar.strip("\"'") != HOLE or (line.key and len(line.keys) == 1) or line.in_block:
        raise Unconvertible("each connection detail must be one value, to be decoded from base64")
    if not line.key and not line.in_flow:
        output.value(value)
        return
    value = _unquoted(value)
    value = plain_detail(str(value.form.value)) if isinstance(value.form, Literal) else request.decoded(value)
    if value.facts.may_be_absent:
        output.findings.note(
            "as in Go, this detail is empty until it is there; without the default, it waits"
        )
        value = defaulted(value, literal(""))
    if isinstance(value.form, Concat) and not line.quote:
        _print_quoted(output, value)
    else:
        output.value(value)
