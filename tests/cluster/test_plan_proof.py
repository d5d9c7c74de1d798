"""Under Crossplane's own controller, a plan names exactly the objects that are then written or deleted."""

import itertools
import json

import pytest

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, Identity, identity, patched, without
from tests.cluster.definitions import TEXT
from tests.cluster.kube import eventually
from tests.cluster.programs import needed
from tests.devtools.kit import composition, doc, fields, run, step, thing, write, xrd
from tests.harness import go, go_doc

API = "plan.example.org/v1"
DNS = "route53.aws.m.upbound.io/v1beta1"
KINDS = [
    (API, "Site"),
    (API, "Zone"),
    (DNS, "Record"),
    ("v1", "ConfigMap"),
    ("v1", "Secret"),
    ("apps/v1", "Deployment"),
]
_numbers = itertools.count(1)

RECORD = doc(
    "record",
    "spec: {managementPolicies: [Observe], forProvider: {ttl: 60, records: [a, b], tags: {team: a, env: b}}}",
    "Record",
    DNS,
)
SETTINGS = doc("settings", "data: {colour: red}", "ConfigMap", "v1")
ZONE = doc("zone", "spec: {size: 2, crossplane: {compositionRef: {name: ZONE}}}", "Zone", API)
WEB = doc(
    "web",
    """spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: 'web:1', ports: [{containerPort: 80}], env: [{name: A, value: a}, {name: B, value: b}]}""",
    "Deployment",
    "apps/v1",
)
SITE = (
    RECORD
    + SETTINGS
    + ZONE
    + WEB
    + doc("login", "stringData: {user: administrator}", "Secret", "v1")
    + f"---\n{{apiVersion: {API}, kind: Site, status: {{url: first, owner: me}}}}\n"
)
SHARDS = (
    "{% for n in range(xr.spec.size) %}\n"
    + doc("shard-{{ n }}", "data: {a: b}", "ConfigMap", "v1")
    + "{% endfor %}"
)
PREVIOUS = "name: 'config', templating.fn.crossplane.io/previous-name: settings"

# The text to replace in the site's template, its replacement, and what the cluster then does.
EDITS = {
    "nothing": ("ttl: 60", "ttl:  60", ""),
    "a field": ("ttl: 60", "ttl: 30", "changed record"),
    "a removed field": (", env: b", "", "changed record"),
    "a list": ("[a, b]", "[b]", "changed record"),
    "an item of a keyed list": (", {name: B, value: b}", "", "changed web"),
    "a field that falls back to its default": ("managementPolicies: [Observe], ", "", "changed record"),
    "a default spelled out": (
        "forProvider: {ttl",
        "providerConfigRef: {name: default}, forProvider: {ttl",
        "",
    ),
    "a default of Kubernetes spelled out": ("containerPort: 80", "containerPort: 80, protocol: TCP", ""),
    "a secret": ("administrator", "somebody-else", "changed login"),
    "a removal": (SETTINGS, "", "deleted settings"),
    "a rename": ("name: 'settings'", "name: 'config'", "created config, deleted settings"),
    "a rename with previous-name": ("name: 'settings'", PREVIOUS, ""),
    "the status": ("url: first", "url: second", "changed Site"),
    "a removed field of the status": (", owner: me", "", "changed Site"),
    "a nested XR shrinks": ("size: 2", "size: 1", "changed zone, deleted shard-1"),
    "a nested XR grows": ("size: 2", "size: 3", "changed zone, created shard-2"),
    "a nested XR goes": (ZONE, "", "deleted shard-0, deleted shard-1, deleted zone"),
}


@pytest.fixture(scope="module")
def kinds(installed):
    if not installed.is_real or installed.is_v1:
        pytest.skip("it needs the real controller of Crossplane v2")
    for kind in ("Site", "Zone"):
        definition = xrd("Namespaced", status=fields(url=TEXT, owner=TEXT))
        installed.define(
            patched(definition, {"spec": {"group": API.partition("/")[0], "names": {"kind": kind}}})
        )


