"""Random templates, drawn from the grammars in jinja.txt and go.txt.

A grammar has a section for each symbol, which starts with `= name`, and in it productions that start with `- `.
In a production:

    <name>      is another symbol: lines if it is documents, fields, items or lines, and otherwise an expression
    «a b c»     is one of these words
    @           is a name that no other production has
    A ==> B     is the expression B, with the statements A somewhere above it
    [[A]] B     is B, with A in the file _@, or at the top of the template if A defines @

Where a section `name.leaf` exists, it ends the recursion.
"""

import functools
import itertools
import random
import re
from dataclasses import dataclass
from pathlib import Path

from tests import harness

_SYMBOL = re.compile(r"<([a-z_.]+)>")
_BLOCK = re.compile(r"( *)<(more|documents|fields|items|lines)>")
_OTHER_DELIMITERS = {"{{": "<<<", "}}": ">>>", "{%": "<%", "%}": "%>"}


@dataclass
class Case:
    dialect: str
    # The input of each step.
    steps: list[dict]
    text: str


@functools.cache
def productions(dialect):
    sections = re.split(r"^= (.*)\n", Path(__file__).with_name(f"{dialect}.txt").read_text(), flags=re.M)
    return {
        name: [one.rstrip().replace("\n  ", "\n") for one in re.split(r"^- ", body, flags=re.M)[1:]]
        for name, body in zip(sections[1::2], sections[2::2], strict=True)
    }


class _Writer:
    def __init__(self, rng, dialect):
        self._rng, self._grammar = rng, productions(dialect)
        self._numbers = itertools.count()
        self.libraries = {}
        self.definitions = ""

    def lines(self, symbol, depth):
        statements, text = self._expanded(symbol, depth)
        return statements + text

    def _expanded(self, symbol, depth):
        leaf = f"{symbol}.leaf"
        if leaf in self._grammar:
            depth -= 1
            symbol = leaf if depth < 0 or self._rng.random() < 0.2 else symbol
        name = f"v{next(self._numbers)}"
        text = self._rng.choice(self._grammar[symbol]).replace("@", name)
        text = re.sub("«(.*?)»", lambda found: self._rng.choice(found[1].split()), text, flags=re.S)
        if text.startswith("[["):
            library, _, text = text[2:].partition("]]\n")
            statements, filled = self._filled(library, depth)
            if library.startswith((f"{{% macro {name}(", "{{- define")):
                self.definitions += f"{statements}{filled}\n"
            else:
                self.libraries[f"_{name}"] = f"{statements}{filled}\n"
        above, _, text = text.rpartition("==> ")
        above = "".join(self._filled(above.rstrip(), depth)) + "\n" if above else ""
        statements, text = self._filled(text, depth)
        return above + statements, text

    def _filled(self, text, depth):
        """The statements that the expressions in text need, and the text with its symbols filled in."""
        statements = []

        def expression(found):
            above, value = self._expanded(found[1], depth)
            statements.append(above)
            return value

        lines = []
        for line in text.split("\n"):
            if block := _BLOCK.fullmatch(line):
                lines += (_moved(one, len(block[1])) for one in self.lines(block[2], depth).split("\n"))
            else:
                lines.append(_SYMBOL.sub(expression, line))
        return "".join(statements), "\n".join(lines)


def _moved(line, width):
    """A line that is indented further, with the width of any nindent on it."""
    return " " * width + re.sub(r"(nindent[ (])(\d+)", lambda n: f"{n[1]}{int(n[2]) + width}", line)


def case(seed):
    """The same seed always gives the same pipeline."""
    rng = random.Random(seed)
    dialect = rng.choice(("jinja", "go"))
    writer = _Writer(rng, dialect)
    main = writer.lines("template", rng.choice((2, 2, 3, 3, 4)))
    main = writer.definitions + main
    used = main + "".join(writer.libraries.values())
    # What the template reads from the XR's status or the context, something must have written.
    wanted = [part for part in ("status", "context") if f"{part}_copy" in used]
    if "getExtraResources" in used:
        main += "\n" + writer.lines("extra", 1)
    first = "\n".join(writer.lines(part, 1) for part in ("sources", *wanted))
    is_split = "context" in wanted or "name: base" in used or rng.random() < 0.2
    texts = [first, main] if is_split else [f"{first}\n{main}"]
    step, has_other_delimiters = (_go_step if dialect == "go" else _jinja_step), rng.random() < 0.1
    steps = [step(text + "\n", writer.libraries, has_other_delimiters) for text in texts]
    shown = [f"# {name}\n{text}" for name, text in writer.libraries.items()]
    return Case(dialect, steps, "".join(shown) + "\n# The next step.\n".join(texts))


def _jinja_step(text, libraries, has_other_delimiters):
    files = {**libraries, "main": text}
    if not has_other_delimiters:
        return harness.jinja(inline={"files": files})
    delims = dict(zip(("left", "right", "blockLeft", "blockRight"), _OTHER_DELIMITERS.values(), strict=True))
    return harness.jinja(inline={"files": {n: _respelled(t) for n, t in files.items()}}, delims=delims)


def _go_step(text, _, has_other_delimiters):
    if not has_other_delimiters:
        return harness.go(text, readiness="Auto")
    return harness.go(_respelled(text), readiness="Auto", delims={"left": "<<<", "right": ">>>"})


def _respelled(text):
    return re.sub(r"\{\{|\}\}|\{%|%\}", lambda found: _OTHER_DELIMITERS[found[0]], text)
