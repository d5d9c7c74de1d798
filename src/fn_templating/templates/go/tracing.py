"""Which rule follows doubt through each Go function. Any that is not here gets the safe default."""

from collections.abc import Mapping
from typing import Any

from fn_templating.data.nested import at
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.go import calls, fields, runtime, signatures
from fn_templating.templates.go.functions.casts import to_string
from fn_templating.templates.outline.branches import GO_NAME_ENTRY
from fn_templating.templates.outline.operations import go_name
from fn_templating.templates.tracing import general, mutations, rules, text_rules
from fn_templating.templates.tracing.doubt import TO_CHOICE, Uncertain, bare, changed, doubt_of, doubted
from fn_templating.templates.tracing.general import Call, Rule


def _in_request(*path: str | None) -> Rule:
    """For a function that takes the request and a name, which None stands for in the path."""
    return lambda call: rules.read(call, call.args[0], [call.args[1] if key is None else key for key in path])


def _extra_resources(call: Call) -> Any:
    request = bare(call.args[0])
    is_required = isinstance(
        request.get("requiredResources", {}).get(bare(call.args[1]), {}).get("items"), list
    )
    return _in_request("requiredResources" if is_required else "extraResources", None, "items")(call)


def _condition(call: Call) -> Any:
    """getResourceCondition, of a resource or of an entry that holds one. Only the status counts."""
    name, given = call.args
    ledger = call.ledger
    resource = ledger.member(given, "resource") if at(bare(given), "resource") else given
    doubt = ledger.whole(ledger.member(resource, "status")) | doubt_of(name)
    return doubted(call.run(), changed(doubt, TO_CHOICE))


def _dict(call: Call) -> Any:
    keys = [doubted(to_string(bare(key)), doubt_of(key)) for key in call.args[::2]]
    return mutations.store_all(call.ledger, call.run(), zip(keys, call.args[1::2], strict=False))


def _lengthened(call: Call) -> Any:
    """append and prepend, whose second argument is one item."""
    items, item = call.args
    listed = mutations.store_all(call.ledger, [bare(item)], [(0, item)])
    function = call.function
    return general.concatenation(call._replace(args=(items, listed), function=lambda a, b: function(a, b[0])))


def _set(call: Call) -> Any:
    mutations.setting(call, [(call.args[1], call.args[2])])
    return call.args[0]


def _unset(call: Call) -> Any:
    mutations.removing(call, call.args[1])
    return call.args[0]


def _equality(call: Call) -> Any:
    if len(call.args) > 2:
        return general.made_from(call)
    return rules.comparison(call, *call.args, is_equality=True)


def _in_key_order(source: Any) -> Any:
    return sorted(source) if isinstance(source, dict) else range(len(source))


def _name_annotation(call: Call) -> Any:
    result, name = call.run(), call.findings.sketcher.sketched(call.args[0])
    return (
        Uncertain(result, name.doubt, f"{GO_NAME_ENTRY}{name.sketch}") if type(name) is Uncertain else result
    )


def _as_text(call: Call) -> Any:
    """A conversion to text, which keeps the sketch of a string or of a macro's output."""
    value = call.args[0]
    has_sketch = type(value) is Uncertain and value.sketch is not None
    return Uncertain(call.run(), value.doubt, value.sketch) if has_sketch else general.made_from(call)


def _trim(call: Call) -> Any:
    has_sketch = type(call.args[0]) is Uncertain and call.args[0].sketch is not None
    return (
        text_rules.laid_out(call, 0, call.findings.sketcher.trimmed)
        if has_sketch
        else general.made_from(call)
    )


def _boxed_key(boxes: Any, keys: tuple[str, ...]) -> str:
    return next((key for key in keys if key in boxes), keys[0])


def _store(call: Call, key: str, value: Any) -> Any:
    mutations.setting(call, [(key, value)])
    return value


