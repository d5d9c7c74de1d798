"""Imports point one way."""

import ast

from tests.examples import ROOT

PACKAGE = ROOT / "src/fn_templating"
# Each may import only those before it.
LAYERS = """errors limits cache values wire kubeyaml kube helpers gotemplate outcome settings input notes request
    source documents language compile render postpass response steps function server offline lint convert cli
    __main__""".split()


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("fn_templating"):
            inner = node.module.split(".")[1:]
            yield from inner[:1] or (name.name for name in node.names)


def test_no_module_imports_a_later_layer():
    wrong = [
        f"{file.relative_to(PACKAGE)} imports {other}"
        for file in PACKAGE.rglob("*.py")
        for other in imported_by(file)
        if LAYERS.index(other) > LAYERS.index(file.relative_to(PACKAGE).parts[0].removesuffix(".py"))
    ]
    assert wrong == []
