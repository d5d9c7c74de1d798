"""Finds which of a step's files its templates can reach by `import`, `include`, `extends` or `file_text()`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from jinja2 import nodes

from fn_templating.errors import Fault, LimitFault, did_you_mean

_READER = "file_text"
_TAGS = (nodes.Import, nodes.FromImport, nodes.Include, nodes.Extends)


def reachable(
    rendered: Iterable[str], names: Collection[str], tree_of: Callable[[str], nodes.Template]
) -> dict[str, nodes.Template | None]:
    """Give each file that a run could use, with its tree, in the order of `names`.

    The tree is None for a file that is only read as text, or that does not parse. If a template computes a file's
    name at run time, every file counts as reachable.
    """
    trees: dict[str, nodes.Template | None] = {}
    read: set[str] = set()
    pending = list(rendered)
    while pending:
        if (name := pending.pop()) in trees or name not in names:
            continue
        try:
            trees[name] = tree = tree_of(name)
        except LimitFault:
            raise
        except Fault:
            trees[name] = None  # A mistake in a library counts only once something runs it.
            continue
        for found in _run_by(tree):
            pending += names if found is None else [found]
        for found in _read_by(tree):
            read.update(names if found is None else [found])
    return {name: trees.get(name) for name in names if name in trees or name in read}


def first_missing_file(
    rendered: Iterable[str], names: Collection[str], trees: Mapping[str, nodes.Template | None]
) -> Fault | None:
    """Give the fault for the first tag that always runs and names a missing file, or None if there is no such tag."""
    pending = list(rendered)
    for name in pending:
        for tag in _always_run(tree.body if (tree := trees.get(name)) else []):
            if not (isinstance(tag, _TAGS) and isinstance(tag.template, nodes.Const)):
                continue
            if (wanted := tag.template.value) in names:
                pending += [] if wanted in pending else [wanted]
            elif not getattr(tag, "ignore_missing", False):
                hint = did_you_mean(str(wanted), names)
                return Fault(f"there is no file '{wanted}'", hint=hint).at_lineno(tag.lineno)
    return None


def _always_run(body: list[nodes.Node]) -> Iterator[nodes.Node]:
    for node in body:
        # The parser wraps an include in a filter block, to indent it.
        yield from _always_run(node.body) if isinstance(node, nodes.FilterBlock) else [node]


def _run_by(tree: nodes.Template) -> Iterator[str | None]:
    """Yield the name of each file that a template includes, imports or extends. A computed name is None."""
    for tag in tree.find_all(_TAGS):
        yield from _choices(tag.template)  # type: ignore[attr-defined]


def _read_by(tree: nodes.Template) -> Iterator[str | None]:
    """Yield the name of each file that a template reads with `file_text()`. A computed name is None."""
    arguments = {id(call.node): call.args[0] for call in tree.find_all(nodes.Call) if call.args}
    for name in tree.find_all(nodes.Name):
        if name.name == _READER:
            yield from _choices(arguments.get(id(name)))


def _choices(name: nodes.Node | None) -> Iterator[str | None]:
    match name:
        case nodes.Const(value=str(text)):
            yield text
        case nodes.List(items=choices) | nodes.Tuple(items=choices):
            for choice in choices:
                yield from _choices(choice)
        case nodes.CondExpr():
            yield from _choices(name.expr1)
            yield from _choices(name.expr2)
        case _:
            yield None
