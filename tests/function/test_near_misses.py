"""Combinations of features that could lose a resource or a field, or mix two calls up."""

import pytest

from fn_templating.function.settings import Settings
from tests.harness import doc, go, go_doc, jinja, meta_doc, ready, run, status_doc, thing, unready

UNNAMED = "---\napiVersion: example.org/v1\nkind: Thing\nspec: {role: main}\n"
NET = doc("net", kind="Net")


def managed(**fields):
    def field_set(value):
        return (
            {f"f:{key}": field_set(member) for key, member in value.items()}
            if isinstance(value, dict)
            else {}
        )

    entry = {"manager": "apiextensions.crossplane.io/composed/1", "fieldsV1": field_set(fields)}
    return fields | {"metadata": {**fields.get("metadata", {}), "managedFields": [entry]}}


def test_changing_what_from_yaml_gave_does_not_reach_the_next_call():
    template = (
        "{% set d %}\nteam: a\nl: [1]\n{% endset %}{% set d = d | from_yaml %}"
        "{% if xr.spec.p %}{% do d.update({'p': xr.spec.p}) %}{% do d.l.append(2) %}{% endif %}\n"
    ) + doc("a", "spec: {{ d }}")
    assert run(template, {"p": "mine"}).resources["a"]["spec"] == {"team": "a", "l": [1, 2], "p": "mine"}
    assert run(template).resources["a"]["spec"] == {"team": "a", "l": [1]}


@pytest.mark.parametrize("usages", [False, True])
def test_following_dependencies_changes_no_value(usages):
    body = (
        "{% set g = {} %}{% for s in resources.net.status.all %}{% do g.setdefault(s.zone, []).append(s.n) %}"
        "{% endfor %}{% set n = g.a[0] %}spec: {{ [g, '{:03}'.format(n), {'5': 'x'}[n]] }}"
    )
    observed = {"net": ready(all=[{"zone": "a", "n": 5}, {"zone": "a", "n": 6}])}
    reply = run(jinja(doc("net") + doc("a", body), usages=usages), observed=observed)
    assert reply.resources["a"]["spec"] == [{"a": [5, 6]}, "005", "x"]


def test_an_object_that_a_guard_hides_is_not_overwritten_by_a_new_document():
    template = (
        NET
        + "{% if resources.net.status.id %}\n"
        + UNNAMED
        + "{% endif %}\n"
        + doc("extra", "spec: {role: b}")
    )
    reply = run(template, observed={"net": thing("Net"), "thing.example.org": {"spec": {"role": "main"}}})
    assert reply.resources["thing.example.org"]["spec"] == {"role": "main"}


@pytest.mark.parametrize("later", [UNNAMED, go(UNNAMED)])
def test_taking_over_a_later_steps_object_is_fatal_and_has_a_way_out(later):
    observed = {"thing.example.org": {}}
    assert "previous-name: extra" in run([doc("extra"), later], observed=observed).fatal
    assert run([doc("extra", previous_name="extra"), later], observed=observed).keys == [
        "extra",
        "thing.example.org",
    ]


def test_a_guard_around_the_next_document_holds_no_edit_back():
    template = (
        doc("net")
        + doc("role", "spec: {good: 2}")
        + "{% if resources.net is ready %}\n"
        + doc("b")
        + "{% endif %}"
    )
    reply = run(template, observed={"net": {}, "role": managed(spec={"good": 1, "bad": 1})})
    assert reply.resources["role"]["spec"] == {"good": 2}


def test_a_guard_strips_no_annotation():
    template = doc("net") + (
        "---\napiVersion: example.org/v1\nkind: Thing\nmetadata:\n  name: a\n{% if resources.net.status.id %}\n"
        "  annotations: {crossplane.io/external-name: n}\n{% endif %}\n"
    )
    annotations = {"crossplane.io/external-name": "n"}
    live = managed(metadata={"name": "a", "annotations": annotations})
    reply = run(template, observed={"net": {}, "thing.example.org/a": live})
    assert reply.resources["thing.example.org/a"]["metadata"]["annotations"] == annotations


def test_a_guard_in_a_variable_strips_no_field():
    template = "{% set ids = resources.net.status.ids | default([]) %}\n" + doc("net")
    template += doc("a", "spec:\n  k: 1\n  ids:\n{% for id in ids %}\n  - {{ id }}\n{% endfor %}")
    reply = run(template, observed={"net": {}, "a": managed(spec={"k": 1, "ids": ["n"]})})
    assert reply.resources["a"]["spec"] == {"k": 1, "ids": ["n"]}


def test_a_step_that_ends_an_earlier_steps_wait_has_the_last_word_on_rendered():
    first = doc("net") + "{% if resources.net is ready %}\n" + doc("b") + "{% endif %}"
    spec, observed = {"compositionRevisionRef": {"name": "r1"}}, {"net": {}, "c": {}}
    shown = run([first, doc("c")], spec, observed=observed).conditions["Rendered"]
    xr = {"status": {"conditions": [shown | {"status": "True"}]}}
    assert "Rendered" not in run(first, spec, xr=xr, observed=observed).conditions
    assert run([first, doc("c")], spec, xr=xr, observed=observed).conditions["Rendered"] == shown


