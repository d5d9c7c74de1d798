"""The text that a branch could give, read from the syntax tree without running it.

Literal text stays as it is, a printed value becomes a HOLE, and macros and includes are opened up. A nested
`if` gives all its branches, one after another. So this branch:

    {% for zone in zones %}
    {{ subnet("private-" ~ zone) }}
    {% endfor %}

gives the text of the macro, with "private-" and a HOLE where it prints its parameter. Whatever cannot be told
becomes ANYTHING. That is a HOLE, which may lengthen the value before it, and another at the margin, which may be any
key or document. A value that may have a line break of the template's own is such a pair too: see `line_breaks.py`.
"""

import enum
import re
from collections.abc import Iterable, Iterator, Sequence

from jinja2 import nodes

from fn_templating.templates.outline.line_breaks import LineBreaks, may_leave_field
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.operations import (
    Definitions,
    Operation,
    Variable,
    branches_of,
    constant_of,
    defaults_of,
    operation,
    spread_of,
    variable_of,
)

LINES = f"{HOLE}\n{HOLE}"
ANYTHING = f"{LINES}\n"
ANY_LATER_LINES = f"\n{HOLE}: {HOLE}"
GO_NAME_ENTRY = "gotemplating.fn.crossplane.io/composition-resource-name: "
# Text that reads the same as a value and as YAML.
is_word = re.compile(r"\w[\w./-]*", re.ASCII).fullmatch
FORMAT_VERB = re.compile(r"%[sdv]")

_LONGEST_TEXT = 256 * 1024
_DEEPEST_CALL = 20
_MOST_EXACT_CALLS = 3000
_MARGIN = re.compile(r"(?: |- )+")
_is_entry = re.compile(rf'\w[\w./-]*: [\w"{HOLE}][\w./ "{HOLE}-]*').fullmatch
# How Go prints a list whose items are not known.
_GO_LIST = f"[{HOLE}]"
_SILENT = frozenset(("debug", "warn", "fail", "wait", "go.fail"))
_UNCHANGED = frozenset(("go.show", "go.str", "go.argument", "go.toString"))
_CALLER = Variable("caller")

# The text of each variable that is known.
_Known = dict[Variable, str]


class LaterLines(enum.IntFlag):
    """When an uncertain value that is printed may lack lines which it would have without the outage."""

    NEVER = 0
    # A trim marker joined its line to the one above, so its text is meant to start with a line break.
    IF_EMPTY = enum.auto()
    # Another value in its place could have more lines.
    IF_CHOSEN = enum.auto()
    # The same at the start of a line. There, text that was only built under decisions shows for itself what it lacks.
    IF_CHOSEN_WHOLE = enum.auto()