def composition_of(kind, template, name=None):
    given = patched(composition(template), {"spec": {"compositeTypeRef": {"apiVersion": API, "kind": kind}}})
    return given | {"metadata": {"name": name}}


def objects(api, namespace):
    """By key and UID, what each object holds, without bookkeeping and conditions."""
    found = {}
    for one in (one for kind in KINDS for one in api.list(Identity(*kind, namespace, ""), {})):
        metadata = one["metadata"]
        key = at(metadata, "annotations", KEY_ANNOTATION) or one["kind"]
        content = patched(
            without(one, "metadata"), {"spec": {"crossplane": None}, "status": {"conditions": None}}
        )
        found[key, metadata["uid"]] = content | {"labels": metadata.get("labels")}
    return found


def writes(before, after):
    return {
        *(f"deleted {key}" for key, _ in before.keys() - after.keys()),
        *(f"created {key}" for key, _ in after.keys() - before.keys()),
        *(f"changed {key[0]}" for key in before.keys() & after.keys() if before[key] != after[key]),
    }


@pytest.mark.parametrize(("old", "new", "expected"), EDITS.values(), ids=EDITS)
def test_a_plan_names_what_is_then_written(kinds, crossplane, api, namespace, tmp_path, old, new, expected):
    zone = api.apply(composition_of("Zone", SHARDS, f"zone-{next(_numbers)}"))
    template, edited = (text.replace("ZONE", identity(zone).name) for text in (SITE, SITE.replace(old, new)))
    assert template != edited
    site = crossplane.compose(
        thing("site", "Site", API, {"namespace": namespace}, spec={}), composition_of("Site", template)
    )
    eventually(lambda: "shard-1" in {key for key, _ in objects(api, namespace)})
    site.settle()
    before = objects(api, namespace)

    change = composition_of("Site", edited, site.xr["spec"]["crossplane"]["compositionRef"]["name"])
    arguments = "plan", write(tmp_path, "composition.yaml", change), "-n", namespace, "--format=json"
    result = run(*arguments, "--kubeconfig", api.kubeconfig())
    assert result.exit_code == 0, result.output
    assert objects(api, namespace) == before
    planned = {
        f"{one['verb']} {one['key'].rpartition('/')[2] or 'Site'}"
        for one in json.loads(result.stdout)["findings"]
    }

    site.use(change)
    site.settle()
    expected = set(filter(None, expected.split(", ")))
    # The garbage collector takes its time.
    eventually(lambda: writes(before, objects(api, namespace)) >= expected, seconds=45)
    assert planned == writes(before, objects(api, namespace)) == expected, result.stdout


def test_a_plan_shows_that_leaving_function_go_templating_changes_nothing(
    kinds, crossplane, api, namespace, tmp_path
):
    needed("FUNCTION_GO_TEMPLATING")
    body = "data: {owner: {{ .observed.composite.resource.metadata.name | quote }} }"
    ours = step("") | {"input": go(go_doc("settings", body, "ConfigMap", "v1"))}
    theirs = ours | {"functionRef": {"name": "function-go-templating"}}
    site = crossplane.compose(
        thing("site", "Site", API, {"namespace": namespace}, spec={}), composition_of("Site", theirs)
    )
    site.settle()
    before = objects(api, namespace)
    assert {key for key, _ in before} == {"Site", "settings"}
    change = composition_of("Site", ours, site.xr["spec"]["crossplane"]["compositionRef"]["name"])
    result = run(
        "plan", write(tmp_path, "composition.yaml", change), "-n", namespace, "--kubeconfig", api.kubeconfig()
    )
    assert result.stdout == "Plan for 1 XR: no changes.\n"
    site.use(change)
    site.settle()
    assert objects(api, namespace) == before
