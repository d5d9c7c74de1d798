"""A resource that is held back is sent so that the API server writes nothing, on its own managedFields."""

from typing import NamedTuple

import pytest

from fn_templating.data.nested import at
from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import patched, secret_data, without
from fn_templating.templates.documents.annotations import PROTECT
from tests.cluster import definitions
from tests.cluster.composite import COMPOSED_MANAGER, assert_unwritten
from tests.cluster.definitions import FREE_MAP, TEXT
from tests.devtools.kit import API, XR, composition, doc, fields, xr_status, xrd


class Case(NamedTuple):
    kind: str
    api_version: str
    body: str
    # What another manager then adds.
    patch: str
    style: str = "strategic-merge"


DEPLOYMENT = """
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      securityContext: {}
      nodeSelector: {disk: ssd}
      tolerations: [{key: spot, operator: Exists}]
      volumes: [{name: scratch, emptyDir: {}}, {name: keys, secret: {secretName: keys}}]
      containers:
      - name: web
        image: web:1
        args: [--b, --a]
        resources: {}
        ports: [{containerPort: 9090}, {containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]
        volumeMounts: [{name: scratch, mountPath: /scratch}]
        env:
        - {name: Z, value: z}
        - {name: A, value: $(Z)}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - name: agent
        image: agent:1
        resources: {limits: {cpu: 0.5, memory: 1024Mi}}
        readinessProbe: {httpGet: {port: 80}}
"""
CASES = {
    "a Deployment that was scaled and given a sidecar": Case(
        "Deployment",
        "apps/v1",
        DEPLOYMENT,
        """
        spec:
          replicas: 7
          template:
            metadata: {annotations: {restartedAt: today}}
            spec:
              securityContext: {runAsUser: 7}
              containers:
              - {name: proxy, image: "proxy:1"}
              - {name: web, env: [{name: INJECTED, value: x}], resources: {requests: {cpu: 1}}}
        """,
    ),
    "a Deployment that was only annotated": Case(
        "Deployment",
        "apps/v1",
        DEPLOYMENT,
        "metadata: {annotations: {deployment.kubernetes.io/revision: '1'}}",
    ),
    "a StatefulSet with claims": Case(
        "StatefulSet",
        "apps/v1",
        DEPLOYMENT
        + """
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
""",
        "spec: {replicas: 3}",
    ),
    "a Job, whose selector is generated": Case(
        "Job",
        "batch/v1",
        "spec: {template: {spec: {restartPolicy: Never, containers: [{name: once, image: 'once:1'}]}}}",
        "spec: {suspend: true}",
    ),
    "a Service with allocated ports and addresses": Case(
        "Service",
        "v1",
        "spec: {type: NodePort, selector: {app: shop}, ports: [{name: b, port: 443}, {name: a, port: 80}]}",
        "spec: {ports: [{name: metrics, port: 9090}]}",
    ),
    "a Secret with stringData": Case(
        "Secret",
        "v1",
        "stringData: {user: åsa, empty: ''}\ndata: {binary: /w==}",
        "stringData: {token: theirs}",
    ),
    "a ConfigMap": Case("ConfigMap", "v1", "data: {a.b: '1', empty: ''}", "data: {theirs: x}"),
    "a ConfigMap that only others fill": Case("ConfigMap", "v1", "data: {}", "data: {theirs: x}"),
    "a NetworkPolicy of empty maps": Case(
        "NetworkPolicy",
        "networking.k8s.io/v1",
        "spec: {podSelector: {}, ingress: [{}]}",
        "metadata: {labels: {theirs: x}}",
    ),
    "a Role, whose rules are atomic": Case(
        "Role",
        "rbac.authorization.k8s.io/v1",
        "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]",
        "metadata: {finalizers: [example.org/theirs]}",
    ),
    "a custom resource with every kind of list and map": Case(
        "Thing",
        API,
        """
spec:
  atomic: {a: x}
  set: [b, a]
  keyed: [{port: 2}, {port: 1, protocol: UDP}]
  free: {list: [{a: 1}], none: [], filled: {}, nothing: null, ratio: 0.5, "no": false, deep: {ours: 0}}
""",
        """
        - {op: add, path: /spec/set/-, value: theirs}
        - {op: add, path: /spec/keyed/-, value: {port: 3}}
        - {op: add, path: /spec/keyed/0/note, value: theirs}
        - {op: add, path: /spec/free/filled/theirs, value: x}
        - {op: add, path: /spec/free/deep/theirs, value: x}
        """,
        "json",
    ),
}
# The document is there while the source has status.id.
HOLDS = {
    "wait": "{document}{{% if not resources.source.status.id %}}{{{{ wait('the id') }}}}{{% endif %}}",
    "guard": "{{% if resources.source.status.id %}}\n{document}{{% endif %}}",
}