class BranchText:
    """Gives the text of any branch in one program, and remembers that of each call of a macro."""

    def __init__(self, definitions: Definitions, line_breaks: LineBreaks) -> None:
        self._definitions = definitions
        self._line_breaks = line_breaks
        self._calls: dict[object, str] = {}
        self._callers: dict[str, str] = {}
        # The macros and files whose text is being worked out, outermost first.
        self._open: list[int] = []

    def of(
        self, body: Sequence[nodes.Node], macro: str | None = None, above: nodes.Node | None = None
    ) -> str:
        """macro is the name of the one that body is in, and above is what was printed last before body."""
        return self._body(body, {} if macro is None else {_CALLER: self._caller_of(macro)}, above)

    def has_lines(self, node: nodes.Node) -> bool:
        """Whether the value of an expression, or of a set block, may have a line break of the template's own."""
        return self._may_leave_field(self._value(node, {}))

    def _may_leave_field(self, text: str) -> bool:
        # Jinja drops the last line break of a block that is printed within a line.
        return may_leave_field(text if self._definitions.is_go else text.removesuffix("\n"))

    def later_lines(self, output: nodes.Output, above: nodes.Node | None) -> dict[int, LaterLines]:
        """By the id of each value in output, when it may lack lines. above is what was printed last before it."""
        found = dict.fromkeys(_joined_to_line_above(output, above), LaterLines.IF_EMPTY)
        for before, value in zip([above, *output.nodes], output.nodes, strict=False):
            line = before.data.rpartition("\n")[2] if isinstance(before, nodes.TemplateData) else None
            # Jinja moves the lines of a value to the column where it starts, so they stay below the same key.
            is_aligned = not self._definitions.is_go and bool(
                line and line != " " and _MARGIN.fullmatch(line)
            )
            if not is_aligned and self._expression(value, {}).startswith(LINES):
                is_first = before is None or (line is not None and line != " " and not line.strip())
                when = LaterLines.IF_CHOSEN_WHOLE if is_first else LaterLines.IF_CHOSEN
                found[id(value)] = found.get(id(value), LaterLines.NEVER) | when
        return found

    def _value(self, node: nodes.Node, known: _Known) -> str:
        if not isinstance(node, nodes.AssignBlock):
            return self._expression(node, known)
        text = self._body(node.body, dict(known))
        return self._expression(node.filter, known, text) if node.filter else text

    def _caller_of(self, macro: str) -> str:
        """What `caller()` could give: the text of any call block of the macro."""
        if macro not in self._callers:
            texts = [self._body(block.body, {}) for block in self._definitions.call_blocks_of(macro)]
            are_lines = all(text.endswith("\n") for text in texts)
            self._callers[macro] = ("".join(texts) if are_lines else "") or _hole_for(texts)
        return self._callers[macro]

    def _body(self, body: Sequence[nodes.Node], known: _Known, above: nodes.Node | None = None) -> str:
        text = ""
        for node in body:
            _, line_break, line = text.rpartition("\n") if isinstance(node, nodes.If) else ("", "", "")
            text += self._statement(node, known, line if line_break and line.isspace() else "", above)
            above = last_printed(node) or above
        return text if len(text) <= _LONGEST_TEXT else ANYTHING

    def _statement(self, node: nodes.Node, known: _Known, margin: str, above: nodes.Node | None) -> str:
        """margin is the indentation before an `if` that starts its line."""
        match node:
            case nodes.Output():
                return "".join(self._output(node, known, above))
            case nodes.If():
                return self._alternatives(branches_of(node), node, known, above, margin)
            case nodes.For():
                return (
                    ANYTHING
                    if node.recursive
                    else self._alternatives([node.body, node.else_], node, known, above)
                )
            case nodes.FilterBlock():
                return self._expression(node.filter, known, block=self._body(node.body, dict(known)))
            case nodes.CallBlock():
                body = self._body(node.body, _without(known, [node]))
                return self._call(node.call, known, caller=body)
            case nodes.Include():
                tree = self._definitions.included_by(node)
                return ANYTHING if tree is None else self._called(tree, tree.body, dict(known))
            case nodes.With():
                return self._body(node.body, _without(known, [node]), above)
            case nodes.Assign() | nodes.AssignBlock():
                self._assign(node, known)
            case nodes.Block() | nodes.Extends():
                return ANYTHING
        return ""

    def _assign(self, node: nodes.Assign | nodes.AssignBlock, known: _Known) -> None:
        if (variable := variable_of(node.target)) is None:
            for name in _assigned([node]):
                known.pop(name, None)
        else:
            known[variable] = self._value(node.node if isinstance(node, nodes.Assign) else node, known)

    def _alternatives(
        self,
        bodies: list[list[nodes.Node]],
        node: nodes.Node,
        known: _Known,
        above: nodes.Node | None,
        margin: str = "",
    ) -> str:
        for variable in _assigned([node]):
            known.pop(variable, None)
        texts = [text for body in bodies if (text := self._body(body, dict(known), above))]
        if all(text.startswith("\n") for text in texts) or all(text.endswith("\n") for text in texts):
            return "".join(texts)
        if margin and all(map(_is_entry, texts)):
            return "".join(f"{text}\n{margin}" for text in texts)
        # These share a line with the text around them, so one after another they would spell something new.
        if any("\n" in text or ": " in text for text in texts):
            return "".join(f"{HOLE}{text}{HOLE}" if "\n" in text else _any_entry(text) for text in texts)
        return HOLE

    def _output(self, node: nodes.Output, known: _Known, above: nodes.Node | None) -> Iterator[str]:
        joined = _joined_to_line_above(node, above)
        for before, child in zip([None, *node.nodes], node.nodes, strict=False):
            if isinstance(child, nodes.TemplateData):
                yield child.data
                continue
            line = before.data.rpartition("\n")[2] if isinstance(before, nodes.TemplateData) else ""
            if line.isspace() and (entries := self._picked_entries(child, known)):
                yield "".join(f"{entry}\n{line}" for entry in entries)
                continue
            text = self._expression(child, known)
            if not self._definitions.is_go and _MARGIN.fullmatch(line) and _follows_its_column(child, text):
                text = _indented(text, len(line))
            yield ANYTHING if text.startswith(HOLE) and id(child) in joined else text

    def _picked_entries(self, node: nodes.Node, known: _Known) -> list[str]:
        """The entries that Go's `ternary "size: 1" "" test` picks from. There are none unless all are spelled out."""
        applied = operation(node)
        if applied and applied.name in _UNCHANGED:
            return self._picked_entries(applied.arguments[0], known)
        sides = applied.arguments[:2] if applied and applied.name == "go.ternary" else ()
        texts = [text for side in sides if (text := self._expression(side, known))]
        return texts if all(map(_is_entry, texts)) else []

    def _expression(self, node: nodes.Node, known: _Known, block: str | None = None) -> str:
        """block is the text of the filter block that node is the filter of."""
        if (variable := variable_of(node)) and variable in known:
            return LINES if self._line_breaks.may_be_added_to(variable) else known[variable]
        if isinstance(text := constant_of(node), str):
            return text if self._definitions.is_go or is_word(text) else HOLE
        if isinstance(node, nodes.Dict):
            return self._flow_map(node, known)
        if (applied := operation(node)) is None:
            return self._unknown(node, [self._expression(part, known) for part in _operands(node)])
        if applied.name == _CALLER.name:
            return known.get(_CALLER, LINES)
        if isinstance(node, nodes.Call) and self._definitions.called_by(node):
            return self._call(node, known)
        return self._result(node, applied, known, block)

    def _result(self, node: nodes.Node, applied: Operation, known: _Known, block: str | None) -> str:
        texts = [self._expression(argument, known, block) for argument in applied.arguments]
        if isinstance(node, nodes.Filter) and node.node is None:
            texts[0] = block or ""
        if spread_of(node) and applied.name.endswith("indent"):
            return ANYTHING
        if (text := _applied(applied, texts, is_go=self._definitions.is_go)) is not None:
            return text
        others = [*(keyword.value for keyword in applied.keywords), *spread_of(node)]
        return self._unknown(node, [*texts, *(self._expression(other, known) for other in others)])

    def _unknown(self, node: nodes.Node, operands: Iterable[str]) -> str:
        """What stands for a value that cannot be told, given the text of each value that it is made from."""
        return LINES if self._line_breaks.may_be_in(node, any(map(self._may_leave_field, operands))) else HOLE

    def _flow_map(self, node: nodes.Dict, known: _Known) -> str:
        """A map that is spelled out has those keys, so a document that is one has a known kind and key."""
        entries = []
        for pair in node.items:
            key, value = self._expression(pair.key, known), self._expression(pair.value, known)
            if may_leave_field(key + value):
                return LINES
            is_known = isinstance(pair.value, nodes.Dict) or _is_pattern(value)
            entries.append(f"{key if _is_pattern(key) else HOLE}: {value if is_known else HOLE}")
        return f"{{{', '.join(entries)}}}"

    def _call(self, node: nodes.Call, known: _Known, caller: str | None = None) -> str:
        applied, candidates = operation(node), self._definitions.called_by(node)
        if applied is None or len(candidates) != 1 or self._definitions.may_call_any(node):
            return LINES if caller is None else ANYTHING
        (definition,) = candidates
        given = {name: self._expression(value, known) for name, value in definition.bound(applied).items()}
        for parameter, default in () if spread_of(node) else defaults_of(definition.macro):
            given.setdefault(Variable(parameter.name), self._expression(default, given))
        return self._called(definition.macro, definition.macro.body, given | {_CALLER: caller or HOLE})

    def _called(self, owner: nodes.Node, body: list[nodes.Node], known: _Known) -> str:
        if id(owner) in self._open or len(self._calls) > _MOST_EXACT_CALLS:
            # Macros that call each other could have new arguments at every depth, so those are left unknown.
            known = {}
        key = (id(owner), *known.items())
        if key not in self._calls:
            self._calls[key] = LINES  # This is what a recursive call gives.
            self._open.append(id(owner))
            self._calls[key] = self._body(body, known) if len(self._open) < _DEEPEST_CALL else ANYTHING
            self._open.pop()
        return self._calls[key]


