"""Converts the Go functions that make text, such as printf, quote and toYaml.

The form of each result keeps the value that went in, because printing it often needs no text at all.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from fn_templating.devtools.convert.go.forms import (
    Condition,
    Indented,
    Json,
    OrNilText,
    Quoted,
    Serialised,
    Struct,
    View,
    Yaml,
    YamlMacro,
)
from fn_templating.devtools.convert.go.request import type_name
from fn_templating.devtools.convert.jinja.containers import ListOf, MapOf, list_of, map_of
from fn_templating.devtools.convert.jinja.defaults import defaulted, or_null
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, Variable, slots, spell
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.literals import literal, written_out
from fn_templating.devtools.convert.jinja.strings import concat, text_of
from fn_templating.templates.documents import annotations

# Marks code that makes YAML or JSON text, until it is known whether that code is kept.
MAKES_YAML, MAKES_JSON = "\x01", "\x02"
# These mark code that gives "<nil>" for an absent value, and a condition that is used whole.
NIL_TEXT, WHOLE_CONDITION = "\x03", "\x04"
CONDITION_AS_MAP = "this condition is now a map with Go's names for its fields, such as Status"
# A sample of text that is data when it is read as YAML.
DATA_TEXT = frozenset(["{}"])
_VERB = re.compile(r"(%[-+ #0]*\d*(?:\.\d+)?(?:\[\d+\])?.?)", re.DOTALL)
_NUMBERED = re.compile(r"\[(\d+)\]")
_FITS = {"s": Kind.STR, "q": Kind.STR, "d": Kind.INT, "t": Kind.BOOL, "f": Kind.FLOAT, "x": Kind.INT}


def shown(value: Expr) -> Expr:
    """Return the text that Go prints for a value."""
    if value.kind in (Kind.LIST, Kind.DICT, Kind.TIME, Kind.NONE) or isinstance(value.form, View | Struct):
        raise Unconvertible(
            "this prints a list, a map, a time or nil in Go's own notation", hint="use toJson, join or date"
        )
    return text_of(value)


def stringed(value: Expr) -> Expr:
    """Convert toString."""
    text = shown(value)
    if not value.facts.may_be_absent:
        return text
    made = spell('{0} | default("<nil>")' + " | string" * (value.kind is not Kind.STR), value)
    return replace(made, code=made.code + NIL_TEXT, facts=text.facts, form=OrNilText(value)).with_facts(
        may_be_absent=False
    )


def without_nil_text(value: Expr) -> Expr:
    """Take back toString's "<nil>" from a value that is printed or encoded, which then fails or waits if absent."""
    match value.form:
        case OrNilText(inner):
            return text_of(inner)
        case Quoted(Expr(form=OrNilText(inner)), is_double):
            return quoted(text_of(inner)) if is_double else single_quoted(text_of(inner))
    return value


def spaced(*values: Expr) -> Expr:
    return concat(*[part for value in values for part in (literal(" "), shown(value))][1:])


def catenated(*values: Expr) -> Expr:
    """cat leaves out what is nil."""
    if any(value.facts.may_be_absent for value in values):
        pattern = f'[{slots(len(values))}] | reject("none") | join(" ")'
        return spell(pattern, *map(or_null, values), kind=Kind.STR)
    return spaced(*values)


def printed(findings: Findings, *values: Expr) -> Expr:
    """print puts a space between two operands if neither is a string."""
    parts = []
    for before, value in zip((literal(""), *values), values, strict=False):
        kinds = (before.kind, value.kind)
        if Kind.STR not in kinds and Kind.ANY in kinds:
            findings.note("these are taken for strings; print put a space between values that are not")
        elif Kind.STR not in kinds:
            parts.append(literal(" "))
        parts.append(shown(value))
    return concat(*parts)


def formatted(pattern: Expr, *values: Expr) -> Expr:
    pattern = written_out(pattern)
    if pattern.literal_text is None:
        if values:
            raise Unconvertible("printf's format must be written out for it to be converted")
        return pattern
    if pattern.literal_text == "%T" and len(values) == 1:
        return type_name(values[0], is_kind=False)
    pieces = _VERB.split(pattern.literal_text)
    verbs = [verb for verb in pieces[1::2] if verb != "%%"]
    rest = _operands(verbs, values)
    parts = [literal(pieces[0])]
    for verb, text in zip(pieces[1::2], pieces[2::2], strict=True):
        parts += literal("%") if verb == "%%" else _verb(_NUMBERED.sub("", verb), rest.pop(0)), literal(text)
    return concat(*parts)


def _operands(verbs: list[str], values: tuple[Expr, ...]) -> list[Expr]:
    """Each verb takes the next argument, or the one that it names, as in %[2]s."""
    numbers = [0]
    for verb in verbs:
        numbers.append(int(found[1]) if (found := _NUMBERED.search(verb)) else numbers[-1] + 1)
    has_spare = len(verbs) < len(values) and not any(map(_NUMBERED.search, verbs))
    if has_spare or not all(1 <= number <= len(values) for number in numbers[1:]):
        raise Unconvertible("printf has not as many arguments as verbs, so Go prints an error into the text")
    operands = [values[number - 1] for number in numbers[1:]]
    if any(
        one.facts.volatile and not isinstance(one.form, Variable) and operands.count(one) > 1
        for one in operands
    ):
        raise Unconvertible("printf prints one call twice", hint="put its result in a variable")
    return operands