@pytest.fixture(scope="module", autouse=True)
def _defined(api, installed):
    if installed.is_v1:
        pytest.skip("Crossplane v1 cannot compose a namespaced resource")
    item = fields(port={"type": "integer"}, protocol=TEXT | {"default": "TCP"}, note=TEXT)
    spec = fields(
        atomic=fields(a=TEXT) | {"x-kubernetes-map-type": "atomic"},
        set={"type": "array", "items": TEXT, "x-kubernetes-list-type": "set"},
        keyed={
            "type": "array",
            "items": item | {"required": ["port"]},
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["port", "protocol"],
        },
        defaulted=fields(size=TEXT | {"default": "small"}),
        free=FREE_MAP,
    )
    api.define(definitions.crd(API, "Thing", fields(spec=spec, status=FREE_MAP), namespaced=True))
    installed.permit(
        "kept", ["", "apps", "batch", "example.org", "networking.k8s.io", "rbac.authorization.k8s.io"]
    )
    installed.define(xrd("Namespaced", status=fields(seen=FREE_MAP)))


def composed(crossplane, namespace, template, **status):
    """An XR of the template and of a resource, `source`, that has this status."""
    xr = patched(XR, {"metadata": {"namespace": namespace}})
    composite = crossplane.compose(xr, composition(doc("source") + template))
    composite.settle()
    set_source(composite, **status)
    return composite


def set_source(composite, **status):
    composite.set_status("source", status)
    composite.settle()


def owned(thing):
    (entry,) = (e for e in thing["metadata"]["managedFields"] if e["manager"].startswith(COMPOSED_MANAGER))
    return entry["fieldsV1"]


def shared_with_another_manager(crossplane, namespace, case, hold):
    template = HOLDS[hold].format(document=doc("held", case.body, case.kind, case.api_version))
    composite = composed(crossplane, namespace, template, id="1")
    composite.api.patch(composite.resources()["held"], *load_all(case.patch), "other", style=case.style)
    composite.settle()
    return composite


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_keeping_writes_nothing_and_takes_over_no_field(crossplane, namespace, case, hold):
    composite = shared_with_another_manager(crossplane, namespace, case, hold)
    before = composite.resources()["held"]
    set_source(composite)
    assert "held" in composite.condition("Rendered")["message"]
    assert_unwritten(before, composite.resources()["held"])
    set_source(composite, id="1")
    assert composite.condition("Rendered")["reason"] == "Complete"
    assert_unwritten(before, composite.resources()["held"])


_EMPTY_STRING = Case(
    "Deployment", "apps/v1", DEPLOYMENT.replace("value: z", "value: ''"), "spec: {replicas: 7}"
)
_ONLY_DEFAULTS = Case("Thing", API, "spec: {defaulted: {}}", "metadata: {labels: {theirs: x}}", "merge")


