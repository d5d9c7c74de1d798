"""Outages that reach a live resource by way of an earlier step, a merge or an annotation."""

import pytest

from fn_templating.devtools.simulator.apply import applied
from tests.function.desired.outages.kit import (
    GO_SOURCES,
    GO_UP,
    NET,
    NO_ERROR,
    SOURCES,
    UP,
    assert_unharmed,
    base,
    context,
    details,
    go_when,
    patch,
    when,
)
from tests.harness import GO, OURS, doc, go, go_doc, jinja, ready, run, status_doc, thing, unready

TAGS = f"{{{{ {NET}.tags }}}}"
PRINTED_PATCH = """---
apiVersion: example.org/v1
kind: Thing
metadata: {annotations: {{ annotations }} }
spec: {size: 2}
"""


@pytest.mark.parametrize(
    ("steps", "outage"),
    [
        ([base("{size: 1}"), when(NO_ERROR, patch("{size: 2}"))], "error appears"),
        ([base("{size: 1}"), patch("\n  other: 1\n" + when(NO_ERROR, "  size: 2\n"))], "error appears"),
        ([base("{tags: {b: base} }"), patch(f"{{tags: {TAGS} }}")], "lists short"),
        (
            [
                base("{size: 1}"),
                f"{{% set annotations = {{'{OURS}/name': 'a', '{OURS}/merge': 'Patch'}} %}}\n"
                + when(UP, PRINTED_PATCH),
            ],
            "unready",
        ),
        (
            [SOURCES + context("{b: base}"), context(TAGS), doc("a", "spec: {it: {{ context.b }} }")],
            "lists short",
        ),
        (
            [
                SOURCES + context("{b: 1}") + when(NO_ERROR, context("{b: 2}")),
                doc("a", "spec: {it: {{ context.b }} }"),
            ],
            "error appears",
        ),
        ([base("{}") + details("{b: base}"), details(TAGS)], "lists short"),
    ],
)
def test_a_base_does_not_show_through_what_an_outage_leaves_out(steps, outage):
    assert_unharmed(steps, outage)


@pytest.mark.parametrize(
    "steps",
    [
        [base("{ids: [a, b]}"), when(f"{NET}.error", patch("{ids: [a]}"))],
        [base("{size: 1, zone: a}"), when(f"not {UP}", doc("a", "spec: {size: 1}", merge="Replace"))],
        [
            go(GO_SOURCES + go_doc("a", "spec: {size: 1, zone: a}")),
            go(go_when(f"not ({GO_UP})", go_doc("a", "spec: {size: 1}"))),
        ],
    ],
)
def test_a_document_that_an_outage_shows_takes_nothing_from_its_base(steps):
    assert_unharmed(steps, "error appears")


def test_a_hidden_patch_freezes_no_other_field_of_its_base():
    steps = [doc("net") + doc("a", "spec: {size: 1, edit: 2}"), when(UP, patch("{size: 2}"))]
    observed = {
        "net": unready(),
        "a": applied({}, {}, thing(metadata={"name": "a"}, spec={"size": 2, "edit": 1})),
    }
    assert run(steps, observed=observed).resources["a"]["spec"] == {"size": 2, "edit": 2}


@pytest.mark.parametrize(
    "steps",
    [
        [base(f"{{id: {{{{ {NET}.id }}}} }}"), patch('{id: "{{ desired.a.spec.id }}-x"}')],
        [base(f"{{ids: {{{{ {NET}.ids }}}} }}"), patch('{ids: {{ desired.a.spec.ids + ["x"] }} }')],
        [base("{size: 1}"), when(UP, patch("{size: 2}")), patch("{size: {{ desired.a.spec.size * 2 }} }")],
        [
            go(GO_SOURCES + go_when(GO_UP, go_doc("a", "spec: {size: 2}"))),
            go(
                go_when(
                    ".desired.resources.a",
                    go_doc("a", "spec: {size: {{ mul .desired.resources.a.resource.spec.size 2 }} }"),
                )
            ),
        ],
    ],
)
def test_a_later_step_does_not_change_a_live_value_a_second_time(steps):
    assert_unharmed(steps, "fields gone")


@pytest.mark.parametrize(
    ("first", "test"),
    [
        (doc("b", "spec:\n  size: 1\n" + when(f"not {UP}", "  paused: true\n")), "not desired.b.spec.paused"),
        (when(f"not {UP}", doc("standby")), "'standby' not in desired"),
    ],
)
def test_what_an_outage_adds_to_an_earlier_step_deletes_nothing_in_a_later_one(first, test):
    assert_unharmed([SOURCES + first, when(test, doc("a"))], "unready")


def test_a_status_of_false_that_a_later_step_wrote_deletes_nothing():
    steps = [SOURCES + when("xr.status.up", doc("a")), status_doc(f"{{up: {{{{ {UP} }}}} }}")]
    assert_unharmed(steps, "unready")