def line_breaks_in(definitions: Definitions) -> LineBreaks:
    found = LineBreaks(definitions)
    # The texts that a BranchText remembers go stale as more variables are found.
    found.follow(lambda: BranchText(definitions, found).has_lines)
    return found


def _applied(applied: Operation, texts: list[str], *, is_go: bool) -> str | None:
    """The text of a helper's result, given that of each argument, or None if it cannot be told."""
    name = applied.name
    if name in _SILENT:
        return ""
    if not texts:
        return None
    if name in _UNCHANGED:
        return texts[0]
    if name in ("trim", "go.trim") and len(texts) == 1:
        return texts[0].strip()
    if name in ("indent", "nindent", "go.indent", "go.nindent"):
        return _indented_by(applied, texts)
    if name == "_end_line":
        return _as_included(applied, texts[0])
    if name in ("go.printf", "format") and isinstance(form := constant_of(applied.arguments[0]), str):
        filled = FORMAT_VERB.sub(_hole_for(texts[1:]), form)
        return filled if "%" not in filled and (is_go or _is_pattern(filled)) else None
    if name == "~":
        parts = zip(map(constant_of, applied.arguments), texts, strict=True)
        joined = "".join(constant if isinstance(constant, str) else text for constant, text in parts)
        return joined if _is_pattern(joined) else None
    return _applied_in_go(name, texts)


