"""Emptied maps, the XR's status and the ConfigMap source, where the API server is the judge."""

import time

import pytest

from fn_templating.devtools.manifests.objects import patched
from fn_templating.errors import Fault
from fn_templating.function.response.debug import XRD_LINES
from tests.cluster import definitions, programs
from tests.cluster.composite import assert_unwritten
from tests.cluster.controller import PAUSED
from tests.cluster.definitions import FREE_MAP, TEXT, TEXT_MAP
from tests.cluster.kube import eventually
from tests.devtools.kit import composition, config_map, doc, fields, step, xrd
from tests.harness import go, go_doc

GROUP = "admission.example.org"
API = f"{GROUP}/v1"
NUMBER = {"type": "integer"}
RULES = {
    "type": "array",
    "items": fields(name=TEXT, tags=TEXT_MAP) | {"required": ["name"]},
    "x-kubernetes-list-type": "map",
    "x-kubernetes-list-map-keys": ["name"],
}
STATUS = fields(
    size=NUMBER,
    id=TEXT,
    tags=TEXT_MAP,
    free=FREE_MAP,
    phase=TEXT | {"enum": ["Up", "Down"]},
    at=TEXT | {"format": "date-time"},
    few=NUMBER | {"x-kubernetes-validations": [{"rule": "self < 2"}]},
    endpoint=fields(host=TEXT, port=NUMBER) | {"required": ["host", "port"]},
)
TAGS = {"jinja": "{{ xr.spec.tags }}", "go": "{{ .observed.composite.resource.spec.tags | toJson }}"}
SIZE = {"jinja": "{{ xr.spec.size }}", "go": "{{ .observed.composite.resource.spec.size }}"}
dialects = pytest.mark.parametrize("dialect", TAGS)


@pytest.fixture(scope="module", autouse=True)
def _installed(api, installed):
    for_provider = fields(
        size=NUMBER,
        tags=TEXT_MAP,
        nested=fields(deeper=fields(tags=TEXT_MAP)),
        byZone={"type": "object", "additionalProperties": TEXT_MAP},
        rules=RULES,
        values=FREE_MAP,
    )
    spec = fields(size=NUMBER, forProvider=for_provider) | {"required": ["forProvider"]}
    api.define(definitions.crd(API, "Box", fields(spec=spec), namespaced=not installed.is_v1))
    installed.permit("boxes", [GROUP])
    for kind, plural, required in (
        ("XBox", "xboxes", []),
        ("XMouse", "xmice", []),
        ("XKey", "xkeys", ["id"]),
    ):
        status = STATUS | {"required": required}
        given = xrd("Namespaced", spec=fields(size=NUMBER, tags=TEXT_MAP, phase=TEXT), status=status)
        installed.define(
            patched(given, {"spec": {"group": GROUP, "names": {"kind": kind, "plural": plural}}})
        )


def status_doc(lines, kind="XBox"):
    """Its fields start on line 5."""
    return f"---\napiVersion: {API}\nkind: {kind}\nstatus:\n" + "".join(f"  {line}\n" for line in lines)


def box(dialect, spec):
    return (doc if dialect == "jinja" else go_doc)("box", f"spec: {spec}", "Box", API)


def step_in(dialect, template, name="compose"):
    template = template.replace("TAGS", f" {TAGS[dialect]} ").replace("SIZE", f" {SIZE[dialect]} ")
    return step(template, name) | ({"input": go(template)} if dialect == "go" else {})


def pipeline(*steps, kind="XBox"):
    return patched(composition(*steps), {"spec": {"compositeTypeRef": {"apiVersion": API, "kind": kind}}})


def composed(crossplane, namespace, *steps, kind="XBox"):
    spec = {"size": 1, "tags": {"team": "a"}, "phase": "Up"}
    xr = {
        "apiVersion": API,
        "kind": kind,
        "metadata": {"name": namespace, "namespace": namespace},
        "spec": spec,
    }
    return crossplane.compose(xr, pipeline(*steps, kind=kind))


