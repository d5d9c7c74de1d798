"""Handles the name, ready and protect annotations when a template puts them into a map.

In Jinja they count only as template text. So such a map is printed as Go printed it, as text that is read again.
"""

from fn_templating.devtools.convert.go.documents import DROPPED_ANNOTATION
from fn_templating.devtools.convert.go.follows import Follow
from fn_templating.devtools.convert.go.output import Output
from fn_templating.devtools.convert.go.variables import call_of
from fn_templating.devtools.convert.jinja.defaults import or_null
from fn_templating.devtools.convert.jinja.expression import Expr, spell
from fn_templating.devtools.convert.jinja.findings import Unconvertible
from fn_templating.templates.documents.annotations import GO_NAME, GO_READY, PROTECT
from fn_templating.templates.go import nodes
from fn_templating.templates.outline.lines import HOLE, indentation

_NAMES = (GO_NAME, GO_READY, PROTECT)
_READERS = ("index", "get", "dig", "hasKey", "omit", "unset", "eq", "ne")
_ANNOTATIONS = ("metadata", "annotations")
# A macro does not know what it stands under.
_PLACES = ((), _ANNOTATIONS[:1], _ANNOTATIONS[1:], _ANNOTATIONS)


def _defined(template: nodes.Template) -> list[object]:
    bodies = (body for body in template.definitions.values() if body is not template.body)
    return [part for body in bodies for part in nodes.walk(body)]


def is_in_defines(template: nodes.Template) -> bool:
    """Whether a named template writes such an annotation."""
    return any(map(_writes_one, _defined(template)))


def is_in_data(template: nodes.Template) -> bool:
    """Whether the template puts such an annotation into data, as a string or through fromYaml."""
    defined, is_in_define = _defined(template), is_in_defines(template)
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
    """Return the keys that lead to what is printed next."""
    line = output.cursor.after(HOLE).line
    if line.key:
        return line.keys
    return tuple(key for column, key in line.path if column < indentation(output.cursor.text))


def may_hold(output: Output) -> bool:
    """Whether data that is printed here may hold such an annotation."""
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
    """Refuse a printed key that could turn out to be one of these annotations."""
    is_key = not output.cursor.text.strip(" \"'") and any(
        rest.lstrip("\"'").startswith(":") for rest in follow
    )
    if is_key and may_hold(output):
        raise Unconvertible(
            "this key may be a name, ready or protect annotation, which in Jinja counts only as template text",
            hint="print the whole map with toYaml",
        )


def note_dropped(output: Output) -> None:
    """Add a note for printed data that may be a whole document, with annotations of its own."""
    if not output.is_macro and _parents(output) in _PLACES[:2]:
        output.findings.note(DROPPED_ANNOTATION)
