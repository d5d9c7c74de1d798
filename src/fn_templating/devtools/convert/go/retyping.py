"""Deals with strings that Go turned into other types.

Go's output is read as YAML, so the string "80" became a number and "" became null. In Jinja a string stays a string.
Where the template relies on the change, it is written out. Where that depends on the data, the author gets a note.

Only `| from_yaml` on every value would always match Go, and nobody could read that template. So the key's name decides
where else it is worth having. A wrong guess is harmless, since the filter then does just what Go did there.
"""

import re

from fn_templating.data.yaml import YamlFault, load_all
from fn_templating.devtools.convert.go.cursor import Line
from fn_templating.devtools.convert.go.forms import Base64, ReadAsYaml, UnlessBlank, is_call
from fn_templating.devtools.convert.go.output import Output
from fn_templating.devtools.convert.jinja.containers import Member, last_word
from fn_templating.devtools.convert.jinja.defaults import Default, defaulted, optional
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, spell
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import NAME_SCHEMA

# These functions give text that YAML reads as a string.
_GIVE_WORDS = ("sha1sum", "sha256sum", "sha512sum", "uuidv4", "randAlpha")
# These names are usually those of numbers and booleans.
_NUMBER_KEY = re.compile(
    r"(?:^|(?<=[a-z_])(?=[A-Z])|_)(?i:enabled?|disabled?|port|replicas|instances|count|seconds|days)$|^(?:en|dis)able[A-Z]"
)
# These may take a number, as postgresVersion does, and an XR nearly always has a string for them.
_MIXED_KEY = re.compile(r"cpu|(?!apiV)[a-z]\w*Version")
RETYPED = (
    'a string stays a string; Go read it as YAML, so "80" became a number and "" null (| from_yaml does that)'
)


def holds_strings(line: Line) -> bool:
    """Whether the value on this line can only be a string, as a label's is."""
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


def _is_meant_as_number(value: Expr, line: Line) -> bool:
    """Whether the key takes a number or a boolean, and nothing suggests that the value is one already."""
    is_mixed = bool(_MIXED_KEY.fullmatch(line.key or ""))
    if not _NUMBER_KEY.search(line.key or "") and not is_mixed:
        return False
    while isinstance(value.form, Default) and value.form.fallback.kind is Kind.STR:
        value = value.form.value
    if value.kind is Kind.STR or (value.kind is Kind.ANY and is_mixed):
        return True
    return (
        isinstance(value.form, Member) and value.kind is Kind.ANY and not _NUMBER_KEY.search(last_word(value))
    )


def retyped(output: Output, value: Expr, line: Line) -> Expr:
    """Go reads printed text as YAML. That is done here too where the template's own strings rely on it."""
    changed = {text for text in value.facts.options if _read(text) != text}
    is_word = (
        isinstance(value.form, Base64) or is_call(value, *_GIVE_WORDS) or value.facts.schema is NAME_SCHEMA
    )
    is_word |= holds_strings(output.cursor.line)
    if value.kind in (Kind.ANY, Kind.STR) and not is_word and changed <= {""}:
        if _is_meant_as_number(value, line):
            return spell("{0} | from_yaml", value, form=ReadAsYaml(value))
        output.findings.note(RETYPED)
    if not changed:
        return value
    if isinstance(value.form, Default) and (simpler := _with_fallback_read(value.form)):
        return simpler
    if changed == {""} and value.binds == Binds.ATOM:
        return spell('{0} if {0} != ""', value, binds=Binds.CONDITIONAL, form=UnlessBlank(value))
    return spell("{0} | from_yaml", value, form=ReadAsYaml(value))


def _with_fallback_read(default: Default) -> Expr | None:
    """If only a default's fallback would change when read as YAML, write it as YAML reads it."""
    if default.fallback.literal_text is None or default.value.facts.options:
        return None
    match _read(default.fallback.literal_text):
        case str(text):
            return defaulted(default.value, literal(text), if_empty=default.if_empty)
        case None if default.if_empty:
            return defaulted(default.value, literal(None), if_empty=True)
        case None:
            return optional(default.value)
    return None
