"""Small fleets, and ways to plan them from a dump."""

import json

from fn_templating.devtools.manifests.objects import (
    KEY_ANNOTATION,
    patched,
    reference,
)
from fn_templating.devtools.simulator.apply import applied
from tests.devtools.kit import (
    API,
    READY,
    composition,
    doc,
    run,
    thing,
    write,
)

DB = doc("db", "spec: {size: {{ xr.spec.size }} }")


def named(name, *steps, kind="XApp"):
    return patched(
        composition(*steps), {"metadata": {"name": name}, "spec": {"compositeTypeRef": {"kind": kind}}}
    )


def composed(owner, key, kind="Thing", api_version=API, status=READY, **fields):
    metadata = {"namespace": "team", "annotations": {KEY_ANNOTATION: key}}
    sent = thing(f"{owner}-{key}", kind, api_version, metadata, **fields)
    return applied({}, {}, sent) | {"status": status}


def family(xr, *resources, uses="app", **machinery):
    machinery |= {"compositionRef": {"name": uses}, "resourceRefs": [reference(one) for one in resources]}
    owner = {"apiVersion": API, "kind": xr["kind"], "name": xr["metadata"]["name"], "controller": True}
    owned = [patched(one, {"metadata": {"ownerReferences": [owner]}}) for one in resources]
    return [patched(xr, {"spec": {"crossplane": machinery}}), *owned]


def app(name, *resources, size=1, metadata=None, **machinery):
    xr = thing(name, "XApp", metadata={"namespace": "team", **(metadata or {})}, spec={"size": size})
    return family(xr, *(resources or [composed(name, "db", spec={"size": size})]), **machinery)


def plan(folder, template, objects, *arguments):
    given = template if isinstance(template, dict) else named("app", template)
    dump = write(folder, "dump.yaml", {"apiVersion": "v1", "items": objects, "kind": "List"})
    return run("plan", write(folder, "composition.yaml", given), "--from", dump, *arguments)


def found(*arguments):
    findings = json.loads(plan(*arguments, "--format=json").stdout)["findings"]
    return [(one["verb"], one["object"]["name"] or one["key"]) for one in findings]


NET = named("net", "{% if xr.spec.size == 1 %}\n" + doc("vpc") + "{% endif %}", kind="XNet")


def nested():
    net, vpc = family(composed("shop", "net", "XNet", spec={"size": 1}), composed("net", "vpc"), uses="net")
    return [*app("shop", net), vpc]