def settled(*arguments, **options):
    composite = composed(*arguments, **options)
    composite.settle()
    return composite


def spec_of(composite):
    return composite.resources()["box"]["spec"]


def fault_of(crossplane, composite):
    if not crossplane.is_real:
        with pytest.raises(Fault) as raised:
            composite.reconcile()
        return str(raised.value)
    eventually(lambda: "fatal" in composite.condition("Synced").get("message", ""), seconds=150)
    return composite.condition("Synced")["message"]


def has_warning(crossplane, composite, words):
    if crossplane.is_real:
        return eventually(lambda: any(words in message for message in composite.warnings()))
    return any(words in result.message for result in composite.settle().results)


@dialects
def test_an_emptied_map_blocks_no_edit_wherever_it_is(crossplane, namespace, dialect):
    places = "tags: TAGS, nested: {deeper: {tags: TAGS}}, byZone: {a: TAGS}, rules: [{name: r, tags: TAGS}]"
    template = box(dialect, f"{{forProvider: {{size: SIZE, {places}, values: {{labels: TAGS}} }} }}")
    composite = settled(crossplane, namespace, step_in(dialect, template + status_doc(["tags: TAGS"])))
    for size, edit, tags in ((2, {"team": None}, {}), (3, {"team": "b"}, {"team": "b"})):
        composite.edit(size=size, tags=edit)
        composite.settle()
        assert spec_of(composite)["forProvider"] == {
            "size": size,
            "tags": tags,
            "nested": {"deeper": {"tags": tags}},
            "byZone": {"a": tags},
            "rules": [{"name": "r", "tags": tags}],
            "values": {"labels": tags},
        }
        assert composite.status == {"tags": tags}


def test_a_map_that_go_prints_as_null_blocks_no_edit_and_a_free_null_is_sent(crossplane, namespace):
    template = box("go", "{forProvider: {size: SIZE, tags: TAGS, values: {kept: null}} }")
    composite = settled(crossplane, namespace, step_in("go", template))
    composite.edit(size=2, tags=None)
    composite.settle()
    assert spec_of(composite)["forProvider"] == {"size": 2, "values": {"kept": None}}


def test_a_required_map_that_is_emptied_keeps_its_fields_while_other_edits_apply(crossplane, namespace):
    composite = settled(
        crossplane, namespace, step_in("jinja", box("jinja", "{size: SIZE, forProvider: {tags: TAGS} }"))
    )
    composite.edit(size=2, tags={"team": None})
    composite.settle()
    assert spec_of(composite) == {"size": 2, "forProvider": {"tags": {"team": "a"}}}
    assert has_warning(crossplane, composite, "spec.forProvider of 'box' keeps its last value")
    # What the warning's hint says to do.
    composite.api.patch(composite.resources()["box"], {"spec": {"forProvider": {"tags": {"team": None}}}})
    composite.settle()
    assert spec_of(composite) == {"size": 2, "forProvider": {"tags": {}}}


@pytest.mark.usefixtures("only_real")
def test_a_composed_xrs_nulls_and_required_maps_block_no_edit(crossplane, namespace):
    rules = {"type": "array", "items": fields(name=TEXT, tags=TEXT_MAP)}
    spec = fields(size=NUMBER, tags=TEXT_MAP, rules=rules) | {"required": ["tags"]}
    names = {"group": GROUP, "names": {"kind": "XPart", "plural": "xparts"}}
    crossplane.define(patched(xrd("Namespaced", spec=spec), {"spec": names}))
    template = doc("box", "spec: {size: SIZE, tags: TAGS, rules: [{name: r, tags: null}] }", "XPart", API)
    template = template.replace("metadata:\n", f"metadata:\n  name: {namespace}\n")
    composite = composed(crossplane, namespace, step_in("jinja", template))
    eventually(composite.resources)
    composite.edit(size=2, tags={"team": None})
    eventually(lambda: spec_of(composite)["size"] == 2)
    assert (spec_of(composite)["tags"], spec_of(composite)["rules"]) == ({"team": "a"}, [{"name": "r"}])
    # It has no Composition, so its reconciles would go on failing, and other tests count those.
    crossplane.api.patch(composite.resources()["box"], {"metadata": {"annotations": {PAUSED: "true"}}})


