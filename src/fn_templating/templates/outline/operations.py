"""What a node of the syntax tree applies, under one naming for both dialects, and which macro a call means."""

import functools
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from jinja2 import nodes

_MUST = re.compile(r"^must([A-Z])")
# Those of text, lists, maps, `loop` and a cycler.
_METHODS = frozenset((*dir(str), *dir(list), *dir(dict), "cycle", "changed", "next", "reset"))


class Operation(NamedTuple):
    """One use of a helper, a method or an operator.

    A Jinja helper is named "merge", whether it is a filter or a function. A method is ".append", and a Go function
    "go.merge". What a filter or a method is applied to is the first argument.
    """

    name: str
    arguments: list[nodes.Expr]
    keywords: list[nodes.Keyword]


class Variable(NamedTuple):
    """A variable of a template."""

    name: str
    # Go's variables are Python locals in compiled code.
    is_local: bool = False


def go_name(function: str) -> str:
    """The name of a Go function here. mustMerge differs from merge only in how it fails."""
    return "go." + _MUST.sub(lambda found: found[1].lower(), function)


def operation(node: nodes.Node | None) -> Operation | None:
    match node:
        case nodes.Filter(node=value) | nodes.Test(node=value):
            return Operation(node.name, [value or nodes.Const(None), *node.args], node.kwargs)  # type: ignore[arg-type]
        case nodes.Call(node=nodes.ImportedName(importname=name)):
            return Operation(go_name(name.rpartition(".")[2].removeprefix("go_")), node.args, [])
        case nodes.Call(node=nodes.Getattr(node=receiver, attr=method)):
            return Operation(f".{method}", [receiver, *node.args], node.kwargs)
        case nodes.Call(node=callee):
            return Operation(getattr(callee, "name", ""), node.args, node.kwargs)
        case nodes.Concat():
            return Operation("~", node.nodes, [])
        case nodes.BinExpr():
            return Operation(node.operator, [node.left, node.right], [])
    return None


def spread_of(node: nodes.Node) -> list[nodes.Expr]:
    """What follows * and ** in a call. Which arguments those give cannot be told."""
    return [found for field in ("dyn_args", "dyn_kwargs") if (found := getattr(node, field, None))]


def variable_of(node: nodes.Node) -> Variable | None:
    if isinstance(node, nodes.Name | nodes.InternalName):
        return Variable(node.name, is_local=not isinstance(node, nodes.Name))
    return None


def constant_of(node: nodes.Node) -> object:
    """The value of a literal, and None for anything else."""
    if (applied := operation(node)) and applied.name == "go.GoInt":
        node = applied.arguments[0]
    return node.value if isinstance(node, nodes.Const) else None


def branches_of(node: nodes.If) -> list[list[nodes.Node]]:
    """The body of each test in turn, and then the else, which may be empty."""
    return [node.body, *(other.body for other in node.elif_), node.else_]


class Definition(NamedTuple):
    """A macro, and the file that defines it."""

    file: str
    macro: nodes.Macro

    def bound(self, call: Operation) -> dict[Variable, nodes.Expr]:
        """The arguments that a call spells out, by their parameters."""
        given = call.arguments[1:] if call.name.startswith(".") else call.arguments
        values = dict(zip((parameter.name for parameter in self.macro.args), given, strict=False))
        values |= {keyword.key: keyword.value for keyword in call.keywords}
        return {Variable(name): value for name, value in values.items()}


def defaults_of(owner: nodes.Node) -> list[tuple[nodes.Name, nodes.Expr]]:
    """Each parameter of a macro or call block with its default, if it has one. A default can read other parameters."""
    parameters, defaults = getattr(owner, "args", []), getattr(owner, "defaults", [])
    return [*zip(parameters[len(parameters) - len(defaults) :], defaults, strict=True)]


class Definitions:
    """The files and macros of a program. The trees are its own, since compiling changes a tree."""

    def __init__(self, files: Mapping[str, nodes.Template], *, is_go: bool) -> None:
        self.files = files
        self.is_go = is_go
        # Every name that the Jinja of any file sets, or takes as a parameter.
        stores = Counter(
            name.name for tree in files.values() for name in tree.find_all(nodes.Name) if name.ctx != "load"
        )
        self.variables = set(stores)
        joiners = Counter(
            getattr(assignment.target, "name", "")
            for tree in files.values()
            for assignment in tree.find_all(nodes.Assign)
            if getattr(operation(assignment.node), "name", "") == "joiner"
        )
        # Those that are never given anything but a joiner, and so hold no macro.
        self.joiners = {name for name, count in joiners.items() if count == stores[name]}
        imports = (one for tree in files.values() for one in tree.find_all(nodes.Import))
        # The names that only ever mean an imported file.
        self.libraries = {one.target for one in imports} - self.variables
        self._macros: dict[str, list[Definition]] = {}
        for file, tree in files.items():
            for macro in tree.find_all(nodes.Macro):
                self._macros.setdefault(macro.name, []).append(Definition(file, macro))
        for tree in files.values():
            for imported in tree.find_all(nodes.FromImport):
                for name, alias in (name for name in imported.names if isinstance(name, tuple)):
                    self._macros[alias] = [*self._macros.get(alias, ()), *self._macros.get(name, ())]

    @functools.cached_property
    def keeps_documents(self) -> bool:
        """Whether a variable may hold the text of documents, which a string, a set block or a macro spells out."""
        for tree in self.files.values():
            strings = [one.value for one in tree.find_all(nodes.Const)]
            blocks = tree.find_all((nodes.AssignBlock, nodes.Macro, nodes.CallBlock))
            texts = [text.data for block in blocks for text in block.find_all(nodes.TemplateData)]
            if any(isinstance(text, str) and "---" in text for text in (*strings, *texts)):
                return True
        return False

    def called_by(self, node: nodes.Node) -> list[Definition]:
        """The macros that a node may call, judged by name."""
        applied = operation(node) if isinstance(node, nodes.Call) else None
        return self._macros.get(applied.name.removeprefix("."), []) if applied else []

    def may_call_any(self, node: nodes.Call) -> bool:
        """Whether the callee is computed, or is kept in a variable or a map. It may then be any macro, or a joiner."""
        match node.node:
            case nodes.Name(name=name):
                return name in self.variables
            case nodes.Getattr(node=nodes.Name(name=library)) if library in self.libraries:
                return not self.called_by(node)
            case nodes.Getattr(attr=method):
                return method not in _METHODS
        return not isinstance(node.node, nodes.ImportedName | nodes.InternalName)

    def call_blocks_of(self, name: str) -> Iterable[nodes.CallBlock]:
        """Each call block that may call the macro of this name."""
        for tree in self.files.values():
            for block in tree.find_all(nodes.CallBlock):
                called = [definition.macro.name for definition in self.called_by(block.call)]
                if name in called or not called or self.may_call_any(block.call):
                    yield block

    def every_macro(self) -> Iterable[Definition]:
        return (definition for same_name in self._macros.values() for definition in same_name)

    def included_by(self, node: nodes.Include) -> nodes.Template | None:
        name = constant_of(node.template)
        return self.files.get(name) if isinstance(name, str) else None
