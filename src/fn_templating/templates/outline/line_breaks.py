r"""Which values may have a line break that the template itself wrote, and so may go on with more YAML.

    {% set text %}1
      b: 2{% endset %}
    {% if resources.db is ready %}
      a: {{ text }}
    {% endif %}

The branch gives `b` as well as `a`, though it spells out only `a`. Most values are not like that, and to suppose
that they were would hold every edit during an outage. So this follows line breaks from where they are made, through
assignments, loops and calls. It goes by the names of variables, whatever their scope and order. A line break that is
put in a map or list by changing it counts for every value, unless that container can have no earlier name.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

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
        *"~ string quote lower upper replace to_json tojson as_json as_yaml from_yaml from_json".split(),
        *"b64encode sha256 sha1 md5 length go.quote go.toJson go.toRawJson go.fromYaml go.fromJson".split(),
        *"go.b64enc go.sha256sum go.sha1sum go.adler32sum go.len".split(),
    )
)
_INDENTING = ("indent", "nindent")
_NEW_CONTAINERS = ("go.dict", "dict", "namespace")
# These change only the container that they are given, and none inside it.
_SHALLOW_CHANGES = ("go.set", ".append", ".extend", ".insert", ".update", ".setdefault")
# Go keeps a variable that is set inside an expression in the map that is their first argument.
_BOXING = ("go.store", "go.replace_variable")
_CHARACTER_VERB = re.compile(r"%[^a-zA-Z%]*c")
_PUNCTUATION = re.compile(r"""[][{},]|:\s|["']:""")
# Each round follows at least one more step backwards. Past this arbitrary number, every value counts as having one.
_MOST_ROUNDS = 12
# Stands for all variables at once.
_EVERY = Variable("")

# The variables that something is given to, and what gives it: an expression or a set block.
_Flow = tuple[Sequence[Variable], nodes.Node]


