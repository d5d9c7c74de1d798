"""plan reads a real API server. The objects are put there by hand, and no Composition is in use."""

import json

import pytest

from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, encoded, reference
from fn_templating.devtools.plan import api as reader
from tests.cluster.composite import COMPOSED_MANAGER
from tests.cluster.definitions import FREE_MAP, crd
from tests.cluster.kube import UNPRIVILEGED_USER, eventually
from tests.devtools.kit import composition, config_map, doc, fields, run, thing, write

API = "reading.example.org/v1"
RBAC = "rbac.authorization.k8s.io"
PASSWORD = "correct-horse-battery"
TEMPLATE = doc(
    "db",
    "spec: {size: {{ lookup('v1', 'ConfigMap', 'site', namespace=xr.metadata.namespace).data.size | int }},"
    " writeConnectionSecretToRef: {name: {{ xr.metadata.name }} } }",
    "Part",
    API,
)
CLIENT = doc("client", "spec: {url: 'db://{{ connection(\"db\").password }}'}", "Part", API)


@pytest.fixture(scope="module", autouse=True)
def kinds(api):
    for kind in ("Fleet", "Part"):
        api.define(crd(API, kind, fields(spec=FREE_MAP), namespaced=True))


@pytest.fixture
def fleet(api, namespace):
    def part(owner, key, **spec):
        metadata = {"namespace": namespace, "annotations": {KEY_ANNOTATION: key}}
        return api.apply(thing(f"{owner}-{key}", "Part", API, metadata, spec=spec), f"{COMPOSED_MANAGER}x")

    api.apply(config_map("site", namespace, size="1"))
    for name in "abcde":
        parts = [
            part(name, "db", size=1, writeConnectionSecretToRef={"name": name}),
            part(name, "client", url=f"db://{PASSWORD}"),
        ]
        ready = {
            "type": "Ready",
            "status": "True",
            "reason": "Up",
            "lastTransitionTime": "2030-01-01T00:00:00Z",
        }
        api.patch(parts[0], {"status": {"conditions": [ready]}}, subresource="status")
        spec = {
            "crossplane": {"compositionRef": {"name": "app"}, "resourceRefs": list(map(reference, parts))}
        }
        api.apply(thing(name, "Fleet", API, {"namespace": namespace, "labels": {"id": name}}, spec=spec))
        data = encoded({"password": PASSWORD.encode()})
        copy = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(data)}
        api.apply(thing(name, "Secret", "v1", {"namespace": namespace, "annotations": copy}, data=data))
    return namespace


def plan(folder, template, *arguments):
    """The source is always named, so that no default kubeconfig is read."""
    assert {"--kubeconfig", "--from"} & set(arguments)
    given = composition(template) | {"metadata": {"name": "app"}}
    given["spec"]["compositeTypeRef"] = {"apiVersion": API, "kind": "Fleet"}
    return run("plan", write(folder, "composition.yaml", given), "--format=json", *arguments)


def found(result):
    return [(one["verb"], one["object"]["name"]) for one in json.loads(result.stdout)["findings"]]


def test_it_reads_every_page_the_lookups_and_the_connection_secrets(api, fleet, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "PAGE_SIZE", 2)
    source = "--kubeconfig", api.kubeconfig(), "--context", "tests", "-n", fleet
    assert found(plan(tmp_path, TEMPLATE + CLIENT, *source)) == []
    assert found(plan(tmp_path, TEMPLATE, *source)) == [("deleted", f"{name}-client") for name in "abcde"]
    assert found(plan(tmp_path, TEMPLATE, *source, "-l", "id in (b)")) == [("deleted", "b-client")]


def test_a_snapshot_gives_the_same_plan_and_holds_no_secret(api, fleet, tmp_path):
    api.delete(thing("a-client", "Part", API, {"namespace": fleet}))
    saved = tmp_path / "fleet.yaml"
    live = plan(tmp_path, TEMPLATE + CLIENT, "--kubeconfig", api.kubeconfig(), "-n", fleet, "--save", saved)
    assert found(live) == found(plan(tmp_path, TEMPLATE + CLIENT, "--from", saved)) == [("created", "")]
    assert found(plan(tmp_path, TEMPLATE, "--from", saved)) == [("deleted", f"{n}-client") for n in "bcde"]
    assert PASSWORD not in saved.read_text()
    assert encoded({"": PASSWORD.encode()})[""] not in saved.read_text()


def test_what_it_may_not_read_is_a_fault_in_the_snapshot_too(api, fleet, tmp_path):
    user = UNPRIVILEGED_USER
    rules = [{"apiGroups": [API.partition("/")[0]], "resources": ["*"], "verbs": ["get", "list"]}]
    api.apply(thing(user, "Role", f"{RBAC}/v1", {"namespace": fleet}, rules=rules))
    role, subject = {"apiGroup": RBAC, "kind": "Role", "name": user}, {"kind": "User", "name": user}
    api.apply(
        thing(user, "RoleBinding", f"{RBAC}/v1", {"namespace": fleet}, roleRef=role, subjects=[subject])
    )
    source = "--kubeconfig", api.kubeconfig(user), "-n", fleet
    saved = tmp_path / "fleet.yaml"
    eventually(lambda: plan(tmp_path, TEMPLATE, *source).stdout)
    live = plan(tmp_path, TEMPLATE + CLIENT, *source, "--save", saved)
    assert f"cannot read Secret {fleet}/a: 403 Forbidden" in live.stdout
    for result in (live, plan(tmp_path, TEMPLATE + CLIENT, "--from", saved)):
        assert (result.exit_code, found(result)) == (1, [("failing", name) for name in "abcde"])


def test_an_unknown_context_is_named(api, tmp_path):
    result = plan(tmp_path, TEMPLATE, "--kubeconfig", api.kubeconfig(), "--context", "elsewhere")
    assert (result.exit_code, "elsewhere" in result.stderr) == (1, True)
