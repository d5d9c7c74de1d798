"""Go read printed text as YAML, so a string could turn into a number, a boolean or null."""

from fn_templating.data.yaml import YamlFault, load_all
from fn_templating.devtools.convert import request
from fn_templating.devtools.convert.cursor import Line
from fn_templating.devtools.convert.expression import ANY, Binds, Expr, defaulted, literal, spell
from fn_templating.devtools.convert.output import Output

_WORDS = ("b64encode", "sha1sum()", "sha256sum()", "sha512sum()", "uuidv4()", "randAlpha()")
RETYPED = (
    'a string stays a string; Go read it as YAML, so "80" became a number and "" null (| from_yaml does that)'
)


def optional(value: Expr) -> Expr:
    """For where Go's nil became null: the key is left out, and nothing waits."""
    if not value.may_be_absent:
        return value
    return defaulted(value, literal(None)) if value.waits else spell("{0} | optional", value)


def holds_strings(line: Line) -> bool:
    keys = line.keys
    in_data = (line.kind, *keys[:-1]) in (("ConfigMap", "data"), ("Secret", "stringData"))
    return not line.in_flow and (
        in_data or keys[-3:-1] in (("metadata", "labels"), ("metadata", "annotations"))
    )


def _read(text: str) -> object:
    try:
        return [*load_all(text), None][0]
    except YamlFault:
        return text


def retyped(output: Output, value: Expr) -> Expr:
    """Go reads printed text as YAML. That is done here too where the template's own strings rely on it."""
    changed = {text for text in value.options if _read(text) != text}
    is_word = value.op in _WORDS or value.schema is request.NAME_SCHEMA
    is_word |= holds_strings(output.cursor.line)
    if value.kind in (ANY, "str") and not is_word and changed <= {""}:
        output.findings.note(RETYPED)
    if not changed:
        return value
    if value.op == "default" and value.args[1].is_literal and not value.args[0].options:
        read = _read(value.args[1].value)
        if isinstance(read, str):
            return defaulted(value.args[0], literal(read), if_empty=value.value)
        if read is None and value.value:
            return defaulted(value.args[0], literal(None), if_empty=True)
        if read is None:
            return optional(value.args[0])
    if changed == {""} and value.binds == Binds.ATOM:
        return spell('{0} if {0} != ""', value, binds=Binds.CONDITIONAL)
    return spell("{0} | from_yaml", value)
