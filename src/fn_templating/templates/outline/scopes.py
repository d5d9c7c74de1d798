"""Whether a name in a Jinja macro means a variable of the macro, or one from outside it."""

from collections.abc import Iterable, Iterator

from jinja2 import nodes

from fn_templating.templates.outline.operations import branches_of

# A variable that is set inside one of these ends with it.
SCOPES = (nodes.For, nodes.With, nodes.FilterBlock, nodes.CallBlock, nodes.AssignBlock, nodes.Macro)


def own_names(owner: nodes.Macro | nodes.CallBlock) -> set[str]:
    """The names that its body only reads after it has certainly set them, so they never mean a variable outside."""
    own = {"loop", *(name.name for name in owner.find_all(nodes.Name) if name.ctx != "load")}
    own -= _names(owner.args)
    _drop_early_reads(owner.body, {"loop"}, own)
    return own


def _drop_early_reads(body: Iterable[nodes.Node], known: set[str], own: set[str]) -> None:
    for node in body:
        match node:
            case nodes.Name(ctx="load") | nodes.NSRef():
                own -= {node.name} - known
            case nodes.Assign() | nodes.AssignBlock():
                _drop_early_reads(node.iter_child_nodes(), set(known), own)
                known |= _names([node.target])
            case nodes.For():
                _drop_early_reads([node.iter, *node.else_], set(known), own)
                _drop_early_reads(filter(None, [node.test, *node.body]), known | _names([node.target]), own)
            case nodes.If():
                _drop_early_reads([node.test, *(other.test for other in node.elif_)], set(known), own)
                after_each = [set(known) for _ in branches_of(node)]
                for branch, after in zip(branches_of(node), after_each, strict=True):
                    _drop_early_reads(branch, after, own)
                known |= set.intersection(*after_each)
            case nodes.With():
                _drop_early_reads(node.values, set(known), own)
                _drop_early_reads(node.body, known | _names(node.targets), own)
            case nodes.Include():
                own &= known  # The file can read any variable.
            case _:
                _drop_early_reads(node.iter_child_nodes(), known | _names(getattr(node, "args", ())), own)


def _names(targets: Iterable[nodes.Node]) -> set[str]:
    found = (name for target in targets for name in (target, *target.find_all(nodes.Name)))
    return {name.name for name in found if isinstance(name, nodes.Name) and name.ctx != "load"}


def hidden_names(tree: nodes.Node, macro: nodes.Macro) -> set[str]:
    """The names that may mean one variable in the macro, and another where it is called.

    Those are the ones that some scope of the file sets, unless the macro is in that scope too.
    """
    return set(_set_elsewhere(tree, macro))


def _set_elsewhere(node: nodes.Node, macro: nodes.Macro) -> Iterator[str]:
    for child in node.iter_child_nodes():
        is_around = child is macro or any(one is macro for one in child.find_all(nodes.Macro))
        if isinstance(child, SCOPES) and not is_around:
            yield from _names(child.body if isinstance(child, nodes.AssignBlock) else [child])
        elif isinstance(child, nodes.Stmt):
            yield from _set_elsewhere(child, macro)
