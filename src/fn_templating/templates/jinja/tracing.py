"""Which rule follows doubt through each of Jinja's operations. Any that is not here gets the safe default."""

import functools
from collections.abc import Mapping
from typing import Any

from jinja2.environment import TemplateModule
from jinja2.runtime import LoopContext

from fn_templating.data.values.absent import Absent, AbsentUsed
from fn_templating.data.values.data import TextLike
from fn_templating.data.values.fragment import Fragment
from fn_templating.errors import Fault
from fn_templating.templates.jinja import absence, calls, fields
from fn_templating.templates.jinja.codegen import JinjaGenerator
from fn_templating.templates.jinja.vocabulary import Vocabulary
from fn_templating.templates.outline.branches import moves_to_its_tag
from fn_templating.templates.outline.changes import CHANGING
from fn_templating.templates.tracing import general, mutations, rules, text_rules
from fn_templating.templates.tracing.codegen import TracingGenerator
from fn_templating.templates.tracing.doubt import (
    TO_CHOICE,
    Level,
    Uncertain,
    as_optional,
    at_level,
    bare,
    causes_of,
    changed,
    doubt_of,
    doubted,
    union,
)
from fn_templating.templates.tracing.general import Call, Rule
from fn_templating.templates.tracing.rules import NOT_GIVEN
from fn_templating.templates.tracing.trace import Trace


class TracingJinjaGenerator(JinjaGenerator, TracingGenerator):
    """Compiles the tracing form of a Jinja template."""


def _traced(call: Call, function: Any, *args: Any, **kwargs: Any) -> Any:
    assert isinstance(call.findings, Trace), "only a trace makes calls"
    return call.findings.call(function, *args, **kwargs)


def _storing(rule: Rule, *, only_keywords: bool = False) -> Rule:
    """For a helper that keeps an absent argument inside its result, where printing would not find its doubt."""

    def storing(call: Call) -> Any:
        assert isinstance(call.findings, Trace), "only a trace makes calls"
        awaiting = call.findings.awaiting
        kwargs = {name: awaiting(value) for name, value in call.kwargs.items()}
        args = call.args if only_keywords else tuple(map(awaiting, call.args))
        return rule(call._replace(args=args, kwargs=kwargs))

    return storing


def _by_position(rule: Rule) -> Rule:
    """For a rule that pairs members with those of its result, which it cannot do if some are left out."""

    def pairing(call: Call) -> Any:
        is_whole = all(absence.present(value) is value for value in map(bare, call.inputs))
        return rule(call) if is_whole else general.made_from(call)

    return pairing


def _field(call: Call) -> Any:
    start, keys = call.args[0], call.args[1:]
    if isinstance(bare(start), (TemplateModule, LoopContext)) and len(keys) > 1:
        # These hold values with their doubt, so the way through them goes a step at a time.
        return _traced(call, fields.field, _traced(call, fields.field, start, keys[0]), *keys[1:])
    return rules.read(call, start, keys)


def _dig(call: Call, start: Any, keys: tuple[Any, ...], fallback: Any) -> Any:
    call.findings.allow_missing(bare(start), [*map(bare, keys)])
    if fallback is NOT_GIVEN:
        return as_optional(rules.read(call, start, keys, None))
    return rules.read(call, start, keys, fallback)


def _dig_path(call: Call) -> Any:
    start, keys = call.inputs[0], call.args[1:]
    plain = tuple(map(bare, keys))
    if (path := absence.path_in(bare(start), plain)) != plain:
        doubt = union(map(doubt_of, keys))
        keys = tuple(doubted(key, doubt) for key in path)
    return _dig(call, start, keys, call.kwargs.get("default", NOT_GIVEN))


def _get(call: Call, start: Any, key: Any, *more: Any) -> Any:
    return _dig(call, start, (key,), [*more, call.kwargs.get("default", NOT_GIVEN)][0])


def _compared(call: Call) -> Any:
    if len(call.args) != 3:
        return general.made_from(call)
    left, sign, right = call.args
    if sign in ("in", "not in"):
        return rules.membership(call, right, left)
    return rules.comparison(call, left, right, is_equality=sign in ("==", "!="))


def _arithmetic(call: Call) -> Any:
    return general.made_from(call, selects=call.args[1] != "+")


def _new_map(call: Call) -> Any:
    """dict() and namespace()."""
    made = general.made_from(call._replace(kwargs={}, function=lambda *maps: calls.new_map(*maps)))
    result = call.run()
    call.ledger.doubt(result, call.ledger.extent(made))
    return mutations.store_all(call.ledger, result, [*call.ledger.members(made), *call.kwargs.items()])