@pytest.mark.parametrize(
    ("case", "hold"),
    [
        pytest.param(_EMPTY_STRING, "wait", id="an empty string that is not stored"),
        pytest.param(_ONLY_DEFAULTS, "wait", id="an empty map with defaults"),
        pytest.param(_ONLY_DEFAULTS, "guard", id="the same, under a guard"),
    ],
)
def test_where_the_applied_value_cannot_be_read_back_at_most_its_owner_changes(
    crossplane, namespace, case, hold
):
    composite = shared_with_another_manager(crossplane, namespace, case, hold)
    before = composite.resources()["held"]
    for status in ({}, {"id": "1"}):
        set_source(composite, **status)
        after = composite.resources()["held"]
        assert after["spec"] == before["spec"]
        assert after["metadata"]["generation"] == before["metadata"]["generation"]
    assert owned(after) == owned(before)


def test_a_plain_copy_would_take_over_the_fields_of_others(crossplane, namespace):
    """So these cases do tell keeping from copying."""
    composite = shared_with_another_manager(crossplane, namespace, next(iter(CASES.values())), "wait")
    before = composite.resources()["held"]
    copy = patched(without(before, "status"), {"metadata": {"managedFields": None}})
    (manager,) = (e["manager"] for e in before["metadata"]["managedFields"] if e["operation"] == "Apply")
    assert at(owned(before), "f:spec", "f:replicas") is None
    assert at(owned(composite.api.apply(copy, manager)), "f:spec", "f:replicas") == {}


@pytest.mark.parametrize(
    ("kind", "api_version", "body", "theirs"),
    [
        ("Secret", "v1", "stringData: {id: {{ source.id }} }", {"stringData": {"theirs": "x"}}),
        ("Secret", "v1", "stringData: {{ source.map }}", {"stringData": {"theirs": "x"}}),
        ("Secret", "v1", "data: {id: {{ source.id | b64encode }} }", {"stringData": {"theirs": "x"}}),
        ("ConfigMap", "v1", "data: {{ source.map }}", {"data": {"theirs": "x"}}),
        ("Service", "v1", "spec: {selector: {{ source.map }}, ports: [{port: 80}]}", {}),
        ("Service", "v1", "spec: {ports: {{ source.ports }} }", {}),
        ("Service", "v1", "spec: {ports: [{port: {{ source.ports[0].port }} }]}", {}),
        ("Thing", API, "spec: {atomic: {{ source.map }} }", {}),
        ("Thing", API, "spec: {free: {{ source.map }} }", {"spec": {"free": {"theirs": "x"}}}),
    ],
)
def test_a_value_that_vanishes_writes_nothing(crossplane, namespace, kind, api_version, body, theirs):
    template = "{% set source = resources.source.status %}\n" + doc("held", body, kind, api_version)
    composite = composed(crossplane, namespace, template, id="1", map={"a": "x"}, ports=[{"port": 80}])
    before = composite.api.patch(
        composite.resources()["held"], theirs or {"metadata": {"labels": {"theirs": "x"}}}, "other"
    )
    set_source(composite)
    assert "held waits" in composite.condition("Rendered")["message"]
    assert_unwritten(before, composite.resources()["held"])


def test_a_secret_is_edited_while_one_of_its_values_waits(crossplane, namespace):
    body = "stringData: {id: {{ resources.source.status.id }}, size: {{ xr.spec.size }} }"
    composite = composed(crossplane, namespace, doc("held", body, "Secret", "v1"), id="1")
    set_source(composite)
    composite.edit(size=3)
    composite.settle()
    assert secret_data(composite.resources()["held"]) == {"id": b"1", "size": b"3"}


def test_an_edit_removes_a_field_while_another_one_waits(crossplane, namespace):
    body = "spec: {set: [{{ resources.source.status.id }}], free: {{ {'a': 1} if xr.spec.size }} }"
    composite = composed(crossplane, namespace, doc("held", body), id="1")
    set_source(composite)
    assert composite.resources()["held"]["spec"] == {"set": ["1"], "free": {"a": 1}}
    composite.edit(size=0)
    composite.settle()
    assert composite.resources()["held"]["spec"] == {"set": ["1"]}


