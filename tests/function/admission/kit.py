"""Live objects and schemas for the tests of what the API server would refuse."""

import itertools

from tests.harness import API, XR, thing

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
TEXT_MAP = {"type": "object", "additionalProperties": TEXT}
FREE_MAP = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
CROSSPLANE_API = "apiextensions.crossplane.io/v1"
_numbers = itertools.count()


def fields(required=(), **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def field_set(value):
    """Lists of named items merge by name, and others are atomic."""
    if isinstance(value, list) and value and all(isinstance(item, dict) and "name" in item for item in value):
        return {f'k:{{"name":"{item["name"]}"}}': {".": {}, **field_set(item)} for item in value}
    return {f"f:{key}": field_set(member) for key, member in value.items()} if isinstance(value, dict) else {}


def applied(spec, ours=None, theirs=None, **more):
    """A live resource. Crossplane owns all of spec, or else ours."""
    owners = {
        "apiextensions.crossplane.io/composed/1": spec if ours is None else ours,
        "provider": theirs or {},
    }
    managed = [{"manager": name, "fieldsV1": field_set({"spec": part})} for name, part in owners.items()]
    return thing(metadata={"managedFields": managed}, spec=spec, **more)


def stored(status=None, revision=None):
    """An XR in a cluster, whose pipeline wrote this status. No two are the same XR."""
    managed = [
        {"manager": "apiextensions.crossplane.io/composite", "fieldsV1": field_set({"status": status or {}})}
    ]
    metadata = XR["metadata"] | {
        "uid": f"uid-{next(_numbers)}",
        "resourceVersion": "7",
        "managedFields": managed,
    }
    spec = {"compositionRevisionRef": {"name": revision["metadata"]["name"]}} if revision else {}
    return {"metadata": metadata, "spec": spec, "status": status or {}}


def revision_of(own, **later):
    """A pipeline of one step of ours, and then by each function's name its input."""
    steps = [
        {"step": name, "functionRef": {"name": name}, "input": given}
        for name, given in [("ours", own), *later.items()]
    ]
    steps = [
        step | {"functionRef": {"name": step["functionRef"]["name"].replace("_", "-")}} for step in steps
    ]
    return thing(
        "CompositionRevision",
        CROSSPLANE_API,
        metadata={"name": f"app-{next(_numbers)}"},
        spec={"pipeline": steps},
    )


def xrd_of(status, plural="xapps"):
    group, version = API.split("/")
    versions = [{"name": "v0"}, {"name": version, "schema": {"openAPIV3Schema": fields(status=status)}}]
    spec = {"group": group, "names": {"kind": XR["kind"]}, "versions": versions}
    return thing(
        "CompositeResourceDefinition", CROSSPLANE_API, metadata={"name": f"{plural}.{group}"}, spec=spec
    )