def _verb(verb: str, value: Expr) -> Expr:
    letter = verb[-1].replace("X", "x")
    if verb != "%v" and value.kind not in (Kind.ANY, _FITS.get(letter)):
        raise Unconvertible(f"printf's {verb} does not fit its argument, or has no Jinja spelling")
    if verb in ("%s", "%d", "%v", "%t"):
        return shown(value)
    if verb == "%q":
        return quoted(value)
    if letter not in "sdfx" or "#" in verb or (letter == "x" and value.kind is Kind.ANY):
        raise Unconvertible(f"printf's {verb} has no Jinja spelling")
    return spell("{0} | format({1})", literal(verb), value, kind=Kind.STR)


def _or_nothing(made: Expr, value: Expr, *, is_double: bool) -> Expr:
    """Quoting nil gives no text at all."""
    made = defaulted(made.with_facts(may_be_absent=value.facts.may_be_absent), literal(""))
    return made.with_form(Quoted(value, is_double)).with_facts(options=frozenset(['""']))


def quoted(value: Expr) -> Expr:
    shown(value)
    return _or_nothing(spell("{0} | quote", value, kind=Kind.STR), value, is_double=True)


def single_quoted(value: Expr) -> Expr:
    return _or_nothing(concat(literal("'"), shown(value), literal("'")), value, is_double=False)


def indented(text: Expr, width: Expr, *, breaks: bool) -> Expr:
    pattern = "{0} | nindent({1})" if breaks else "{0} | indent({1}, true)"
    return spell(pattern, text, width, kind=Kind.STR, form=Indented(text, width, breaks))


def trimmed(text: Expr) -> Expr | None:
    """Convert trim, if the text is of a form that is still read as YAML afterwards."""
    made = spell("{0} | trim", text, kind=Kind.STR, options=text.facts.options)
    match text.form:
        case Indented() | Yaml():
            return made.with_form(replace(text.form, is_trimmed=True))
        case Json():
            return made.with_form(text.form)
        case YamlMacro():
            return made.with_form(YamlMacro())
    return None


def _with_conditions(value: Expr, written: Callable[[Condition], Expr]) -> Expr:
    """Return the value with each condition in it as a serialiser sees that."""
    if isinstance(value.form, Condition):
        return written(value.form)
    if not isinstance(value.form, ListOf | MapOf) or WHOLE_CONDITION not in value.code:
        return value
    parts = [_with_conditions(part, written) for part in value.operands]
    return list_of(parts) if value.kind is Kind.LIST else map_of([*zip(parts[::2], parts[1::2], strict=True)])


def _yaml_condition(condition: Condition) -> Expr:
    return map_of([(literal(str(name).lower()), field) for name, field in (condition.members or {}).items()])


def _json_condition(condition: Condition) -> Expr:
    zeros = {"status": "Unknown", "lastTransitionTime": None, "reason": ""}
    pairs = [(literal(name), literal(zero)) for name, zero in zeros.items()]
    found = condition.found.with_facts(may_be_absent=True)
    unknown = map_of([(literal("type"), (condition.members or {})["Type"]), *pairs])
    return spell("{0} | merge({1})", unknown, defaulted(found, map_of([])), kind=Kind.DICT)


def as_yaml(value: Expr) -> Expr:
    value = _with_conditions(value, _yaml_condition)
    pattern = f"{{0}} | to_yaml{MAKES_YAML}"
    return spell(pattern, or_null(value), kind=Kind.STR, form=Yaml(value), options=DATA_TEXT)


def as_json(value: Expr, indentation: str = "") -> Expr:
    value = _with_conditions(value, _json_condition)
    pattern = f"{{0}} | to_json{indentation}{MAKES_JSON}"
    return spell(pattern, or_null(value), kind=Kind.STR, form=Json(value), options=DATA_TEXT)


def parsed(findings: Findings, text: Expr) -> Expr:
    if isinstance(text.form, Serialised):
        return spell("{0} | deep_copy", or_null(text.form.data), kind=text.form.data.kind)
    findings.note("from_yaml reads y, n, yes, no, on and off as booleans; fromYaml kept them as strings")
    return spell("{0} | from_yaml", text)


def name_annotation(name: Expr) -> Expr:
    return concat(literal(f"{annotations.GO_NAME}: "), name)


def note_absence(findings: Findings, value: Expr) -> None:
    """Say what happens now if a value that goes into text is not there."""
    if value.facts.may_be_absent:
        outcome = "the document waits for it" if value.facts.waits else "that is an error"
        findings.note(f"if this value is absent, {outcome}; Go printed <no value>")