def test_a_field_that_was_held_can_still_be_removed(crossplane, namespace):
    body = "spec: {set: [a], free: {{ {'a': 1} if resources.source.status.id }} }"
    composite = composed(crossplane, namespace, doc("held", body), id="1")
    set_source(composite)
    assert composite.resources()["held"]["spec"] == {"set": ["a"], "free": {"a": 1}}
    set_source(composite, other="1")
    assert composite.resources()["held"]["spec"] == {"set": ["a"]}


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        (
            "a Deployment that was scaled and given a sidecar",
            "image: web:1",
            "image: {{ id | default('x') }}",
        ),
        (
            "a Deployment that was scaled and given a sidecar",
            "[--b, --a]",
            "{{ ['b', 'a'] if id else ['b'] }}",
        ),
        (
            "a Deployment that was scaled and given a sidecar",
            "        - {name: A, value: $(Z)}\n",
            "        {% if id %}\n        - {name: A, value: $(Z)}\n        {% endif %}\n",
        ),
        ("a Service with allocated ports and addresses", "port: 443", "port: {{ 443 if id else 444 }} "),
        ("a Secret with stringData", "åsa", "{{ id | default('nobody') }}"),
        ("a ConfigMap", "'1'", "{{ 'one' if id }}"),
        ("a custom resource with every kind of list and map", "[b, a]", "[{{ id or 'b' }}, a]"),
        ("a custom resource with every kind of list and map", "{a: x}", "{{ {'a': 'x'} if id }}"),
    ],
)
def test_a_held_field_writes_nothing(crossplane, namespace, case, old, new):
    kind, api_version, body, patch, style = CASES[case]
    template = "{% set id = resources.source.status.id %}\n" + doc(
        "held", body.replace(old, new), kind, api_version
    )
    composite = composed(crossplane, namespace, template, id="1")
    composite.api.patch(composite.resources()["held"], *load_all(patch), "other", style=style)
    composite.settle()
    before = composite.resources()["held"]
    set_source(composite)
    assert composite.condition("Rendered")["reason"] == "Holding"
    assert_unwritten(before, composite.resources()["held"])
    set_source(composite, id="1")
    assert composite.condition("Rendered")["reason"] == "Complete"
    assert_unwritten(before, composite.resources()["held"])


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_a_protected_resource_is_unwritten_until_its_annotation_is_removed(crossplane, namespace, case):
    document = doc("held", case.body, case.kind, case.api_version).replace("'held'", f"held, {PROTECT}: true")
    composite = composed(crossplane, namespace, "{% if xr.spec.size %}\n" + document + "{% endif %}", id="1")
    composite.api.patch(composite.resources()["held"], *load_all(case.patch), "other", style=case.style)
    composite.settle()
    before = composite.resources()["held"]
    composite.edit(size=0)
    composite.settle()
    assert PROTECT in composite.condition("Rendered")["message"]
    assert_unwritten(before, composite.resources()["held"])
    composite.api.patch(before, {"metadata": {"annotations": {PROTECT: None}}}, "other")
    composite.settle()
    assert "held" not in composite.resources()


def test_the_xrs_status_keeps_its_values_and_leaves_those_of_others_alone(crossplane, namespace):
    template = xr_status("{seen: {{ resources.source.status.map }} }")
    composite = composed(crossplane, namespace, template, map={"a": "x"})
    composite.api.patch(composite.xr, {"status": {"seen": {"theirs": "x"}}}, "other", "status")
    set_source(composite)
    assert composite.status == {"seen": {"a": "x", "theirs": "x"}}
    set_source(composite, map={"b": "x"})
    assert composite.status == {"seen": {"b": "x", "theirs": "x"}}