_FUNCTIONS: dict[str, Rule] = {
    **dict.fromkeys(("index", "get"), lambda call: rules.read(call, call.args[0], call.args[1:])),
    **dict.fromkeys(("deepCopy", "pick", "omit"), rules.copy),
    "merge": lambda call: mutations.merging(call, in_place=True, last_wins=False),
    "mergeOverwrite": lambda call: mutations.merging(call, in_place=True, last_wins=True),
    **dict.fromkeys(("append", "push", "prepend"), _lengthened),
    **dict.fromkeys(
        ("list", "tuple"), lambda call: mutations.store_all(call.ledger, call.run(), enumerate(call.args))
    ),
    **dict.fromkeys(("eq", "ne"), _equality),
    **dict.fromkeys(
        ("lt", "le", "gt", "ge"), lambda call: rules.comparison(call, *call.args, is_equality=False)
    ),
    **dict.fromkeys(("kindIs", "typeIs"), lambda call: rules.presence(call, call.args[1])),
    **dict.fromkeys(("indent", "nindent"), lambda call: text_rules.indentation(call, 1, str)),
    **dict.fromkeys(("toJson", "toRawJson", "toPrettyJson"), text_rules.dumped),
    "dig": lambda call: rules.read(call, call.args[-1], call.args[:-2], call.args[-2]),
    "first": lambda call: rules.read(call, call.args[0], [0]),
    "last": lambda call: rules.read(call, call.args[0], [-1]),
    "getCompositeResource": _in_request("observed", "composite", "resource"),
    "getComposedResource": _in_request("observed", "resources", None, "resource"),
    "getComposedConnectionDetails": _in_request("observed", "resources", None, "connectionDetails"),
    "getCredentialData": _in_request("credentials", None, "credentialData", "data"),
    "getResourceCondition": _condition,
    "getExtraResources": _extra_resources,
    "getExtraResourcesFromContext": _in_request("context", EXTRA_RESOURCES, None, "items"),
    "setResourceNameAnnotation": _name_annotation,
    "default": lambda call: rules.default(call, [*call.args[1:], None][0], call.args[:1]),
    "coalesce": lambda call: rules.default(call, call.args[0], call.args[1:]),
    "ternary": lambda call: rules.either(call, call.args[2], call.args[:2]),
    "empty": lambda call: rules.truth(call, call.args[0]),
    "hasKey": lambda call: rules.membership(call, *call.args),
    "len": rules.length,
    "dict": _dict,
    "set": _set,
    "unset": _unset,
    "concat": general.concatenation,
    "sortAlpha": mutations.rearranging,
    "printf": text_rules.formatted,
    "toYaml": lambda call: text_rules.dumped(call, "\n"),
    "toString": _as_text,
    "trim": _trim,
    "current": rules.current,
}
_BY_GO_NAME = {go_name(name): rule for name, rule in _FUNCTIONS.items()}

# By the very function that compiled code calls.
RULES: Mapping[Any, Rule] = {
    **{
        getattr(calls, calls.PREFIX + name): _BY_GO_NAME[go_name(name)]
        for name in calls.NAMES
        if go_name(name) in _BY_GO_NAME
    },
    **dict.fromkeys(
        (fields.read, fields.read_1, fields.read_2, fields.read_3),
        lambda call: rules.read(call, call.args[0], call.args[2:]),
    ),
    fields.read_argument: lambda call: rules.read(call, call.args[2], call.args[4:]),
    signatures.argument: rules.copy,
    str: _as_text,
    runtime.show: _as_text,
    runtime.items: lambda call: rules.listing(call, _in_key_order, keys=False, values=True),
    runtime.pairs: lambda call: rules.listing(call, _in_key_order, keys=True, values=True),
    runtime.last_of: lambda call: call.args[-1],
    runtime.forget: rules.unaffected,
    runtime.load: lambda call: rules.read(call, call.args[0], [_boxed_key(call.args[0], call.args[1:])]),
    runtime.store: lambda call: _store(call, call.args[1], call.args[2]),
    runtime.replace_variable: lambda call: _store(
        call, _boxed_key(call.args[0], call.args[2:]), call.args[1]
    ),
}