@pytest.mark.parametrize(
    "guard",
    [
        "(resources.net.status | merge({})).id",
        "(resources.net | with_defaults({'status': {'id': ''}})).status.id",
        "resources.net.status.copy().id",
        "'id' in resources.net.status.keys()",
        "resources.net.status.nothing",
        "resources.net.status.subnets",
    ],
)
def test_a_guard_on_a_copy_a_null_or_an_empty_list_deletes_nothing(guard):
    template = doc("net") + f"{{% if {guard} %}}\n" + doc("b") + "{% endif %}"
    assert run(template, observed={"net": unready(nothing=None, subnets=[]), "b": {}}).keys == ["b", "net"]


@pytest.mark.parametrize(
    "search",
    ["('a' * 4000000).rfind('a' * 5000 ~ 'b')", "('a' * 99999 ~ 'c') in ['a' * 99999 ~ 'b'] * 99999"],
)
def test_a_search_that_python_could_not_interrupt_is_refused(search):
    assert "limit" in run(f"{{% set found = {search} %}}").fatal


@pytest.mark.parametrize(
    "value",
    [
        "resources.net.status.l | selectattr('k', 'eq', 1) | map(attribute='id') | first",
        "(resources.net.status.l | selectattr('k', 'eq', 1) | list | first).id",
        "jsonpath(resources.net, '$.status.id')[0]",
        "(resources.net.status | pick('id')).id",
    ],
)
def test_what_is_picked_from_a_resource_is_waited_for(value):
    template = doc("net") + doc("a", f"spec: {{{{ {value} }}}}")
    assert run(template, observed={"net": {"status": {"l": [{"k": 2}]}}}).keys == ["net"]


def secret(key, body):
    return doc(key, f"stringData: {{{body} }}", "Secret", "v1")


def test_a_secret_may_hold_anothers_password_beside_its_own():
    own = "p: {{ password('%s', 'p') }}"
    assert run(secret("s", own % "s") + secret("t", own % "t" + ", o: {{ password('s', 'p') }}")).keys == [
        "s"
    ]


def test_a_password_waits_for_a_secret_that_a_guard_hides():
    hidden = (
        "{% if resources.net is ready %}\n" + secret("s", "p: {{ password('s', 'p') }}") + "{% endif %}\n"
    )
    assert run(doc("net") + hidden + doc("a", "spec: {{ password('s', 'p') }}")).keys == ["net"]


def test_a_previous_name_cannot_be_used_again_while_its_object_lives():
    assert "previous name 'a'" in run(doc("b", previous_name="a") + doc("a"), observed={"a": {}}).fatal


def test_an_annotation_does_not_make_the_xr_ready_while_a_guard_hides_documents():
    template = doc("net", ready="true") + "{% if resources.net.status.id %}\n" + doc("b") + "{% endif %}"
    assert run(template).xr_readiness is False


IN_TEAM = {"metadata": {"name": "shop", "namespace": "team"}}
LIVE_SECRET = thing(
    "Secret", "v1", metadata={"name": "shop-connection", "namespace": "team"}, data={"pw": "eA=="}
)


def test_the_connection_secret_keeps_the_key_of_one_that_was_composed_by_hand():
    reply = run(meta_doc("ConnectionDetails", "data: {a: 1}"), xr=IN_TEAM, observed={"old": LIVE_SECRET})
    assert reply.keys == ["old"]


def test_a_guard_takes_no_connection_detail_away():
    details = meta_doc(
        "ConnectionDetails", "data:\n  a: 1\n{% if connection('db').pw %}\n  pw: x\n{% endif %}"
    )
    reply = run(doc("db") + details, xr=IN_TEAM, observed={"db": {}, "connection-details": LIVE_SECRET})
    assert reply.resources["connection-details"]["data"] == {"a": "MQ==", "pw": "eA=="}


def test_a_lookup_that_turns_out_needless_does_not_apply_a_context_twice():
    template = "{% set c = lookup('v1', 'ConfigMap', name='x') or lookup('v1', 'ConfigMap', name='y') %}"
    template += meta_doc("Context", "data: {l: {{ context.l + [1] }} }")
    cluster = [thing("ConfigMap", "v1", metadata={"name": "x", "namespace": "team"})]
    assert run(template, xr=IN_TEAM, cluster=cluster, context={"l": []}).context["l"] == [1]


def test_what_a_patch_adds_to_a_secret_is_redacted():
    patch = "metadata: {annotations: {templating.fn.crossplane.io/name: s, templating.fn.crossplane.io/merge: Patch}}"
    patch += "\nstringData: {k: {{ xr.spec.k }} }\n{{ debug('x', xr.spec.k) }}"
    assert "hunter2" not in run([secret("s", "a: b"), patch], {"k": "hunter2"}).said