@pytest.mark.usefixtures("only_real")
def test_before_schemas_the_xr_names_a_resource_that_is_refused_for_a_deep_null(crossplane, namespace):
    template = box("jinja", "{forProvider: {size: SIZE, nested: {deeper: {tags: null} } } }")
    composite = composed(crossplane, namespace, step_in("jinja", template))
    if crossplane.is_v1:
        eventually(lambda: composite.condition("Synced").get("message") == "Unsynced resources: box")
        assert has_warning(crossplane, composite, "spec.forProvider.nested.deeper.tags: Invalid value")
    else:
        composite.settle()
        assert spec_of(composite)["forProvider"] == {"size": 1, "nested": {"deeper": {}}}


def test_a_map_that_a_later_step_fills_is_left_to_that_step(crossplane, namespace):
    patch = "metadata: {annotations: {templating.fn.crossplane.io/name: box, templating.fn.crossplane.io/merge: Patch}}"
    patch += "\nspec: {forProvider: {size: {{ xr.spec.size + desired.box.spec.forProvider | length }} } }"
    first = step_in("jinja", box("jinja", "{forProvider: {} }") + status_doc(["size: unknown"]))
    composite = settled(
        crossplane, namespace, first, step_in("jinja", f"{patch}\n{status_doc(['size: SIZE'])}", "fill")
    )
    composite.edit(size=2)
    composite.settle()
    assert (spec_of(composite), composite.status) == ({"forProvider": {"size": 2}}, {"size": 2})


@dialects
@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("id: SIZE", "template:6: the XR's status.id must be a string"),
        (
            "sise: SIZE",
            "template:6: the XR's status.sise is not declared in the schema (hint: did you mean 'size'?)",
        ),
    ],
)
def test_a_status_that_would_be_refused_is_a_fault_with_its_line(
    crossplane, namespace, dialect, line, complaint
):
    mistaken = composed(crossplane, namespace, step_in(dialect, status_doc(["phase: Up", line])))
    assert complaint in fault_of(crossplane, mistaken)


def test_the_xrd_is_found_whatever_its_plural(crossplane, namespace):
    composite = composed(crossplane, namespace, status_doc(["nope: 1"], "XMouse"), kind="XMouse")
    assert "status.nope is not declared" in fault_of(crossplane, composite)


@dialects
def test_a_null_is_sent_only_where_it_is_allowed(crossplane, namespace, dialect):
    lines = ["id: null", "size: SIZE", "free: {nothing: null, anything: [1]}"]
    composite = settled(crossplane, namespace, step_in(dialect, status_doc(lines)))
    assert composite.status == {"size": 1, "free": {"nothing": None, "anything": [1]}}


@pytest.mark.parametrize("is_mended", [True, False])
def test_a_status_that_is_left_to_an_unknown_function_freezes_no_xr_unseen(crossplane, namespace, is_mended):
    if not crossplane.is_real:
        pytest.skip("the imitation runs no other function")
    programs.needed("FUNCTION_GO_TEMPLATING")
    written = go(status_doc(["size: 1" if is_mended else "id: a"]))
    later = {"step": "later", "functionRef": {"name": "function-go-templating"}, "input": written}
    composite = composed(crossplane, namespace, step(status_doc(["size: big"])), later)
    if is_mended:
        pass_trial(composite)
        assert composite.status == {"size": 1}
    else:
        assert "template:5: the XR's status.size must be" in fault_of(crossplane, composite)


def pass_trial(composite):
    eventually(lambda: composite.reconcile() and composite.condition("TemplateStatusAccepted"))
    composite.settle()


