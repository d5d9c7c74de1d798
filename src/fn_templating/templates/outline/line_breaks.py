r"""Which values may have a line break that the template itself wrote, and so may go on with more YAML.

    {% set text %}1
      b: 2{% endset %}
    {% if resources.db is ready %}
      a: {{ text }}
    {% endif %}

The branch gives `b` as well as `a`, though it spells out only `a`. Most values are not like that, and to suppose
that they were would hold every edit during an outage. So this follows line breaks from where they are made, through
assignments, loops and calls. It goes by the names of variables, whatever their scope and order. A line break that is
put in a map or list by changing it could be reached through any alias, so it counts for every value.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from jinja2 import nodes

from fn_templating.templates.outline.changes import CHANGING
from fn_templating.templates.outline.operations import (
    Definitions,
    Operation,
    Variable,
    constant_of,
    defaults_of,
    operation,
    spread_of,
    variable_of,
)

# These can make several lines of YAML from arguments that have one. So can a few whose text `branches.py` works out,
# such as nindent. A test tries every helper to check that there are no others.
_MAKING_LINES = frozenset(
    (
        *("raw_yaml", "_to_yaml_for_indent"),
        *"go.println go.toPrettyJson go.wrap go.wrapWith go.urlParse".split(),
        *"go.genPrivateKey go.genCA go.genCAWithKey go.genSelfSignedCert go.genSelfSignedCertWithKey".split(),
        *"go.genSignedCert go.genSignedCertWithKey go.buildCustomCert".split(),
    )
)
# These give nothing that can leave its field. The list only makes holds more exact, so it need not be complete.
_ONE_FIELD = frozenset(
    (
        *"string quote to_json as_json as_yaml from_yaml from_json b64encode sha256 length".split(),
        *"go.quote go.toJson go.toRawJson go.fromYaml go.fromJson go.b64enc go.sha256sum go.len".split(),
    )
)
# Go keeps a variable that is set inside an expression in the map that is their first argument.
_BOXING = ("go.store", "go.replace_variable")
_CHARACTER_VERB = re.compile(r"%[^a-zA-Z%]*c")
_PUNCTUATION = re.compile(r"""[][{},]|:\s|["']:""")
# Stands for all variables at once.
_EVERY = Variable("")

# The variables that something is given to, and what gives it: an expression or a set block.
_Flow = tuple[Sequence[Variable], nodes.Node]


def has_break(text: str) -> bool:
    """Whether the text could end its own field and start another.

    Inside a flow map, a comma does that as a line break does. YAML has other line breaks than the usual one.
    """
    if len(f"{text}.".splitlines()) > 1:
        return True
    depth, follows_comma = 0, False
    for mark in _PUNCTUATION.findall(text):
        depth += (mark in "[{") - (mark in "]}")
        if depth <= 0 and follows_comma and ":" in mark:
            return True
        follows_comma |= depth <= 0 and mark == ","
    return False


class LineBreaks:
    """The variables of one program that may hold such a line break, or a container with one."""

    def __init__(self, definitions: Definitions) -> None:
        self._definitions = definitions
        self._holders: set[Variable] = set()
        self._all_flows = [flow for tree in definitions.files.values() for flow in self._flows(tree)]

    def follow(self, has_lines: Callable[[nodes.Node], bool]) -> bool:
        """Go once through all that gives a variable a value. Returns whether another round could find more."""
        known = len(self._holders)
        for variables, given in self._all_flows:
            if not self._holders.issuperset(variables) and has_lines(given):
                self._holders.update(variables)
        return len(self._holders) > known and _EVERY not in self._holders

    def may_be_in(self, node: nodes.Node, in_operands: bool) -> bool:
        """Whether a value whose text is not known may have one. in_operands says if what it is made from may."""
        applied = operation(node)
        if applied and applied.name in _ONE_FIELD:
            return False
        if in_operands or _EVERY in self._holders or variable_of(node) in self._holders:
            return True
        if isinstance(node, nodes.Call) and self._may_call_a_macro(node):
            return True
        return applied is not None and (applied.name in _MAKING_LINES or _formats_a_character(applied))

    def _may_call_a_macro(self, node: nodes.Call) -> bool:
        definitions = self._definitions
        is_joiner = getattr(node.node, "name", None) in definitions.joiners
        is_unknown = definitions.may_call_any(node) and not is_joiner and any(definitions.every_macro())
        return is_unknown or bool(definitions.called_by(node))

    def _flows(self, tree: nodes.Node) -> Iterator[_Flow]:
        for node in tree.find_all(nodes.Node):
            match node:
                case nodes.Assign():
                    yield _variables_in(node.target), node.node
                case nodes.AssignBlock():
                    yield _variables_in(node.target), node
                case nodes.For():
                    yield [*_variables_in(node.target), Variable("loop")], node.iter
                case nodes.With():
                    yield from zip(map(_variables_in, node.targets), node.values, strict=True)
                case nodes.Macro() | nodes.CallBlock():
                    yield from ((_variables_in(name), default) for name, default in defaults_of(node))
                case nodes.Import() | nodes.FromImport():
                    yield from self._imports(node)
                case nodes.Call():
                    yield from self._arguments(node)

    def _imports(self, node: nodes.Import | nodes.FromImport) -> Iterator[_Flow]:
        if isinstance(node, nodes.Import):
            yield from (
                ([Variable(node.target)], _name(name)) for name in sorted(self._definitions.variables)
            )
        else:
            renamed = (name for name in node.names if isinstance(name, tuple))
            yield from (([Variable(alias)], _name(name)) for name, alias in renamed)

    def _arguments(self, node: nodes.Call) -> Iterator[_Flow]:
        applied = operation(node)
        assert applied is not None, "every call is an operation"
        given = [*node.args, *(keyword.value for keyword in node.kwargs), *spread_of(node)]
        is_unfollowed = applied.name in ("caller", "loop") or (
            self._may_call_a_macro(node) and (spread_of(node) or self._definitions.may_call_any(node))
        )
        if applied.name in _BOXING:
            yield from ((_variables_in(given[0]), value) for value in given[1:])
        elif applied.name in CHANGING or is_unfollowed:
            yield from (([_EVERY], value) for value in given)
        for definition in self._definitions.called_by(node):
            bound = definition.bound(applied)
            yield from (([parameter], value) for parameter, value in bound.items())
            yield from (([Variable("varargs"), Variable("kwargs")], value) for value in given)


def _variables_in(target: nodes.Node) -> list[Variable]:
    parts = [target, *target.find_all(nodes.Node)]
    if any(isinstance(part, nodes.NSRef) for part in parts):
        return [_EVERY]
    return [variable for variable in map(variable_of, parts) if variable]


def _name(name: str) -> nodes.Name:
    return nodes.Name(name, "load")


def _formats_a_character(applied: Operation) -> bool:
    """Go's `printf "%c" 10` is a line break, and a format that is not spelled out could be that one."""
    if applied.name != "go.printf":
        return False
    form = constant_of(applied.arguments[0])
    return not isinstance(form, str) or _CHARACTER_VERB.search(form) is not None
