"""Turns Go's paths into the request into `xr`, `resources`, `connection()` and the other short names.

For example, `.observed.composite.resource.spec` becomes `xr.spec`. Each step on the way is one of the views in
`forms`. A view's own code reads `request`, in case the template uses it whole.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from fn_templating.devtools.convert.go.added import AddedKeys
from fn_templating.devtools.convert.go.forms import (
    Answer,
    Answers,
    Base64,
    Credential,
    Credentials,
    Desired,
    EncodedValues,
    Entry,
    Items,
    Observed,
    Resources,
    Root,
    SplitParts,
    TypeName,
    View,
    WrappedMembers,
    Wrapper,
)
from fn_templating.devtools.convert.jinja.containers import Member, described, list_of, map_of, member
from fn_templating.devtools.convert.jinja.defaults import Default, defaulted, unguarded
from fn_templating.devtools.convert.jinja.expression import Expr, Facts, Kind, Literal, spell
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import And, Check, Checked, Not, Or, choice
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import STRING_MAP_SCHEMA, global_named, object_schema
from fn_templating.function.request import ENVIRONMENT_KEY

# This stands in code for a value that has no Jinja spelling. A statement that still holds it is refused.
NO_SPELLING = "\0"
ANSWERS_KEY = "apiextensions.crossplane.io/extra-resources"
ROOT = global_named("request").with_form(Root())
# This variable holds the lookups whose keys are computed, each as a list.
COMPUTED = "required"


class Requirement(NamedTuple):
    """An entry of an ExtraResources document, which becomes a variable that holds a lookup()."""

    variable: str
    by_name: bool

    @property
    def items_variable(self) -> str:
        """The list with Go's wrapper around each object. It is made only if the template uses it whole."""
        return f"{self.variable}__items"


def unspelled(wrapper: Wrapper) -> Expr:
    """Return a view that can be read through, but not used whole."""
    return Expr(NO_SPELLING, form=wrapper, facts=Facts(volatile=wrapper.inside.facts.volatile))


def type_name(value: Expr, *, is_kind: bool) -> Expr:
    facts = Facts(Kind.STR, volatile=value.facts.volatile)
    return Expr(NO_SPELLING, form=TypeName(value, is_kind), facts=facts)


class Request:
    """Follows paths, knowing the XR's schema and the requirements that the template states."""

    def __init__(
        self, xr_schema: Mapping[str, Any] | None, requirements: Mapping[str, Requirement], added: AddedKeys
    ) -> None:
        self._xr = global_named("xr", schema=object_schema(xr_schema))
        self._requirements = requirements
        self.added = added

    def path(self, holder: Expr, *keys: Expr | str) -> Expr:
        for key in keys:
            holder = self._step(unguarded(holder), literal(key) if isinstance(key, str) else key)
        return holder

    def _step(self, holder: Expr, key: Expr) -> Expr:
        name = key.literal_text
        if holder.code == "context" and name == ENVIRONMENT_KEY:
            return global_named("environment")
        holder = self.added.holder_of(holder, key)
        whole = member(holder, key)
        match holder.form:
            case Root() | Observed() | Desired():
                return self._section(holder.form, name, whole)
            case WrappedMembers():
                return _wrapped_member(holder.form, key, whole)
            case Answers(others=others):
                return self._answer(key, others)
            case Wrapper():
                return _wrapper_field(holder.form, name, whole)
        return whole

    def _section(self, view: View, name: str | None, whole: Expr) -> Expr:
        """Read a field of the request itself, or of its observed or desired state."""
        match view, name:
            case Root(), "context":
                return global_named("context")
            case Root(), "observed" | "desired":
                state = Observed() if name == "observed" else Desired()
                return whole.with_facts(may_be_absent=False).with_form(state)
            case Root(), "credentials":
                return whole.with_form(Credentials(global_named("credentials")))
            case Root(), "extraResources" | "requiredResources" if self._requirements:
                return self._answers(whole)
            case Observed(), "composite":
                return whole.with_form(Entry(self._xr))
            case Observed(), "resources":
                return whole.with_form(Resources(global_named("resources", waits=True)))
            case Desired(), "resources":
                return whole.with_form(Resources(global_named("desired")))
        return whole

    def _answers(self, others: Expr) -> Expr:
        form = Answers(literal(True), others)
        if any(wanted.variable == COMPUTED for wanted in self._requirements.values()):
            return unspelled(form)
        keys = map(literal, self._requirements)
        return map_of([(key, self._answer(key, others)) for key in keys]).with_form(form)

    def _answer(self, key: Expr, others: Expr) -> Expr:
        if key.literal_text is not None and (wanted := self._requirements.get(key.literal_text)):
            found = Expr(wanted.variable, facts=Facts(waits=True, borrowed=True, may_be_absent=True))
            answer = _only_item(found) if wanted.by_name else Expr(wanted.items_variable, form=Items(found))
        elif COMPUTED in (wanted.variable for wanted in self._requirements.values()):
            answer = items(member(Expr(COMPUTED, facts=Facts(waits=True, borrowed=True)), key))
        else:
            return member(others, key)
        whole = choice(map_of([(literal("items"), answer)]), truth(answer), map_of([]))
        return whole.with_form(Answer(truth(answer), answer))


