"""debug(), warn(), fail() and the report."""

import json

import pytest

from tests.harness import doc, jinja, ready, run, status_doc

OPEN = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def report(template, spec=None, **state):
    return run(jinja(template, debug=True), spec, **state).status["debug"]


def schema(**status):
    return {"type": "object", "properties": {"status": {"type": "object", "properties": status}}}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("@\nspec: 1", 1),
        ("spec: 1 @", 1),
        ("spec: @{{ [1] }}", [1]),
        ("spec: a@b", "ab"),
        ("spec:\n  a: 1\n  @\n  b: 2", {"a": 1, "b": 2}),
    ],
)
def test_debug_prints_nothing_and_shows_as_a_result(body, expected):
    reply = run(doc("a", body.replace("@", "{{ debug('where', xr.spec) }}")), {"region": "é"})
    assert (reply.resources["a"]["spec"], reply.status) == (expected, None)
    assert reply.results("NORMAL") == ['where: {"region": "é"}']


def test_debug_shows_absent_values_without_failing_or_waiting():
    reply = run("{{ debug('typo', xr.typo) }}{{ debug('later', [resources.db.status.id]) }}")
    typo, later = reply.results("NORMAL")
    assert ("xr.typo" in typo, "status.id" in later, reply.waiting) == (True, True, None)


def test_warn_gives_one_warning_for_each_message():
    reply = run("{% for n in [1, 1, 2] %}{{ warn('old ' ~ n) }}{% endfor %}\n" + doc("a"))
    assert (reply.warnings, reply.keys) == (["old 1", "old 2"], ["a"])


def test_fail_is_fatal_and_keeps_what_debug_showed_before_it():
    reply = run(doc("a", "{{ debug('n', 1) }}{{ fail('too big') }}"), desired={"earlier": {}})
    assert reply.fatal == "template:5: too big"
    assert [result["message"] for result in reply.response["results"]] == ["n: 1", reply.fatal]


def test_the_report_holds_values_states_lines_and_the_digest():
    template = doc("net") + doc("a", after="net") + status_doc("{own: 1}") + "{{ debug('spec', xr.spec) }}"
    reply = run(jinja(template, debug=True), {"a": [1, None]})
    assert (reply.status["own"], reply.response.get("results")) == (1, None)
    found = reply.status["debug"]
    assert found["values"] == {"spec": {"a": [1, None]}}
    assert found["resources"] == {
        "net": {"state": "applied", "source": "template:2"},
        "a": {"state": "waiting", "source": "template:7", "waitsFor": ["net to be ready"]},
    }
    assert found["digest"] != report(template + " ")["digest"]


def test_a_label_used_in_a_loop_shows_each_value():
    assert sorted(report("{% for n in [1, 2] %}{{ debug('n', n) }}{% endfor %}")["values"].values()) == [1, 2]


@pytest.mark.parametrize(
    "shown",
    [
        "xr",
        "xr.status",
        "xr | to_json",
        "xr.metadata.resourceVersion",
        "request",
        "request | to_json",
        "request.observed.composite.resource | to_yaml",
        "request.observed.composite.resource.status.debug",
    ],
)
def test_the_report_does_not_change_with_the_write_that_it_causes(shown):
    template = f"{{{{ debug('all', {shown}) }}}}"

    def after_write(number, status):
        metadata = {"name": "shop", "resourceVersion": str(number), "managedFields": [{"time": number}]}
        xr = {"metadata": metadata, "status": {"id": 1, **status}}
        return report(template, xr=xr, context={})

    first = after_write(1, {})
    assert after_write(2, {"debug": first}) == first


def test_the_report_leaves_out_what_changes_with_every_write_to_a_resource():
    db = ready() | {"metadata": {"name": "db", "resourceVersion": "7", "managedFields": [{}]}}
    shown = report("{{ debug('all', resources) }}", observed={"db": db})["values"]["all"]
    assert shown["db"]["metadata"] == {"name": "db"}


@pytest.mark.parametrize(
    "template",
    [
        "{{ debug('long', 'é' * 500000) }}",
        "{{ debug('x' * 500000, {'k' * 500000: 1}) }}",
        "{{ debug('wide', range(50000) | list) }}",
        "{% for n in range(2000) %}{{ debug('n' * 200 ~ n, n) }}{% endfor %}",
        "{% for n in range(600) %}\n" + doc("a{{ n }}", after="b") + "{% endfor %}",
    ],
)
def test_the_report_and_the_results_are_bounded(template):
    assert len(json.dumps(report(template), ensure_ascii=False)) < 100_000
    assert len(run(template).said) < 100_000


@pytest.mark.parametrize(
    ("known", "version"), [(schema(debug=OPEN), "v2.2"), (None, "v2.2"), (schema(), "v2")]
)
def test_the_report_is_written_unless_the_schema_is_known_to_lack_it(known, version):
    assert report("{{ debug('n', 1) }}", schema=known, version=version)["values"] == {"n": 1}


@pytest.mark.parametrize(
    "known", [schema(), schema(debug={"type": "object"}), schema(debug={"type": "string"})]
)
def test_an_undeclared_field_is_not_written_and_the_warning_has_the_lines(known):
    reply = run(jinja(doc("a") + "{{ debug('n', 1) }}", debug=True), schema=known, version="v2.2")
    assert (reply.keys, reply.status, reply.results("NORMAL")) == (["a"], None, ["n: 1"])
    assert "x-kubernetes-preserve-unknown-fields: true" in reply.warnings[0]
