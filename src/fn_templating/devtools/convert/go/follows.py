"""Finds what text can come after each node of a Go template, whichever branches run.

A value that nothing follows on its line is a whole YAML node, and one that text follows is part of a string. So it is
enough to know the start of each text that can follow. That start is called a glimpse, and a Follow is a set of them.
"""

import re
from collections.abc import Mapping, Sequence

from fn_templating.devtools.convert.go.variables import call_of, plain
from fn_templating.templates.go import nodes
from fn_templating.templates.outline.lines import HOLE

# The rest of a line, and the start of the next line that says something.
_GLIMPSE = re.compile(r"[^\n]*\n(?:[ \t]*(?:#[^\n]*)?\n)*[ \t]*[^\s#][^\n]?")
_MOST_GLIMPSES = 64
_WALKS = 3

Follow = frozenset[str]
END: Follow = frozenset([""])


def preceded(text: str, follow: Follow) -> Follow:
    """Return the glimpses of the text followed by each of the given ones."""
    if found := _GLIMPSE.match(text):
        return frozenset([found[0]])
    glimpses = {found[0] if (found := _GLIMPSE.match(text + rest)) else text + rest for rest in follow}
    return frozenset(sorted(glimpses, key=lambda glimpse: (len(glimpse), glimpse))[:_MOST_GLIMPSES])


class Follows:
    """For each node, the starts of the texts that can come after it."""

    def __init__(self, definitions: Mapping[str, list[nodes.Node]]) -> None:
        self._definitions = definitions
        self._starts: dict[str, Follow] = {}
        self._after: dict[int, Follow] = {}
        for name in definitions:
            self.start_of(name)

    def after(self, part: nodes.Node | nodes.Branch | nodes.Else) -> Follow:
        """Return what can follow a node. For a branch, that is what follows its opening tag."""
        return self._after[id(part)]

    def start_of(self, name: str) -> Follow:
        if name not in self._starts:
            self._starts[name] = frozenset([HOLE])
            if name in self._definitions:
                for _ in range(_WALKS):
                    start = self._body(self._definitions[name], END)
                self._starts[name] = start
        return self._starts[name]

    def is_silent(self, name: str, callers: tuple[str, ...] = ()) -> bool:
        """Whether a template prints nothing, and is called for what it changes."""
        return name in callers or all(
            not part.text
            if isinstance(part, nodes.Text)
            else bool(part.pipeline.variables) or call_of(part.pipeline)[0] == "fail"
            if isinstance(part, nodes.Action)
            else not isinstance(part, nodes.TemplateCall) or self.is_silent(part.name, (*callers, name))
            for part in nodes.walk(self._definitions.get(name, ()))
        )

    def starts_own_line(self, name: str) -> bool:
        starts = self.start_of(name)
        return starts != END and all(start.lstrip(" ")[:1] in ("\n", "") for start in starts)

    def _body(self, body: Sequence[nodes.Node], follow: Follow) -> Follow:
        for node in reversed(body):
            self._after[id(node)] = follow
            if isinstance(node, nodes.Text):
                follow = preceded(node.text, follow)
            elif isinstance(node, nodes.TemplateCall):
                follow = self._called(node.name, follow)
            elif isinstance(node, nodes.Action) and not node.pipeline.variables:
                follow = self._printed(node.pipeline, follow)
            elif isinstance(node, nodes.Control):
                follow = self._control(node, follow)
        return follow

    def _control(self, node: nodes.Control, follow: Follow) -> Follow:
        starts = follow
        if node.otherwise:
            starts = self._after[id(node.otherwise)] = self._body(node.otherwise.body, follow)
        for branch in node.branches:
            # A loop's body can be followed by its own start, which the walk before this one found.
            again = self._after.get(id(branch), frozenset()) if isinstance(node, nodes.Range) else frozenset()
            start = self._body(branch.body, follow | again)
            self._after[id(branch)] = start
            starts |= start
        return starts

    def _called(self, name: str, follow: Follow) -> Follow:
        if self.is_silent(name):
            return follow
        if self.starts_own_line(name):
            return self.start_of(name) - END | (follow if "" in self.start_of(name) else frozenset())
        return preceded(HOLE, follow)

    def _printed(self, pipeline: nodes.Pipeline, follow: Follow) -> Follow:
        name, arguments = call_of(pipeline)
        first = getattr(plain(arguments[0]), "value", None) if arguments else None
        if name == "include":
            return self._called(str(first), follow)
        if name in ("indent", "nindent") and isinstance(first, int):
            inner, of = call_of(arguments[-1]) if isinstance(arguments[-1], nodes.Pipeline) else ("", [])
            breaks = inner == "include" and self.starts_own_line(
                str(getattr(next(iter(of), None), "value", ""))
            )
            return preceded("\n" * (breaks or name == "nindent") + " " * min(first, 200) + HOLE, follow)
        return (
            follow
            if name == "fail"
            else preceded(first if not name and isinstance(first, str) else HOLE, follow)
        )
