"""Keeps the keys that a template adds to the request in a map of their own.

Helm's authors write `set $ "prefix" $name`, so that every named template can read `.prefix`. The request is read-only
in Jinja, so this becomes `do shared.update({"prefix": name})` and `shared.prefix`.
"""

import re
from collections.abc import Callable, Iterable, Mapping

from fn_templating.devtools.convert.go.forms import Root
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, variable
from fn_templating.devtools.convert.jinja.findings import Findings, Unconvertible
from fn_templating.devtools.convert.jinja.statements import Piece, Print, Tag

_OWN_FIELDS = (
    "meta",
    "observed",
    "desired",
    "input",
    "context",
    "credentials",
    "extraResources",
    "requiredResources",
    "requiredSchemas",
)
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_WHOLE_REQUEST = re.compile(r"(?<![.\w])request(?![.\w])")


class AddedKeys:
    """The keys that are known to be added, which grow as the template is converted."""

    def __init__(self, known: Mapping[str, int], name: Callable[[], str]) -> None:
        # For each key, the first line that sets it.
        self.keys = dict(known)
        self._name = name

    @property
    def statements(self) -> list[str]:
        """What the template must start with."""
        return [f"set {self._name()} = {{}}"] if self.keys else []

    def add(self, holder: Expr, key: Expr, line: int) -> None:
        if isinstance(holder.form, Root) and key.literal_text and key.literal_text not in _OWN_FIELDS:
            self.keys.setdefault(key.literal_text, line)

    def holder_of(self, holder: Expr, key: Expr) -> Expr:
        """Return the map that has this key in Jinja, given the one that has it in Go."""
        if isinstance(holder.form, Root) and key.literal_text in self.keys:
            return variable(self._name(), kind=Kind.DICT, volatile=True)
        return holder

    def check(self, pieces: Iterable[Piece], findings: Findings) -> None:
        """Refuse code that takes the request as a whole, since it would miss the added keys."""
        codes = (p.code for p in pieces if isinstance(p, Print) or (isinstance(p, Tag) and p.word))
        if self.keys and any(_WHOLE_REQUEST.search(_STRING.sub("", code)) for code in codes):
            findings.line = min(self.keys.values())
            message = "this adds a key to the request, which the template also uses as a whole"
            findings.refuse(Unconvertible(message, hint="keep the key in a dict"))