def test_a_member_that_an_outage_left_in_the_status_deletes_nothing_as_it_ends():
    status = status_doc("\n  notes:\n    size: 1\n" + when(f"not {UP}", "    error: true\n"))
    guarded = when("xr.status.notes | default({}) | length < 2", doc("a"))
    assert_unharmed([SOURCES + status + guarded], "unready")


@pytest.mark.parametrize(
    "value",
    [
        f"{{'b': 'base'}} | combine({NET}.tags)",
        f"{{'in': {{'b': 'base'}} }} | combine({{'in': {NET}.tags}}, recursive=true)",
        f"([{{'key': 'b', 'value': 'base'}}] + ({NET}.tags | to_entries)) | from_entries",
    ],
)
def test_a_default_does_not_win_over_a_map_that_is_short(value):
    assert_unharmed([base(f"{{it: {{{{ {value} }}}} }}")], "lists short")


def test_a_usage_stays_while_one_of_its_ends_is_created_again():
    assert_unharmed([jinja(base(f"{{id: {{{{ {NET}.id }}}} }}"), usages=True)], "gone")


RUNNING = "resources.net.status.phase == 'Running'"
GO_RUNNING = 'eq .observed.resources.net.resource.status.phase "Running"'
ANNOTATED = f"""---
apiVersion: example.org/v1
kind: Thing
metadata:
  annotations:
    {OURS}/name: net
""" + when(RUNNING, f'    {OURS}/ready: "True"\n')


@pytest.mark.parametrize(
    "steps",
    [
        ANNOTATED + when(RUNNING, doc("a")),
        [ANNOTATED, when(RUNNING, doc("a"))],
        [doc("net"), when(RUNNING, doc("net", merge="Patch", ready="true") + doc("a"))],
        go(
            go_doc("net", go_when(GO_RUNNING, f'    {GO}/ready: "True"\n')) + go_when(GO_RUNNING, go_doc("a"))
        ),
    ],
)
def test_a_ready_annotation_that_is_left_out_unsettles_a_kind_with_no_readiness(steps):
    observed = {"net": thing(status={"phase": "Failed"}), "a": ready()}
    assert run(steps, observed=observed).keys == ["a", "net"]


def test_the_ready_annotation_of_another_resource_leaves_such_a_kind_believed():
    text = doc("net") + doc("b", ready="true") + when(RUNNING, doc("a"))
    assert run(text, observed={"net": thing(status={"phase": "Failed"}), "a": ready()}).keys == ["b", "net"]


def test_documents_that_go_pastes_from_the_request_hold_nothing_else():
    text = go_doc("net") + "---\n{{ .observed.composite.resource.spec.more }}\n" + go_when(GO_UP, go_doc("a"))
    observed = {"net": unready(), "a": ready(), "dropped": ready()}
    reply = run(go(text), {"more": go_doc("b") + go_doc("c")}, observed=observed)
    assert reply.keys == ["a", "b", "c", "net"]


def test_a_hidden_document_that_is_a_map_literal_holds_only_its_own_key():
    metadata = f"{{'annotations': {{'{OURS}/name': 'a'}} }}"
    literal = f"---\n{{{{ {{'apiVersion': 'example.org/v1', 'kind': 'Thing', 'metadata': {metadata} }} }}}}\n"
    observed = {"net": unready(), "a": ready(), "dropped": ready()}
    assert run(doc("net") + when(UP, literal), observed=observed).keys == ["a", "net"]


@pytest.mark.parametrize(
    "later",
    [
        go(go_when('eq (toString .desired.resources.net.ready) "READY_TRUE"', go_doc("a"))),
        when("request.desired.resources.net.ready | default('') == 'READY_TRUE'", doc("a")),
    ],
)
@pytest.mark.parametrize("outage", ["unready", "gone"])
def test_the_readiness_that_an_earlier_step_reported_is_as_uncertain_as_its_resource(later, outage):
    assert_unharmed([SOURCES, later], outage)


@pytest.mark.parametrize(
    "later",
    [
        doc(f"{{{{ 'a' if {UP} else 'b' }}}}", "spec: {size: 2}", merge="Patch"),
        doc("a", "spec: {size: 2}", merge=f"{{{{ 'Patch' if {UP} else 'Replace' }}}}"),
    ],
)
def test_a_choice_of_what_to_patch_or_how_changes_no_base(later):
    assert_unharmed([base("{size: 1, zone: a}") + doc("b", "spec: {size: 1}"), later], "unready")


@pytest.mark.parametrize(
    "second",
    [
        when("desired.net is ready", doc("b")),
        "{% for key, one in desired.items() if one is ready %}\n" + doc("of-{{ key }}") + "{% endfor %}",
        doc("b", "spec: {replicas: {{ 3 if desired.net is ready else 0 }} }"),
    ],
)
def test_asking_whether_a_desired_resource_is_ready_reads_the_live_one_even_if_that_is_gone(second):
    assert_unharmed([base("{size: 1}"), second], "gone")