def _applied_in_go(name: str, texts: list[str]) -> str | None:
    if name == "go.setResourceNameAnnotation":
        return GO_NAME_ENTRY + texts[0]
    if name == "go.quote" and len(texts) == 1 and _is_pattern(texts[0]):
        return f'"{texts[0]}"'
    if name == "go.list" and not any(map(may_leave_field, texts)):
        return _GO_LIST
    if name == "go.toYaml":
        # Its later lines belong to its first, so after a key they give no other.
        return f"- {HOLE}\n" if texts == [_GO_LIST] else f"{HOLE}\n"
    return None


def _operands(node: nodes.Node) -> Iterable[nodes.Node]:
    """The expressions that a value may be made from. The test of `a if test else b` is not one of them."""
    return node.iter_child_nodes(exclude=("test",))


def _hole_for(texts: Iterable[str]) -> str:
    """What stands for any one of these texts."""
    return LINES if any(map(may_leave_field, texts)) else HOLE


def _as_included(applied: Operation, text: str) -> str:
    column, scalar_margin = (getattr(argument, "value", 0) for argument in applied.arguments[1:])
    if moves_to_its_tag(text, column, scalar_margin):
        text = _indented(f"\n{text}", column)[1:]
    # It has a keyword only after a dash, which took the line break before it.
    return "\n" * bool(applied.keywords) + (text if text.endswith("\n") else f"{text}\n")


def moves_to_its_tag(included: str, column: int, scalar_margin: int) -> bool:
    """An included file that is indented itself stays where it is, and so does one that has whole documents.

    scalar_margin is the least indentation that keeps a line in the block scalar around the tag, or 0 if there is
    none. There every line must have it. Elsewhere the first line decides, as the others are placed by it.
    """
    if not column or not included:
        return False
    lines = (line for line in included.split("\n") if line.strip())
    if scalar_margin:
        return not all(line.startswith(" " * scalar_margin) for line in lines)
    first = next((line for line in lines if not line.lstrip().startswith("#")), "")
    return not first.startswith(" ") and "\n---" not in f"\n{included}"


