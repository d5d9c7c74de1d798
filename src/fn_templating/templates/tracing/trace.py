"""One run of a template's tracing form. Its compiled code calls this for every operation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from types import FunctionType
from typing import Any

from jinja2.runtime import BlockReference, LoopContext, Macro
from jinja2.utils import Namespace

from fn_templating.data.values.absent import Absent, AbsentUsed, Lost, Wait
from fn_templating.data.values.fragment import Chunk, Fragment
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.outline.branches import ANYTHING, LaterLines
from fn_templating.templates.tracing import decisions, general, mutations, rules
from fn_templating.templates.tracing.constructs import Construct
from fn_templating.templates.tracing.decisions import Decision
from fn_templating.templates.tracing.doubt import (
    CERTAIN,
    TO_CHOICE,
    Doubt,
    Level,
    Levels,
    Uncertain,
    at_level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    is_empty,
    is_mistake,
    union,
)
from fn_templating.templates.tracing.findings import Findings
from fn_templating.templates.tracing.general import Call, Rule
from fn_templating.templates.tracing.ledger import SCALARS
from fn_templating.templates.tracing.loops import Loop
from fn_templating.templates.tracing.reach import Reach
from fn_templating.templates.tracing.reading.documents import reach_of

# What a source gave stays in its field, so only a value that a decision shaped could have had other lines.
_UNLESS_READ: Levels = dict.fromkeys((Level.PARTIAL, Level.READ, Level.TEXT))


def _about_later_lines(value: Uncertain, when: int, *, is_whole: bool) -> Doubt:
    """The doubt about whether a printed value lacks lines."""
    if when & LaterLines.IF_EMPTY and is_empty(value.value):
        return value.doubt
    is_chosen = when & LaterLines.IF_CHOSEN or (when & LaterLines.IF_CHOSEN_WHOLE and is_whole)
    return changed(value.doubt, _UNLESS_READ) if is_chosen else CERTAIN


class Trace(Findings):
    """What compiled code calls in place of each operation. It runs the operation, and adds doubt to the result."""

    # Under this name, which no template can spell, compiled code finds the trace among its variables.
    NAME = "trace()"
    namespace_types = (Namespace, Uncertain)

    def __init__(
        self,
        table: Mapping[Any, Rule],
        *,
        pastes_text: bool,
        may_wait: Callable[[Wait], bool] = lambda _: False,
    ) -> None:
        """may_wait says whether a missing value waits for this cause, where it would otherwise be a fault."""
        super().__init__(pastes_text=pastes_text)
        self._pastes_text = pastes_text
        self._rules = dict(table)
        self._may_wait = may_wait
        self._recursive_loops: list[Loop] = []
        self._sketch: str | None = None

    def pass_on_no_doubt(self, functions: Iterable[Any]) -> None:
        """For functions that only say something, whose result does not depend on their arguments."""
        self._rules |= dict.fromkeys(functions, rules.unaffected)

    def treat_as_table(self, function: Any) -> None:
        """For a function that gives one of several certain values, so that an uncertain argument chooses."""
        self._rules[function] = rules.table_entry

    def finish(self, chunks: Iterable[Chunk]) -> Fragment:
        output = self.sketcher.assemble(chunks)
        self._sketch = output.sketch if type(output) is Uncertain else None
        return bare(output)  # type: ignore[no-any-return]

    def reach(self, document_count: int) -> Reach:
        """What the uncertainties reach. If the sketch has other documents than the output, that cannot be told."""
        if self._sketch is None:
            return Reach({}, [], self.lost)
        found = reach_of(self._sketch, self.sketcher.regions, document_count, last_key_wins=self._pastes_text)
        return found._replace(everything=found.everything | self.lost)

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if type(function) is FunctionType and not self.ledger.find(function):  # A helper, as is most usual.
            is_certain = not kwargs and self.ledger.are_plainly_certain(args)
            return function(*args) if is_certain else self._by_rule(Call(self, function, args, kwargs))
        callee = bare(function)
        if isinstance(callee, LoopContext):
            result = callee(self._recursive_loops[-1].through(*args))
        elif isinstance(callee, Macro | BlockReference) or (
            not kwargs and self.ledger.are_plainly_certain(args)
        ):
            result = callee(*args, **kwargs)
        else:
            result = self._by_rule(Call(self, callee, args, kwargs))
        doubt = self.ledger.own(function)
        return doubted(result, changed(doubt, TO_CHOICE)) if doubt else result

    def _by_rule(self, call: Call) -> Any:
        rule = self._rules.get(call.function, general.made_from)
        try:
            result = rule(call)
        except LimitFault:
            raise
        except (Fault, AbsentUsed):
            if rule is rules.unaffected or not (absent := self.in_place_of_fault(call)):
                raise
            return absent[0]
        if type(result) is Absent and result.waits and rule not in (rules.unaffected, rules.current):
            # Any helper gives way to a value that waits, even one that is deep inside an argument.
            every = union(map(self.ledger.whole, call.inputs))
            return doubted(result, frozenset([pair for pair in every if pair[0] >= Level.CHOICE]))
        if type(result) is Uncertain and type(result.value) is Absent and result.value.lost is Lost.MEMBERS:
            return self.awaiting(result)  # As in `["own"] + ids`, which even a test or a loop would refuse.
        return result

    def in_place_of_fault(self, call: Call) -> list[Any]:
        """A value that waits, in a list, if the call may have failed only because an argument is uncertain.

        `"" | int` fails, but may get a number once the source settles. The list is empty if the fault stands.
        """
        mistakes = [value for value in call.inputs if is_mistake(bare(value))]
        if not all(map(doubt_of, mistakes)):
            return []
        doubt = at_level(Level.MISSING, causes_of(union(map(self.ledger.whole, call.inputs))))
        return [doubted(absent, doubt) for absent in self._awaited(doubt)]

    def _awaited(self, doubt: Doubt, *levels: Level) -> list[Absent]:
        waits = tuple(sorted(filter(self._may_wait, causes_of(doubt, Level.MISSING, *levels)), key=str))
        return [Absent(waits=waits).changed(derived=True)] if waits else []

    def awaiting(self, value: Any) -> Any:
        """The value as it goes to the output. If it is absent only until a source settles, it is made to wait."""
        if type(value) is Uncertain and is_mistake(value.value):
            # What a stand-in lacks, the real value may have.
            absent = self._awaited(value.doubt, Level.CHOICE)
            return Uncertain(absent[0], value.doubt, value.sketch) if absent else value
        return value

    def printed(self, value: Any, later_lines: int = LaterLines.NEVER, finish: Any = None, *more: Any) -> Any:
        """A value with its sketch."""
        if type(value) in SCALARS or self.ledger.is_plainly_certain(value):
            return value
        is_whole = type(value) is not Uncertain or value.sketch is None
        value = self.awaiting(self.sketcher.sketched(value))
        if type(value) is Uncertain:
            plain = value.value
            if plain is None and (absent := self._awaited(value.doubt)):
                value = Uncertain(absent[0], value.doubt, value.sketch)
            if later_lines and (doubt := _about_later_lines(value, later_lines, is_whole=is_whole)):
                more_lines = self.sketcher.skipped(ANYTHING, doubt)
                value = Uncertain(value.value, value.doubt, f"{value.sketch}{more_lines}")
        if finish is None or type(bare(value)) in (str, Absent):
            return value
        return self.sketcher.sketched(self.call(finish, value, *more))

    def negated(self, value: Any) -> Any:
        return doubted(not bare(value), self.tested(value))

    def sequence(self, kind: Callable[[Any], Any], members: Sequence[Any]) -> Any:
        """A list or a tuple that the template spells out."""
        members = [*map(self.awaiting, members)]
        return mutations.store_all(self.ledger, kind(map(bare, members)), enumerate(members))

    def mapping(self, *pairs: tuple[Any, Any]) -> Any:
        pairs = tuple((self.awaiting(key), self.awaiting(value)) for key, value in pairs)
        return mutations.store_all(self.ledger, {bare(key): bare(value) for key, value in pairs}, pairs)

    def gathered(self, arguments: Any) -> Any:
        """A macro's varargs or kwargs, with the doubt of their members moved to the ledger."""
        if type(arguments) is dict and Uncertain in map(type, arguments.values()):
            return self.mapping(*arguments.items())
        return self.sequence(tuple, arguments) if type(arguments) is tuple else arguments

    def spread(self, arguments: Any) -> Any:
        """The arguments that follow * or ** in a call, each with its doubt."""
        self.lost |= self.ledger.extent(arguments)
        members = dict(self.ledger.members(arguments))
        return members if isinstance(bare(arguments), dict) else [*members.values()] or bare(arguments)

    def unfollowed(self, value: Any) -> Any:
        """Give up on a value that decides what the syntax tree cannot show, such as which file to include."""
        self.lost |= self.ledger.whole(value)
        return bare(value)

    def namespace(self, holder: Any) -> "_NamespaceWriter":
        return _NamespaceWriter(self, holder)

    def decision(self, construct: Construct) -> Decision:
        return Decision(self, construct)

    def loop(self, construct: Construct, items: Any, variables: Any, shape: Any, is_recursive: bool) -> Loop:
        loop = Loop(self, construct, items, variables, shape)
        if is_recursive:
            self._recursive_loops.append(loop)
        return loop

    def jumped(self, rest: Construct, *around: Decision) -> Chunk:
        return decisions.jumped(self, rest, around)


class _NamespaceWriter:
    """What `set ns.name = value` assigns to."""

    def __init__(self, trace: Trace, holder: Any) -> None:
        self._trace = trace
        self._holder = holder

    def __setitem__(self, name: str, value: Any) -> None:
        call = Call(self._trace, type(bare(self._holder)).__setitem__, (self._holder, name, value), {})
        mutations.setting(call, [(name, value)])