def _unpacked(call: Call) -> Any:
    value, count = call.args
    result = call.run()
    if isinstance(result, list | tuple) and len(result) != count:
        assert isinstance(call.findings, Trace), "only a trace makes calls"
        return call.findings.in_place_of_fault(call) * count or result
    if not isinstance(result, list | tuple) or isinstance(bare(value), Absent):
        return [doubted(item, doubt_of(value)) for item in result]
    return [call.ledger.member(value, index) for index in range(count)]


def _append(call: Call) -> Any:
    return mutations.setting(call, [(len(bare(call.args[0])), call.args[-1])])


def _update(call: Call) -> Any:
    result = mutations.extending(call, [*call.args[1:], {}][0])
    mutations.store_all(call.ledger, bare(call.args[0]), call.kwargs.items())
    return result


def _setdefault(call: Call) -> Any:
    target, key, *fallback = call.args
    before = call.ledger.member(target, key)
    is_new = bare(key) not in bare(target)
    given = doubted([*fallback, None][0], changed(doubt_of(before), general.NOT_WAITING))
    mutations.setting(call, [(key, given)] if is_new else [])
    if not is_new:
        kept = call.ledger.stored(bare(target), bare(key))
        call.ledger.store(bare(target), bare(key), rules.winning(call, kept, fallback))
    return call.ledger.member(target, key)


def _pop(call: Call) -> Any:
    target, key, *fallback = call.args
    member = call.ledger.member(target, key)
    result = mutations.removing(call, key)
    if result is not bare(member):
        return doubted([*fallback, result][0], doubt_of(member))
    return rules.winning(call, member, fallback) if fallback else member


def _listing(*, keys: bool, values: bool, order: Any = iter) -> Rule:
    def rule(call: Call) -> Any:
        if not isinstance(bare(call.args[0]), dict):
            return general.made_from(call)
        return rules.listing(call, order, keys=keys, values=values)

    return _by_position(rule)


_MAP_METHODS: dict[str, Rule] = {
    "copy": rules.copy,
    "items": _listing(keys=True, values=True),
    "keys": _listing(keys=True, values=False),
    "values": _listing(keys=False, values=True),
    "update": _storing(_update, only_keywords=True),
    "setdefault": _storing(_setdefault),
    "pop": _pop,
}
_LIST_METHODS: dict[str, Rule] = {
    "copy": rules.copy,
    "append": _storing(_append),
    "insert": _storing(mutations.rearranging),
    "extend": lambda call: mutations.extending(call, call.args[-1]),
}


def _method(call: Call) -> Any:
    target, name, *args = call.args
    plain, function = bare(target), call.function
    if f".{name}" in CHANGING:
        call.ledger.note_change(target)
    is_data = isinstance(plain, dict | list | tuple | str | TextLike | Absent)
    if not is_data or (isinstance(plain, dict) and callable(plain.get(name)) and not hasattr(dict, name)):
        return _traced(
            call,
            _traced(call, calls.callable_of, _traced(call, fields.field, target, name)),
            *args,
            **call.kwargs,
        )
    call = call._replace(args=(target, *args), function=lambda on, /, *a, **k: function(on, name, *a, **k))
    if name == "get" and args and isinstance(plain, dict | Absent):
        return _get(call, *call.args)
    table = _MAP_METHODS if isinstance(plain, dict) else _LIST_METHODS if isinstance(plain, list) else {}
    if f".{name}" not in CHANGING:
        return table.get(name, general.made_from)(call)
    try:
        return table.get(name, mutations.rearranging)(call)
    except (Fault, AbsentUsed):
        # The trace may go on, and then the target lacks a change that it should have had.
        causes = causes_of(union(map(call.ledger.whole, call.inputs)))
        call.ledger.doubt_throughout(plain, at_level(Level.CHOICE, causes))
        raise


def _printed(call: Call, change: Any) -> Any:
    """For what the compiler applies to a printed value. Only a macro's or a block's text is laid out."""
    value = call.args[0]
    if type(value) is not Uncertain:
        return rules.copy(call)
    result = call.run()
    is_changed = type(value.value) is Fragment and result.text != value.value.text
    return Uncertain(result, value.doubt, change(value.sketch or "") if is_changed else value.sketch)


def _at_column(call: Call) -> Any:
    text = bare(call.args[0])
    if type(text) is not Fragment or text.is_aligned or "\n---" in text.text:
        return _printed(call, str)
    return text_rules.indentation(call, 0, Fragment, moves_documents=False)


def _trim(call: Call) -> Any:
    is_laid_out = (
        len(call.inputs) == 1 and type(call.args[0]) is Uncertain and call.args[0].sketch is not None
    )
    return (
        text_rules.laid_out(call, 0, call.findings.sketcher.trimmed)
        if is_laid_out
        else general.made_from(call)
    )