def may_leave_field(text: str) -> bool:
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
        trees = definitions.files.values()
        # A macro or an imported file that is used as a value can give lines later.
        self._holders = {Variable(macro.name) for _, macro in definitions.every_macro()}
        self._holders |= {Variable(one.target) for tree in trees for one in tree.find_all(nodes.Import)}
        self._first_names = _first_names(trees)
        self._all_flows = [flow for tree in trees for flow in self._flows(tree)]

    def follow(self, new_judge: Callable[[], Callable[[nodes.Node], bool]]) -> None:
        """Find the variables. A judge says whether a value has a line break, by what was found when it was made."""
        for _ in range(_MOST_ROUNDS):
            known, has_lines = len(self._holders), new_judge()
            for variables, given in self._all_flows:
                if not self._holders.issuperset(variables) and has_lines(given):
                    self._holders.update(variables)
            if len(self._holders) == known:
                return
        self._holders.add(_EVERY)

    def may_be_in(self, node: nodes.Node, in_operands: bool) -> bool:
        """Whether a value whose text is not known may have one. in_operands says if what it is made from may."""
        applied = operation(node)
        if applied and applied.name in _ONE_FIELD:
            return False
        if _EVERY in self._holders or variable_of(node) in self._holders:
            return True
        match node:
            case nodes.Getattr(node=nodes.Name(name=name)) if name in self._definitions.libraries:
                return Variable(node.attr) in self._holders
            case nodes.Call() if self._may_call_any(node):
                return True
        return in_operands or (applied is not None and _makes_lines(applied))

    def may_be_added_to(self, variable: Variable) -> bool:
        """Whether the variable is a container that may get one after it is made."""
        return variable in self._first_names and variable in self._holders

    def _may_call_any(self, node: nodes.Call) -> bool:
        is_joiner = getattr(node.node, "name", None) in self._definitions.joiners
        return self._definitions.may_call_any(node) and not is_joiner

    def _flows(self, tree: nodes.Node) -> Iterator[_Flow]:
        for node in tree.find_all(nodes.Node):
            match node:
                case nodes.Assign():
                    yield self._variables_in(node.target), node.node
                case nodes.AssignBlock():
                    yield self._variables_in(node.target), node
                case nodes.For():
                    yield [*self._variables_in(node.target), Variable("loop")], node.iter
                case nodes.With():
                    yield from zip(map(self._variables_in, node.targets), node.values, strict=True)
                case nodes.Macro() | nodes.CallBlock():
                    yield from ((self._variables_in(name), default) for name, default in defaults_of(node))
                case nodes.FromImport():
                    renamed = (name for name in node.names if isinstance(name, tuple))
                    yield from (([Variable(alias)], nodes.Name(name, "load")) for name, alias in renamed)
                case nodes.Call():
                    yield from self._arguments(node)

    def _arguments(self, node: nodes.Call) -> Iterator[_Flow]:
        applied = operation(node)
        assert applied is not None, "every call is an operation"
        given = [*node.args, *(keyword.value for keyword in node.kwargs), *spread_of(node)]
        if receivers := self._receivers(node, applied):
            yield from ((receivers, value) for value in given)
        for definition in self._definitions.called_by(node):
            yield from (([parameter], value) for parameter, value in definition.bound(applied).items())

    def _receivers(self, node: nodes.Call, applied: Operation) -> list[Variable]:
        """The variables that a call may give any of its arguments to."""
        if applied.name in _BOXING:
            return self._variables_in(applied.arguments[0])
        if applied.name in _SHALLOW_CHANGES:
            return [self._holder_of(variable_of(_unchecked(applied.arguments[0])))]
        if applied.name in CHANGING or applied.name in ("caller", "loop") or self._may_call_any(node):
            return [_EVERY]
        if not self._definitions.called_by(node):
            return []
        return [_EVERY] if spread_of(node) else [Variable("varargs"), Variable("kwargs")]

    def _variables_in(self, target: nodes.Node) -> list[Variable]:
        parts = [target, *target.find_all(nodes.Node)]
        namespaces = [self._holder_of(Variable(part.name)) for part in parts if isinstance(part, nodes.NSRef)]
        return [*namespaces, *filter(None, map(variable_of, parts))]

    def _holder_of(self, container: Variable | None) -> Variable:
        """The variable that gets what is put in a container. Its other names are found from its first one."""
        return container if container and container in self._first_names else _EVERY


def _first_names(trees: Collection[nodes.Template]) -> set[Variable]:
    """The variables that are never given anything but a map, list or namespace that is made on the spot."""
    new, others = set[Variable](), set[Variable]()
    for tree in trees:
        made = {id(one.target) for one in tree.find_all(nodes.Assign) if _is_new_container(one.node)}
        targets = [one.target for one in tree.find_all(nodes.Assign)]
        for target in (*targets, *(name for name in tree.find_all(nodes.Name) if name.ctx != "load")):
            if variable := variable_of(target):
                (new if id(target) in made else others).add(variable)
    return new - others


def _unchecked(node: nodes.Node) -> nodes.Node:
    """A Go variable that is an argument, without the check of its type."""
    match operation(node):
        case Operation("go.read_argument", [_, _, variable, _]):
            return variable
    return node


def _is_new_container(node: nodes.Node) -> bool:
    return (
        isinstance(node, nodes.List | nodes.Dict) or getattr(operation(node), "name", "") in _NEW_CONTAINERS
    )


def _makes_lines(applied: Operation) -> bool:
    constants = [*map(constant_of, applied.arguments)]
    if applied.name == "go.printf":
        # `printf "%c" 10` is a line break, and a format that is not spelled out could be that one.
        return not isinstance(constants[0], str) or _CHARACTER_VERB.search(constants[0]) is not None
    if applied.name in ("map", "map_values") and constants[1:]:  # The second argument names a filter.
        return constants[1] in (None, *_INDENTING, *_MAKING_LINES)
    if applied.name == "raw_yaml" and constants and isinstance(constants[0], str):
        return may_leave_field(constants[0])
    return applied.name in _MAKING_LINES
