"""Rendering a Go template and its conversion over the same data."""

from fn_templating.data.yaml import dump
from fn_templating.devtools.convert.composition import Options, convert_file
from fn_templating.devtools.convert.differences import without_nulls
from fn_templating.devtools.convert.go.template import Setting, convert_template
from fn_templating.devtools.manifests.files import objects_in, parse_documents
from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.function.settings import Settings
from tests.devtools.kit import API, composition

SPEC = {
    "name": "Team-Alpha db",
    "region": "eu-west-1",
    "size": 3,
    "ratio": 1.5,
    "zero": 0,
    "blank": "",
    "enabled": True,
    "disabled": False,
    "zones": ["b", "a", "b"],
    "ports": [80, 443],
    "nothing": [],
    "tags": {"team": "core", "Env": "prod", "blank": ""},
    "nested": {"a": {"x": 1, "y": 0}, "l": [1]},
    "users": [{"name": "ann", "roles": ["read", "write"]}, {"name": "bo", "admin": True}],
    "script": "set -e\nrun: it\n",
}
XR = {
    "apiVersion": API,
    "kind": "XApp",
    "metadata": {"name": "shop", "labels": {"tier": "gold"}},
    "spec": SPEC,
}
SECRET_REF = {"name": "db-conn", "namespace": "ops"}
DB = {
    "apiVersion": API,
    "kind": "Db",
    "metadata": {"name": "shop-db"},
    "spec": {"writeConnectionSecretToRef": SECRET_REF},
    "status": {
        "id": "db-1",
        "port": 5432,
        "conditions": [{"type": "Ready", "status": "True", "reason": "Up"}],
    },
}
OBJECTS = [
    {"apiVersion": "v1", "kind": "Secret", "metadata": SECRET_REF, "data": {"password": "czNjcmV0"}},
    *(
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {"name": name, "namespace": "ops", "labels": {"app": "shop"}},
            "data": {"owner": f"owner-{name}"},
        }
        for name in ("a", "b")
    ),
]
CONTEXT = {"apiextensions.crossplane.io/environment": {"cluster": {"name": "blue"}}}
HEAD = (
    "{{- $spec := .observed.composite.resource.spec }}\n"
    f"apiVersion: {API}\nkind: Thing\nmetadata:\n  annotations:\n"
    '    {{ setResourceNameAnnotation "thing" }}\nspec:\n  fixed: 1\n'
)


def go_step(template, name="compose", **fields):
    source = {"source": "Inline", "inline": {"template": template}} if isinstance(template, str) else template
    given = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate", **source, **fields}
    credentials = [{"name": "db", "source": "Secret", "secretRef": SECRET_REF}]
    return {"step": name, "functionRef": {"name": "fn"}, "input": given, "credentials": credentials}


def go_composition(*steps):
    return dump(composition(*(go_step(step) if isinstance(step, str) else step for step in steps)))


def convert(text, **options):
    return convert_file(text, "c.yaml", Options(**options))


def jinja_of(template):
    converted = convert_template(template, Setting(xr_kind="XApp"))
    assert not [finding for finding in converted.findings if finding.is_refusal]
    return converted.text


def _objects(text, file="c.yaml"):
    return list(objects_in(parse_documents(text, file)))


def outcome(text, observed, file="c.yaml"):
    """What a Composition makes, or its fault as text."""
    inputs = Inputs(_objects(text, file)[0], credentials=_objects(dump(OBJECTS[0])), context=CONTEXT)
    run = inputs.pipeline(Settings(), "").run(XR, observed, Store(OBJECTS))
    if run.faults:
        return str(run.faults[0])
    conditions = [condition for condition in run.conditions if condition["type"] != "Rendered"]
    made = {"resources": run.resources, "status": run.xr.get("status", {}), "conditions": conditions}
    # As text, so that 1 is not true.
    return dump(without_nulls(made)), run.connection_details, run.unready


def assert_same(*steps, states=({}, {"db": DB})):
    text = go_composition(*steps)
    conversion = convert(text)
    assert conversion.is_complete, conversion.remarks
    for observed in states:
        wanted = outcome(text, observed)
        assert not isinstance(wanted, str), f"Go: {wanted}"
        assert outcome(conversion.text, observed) == wanted, conversion.text
