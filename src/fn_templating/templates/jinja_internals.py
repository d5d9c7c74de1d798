"""Every use of a name that Jinja keeps private. When Jinja is upgraded, this is the module to check.

The code generators also subclass `jinja2.compiler.CodeGenerator`, whose methods are public but may change.
"""

from typing import Any

from jinja2 import Environment, Template, nodes
from jinja2.compiler import CodeGenerator, Frame
from jinja2.sandbox import SandboxedEnvironment

# The private attribute in which Jinja's Namespace keeps all its other attributes, as a dict.
NAMESPACE_STORAGE = "_Namespace__attrs"
# How compiled code spells what a helper asks for with pass_context, pass_eval_context or pass_environment.
_PASSED_CODE = {"context": "context", "eval_context": "context.eval_ctx", "environment": "environment"}


class LoaderlessEnvironment(SandboxedEnvironment):
    """An environment that finds templates for itself, without Jinja's loader and cache."""

    def find_template(self, name: str) -> Template:
        raise NotImplementedError

    def _load_template(self, name: str, globals: Any) -> Template:  # noqa: A002  # Jinja's signature.
        return self.find_template(str(name))


class ImportWriter(CodeGenerator):
    """A code generator that decides how `import` and `from` get their module."""

    def write_import(self, node: nodes.Import | nodes.FromImport, frame: Frame) -> None:
        raise NotImplementedError

    def _import_common(self, node: nodes.Import | nodes.FromImport, frame: Frame) -> None:
        self.write_import(node, frame)


def template_of(environment: Environment, namespace: dict[str, Any]) -> Template:
    """The template whose compiled code was run with namespace as its globals."""
    return Template._from_namespace(environment, namespace, {})


def local(name: str) -> nodes.InternalName:
    """Make a node for a plain Python variable in compiled code.

    Templates cannot refer to it. Unlike a Jinja variable, it keeps a value that was assigned inside a loop.
    """
    node = object.__new__(nodes.InternalName)  # The constructor refuses, so Jinja's parser does this too.
    nodes.Node.__init__(node, name)
    return node


def is_local(node: nodes.Node) -> bool:
    return isinstance(node, nodes.InternalName)


def passed_argument(helper: object) -> str | None:
    """The code for the first argument of a helper that asks Jinja for one, as with pass_context."""
    wanted = getattr(helper, "jinja_pass_arg", None)
    return None if wanted is None else _PASSED_CODE[wanted.name]


def with_quick_searches(tree: nodes.Template) -> nodes.Template:
    """Make each expression list only the names inside it as its children. It must hold no filter or test.

    Jinja's generator searches the whole tree a dozen times, which takes a fifth of the time to compile a Go template.
    In an expression it looks only for variables, and for one mention of each import. The code that it writes comes
    from the nodes' fields, which stay as they are.
    """
    imports: set[str] = set()
    statements: list[nodes.Node] = [tree]
    while statements:
        for child in statements.pop().iter_child_nodes():
            if isinstance(child, nodes.Expr):
                vars(child)["iter_child_nodes"] = _names_below(child, imports).__iter__
            else:
                statements.append(child)
    return tree


def _names_below(expression: nodes.Expr, imports: set[str]) -> list[nodes.Node]:
    found: list[nodes.Node] = []
    for node in expression.find_all((nodes.Name, nodes.ImportedName)):
        if isinstance(node, nodes.Name):
            found.append(node)
        elif isinstance(node, nodes.ImportedName) and node.importname not in imports:
            imports.add(node.importname)
            found.append(node)
    return found