@pytest.mark.parametrize("place", ["metadata:\n  labels:\n    ", "annotations:\n  ", "metadata:\n  "])
def test_a_misplaced_annotation_is_fatal(place):
    assert (
        "belongs under metadata.annotations"
        in run(UNNAMED + place + "templating.fn.crossplane.io/after: a").fatal
    )


def test_a_wait_in_place_of_documents_does_not_stop_the_one_before_them():
    template = (
        doc("net")
        + "{% if resources.net is ready %}\n"
        + doc("b")
        + "{% else %}\n{{ wait('it') }}\n{% endif %}"
    )
    reply = run(template)
    assert (reply.keys, reply.xr_readiness) == (["net"], False)


@pytest.mark.parametrize(
    "loop",
    [
        "{% set l = [] %}{% do l.extend(resources.net.status.l) %}{% for x in l[1:] %}",
        "{% for k in resources if k == 'gone' %}",
    ],
)
def test_a_loop_over_what_is_incomplete_deletes_nothing(loop):
    template = doc("net") + doc("gone") + loop + "\n" + doc("b") + "{% endfor %}"
    assert "b" in run(template, observed={"net": {} if "net" in loop else ready(), "b": {}}).keys


def test_a_loop_over_desired_deletes_nothing_while_an_earlier_document_waits():
    first = doc("net") + doc("s", "spec: {{ resources.net.status.id }}")
    second = "{% for k in desired %}\n" + doc("tag-{{ k }}") + "{% endfor %}"
    assert "tag-s" in run([first, second], observed={"net": {}, "tag-s": {}}).keys


def test_a_blank_template_is_fatal_rather_than_deleting_everything():
    assert "empty" in run(" \n", observed={"a": {}}).fatal


def test_a_guard_on_a_context_that_waits_strips_no_field():
    first = doc("net") + meta_doc("Context", "data: {id: {{ resources.net.status.id }} }")
    second = doc("a", "spec:\n  k: 1\n{% if context.id %}\n  id: x\n{% endif %}")
    reply = run([first, second], observed={"net": {}, "a": managed(spec={"k": 1, "id": "x"})})
    assert reply.resources["a"]["spec"] == {"k": 1, "id": "x"}


def test_adding_to_an_absent_list_is_fatal_rather_than_lost():
    assert "default([])" in run("{% set l = xr.spec.extra | list %}{% do l.append(1) %}").fatal


@pytest.mark.parametrize(
    ("first", "after"), [(UNNAMED + "metadata: {name: x}\n", "thing/*"), (doc("'s[0]'"), "'s[0]'")]
)
def test_after_takes_a_short_glob_and_a_key_that_looks_like_one(first, after):
    assert "b" not in run(first + doc("b", after=after)).keys


def test_dig_finds_no_items_in_a_string():
    assert (
        run(doc("a", "spec: {{ dig(xr.spec, 't', 0, default='d') }}"), {"t": "xy"}).resources["a"]["spec"]
        == "d"
    )


def test_a_long_line_from_the_request_is_not_split_in_a_go_template():
    text = "a- " * 200_000 + "!"
    template = go(go_doc("a", "spec: {{ .observed.composite.resource.spec.a | quote }}"))
    assert run(template, {"a": text}).resources["a"]["spec"] == text


@pytest.mark.parametrize(
    "rest",
    [
        "{% if resources.net is ready %}\n# the app\n" + doc("b") + "{% endif %}",
        "---\n{% if resources.net is ready %}\n" + doc("b").removeprefix("---\n") + "{% endif %}",
        "{% if resources.net is ready %}" + doc("b") + "{% endif %}",
        status_doc("{up: {{ resources.net is ready }} }"),
    ],
)
def test_a_guard_in_what_follows_holds_no_edit_back(rest):
    observed = {"net": {}, "role": managed(spec={"good": 1, "bad": 1})}
    assert run(doc("net") + doc("role", "spec: {good: 2}") + rest, observed=observed).resources["role"][
        "spec"
    ] == {"good": 2}


def test_a_wait_in_place_of_a_field_stops_its_own_document():
    body = "{% if xr.spec.x %}\nspec: 1\n" + doc("b") + "{% else %}\nspec: {{ wait('it') }}\n{% endif %}"
    assert run(doc("a", body)).keys == []


def test_the_connection_secret_depends_on_what_it_prints():
    template = doc("db") + meta_doc("ConnectionDetails", "data: {host: {{ resources.db.status.host }} }")
    reply = run(
        template, xr=IN_TEAM, observed={"db": ready(host="h")}, settings=Settings(trace_dependencies=True)
    )
    assert {progress.name: progress.uses for progress in reply.outcome.progress}["connection-details"] == {
        "db"
    }
