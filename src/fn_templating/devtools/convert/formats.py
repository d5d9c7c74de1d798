"""Functions that make text. Each keeps what it was given, since printing often needs no text at all."""

import re
from dataclasses import replace

from fn_templating.devtools.convert.expression import (
    ANY,
    Expr,
    concat,
    defaulted,
    literal,
    map_of,
    or_null,
    slots,
    spell,
    text_of,
    written_out,
)
from fn_templating.devtools.convert.findings import Findings, Unconvertible
from fn_templating.templates.documents import annotations

# Text that is read as YAML where it is printed.
STILL_YAML = ("yaml", "json", "indent", "macro")
# Marks code that makes YAML or JSON text, until it is known whether that code is kept.
MAKES_YAML, MAKES_JSON = "\x01", "\x02"
# A sample of text that is data when it is read as YAML.
DATA_TEXT = frozenset(["{}"])
_VERB = re.compile(r"(%[-+ #0]*\d*(?:\.\d+)?(?:\[\d+\])?.?)", re.DOTALL)
_NUMBERED = re.compile(r"\[(\d+)\]")
_FITS = {"s": ("str",), "q": ("str",), "d": ("int",), "t": ("bool",), "f": ("float",), "x": ("int",)}


def shown(value: Expr) -> Expr:
    if value.kind in ("list", "dict", "time", "NoneType") or value.op in ("view", "struct"):
        raise Unconvertible(
            "this prints a list, a map, a time or nil in Go's own notation", hint="use toJson, join or date"
        )
    return text_of(value)


def spaced(*values: Expr) -> Expr:
    return concat(*[part for value in values for part in (literal(" "), shown(value))][1:])


def catenated(*values: Expr) -> Expr:
    """cat leaves out what is nil."""
    if any(value.may_be_absent for value in values):
        pattern = f'[{slots(len(values))}] | reject("none") | join(" ")'
        return spell(pattern, *map(or_null, values), kind="str")
    return spaced(*values)


def printed(findings: Findings, *values: Expr) -> Expr:
    """print puts a space between two operands if neither is a string."""
    parts = []
    for before, value in zip((literal(""), *values), values, strict=False):
        kinds = (before.kind, value.kind)
        if "str" not in kinds and ANY in kinds:
            findings.note("these are taken for strings; print put a space between values that are not")
        elif "str" not in kinds:
            parts.append(literal(" "))
        parts.append(shown(value))
    return concat(*parts)


def formatted(pattern: Expr, *values: Expr) -> Expr:
    pattern = written_out(pattern)
    if not pattern.is_literal or pattern.kind != "str":
        if values:
            raise Unconvertible("printf's format must be written out for it to be converted")
        return pattern
    pieces = _VERB.split(pattern.value)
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
    if any(one.volatile and one.op != "variable" and operands.count(one) > 1 for one in operands):
        raise Unconvertible("printf prints one call twice", hint="put its result in a variable")
    return operands


def _verb(verb: str, value: Expr) -> Expr:
    letter = verb[-1].replace("X", "x")
    if verb != "%v" and value.kind not in (ANY, *_FITS.get(letter, ())):
        raise Unconvertible(f"printf's {verb} does not fit its argument, or has no Jinja spelling")
    if verb in ("%s", "%d", "%v", "%t"):
        return shown(value)
    if verb == "%q":
        return quoted(value)
    if letter not in "sdfx" or "#" in verb or (letter == "x" and value.kind == ANY):
        raise Unconvertible(f"printf's {verb} has no Jinja spelling")
    return spell("{0} | format({1})", literal(verb), value, kind="str")


def _or_nothing(made: Expr, value: Expr, op: str) -> Expr:
    """Quoting nil gives no text at all."""
    made = defaulted(replace(made, may_be_absent=value.may_be_absent), literal(""))
    return replace(made, op=op, args=(value,), options=frozenset(['""']))


def quoted(value: Expr) -> Expr:
    shown(value)
    return _or_nothing(spell("{0} | quote", value, kind="str"), value, "quote")


def single_quoted(value: Expr) -> Expr:
    return _or_nothing(concat(literal("'"), shown(value), literal("'")), value, "squote")


def indented(text: Expr, width: Expr, *, breaks: bool) -> Expr:
    pattern = "{0} | nindent({1})" if breaks else "{0} | indent({1}, true)"
    return spell(pattern, text, width, kind="str", op="indent", value="\n" if breaks else "")


def trimmed(text: Expr) -> Expr:
    made = spell("{0} | trim", text, kind="str")
    if text.op == "indent":
        return replace(made, op="indent", args=text.args, value=None)
    # The value of YAML text says that its last line break is gone.
    return replace(made, op=text.op, args=text.args, value="", options=text.options)


def as_yaml(value: Expr) -> Expr:
    if value.op == "struct" and value.members and "Status" in value.members:
        value = map_of([(literal(name.lower()), field) for name, field in value.members.items()])
    return replace(
        spell(f"{{0}} | to_yaml{MAKES_YAML}", or_null(value), kind="str"),
        op="yaml",
        args=(value,),
        options=DATA_TEXT,
    )


def as_json(value: Expr, indentation: str = "") -> Expr:
    made = spell(f"{{0}} | to_json{indentation}{MAKES_JSON}", or_null(value), kind="str")
    return replace(made, op="json", args=(value,), options=DATA_TEXT)


def parsed(findings: Findings, text: Expr) -> Expr:
    if text.op in ("yaml", "json"):
        return spell("{0} | deep_copy", or_null(text.args[0]), kind=text.args[0].kind)
    findings.note("from_yaml reads y, n, yes, no, on and off as booleans; fromYaml kept them as strings")
    return spell("{0} | from_yaml", text)


def name_annotation(name: Expr) -> Expr:
    return concat(literal(f"{annotations.GO_NAME}: "), name)