def _end_line(call: Call) -> Any:
    included, column, scalar_margin = call.args
    result, sketcher = call.run(), call.findings.sketcher
    if type(included) is not Uncertain:
        return result
    sketch = included.sketch or ""
    # With no output, it is the first skipped branch that says whether the file is indented itself.
    text = included.value.text or sketcher.first_skipped(sketch)
    if moves_to_its_tag(text, column, scalar_margin):
        pad = " " * column
        sketch = sketcher.indented(
            f"\n{sketch}", "", pad, pads_blank_lines=False, moves_documents=bool(scalar_margin)
        )[1:]
    if call.kwargs:  # It follows a dash, which took the line break before it.
        is_joined = result.text and not result.text.startswith("\n")
        return Uncertain(result, included.doubt, included.sketch if is_joined else f"\n{sketch}")
    is_ended = result.text.endswith("\n") and not included.value.text.endswith("\n")
    return Uncertain(result, included.doubt, sketch + "\n" * is_ended)


def _tested(call: Call) -> Any:
    (value,) = call.inputs
    return (
        doubted(value, call.ledger.emptiness(value)) if call.run() is bare(value) else general.made_from(call)
    )


def _length(call: Call) -> Any:
    (value,), ledger, count = call.inputs, call.ledger, rules.length(call)
    if doubt := ledger.presence(value):
        count = doubted(count, changed(doubt, TO_CHOICE))
        count.counted = doubted(value, ledger.emptiness(value))
    return count


def _default(call: Call) -> Any:
    value, *fallbacks = call.inputs
    return rules.default(call, value, fallbacks)


def _combine(call: Call) -> Any:
    if any(map(doubt_of, call.kwargs.values())) or any(isinstance(bare(a), list | tuple) for a in call.args):
        return general.made_from(call)
    of_maps = call._replace(function=functools.partial(call.function, **call.kwargs), kwargs={})
    return mutations.merging(of_maps, in_place=False, last_wins=True)


def _indent(call: Call) -> Any:
    return text_rules.indentation(call, 0, Fragment) if call.args else general.made_from(call)


def _end(position: int) -> Rule:
    def rule(call: Call) -> Any:
        is_list = isinstance(bare(call.inputs[0]), list)
        return rules.read(call, call.inputs[0], [position]) if is_list else general.made_from(call)

    return _by_position(rule)


_HELPERS: dict[str, Rule] = {
    **dict.fromkeys(("default", "d"), _default),
    "optional": lambda call: as_optional(_default(call)),
    **dict.fromkeys(("deep_copy", "pick", "omit", "required", "mandatory"), rules.copy),
    "merge": lambda call: mutations.merging(call, in_place=False, last_wins=True),
    "combine": _combine,
    "with_defaults": lambda call: mutations.merging(call, in_place=False, last_wins=False),
    **dict.fromkeys(("length", "count"), _by_position(_length)),
    **dict.fromkeys(("to_yaml", "_to_yaml_for_indent"), _storing(text_rules.dumped)),
    **dict.fromkeys(("indent", "nindent"), _storing(_indent)),
    **dict.fromkeys(("dict", "namespace"), _storing(_new_map, only_keywords=True)),
    "dig": _dig_path,
    "get": lambda call: _get(call, *call.args) if len(call.args) > 1 else general.made_from(call),
    "first": _end(0),
    "last": _end(-1),
    "items": _listing(keys=True, values=True),
    "list": general.concatenation,
    **dict.fromkeys(("zip", "pairs", "unique"), general.displacing),
    **dict.fromkeys(("map", "map_values"), general.mapped),
    "format": text_rules.formatted,
    "trim": _trim,
    "_end_line": _end_line,
    "current": rules.current,
}
_TESTS: dict[str, Rule] = dict.fromkeys(
    ("defined", "undefined", "none", "string", "mapping", "list"),
    lambda call: rules.presence(call, call.args[0]),
)
# The functions that the compiler puts in.
_OPERATIONS: dict[str, Rule] = {
    **dict.fromkeys(("field", "field_1", "field_2", "field_or_none"), _field),
    **dict.fromkeys(("call_method", "call_changing_method"), _method),
    **dict.fromkeys(("items_of", "pairs_of"), _by_position(rules.copy)),
    **dict.fromkeys(("checked", "callable_of", "signal_of"), rules.copy),
    "snapshot": lambda call: _printed(call, str),
    "within_line": lambda call: _printed(call, call.findings.sketcher.without_last_break),
    "at_column": _at_column,
    "joined": lambda call: text_rules.words(call, call.args),
    "arithmetic": _arithmetic,
    "compared": _by_position(_compared),
    "unpacked": _unpacked,
    "tested": _tested,
}


@functools.cache
def rules_for(words: Vocabulary) -> Mapping[Any, Rule]:
    """By the very function that compiled code calls."""
    named = _OPERATIONS | {f"test_{name}": rule for name, rule in _TESTS.items()}
    named |= {f"{kind}_{name}": rule for name, rule in _HELPERS.items() for kind in ("filter", "function")}
    return {words.runtime[name]: rule for name, rule in named.items() if name in words.runtime}
