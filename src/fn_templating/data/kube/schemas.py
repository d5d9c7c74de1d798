"""The schemas of CRDs: finding a field in one, and what the API server makes of nulls and defaults."""

from typing import Any

from fn_templating.data.nested import at

PRESERVES_UNKNOWN = "x-kubernetes-preserve-unknown-fields"

Schema = dict[str, Any]

# Crossplane adds these fields to the status of every XRD. What is inside them is not checked here.
_CROSSPLANES_STATUS = ("conditions", "connectionDetails", "claimConditionTypes")


def member_schema(schema: object, step: str | int | None) -> Schema | None:
    """The schema of one field or item, if schema declares it.

    A step of None stands for any member, as in a loop, and finds only a schema that the members share.
    """
    if step is None:
        shared = at(schema, "items") or at(schema, "additionalProperties")
        return shared if isinstance(shared, dict) else None
    if isinstance(step, int):
        found = at(schema, "items")
    elif (found := at(schema, "properties", step)) is None:
        found = at(schema, "additionalProperties")
    return {PRESERVES_UNKNOWN: True} if found is True else found if isinstance(found, dict) else None


def with_defaults(value: Any, schema: Schema | None) -> Any:
    """Fill in a schema's defaults as the API server does.

    A default replaces a missing field, or a null that the schema does not allow. Such a null is dropped if there is
    no default. A missing map is not created just to hold the defaults of its fields.
    """
    if schema is None:
        return value
    if value is None and not schema.get("nullable"):
        value = schema.get("default")
    if isinstance(value, list):
        return [with_defaults(item, member_schema(schema, 0)) for item in value]
    if not isinstance(value, dict):
        return value
    declared = schema.get("properties")
    defaults = (
        {name: at(declared, name, "default") for name in declared} if isinstance(declared, dict) else {}
    )
    filled = {}
    for name, member in ({k: v for k, v in defaults.items() if v is not None} | value).items():
        below = member_schema(schema, name)
        member = with_defaults(member, below)
        if member is not None or below is None or below.get("nullable"):
            filled[name] = member
    return filled


def refuses_null(schema: object) -> bool:
    is_typed = at(schema, "type") is not None
    return is_typed and not at(schema, "nullable") and at(schema, "default") is None


def status_schema(declared: object) -> Schema:
    """Return the schema that Crossplane gives an XR's status, from the one that its XRD declares.

    Crossplane copies the declared fields, but not a setting on the status itself that allows unknown fields.
    """
    properties = {**(at(declared, "properties") or {})}
    properties |= {name: {PRESERVES_UNKNOWN: True} for name in _CROSSPLANES_STATUS}
    return {"type": "object", "properties": properties, "required": at(declared, "required") or []}