@pytest.mark.usefixtures("only_real")
def test_a_status_that_a_later_step_overwrites_settles_and_a_later_refusal_shows(crossplane, namespace):
    programs.needed("FUNCTION_GO_TEMPLATING")
    mending = (
        "{{ if eq .observed.composite.resource.spec.phase `Up` }}\n" + status_doc(["few: 1"]) + "{{ end }}"
    )
    later = {"step": "later", "functionRef": {"name": "function-go-templating"}, "input": go(mending)}
    often = step({"inline": {"template": status_doc(["few: 5"])}, "ttl": "2s"})
    composite = composed(crossplane, namespace, often, later)
    pass_trial(composite)
    before = composite.xr
    time.sleep(25)  # The TTL brings more reconciles than a trial takes.
    assert_unwritten(before, composite.xr)
    composite.edit(phase="Down")
    assert "template:5: the XR's status is not being stored" in fault_of(crossplane, composite)


@pytest.mark.usefixtures("only_real")
def test_an_overwritten_random_value_writes_nothing_even_while_a_later_step_fails(crossplane, namespace):
    programs.needed("FUNCTION_GO_TEMPLATING")
    failing = "{{ if eq .observed.composite.resource.spec.phase `Down` }}{{ fail `down` }}{{ end }}\n"
    written = go(failing + status_doc(["id: fixed"]))
    later = {"step": "later", "functionRef": {"name": "function-go-templating"}, "input": written}
    first = step("") | {"input": go(status_doc(["id: a{{ randAlpha 9 }}"])) | {"ttl": "2s"}}
    composite = composed(crossplane, namespace, first, later)

    def assert_quiet():
        before = composite.xr
        time.sleep(25)  # The TTL, or the retries, bring more reconciles than a trial takes.
        assert_unwritten(before, composite.xr)

    pass_trial(composite)
    assert_quiet()
    composite.edit(phase="Down")
    assert 'step "later"' in fault_of(crossplane, composite)
    time.sleep(3)  # The next reconcile returns Rendered again.
    assert_quiet()
    composite.edit(phase="Up")
    eventually(lambda: "[status" in composite.condition("TemplateStatusAccepted")["message"])
    composite.settle()
    assert composite.status == {"id": "fixed"}
    assert not any("not being stored" in message for message in composite.warnings())


@pytest.mark.usefixtures("only_real")
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("few: SIZE", "failed rule: self < 2"),
        ("at: {{ 'soon' if xr.spec.size == 2 else '2030-01-01T00:00:00Z' }}", "must be of type date-time"),
    ],
    ids=["CEL", "format"],
)
def test_a_refusal_that_no_check_foresees_shows_and_holds_up_no_resource(crossplane, namespace, line, reason):
    template = box("jinja", "{forProvider: {size: SIZE, tags: TAGS} }") + status_doc([line])
    composite = settled(crossplane, namespace, step_in("jinja", template))
    composite.edit(size=2)
    assert f"is not being stored, with changes to status.{line.split(':')[0]}" in fault_of(
        crossplane, composite
    )
    assert has_warning(crossplane, composite, reason)
    composite.edit(tags={"team": "b"})
    eventually(lambda: spec_of(composite)["forProvider"] == {"size": 2, "tags": {"team": "b"}})
    assert composite.condition("Synced")["status"] == "False"
    composite.edit(size=1)
    composite.settle()


def test_a_required_field_of_the_status_itself_keeps_its_last_value(crossplane, namespace):
    lines = ["id: {{ xr.spec.tags.team | optional }}", "phase: Up"]
    composite = settled(crossplane, namespace, step(status_doc(lines, "XKey")), kind="XKey")
    composite.edit(tags={"team": None})
    composite.settle()
    assert composite.status == {"id": "a", "phase": "Up"}
    assert has_warning(crossplane, composite, "status.id is required, so it keeps its last value")


