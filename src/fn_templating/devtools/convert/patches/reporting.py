"""Writes what a step reports about a live resource: whether it is ready, and its connection details."""

from functools import partial

from fn_templating.devtools.convert.jinja.containers import described, member
from fn_templating.devtools.convert.jinja.expression import Expr, Kind, spell
from fn_templating.devtools.convert.jinja.literals import literal
from fn_templating.devtools.convert.jinja.logic import Check, all_of, choice, tested
from fn_templating.devtools.convert.jinja.precedence import Binds
from fn_templating.devtools.convert.jinja.scope import STRING_MAP_SCHEMA, global_named, object_schema
from fn_templating.devtools.convert.jinja.strings import concat
from fn_templating.devtools.convert.patches import model
from fn_templating.devtools.convert.patches.model import given, path_of
from fn_templating.devtools.convert.patches.transforms import text_or_json
from fn_templating.devtools.convert.patches.tree import Map, Node, Value, over, put, read, value_of
from fn_templating.templates.documents.annotations import NAME


def observed(key: str) -> Value:
    found = described(member(global_named("resources", waits=True), literal(key)), object_schema())
    return Value(found, (tested(Check.DEFINED, found),))


def _field(holder: Value, path: str) -> Value:
    return value_of(given(read(holder, path_of(path)), path))


def readiness(resource: model.Resource) -> Expr | None:
    """Return the value of the ready annotation, or None if the Ready condition decides."""
    checks = resource.readiness_checks
    if all(check.type == "MatchCondition" and check.match_condition == model.Condition() for check in checks):
        return None
    # The function never says that a resource is not ready, so that a later step can still say that it is.
    tests = all_of(*(_passes(observed(resource.name), check) for check in checks))
    return choice(literal("True"), tests, literal("Unspecified"))


def _passes(live: Value, check: model.ReadinessCheck) -> Expr:
    if check.type == "None":
        return live.test
    if check.type == "MatchCondition":
        wanted = check.match_condition
        status = spell("condition({0}, {1}).status", live.expr, literal(wanted.type), binds=Binds.ATOM)
        if wanted.status != "Unknown":
            return tested(Check.EQUAL, status, literal(wanted.status))
        unknown = literal("Unknown")
        return all_of(live.test, tested(Check.EQUAL, spell("{0} | default({1})", status, unknown), unknown))
    field = _field(live, given(check.field_path, "fieldPath"))
    match check.type:
        case "NonEmpty":
            return field.test
        case "MatchString":
            return tested(Check.EQUAL, field.expr, literal(given(check.match_string, "matchString")))
        case "MatchInteger":
            return tested(Check.EQUAL, field.expr, literal(given(check.match_integer, "matchInteger")))
    return tested(Check.EQUAL, field.expr, literal(check.type == "MatchTrue"))


def with_details(details: Node, resource: model.Resource) -> Node:
    """Add the resource's connection details. It gives none until it exists."""
    live = observed(resource.name)
    for detail in resource.connection_details:
        if detail.type == "FromValue":
            value = live.then(literal(given(detail.value, "value")), guards_itself=False)
        elif detail.type == "FromFieldPath":
            field = _field(live, given(detail.from_field_path, "fromFieldPath"))
            value = field.then(text_or_json(field.expr), guards_itself=field.expr.kind is Kind.STR)
        else:
            secret = spell("connection({0})", literal(resource.name), binds=Binds.ATOM, waits=True)
            key = given(detail.from_connection_secret_key, "fromConnectionSecretKey")
            found = member(described(secret, STRING_MAP_SCHEMA), literal(key))
            # A value that is not text is absent. With this test it is a fault, and is not dropped in silence.
            value = Value(found, (tested(Check.IN, literal(key), secret),), guards_itself=False)
        details = put(details, (detail.name,), partial(over, value))
    return details


def secret_metadata(xr: Expr, reference: model.SecretReference) -> Map:
    """Return the key and the name that the function gives the connection Secret of a v2 XR."""
    key = concat(_field(Value(xr), "metadata.name").expr, literal("-connection-secret"))
    entries: dict[str, Node] = {"annotations": Map({NAME: Value(key)})}
    for name, text in (("name", reference.name), ("namespace", reference.namespace)):
        if text:
            entries[name] = _field(Value(xr), f"spec.writeConnectionSecretToRef.{name}").or_else(
                Value(literal(text))
            )
    return Map(entries)