def last_printed(node: nodes.Node) -> nodes.Node | None:
    """The last text or value that a statement has, unless it prints none where it stands."""
    if isinstance(node, nodes.Output):
        return node.nodes[-1] if node.nodes else None
    if not isinstance(node, nodes.If | nodes.For | nodes.With):
        return None
    return next(filter(None, map(last_printed, reversed([*node.iter_child_nodes()]))), None)


def starts_line(node: nodes.Node, above: nodes.Node | None) -> bool:
    """Whether nothing is printed before node on its line of the template. above is what was printed last before it."""
    if isinstance(above, nodes.TemplateData):
        return not above.data.rpartition("\n")[2].strip() or _is_joined(above, node)
    return above is None or _is_joined(above, node)


def _joined_to_line_above(output: nodes.Output, above: nodes.Node | None) -> set[int]:
    """The ids of the values in output that are meant to start a line. above is what was printed last before it."""
    if isinstance(above, nodes.TemplateData) and above.data[-1:].isspace():
        above = None  # After "key: ", a branch gives the value of that key, on whichever line it is written.
    pairs = zip([above, *output.nodes], output.nodes, strict=False)
    return {id(printed) for before, printed in pairs if _is_joined(before, printed)}


def _is_joined(before: nodes.Node | None, printed: nodes.Node) -> bool:
    """Whether a value starts its line in the template, but a trim marker took the line break before it.

    Its text is then meant to start with a line break, so it may be keys or documents, not part of that line.
    """
    if not isinstance(before, nodes.TemplateData):
        return before is not None and printed.lineno > before.lineno
    is_open = bool(before.data.rpartition("\n")[2].strip())
    return is_open and printed.lineno > before.lineno + before.data.count("\n")


def _any_entry(text: str) -> str:
    """Any key and value in place of text. In a flow map, it keeps the commas that set it apart."""
    before = f"{HOLE}, " if "," in text.partition(": ")[0] else ""
    after = ", " if text.rstrip().endswith(",") else ""
    return f"{before}{HOLE}: {HOLE}{after}"


def _is_pattern(text: str) -> bool:
    return bool(is_word(text.replace(HOLE, "x")))


def _follows_its_column(printed: nodes.Node, text: str) -> bool:
    return "\n---" not in text and getattr(operation(printed), "name", "") not in ("indent", "nindent")


def _indented(text: str, width: int) -> str:
    return re.sub(r"\n(?=[^\n])", "\n" + " " * width, text)


def _indented_by(applied: Operation, texts: list[str]) -> str:
    is_go = applied.name.startswith("go.")
    keywords = {keyword.key: constant_of(keyword.value) for keyword in applied.keywords}
    given = [constant_of(argument) for argument in applied.arguments]
    width = given[0] if is_go else keywords.get("width", [*given, 4][1])
    if not isinstance(width, int) or not 0 <= width < _LONGEST_TEXT:
        return ANYTHING
    text = texts[-1 if is_go else 0]
    # Go pastes any string that it indents, so even one from the request may give more lines.
    text = _indented(LINES if is_go and text == HOLE else text, width)
    if applied.name.endswith("nindent"):
        return "\n" + " " * width + text
    pads_first_line = is_go or keywords.get("first") or given[2:3] == [True]
    return " " * width + text if pads_first_line else text


def _assigned(body: Iterable[nodes.Node]) -> Iterator[Variable]:
    for node in body:
        for name in node.find_all(nodes.Name):
            if name.ctx != "load":
                yield Variable(name.name)
        for assignment in (node, *node.find_all(nodes.Assign)):
            if isinstance(assignment, nodes.Assign) and (variable := variable_of(assignment.target)):
                yield variable


def _without(known: _Known, body: Iterable[nodes.Node]) -> _Known:
    unknown = set(_assigned(body))
    return {variable: text for variable, text in known.items() if variable not in unknown}