def _only_item(found: Expr) -> Expr:
    """Return the items of a requirement by name, given the result of its lookup."""
    listed = spell("[{0}] if {0} else []", found, binds=Binds.CONDITIONAL)
    return choice(list_of([item(found)]), found, list_of([])).with_form(Items(listed, only=found))


def _wrapped_member(container: WrappedMembers, key: Expr, whole: Expr) -> Expr:
    match container:
        case Resources():
            return entry(container, key, member(container.inside, key), whole)
        case Credentials():
            return whole.with_form(Credential(credential(key)))
        case Items(only=Expr() as only) if key.form == Literal(0):
            return item(only)
        case Items():
            return item(member(container.inside, key))
    return encoded(member(container.inside, key))


def _wrapper_field(wrapper: Wrapper, name: str | None, whole: Expr) -> Expr:
    match wrapper, name:
        case Entry(), "resource":
            return wrapper.inside
        case Entry(key=Expr() as key), "connectionDetails":
            return whole.with_facts(kind=Kind.DICT).with_form(EncodedValues(_connection(key)))
        case Credential(), "credentialData":
            return whole.with_form(wrapper)
        case Credential(), "data":
            return whole.with_facts(kind=Kind.DICT).with_form(EncodedValues(wrapper.inside))
        case SplitParts(), str(part) if part[:1] == "_" and part[1:].isdecimal():
            return member(wrapper.inside, literal(int(part[1:]))).with_facts(kind=Kind.STR)
        case Answer(items=found), "items":
            return found
    return whole


def _connection(key: Expr) -> Expr:
    details = spell("connection({0})", key, kind=Kind.DICT, binds=Binds.ATOM, schema=STRING_MAP_SCHEMA)
    return details.with_facts(waits=True, may_be_absent=True, borrowed=True)


def entry(resources: Resources, key: Expr, resource: Expr, whole: Expr) -> Expr:
    """Return what .observed.resources or .desired.resources has under a key. `whole` reads it from `request`."""
    if resources.inside.code == "desired":
        return whole.with_form(Entry(resource.with_facts(kind=Kind.DICT)))
    return whole.with_form(Entry(described(resource, object_schema()), key))


def items(objects: Expr) -> Expr:
    """Return the items of a requirement, given the list of their objects."""
    return unspelled(Items(objects))


def is_items(value: Expr) -> bool:
    return isinstance(unguarded(value).form, Items)


def item(found: Expr) -> Expr:
    """Return one of the items of a requirement, given its object."""
    return spell('{"resource": {0}}', found, binds=Binds.ATOM, form=Entry(described(found, object_schema())))


def credential(name: Expr) -> Expr:
    return described(member(global_named("credentials"), name), STRING_MAP_SCHEMA)


def encoded(text: Expr, *, is_explicit: bool = False) -> Expr:
    may_be_absent = text.facts.may_be_absent and not is_explicit
    form = Base64(text, is_explicit)
    return spell("{0} | b64encode", text, kind=Kind.STR, form=form, may_be_absent=may_be_absent)


def decoded(text: Expr) -> Expr:
    """Decode base64. If the text was only just encoded, both steps are left out."""
    match text.form:
        case Base64(plain):
            return plain
        case Default(value, fallback, if_empty) if fallback.is_empty or isinstance(fallback.form, Base64):
            return defaulted(
                decoded(value), fallback if fallback.is_empty else decoded(fallback), if_empty=if_empty
            )
    return spell("{0} | b64decode", text, kind=Kind.STR, may_be_absent=text.facts.may_be_absent)


def bare(value: Expr) -> Expr:
    """Return the same list or map without its members' wrappers, to count them or to ask for their keys."""
    value = unguarded(value)
    return value.form.inside if isinstance(value.form, WrappedMembers) else value


def implies(path: Expr, guard: Expr) -> bool:
    """Whether the guard only asks for something that the path reads through."""
    match guard.form:
        case Checked(Check.IN, (key, holder)) if key.kind is Kind.STR:
            guard = member(holder, key)
    return isinstance(path.form, Member) and f"{path.code}.".startswith((f"{guard.code}.", f"{guard.code}["))


def truth(value: Expr) -> Expr:
    """Return the simplest expression that is true just when the value is."""
    value = unguarded(value)
    match value.form:
        case Items(only=Expr() as inner) | Wrapper(inner) | Not(Expr(form=Not(inner))):
            return inner
        case Base64(text):
            return truth(text)
        case And(left, right):
            left, right = truth(left), truth(right)
            if implies(right, left):
                return right
            if isinstance(left.form, And) and implies(right, left.form.right):
                left = left.form.left
            return spell("{0} and {1}", left, right, binds=Binds.AND, form=And(left, right))
        case Or(left, right):
            left, right = truth(left), truth(right)
            return spell("{0} or {1}", left, right, binds=Binds.OR, form=Or(left, right))
    return value