def test_a_value_that_is_refused_for_now_holds_up_nothing_else(crossplane, namespace):
    lines = [
        "size: SIZE",
        "phase: {{ xr.spec.phase }}",
        "endpoint: {host: {{ xr.spec.tags.team | optional }}, port: 1}",
    ]
    composite = settled(crossplane, namespace, step_in("jinja", status_doc(lines)))
    composite.edit(size=2, phase="Sideways", tags={"team": None})
    composite.settle()
    assert composite.status == {"size": 2, "phase": "Up", "endpoint": {"host": "a", "port": 1}}
    assert has_warning(crossplane, composite, "template:6: the XR's status.phase must be one of")


def test_debug_is_safe_where_the_xrd_does_not_declare_it(crossplane, namespace):
    given = step({"inline": {"template": status_doc(["size: 1"])}, "debug": True})
    composite = settled(crossplane, namespace, given)
    assert (composite.status, composite.ready) == ({"size": 1}, True)
    assert has_warning(crossplane, composite, XRD_LINES)


def test_a_field_that_patch_and_transform_overwrites_is_no_fault(crossplane, namespace):
    if not crossplane.is_real:
        pytest.skip("the imitation runs no other function")
    programs.needed("FUNCTION_PATCH_AND_TRANSFORM")
    patch = {
        "type": "ToCompositeFieldPath",
        "fromFieldPath": "spec.forProvider.size",
        "toFieldPath": "status.size",
    }
    resources = [{"name": "box", "patches": [patch]}]
    patches = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": resources}
    # Until the box exists there is nothing to patch from.
    pending = "{% if 'box' in resources %}\n" + status_doc(["size: pending"]) + "{% endif %}"
    composite = settled(
        crossplane,
        namespace,
        step_in("jinja", box("jinja", "{forProvider: {size: SIZE} }") + pending),
        {"step": "patch", "functionRef": {"name": "function-patch-and-transform"}, "input": patches},
    )
    assert composite.status == {"size": 1}


@pytest.mark.parametrize("is_declared", [False, True], ids=["asked for", "declared by the step"])
def test_a_config_map_source_writes_nothing_once_settled(crossplane, namespace, is_declared):
    if is_declared and crossplane.is_v1:
        pytest.skip("a step has no requirements before v2")
    template = box("jinja", "{forProvider: {size: {{ xr.spec.size }} } }") + status_doc(["size: 1"])
    crossplane.api.apply(config_map("templates", namespace, {"app": namespace}, main=template))
    selector = {"namespace": namespace, "matchLabels": {"app": namespace}}
    wanted = {"requirementName": "source", "apiVersion": "v1", "kind": "ConfigMap", **selector}
    declared = {"requirements": {"requiredResources": [wanted]}} if is_declared else {}
    composite = settled(crossplane, namespace, step({"configMap": selector}, **declared))
    before = composite.resources()
    assert before["box"]["spec"] == {"forProvider": {"size": 1}}
    if crossplane.is_real:
        assert calls_per_reconcile(crossplane, composite) == (1 if is_declared else 2)
    composite.settle()
    assert composite.resources() == before


def calls_per_reconcile(crossplane, composite):
    def counts():
        total = crossplane.controller.metrics()
        calls = total("function_run_function_request_total") + total("composition_run_function_request_total")
        return calls, total("controller_runtime_reconcile_total", '"composite/')

    before = counts()
    composite.reconcile()
    calls, reconciles = (after - earlier for after, earlier in zip(counts(), before, strict=True))
    return calls / reconciles


@dialects
def test_a_settled_xr_takes_one_call(crossplane, namespace, dialect):
    if not crossplane.is_real:
        pytest.skip("the controller's metrics count the calls")
    template = box(dialect, "{forProvider: {tags: TAGS, nested: {} } }") + status_doc(
        ["size: SIZE", "tags: TAGS"]
    )
    composite = settled(crossplane, namespace, step_in(dialect, template))
    composite.edit(tags={"team": None})
    composite.settle()
    assert calls_per_reconcile(crossplane, composite) == 1
