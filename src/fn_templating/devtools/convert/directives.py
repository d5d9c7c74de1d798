"""Name, ready and protect annotations that a template puts into a map.

In Jinja they count only as template text, so such a map is printed as Go printed it: as text that is read again.
"""

from fn_templating.devtools.convert.documents import DROPPED_ANNOTATION
from fn_templating.devtools.convert.expression import Expr, or_null, spell
from fn_templating.devtools.convert.findings import Unconvertible
from fn_templating.devtools.convert.follows import Follow
from fn_templating.devtools.convert.output import Output
from fn_templating.devtools.convert.variables import call_of
from fn_templating.templates.documents.annotations import GO_NAME, GO_READY, PROTECT
from fn_templating.templates.go import nodes
from fn_templating.templates.outline.lines import HOLE, indentation

_NAMES = (GO_NAME, GO_READY, PROTECT)
_READERS = ("index", "get", "dig", "hasKey", "omit", "unset", "eq", "ne")
_ANNOTATIONS = ("metadata", "annotations")
# A macro does not know what it stands under.
_PLACES = ((), _ANNOTATIONS[:1], _ANNOTATIONS[1:], _ANNOTATIONS)


def is_in_data(template: nodes.Template) -> bool:
    """Whether the template spells one as a string other than to read it, or may parse one with fromYaml."""
    defined = [
        part
        for body in template.definitions.values()
        if body is not template.body
        for part in nodes.walk(body)
    ]
    is_in_define = any(map(_writes_one, defined))
    for part in (*nodes.walk(template.body), *defined):
        if isinstance(part, nodes.Pipeline) and is_in_define and call_of(part)[0] == "fromYaml":
            return True
        if isinstance(part, nodes.Pipeline) and any(map(_spells_one, part.commands)):
            return True
    return False


def _spells_one(command: nodes.Command) -> bool:
    is_read = isinstance(command.head, nodes.Function) and command.head.name in _READERS
    operands = (command.head, *command.arguments)
    return not is_read and any(getattr(operand, "value", None) in _NAMES for operand in operands)


def _writes_one(part: object) -> bool:
    if isinstance(part, nodes.Text):
        return any(name in part.text for name in _NAMES)
    return isinstance(part, nodes.Function) and part.name == "setResourceNameAnnotation"


def _parents(output: Output) -> tuple[str, ...]:
    """The keys that lead to what is printed next."""
    line = output.cursor.after(HOLE).line
    if line.key:
        return line.keys
    return tuple(key for column, key in line.path if column < indentation(output.cursor.text))


def may_hold(output: Output) -> bool:
    """Whether data that is printed here may hold one."""
    return output.has_directives_from_data and _parents(output) in _PLACES


def print_as_text(output: Output, data: Expr) -> None:
    output.findings.note(
        "as in Go, a name, ready or protect annotation in this data counts; if an earlier step composes that name, "
        "add the annotation templating.fn.crossplane.io/merge: Replace"
    )
    margin = output.cursor.text
    if margin.strip():
        output.value(spell("{0} | to_json | raw_yaml", or_null(data)))
    else:
        output.value(spell("{0} | to_yaml | raw_yaml" + f" | indent({len(margin)})" * bool(margin), data))


def check_key(output: Output, follow: Follow) -> None:
    """For a value that is printed as part of a string or a key."""
    is_key = not output.cursor.text.strip(" \"'") and any(
        rest.lstrip("\"'").startswith(":") for rest in follow
    )
    if is_key and may_hold(output):
        raise Unconvertible(
            "this key may be a name, ready or protect annotation, which in Jinja counts only as template text",
            hint="print the whole map with toYaml",
        )


def note_dropped(output: Output) -> None:
    """For other data. It may be a whole document, with annotations of its own."""
    if not output.is_macro and _parents(output) in _PLACES[:2]:
        output.findings.note(DROPPED_ANNOTATION)
