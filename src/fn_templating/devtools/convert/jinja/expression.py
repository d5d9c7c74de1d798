"""Defines a Jinja expression: its code, the facts that are known about its value, and how it was made.

The facts and the form let a converter write less. For example, `xr.metadata.name` needs no default, because its
facts say that it is never absent. `x | default("")` can be tested as plain `x`, because its form holds `x`.
"""

import enum
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack

from fn_templating.devtools.convert.jinja.precedence import Binds, needed_between

_SLOT = re.compile(r"\{(\d+)\}")

Scalar = str | int | float | bool | None
# The items of a list by position, or the values of a map by key.
Members = Mapping[Scalar, "Expr"]


class Kind(enum.Enum):
    """The type of a value. ANY means that it is not known."""

    ANY = enum.auto()
    NONE = enum.auto()
    BOOL = enum.auto()
    INT = enum.auto()
    FLOAT = enum.auto()
    STR = enum.auto()
    LIST = enum.auto()
    DICT = enum.auto()
    TIME = enum.auto()


@dataclass(frozen=True)
class Facts:
    """What is known about a value before the template runs."""

    kind: Kind = Kind.ANY
    # Strings that the value may turn out to be. They come from the template or the XRD, or are samples.
    options: frozenset[str] = frozenset()
    # Lists and maps, written out in the template, that the value may turn out to be.
    tables: tuple[Members, ...] = field(default=(), compare=False)
    schema: Mapping[str, Any] | None = field(default=None, compare=False)
    may_be_absent: bool = False
    # The value is read from something that a document waits for, such as a composed resource.
    waits: bool = False
    # The value may be data from the request, which is read-only.
    borrowed: bool = False
    # The value may also be a map that the template made. Its keys are then not sorted, as the request's are.
    may_be_made: bool = False
    # The same code may give another value later.
    volatile: bool = False

    @property
    def has_sorted_keys(self) -> bool:
        return self.borrowed and not self.may_be_made


class SomeFacts(TypedDict, total=False):
    """Some of the fields of Facts, so that they are type-checked as keyword arguments."""

    kind: Kind
    options: frozenset[str]
    tables: tuple[Members, ...]
    schema: Mapping[str, Any] | None
    may_be_absent: bool
    waits: bool
    borrowed: bool
    may_be_made: bool
    volatile: bool


@dataclass(frozen=True)
class Form:
    """How an expression was made. There is a subclass for each way that later code needs to recognise."""


@dataclass(frozen=True)
class Literal(Form):
    """A string, number, boolean or none that is written out."""

    value: Scalar


@dataclass(frozen=True)
class Variable(Form):
    """A name that the template sets. If it only ever holds one string, `text` is that string."""

    text: str | None = None


@dataclass(frozen=True)
class Container(Form):
    """A value whose members are written out. `members` is None if one of its keys is computed."""

    members: Members | None


@dataclass(frozen=True)
class Expr:
    """A Jinja expression."""

    code: str
    binds: Binds = Binds.ATOM
    form: Form = Form()
    facts: Facts = Facts()
    # The expressions that were filled into its code.
    operands: tuple["Expr", ...] = ()

    @property
    def kind(self) -> Kind:
        return self.facts.kind

    @property
    def is_literal(self) -> bool:
        return isinstance(self.form, Literal)

    @property
    def literal_text(self) -> str | None:
        """The string, if this is a string literal."""
        return (
            self.form.value if isinstance(self.form, Literal) and isinstance(self.form.value, str) else None
        )

    @property
    def members(self) -> Members | None:
        return self.form.members if isinstance(self.form, Container) else None

    @property
    def possible_tables(self) -> tuple[Members, ...]:
        """The written-out lists and maps that this is, or may turn out to be."""
        return (self.members,) if self.members else self.facts.tables

    @property
    def is_empty(self) -> bool:
        """Whether this is written out and counts as false, as `""`, `0` and `[]` do."""
        return not self.form.value if isinstance(self.form, Literal) else self.members == {}

    def at_least(self, binds: int) -> str:
        """Return the code, in parentheses if it binds less tightly than this."""
        return self.code if self.binds >= binds else f"({self.code})"

    def with_facts(self, **facts: Unpack[SomeFacts]) -> "Expr":
        return replace(self, facts=replace(self.facts, **facts))

    def with_form(self, form: Form) -> "Expr":
        return replace(self, form=form)

    def named(self, name: str) -> "Expr":
        """Return a variable that holds this value."""
        form = self.form if isinstance(self.form, Variable) else Variable()
        return Expr(name, form=form, facts=replace(self.facts, tables=self.possible_tables))


def variable(name: str, **facts: Unpack[SomeFacts]) -> Expr:
    return Expr(name, form=Variable(), facts=Facts(**facts))


def spell(
    pattern: str,
    *operands: Expr,
    binds: Binds = Binds.FILTER,
    form: Form | None = None,
    **facts: Unpack[SomeFacts],
) -> Expr:
    """Fill a pattern's {0}, {1} and so on, with parentheses where they are needed.

    `spell("{0} | upper", a_or_b)` gives `(a or b) | upper`. Unless `facts` says otherwise, the result waits or is
    volatile if any operand is.
    """

    def fill(slot: re.Match[str]) -> str:
        needed = needed_between(pattern[: slot.start()], pattern[slot.end() :], binds)
        return operands[int(slot[1])].at_least(needed)

    facts.setdefault("waits", any(operand.facts.waits for operand in operands))
    facts.setdefault("volatile", any(operand.facts.volatile for operand in operands))
    return Expr(_SLOT.sub(fill, pattern), binds, form or Form(), Facts(**facts), operands)


def slots(count: int, separator: str = ", ", first: int = 0) -> str:
    """Return a pattern such as `{0}, {1}, {2}`."""
    return separator.join(f"{{{number}}}" for number in range(first, count))


def either(*choices: Expr) -> SomeFacts:
    """Return what is known about a value that is one of these."""
    kinds = {choice.kind for choice in choices}
    return SomeFacts(
        kind=kinds.pop() if len(kinds) == 1 else Kind.ANY,
        options=frozenset().union(*(choice.facts.options for choice in choices)),
        borrowed=any(choice.facts.borrowed for choice in choices),
        may_be_absent=any(choice.facts.may_be_absent for choice in choices),
        may_be_made=any(one.code and not (one.facts.has_sorted_keys or one.is_empty) for one in choices),
        tables=tuple({id(table): table for choice in choices for table in choice.possible_tables}.values()),
    )
