"""Where in the YAML a piece of a template stands, judged from the text before it and what can follow it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fn_templating.devtools.convert.variables import call_of, plain
from fn_templating.templates.go import nodes

# Stands for a printed value.
HOLE = "\ue000"
_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s"'#\[{][^#]*?)[ \t]*:(?:[ \t]+|$)""")
_DASH = re.compile(r"-(?: +|$)")
_BLOCK_HEADER = re.compile(r"(?:[&!]\S* +)*[|>][-+\d]*[ \t]*(?:#.*)?")
_DOCUMENT_START = re.compile(r"---(?:\s|$)")
# The rest of a line, and the start of the next line that says something.
_GLIMPSE = re.compile(r"[^\n]*\n(?:[ \t]*(?:#[^\n]*)?\n)*[ \t]*[^\s#][^\n]?")
_MOST_GLIMPSES = 64
_WALKS = 3
# The column of a block that nothing ends.
_ENDLESS = -2

Follow = frozenset[str]
END: Follow = frozenset([""])


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


@dataclass(frozen=True)
class Line:
    """What is known at the end of a line, or of as much of it as there is."""

    # The keys that lead here with their columns; a list item is a dash and a number.
    path: tuple[tuple[int, str], ...] = ()
    key: str | None = None
    # The scalar that is being written.
    scalar: str = ""
    quote: str = ""
    flow: int = 0
    in_comment: bool = False
    # Inside a block scalar, the column of what owns it.
    block: int | None = None
    keeps_breaks: bool = False
    kind: str = ""
    document: int = 0
    number: int = 0

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(key for _, key in self.path)

    @property
    def is_yaml(self) -> bool:
        """Whether text here is read as YAML, rather than as part of a block or a quoted string."""
        return self.block is None and not self.quote

    def then(self, text: str) -> "Line":
        """The next line."""
        line = replace(self, key=None, scalar="", in_comment=False, number=self.number + 1)
        if self.block != _ENDLESS and _DOCUMENT_START.match(text):
            return Line(document=self.document + 1, number=line.number)
        if self.block is not None and (not text.strip() or indentation(text) > self.block):
            return line
        line = replace(line, block=None)
        if self.quote or self.flow or text.lstrip().startswith("#"):
            return line._scanned(text)
        path, column = list(self.path), indentation(text)
        while found := _DASH.match(text, column) or _KEY.match(text, column):
            is_item = found.re is _DASH
            while path and path[-1][0] >= column + (is_item and not path[-1][1].startswith("- ")):
                path.pop()
            path.append((column, f"- {line.number}" if is_item else found[1].strip("\"'")))
            line, column = replace(line, path=tuple(path), key=path[-1][1]), found.end()
            if not is_item:
                break
        if _BLOCK_HEADER.fullmatch(rest := text[column:]):
            return replace(line, block=path[-1][0] if path else -1, keeps_breaks="+" in rest)
        line = line._scanned(rest)
        return replace(line, kind=line.scalar.strip("\"' ")) if line.key and line.keys == ("kind",) else line

    def _scanned(self, text: str) -> "Line":
        scalar, quote, flow, escaped = self.quote, self.quote, self.flow, False
        for position, character in enumerate(text):
            scalar += character
            if quote:
                quote = "" if character == quote and not escaped else quote
                escaped = quote == '"' and character == "\\" and not escaped
            elif character == "#" and text[position - 1 : position] in ("", " ", "\t"):
                return replace(self, scalar=scalar[:-1], quote="", flow=flow, in_comment=True)
            elif character in "\"'" and (len(scalar) == 1 or scalar[0] + scalar[-2:] == "'''"):
                quote = character
            elif character in "[{" and (flow or len(scalar) == 1):
                scalar, flow = "", flow + 1
            elif flow and (character in ",]}" or scalar.endswith((": ", '":'))):
                scalar, flow = "", flow - (character in "]}")
            elif scalar.isspace():
                scalar = ""
        return replace(self, scalar=scalar, quote=quote, flow=flow)


@dataclass(frozen=True)
class Cursor:
    above: Line = Line()
    text: str = ""

    def after(self, text: str) -> "Cursor":
        *lines, last = (self.text + text).split("\n")
        above = self.above
        for line in lines:
            above = above.then(line)
        return Cursor(above, last)

    @property
    def line(self) -> Line:
        return self.above.then(self.text)

    def keeps_space(self, follow: Follow) -> bool:
        """Whether a line break or a blank line here would become part of a string."""
        line = self.line
        if line.block is None:
            return bool(line.quote)
        return line.keeps_breaks or any(map(self._continues_block, follow))

    def _continues_block(self, glimpse: str) -> bool:
        rest, line_break, _ = glimpse.partition("\n")
        if (self.text + rest).strip() and (rest or not line_break):
            return True
        later = self.after(glimpse)
        return bool(line_break and later.text.strip()) and later.line.block is not None


# For a macro whose output is a string, not YAML.
IN_TEXT = Cursor(Line(block=_ENDLESS, keeps_breaks=True))


def preceded(text: str, follow: Follow) -> Follow:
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
        """For a branch, what follows its opening tag."""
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
