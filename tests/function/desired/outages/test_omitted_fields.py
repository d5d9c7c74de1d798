"""A loop or an if inside a live document takes no field from it during an outage."""

import pytest

from tests.harness import doc, ready, run

OWNED = {"f:spec": {"f:size": {}, "f:ids": {}}}
MANAGED = {"managedFields": [{"manager": "apiextensions.crossplane.io/composed/1", "fieldsV1": OWNED}]}
LIVE = {"metadata": MANAGED, "spec": {"size": 1, "ids": ["own", "n-1"], "theirs": 1}}
GUARDS = [
    "  ids:\n  - own\n{% for id in resources.net.status.ids %}\n  - {{ id }}\n{% endfor %}",
    "{% if resources.net.status.ids %}\n  ids: [own, n-1]\n{% endif %}",
    "{% if resources.net is ready %}\n  ids: [own, n-1]\n{% endif %}",
    "{{ ids() }}",
]
MACRO = (
    "{% macro ids() %}\n{% if resources.net.status.ids %}\n  ids: [own, n-1]\n{% endif %}\n{% endmacro %}\n"
)


def template(guard):
    return MACRO + doc("net") + doc("a", f"spec:\n  size: 2\n{guard}") + doc("b", "spec: {size: 2}")


@pytest.mark.parametrize("guard", GUARDS)
def test_the_field_is_held_while_the_one_it_looks_at_is_unready(guard):
    reply = run(template(guard), observed={"net": {}, "a": LIVE})
    assert reply.resources["a"]["spec"] == {"size": 2, "ids": ["own", "n-1"]}
    assert "holding spec.ids of a while waiting for net to be ready" in reply.holding


@pytest.mark.parametrize("guard", GUARDS)
def test_edits_apply_again_once_it_is_ready(guard):
    reply = run(template(guard), observed={"net": ready(ids=["n-1"]), "a": LIVE})
    assert (reply.resources["a"]["spec"], reply.waiting) == ({"size": 2, "ids": ["own", "n-1"]}, None)


def test_a_field_goes_when_a_ready_resource_lacks_the_value():
    assert run(template(GUARDS[1]), observed={"net": ready(), "a": LIVE}).resources["a"]["spec"] == {
        "size": 2
    }


def test_a_document_with_no_guard_in_it_may_drop_a_field():
    assert run(template(GUARDS[1]), observed={"net": {}, "b": LIVE}).resources["b"]["spec"] == {"size": 2}


def test_a_guard_that_takes_nothing_away_holds_no_edit_back():
    guard = "  ids: [own, n-1]\n{% if resources.net.status.id %}\n  more: 1\n{% endif %}"
    assert run(template(guard), observed={"net": {}, "a": LIVE}).resources["a"]["spec"]["size"] == 2
