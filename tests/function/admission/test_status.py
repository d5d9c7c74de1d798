"""The XR's status against its schema, and what asking for that costs."""

import pytest

from fn_templating.function.response.debug import XRD_LINES
from tests.function.admission.kit import FREE_MAP, NUMBER, TEXT, TEXT_MAP, fields, revision_of, stored, xrd_of
from tests.harness import GO, OURS, call, doc, go, jinja, meta_doc, request, run, status_doc, thing

STATUS = fields(
    size=NUMBER,
    id=TEXT,
    tags=TEXT_MAP,
    free=FREE_MAP,
    bare={"type": "object"},
    partly=FREE_MAP | fields(inner=fields(id=TEXT), items={"type": "array", "items": fields(id=TEXT)}),
    maybe=TEXT | {"nullable": True},
    phase=TEXT | {"enum": ["Up"]},
    endpoint=fields(["host", "port"], host=TEXT, port=NUMBER),
    zones={"type": "array", "items": fields(id=TEXT)},
)
PATCHES = "pt.fn.crossplane.io/v1beta1"


def lines(*written):
    """They start on line 5."""
    return status_doc("".join(f"\n  {line}" for line in written))


@pytest.fixture(params=["v1", "v2", "v2.2"])
def checked(request):
    """Runs steps where the schema can be had in the way of that version."""

    def running(steps, cluster=(), **state):
        known = {"schema": fields(status=STATUS), "cluster": [*cluster, xrd_of(STATUS)]}
        return run(steps, version=request.param, **known, **state)

    return running


@pytest.mark.parametrize("dialect", [jinja, go])
@pytest.mark.parametrize(
    ("written", "complaint"),
    [
        (["id: a", "size: big"], "template:6: the XR's status.size must be a whole number, not a string"),
        (
            ["sise: 1"],
            "template:5: the XR's status.sise is not declared in the schema (hint: did you mean 'size'?)",
        ),
        (["tags:", "  a: b", "  c: 1"], "template:7: the XR's status.tags.c must be a string"),
        (
            ["id: a", "zones:", "- id: a", "- di: b"],
            "template:8: the XR's status.zones[1].di is not declared",
        ),
    ],
)
def test_a_wrong_type_or_an_undeclared_field_is_a_fault_with_its_line(checked, dialect, written, complaint):
    assert checked(dialect(lines(*written))).fatal.startswith(complaint)


def test_a_printed_value_is_cited_where_it_is_printed(checked):
    template = lines("id: a") + lines("size: 1", "tags: {{ {'a': [1]} }}")
    assert checked(template).fatal.startswith("template:11: the XR's status.tags.a")


@pytest.mark.parametrize("dialect", [jinja, go])
def test_nulls_and_unknown_fields_stay_where_the_schema_allows_them(checked, dialect):
    reply = checked(
        dialect(lines("id: null", "maybe: null", "free: {a: null, b: [1]}", "zones: [{id: null}]"))
    )
    assert reply.status == {"maybe": None, "free": {"a": None, "b": [1]}, "zones": [{}]}


def test_an_emptied_map_is_left_out(checked):
    assert checked(lines("id: a", "tags: {}"), xr=stored({"id": "a", "tags": {"a": "b"}})).status == {
        "id": "a"
    }
    assert checked(lines("tags: {}"), xr=stored({"tags": {"a": "b"}})).status is None


@pytest.mark.parametrize(
    ("written", "last", "warning"),
    [
        ("phase: Down", {"phase": "Up"}, 'status.phase must be one of "Up"'),
        ("endpoint: {host: h}", {}, "status.endpoint.port is required"),
        ("endpoint: {host: h}", {"endpoint": {"host": "h", "port": 1}}, "status.endpoint.port is required"),
        ("size: {{ .observed.resources.db.size }}", {}, "status.size must be a whole number"),
    ],
)
def test_a_value_that_may_mend_is_no_fault_and_keeps_its_last_one(checked, written, last, warning):
    reply = checked(go(lines("id: a", written)), xr=stored(last))
    assert reply.status == {"id": "a", **last}
    assert any(text.startswith(f"template:6: the XR's {warning}") for text in reply.warnings)


@pytest.mark.parametrize("template", [lines("size: 1"), doc("a")], ids=["with others", "with no status"])
def test_a_required_field_of_the_status_itself_keeps_its_last_value(template):
    xr, cluster = stored({"id": "a", "size": 1}), [xrd_of(fields(["id"], id=TEXT, size=NUMBER))]
    reply = run(template, xr=xr, cluster=cluster)
    assert reply.status["id"] == "a"
    assert reply.warnings == ["the XR's status.id is required, so it keeps its last value"]


def test_a_field_that_a_later_step_writes_is_not_taken_for_removed(wait):
    step, cluster = jinja(lines("size: 7")), [xrd_of(fields(["id"], id=TEXT, size=NUMBER))]

    def sent(**later):
        revision = revision_of(step, **later)
        return run(step, xr=stored({"id": "a", "size": 7}, revision), cluster=[*cluster, revision]).status

    assert sent(function_patch={"apiVersion": PATCHES, "toFieldPath": "status.id"}) == {"size": 7}
    wait(600)
    assert sent() == {"id": "a", "size": 7}


def test_a_field_that_is_only_pruned_is_a_warning(checked):
    reply = checked(lines("bare: {a: 1}"))
    assert reply.warnings == [
        "template:5: the XR's status.bare.a is not declared in the schema, so it is dropped"
    ]


def test_an_undeclared_field_anywhere_inside_a_free_form_map_is_only_pruned(checked):
    reply = checked(lines("partly: {a: 1, inner: {id: x, a: 1}, items: [{id: x}, {id: z, a: 1}]}"))
    assert reply.status == {"partly": {"a": 1, "inner": {"id": "x"}, "items": [{"id": "x"}, {"id": "z"}]}}
    assert [text.endswith("so it is dropped") for text in reply.warnings] == [True, True]


def test_an_invalid_value_that_is_stored_already_is_let_be(checked):
    reply = checked(lines("phase: Old", "id: b"), xr=stored({"phase": "Old", "id": "a"}))
    assert (reply.status, reply.warnings) == ({"phase": "Old", "id": "b"}, [])


@pytest.mark.parametrize("version", ["v1", "v2.2"])
def test_with_no_schema_the_status_is_sent_and_in_a_cluster_without_its_nulls(version):
    template = lines("any: 1", "id: null")
    assert run(template, version=version).status == {"any": 1, "id": None}
    assert run(template, version=version, xr=stored()).status == {"any": 1}


def test_an_xrd_is_found_whatever_its_plural():
    assert "not declared" in run(lines("a: 1"), version="v1", cluster=[xrd_of(STATUS, "xappen")]).fatal


def test_an_xrds_status_cannot_keep_unknown_fields_but_has_those_of_crossplane():
    cluster = [xrd_of(FREE_MAP)]
    assert "not declared" in run(lines("a: 1"), cluster=cluster).fatal
    assert run(lines("connectionDetails: {a: b}"), cluster=cluster).status


@pytest.mark.parametrize("dialect", [jinja, go])
def test_a_settled_status_asks_for_nothing(dialect):
    xr = stored({"id": "a", "tags": {"b": "1", "a": "2"}, "zones": [{"id": "a"}], "free": {}})
    xr["status"] |= {"conditions": [{"type": "Ready"}], "zones": [{"id": "a", "default": 1}], "theirs": 1}
    written = lines("id: a", "tags: {a: '2', b: '1'}", "zones: [{id: a}]", "free: {}")
    assert "requirements" not in call(request(dialect(written), xr=xr)).response
    assert "requirements" in call(request(dialect(written.replace("'2'", "'3'")), xr=xr)).response


def test_a_status_that_always_differs_is_checked_once_for_each_version_of_the_xr(checked):
    xr = stored()
    first, second = (checked(lines("size: 1", "id: null"), xr=xr) for _ in range(2))
    assert first.status == second.status == {"size": 1}
    assert ("requirements" in first.response, "requirements" in second.response) == (True, False)
    xr["metadata"]["resourceVersion"] = "8"
    assert "requirements" in checked(lines("size: 1", "id: null"), xr=xr).response


@pytest.mark.parametrize(
    ("later", "is_fault"),
    [
        ({"function_kcl": {"kind": "KCLInput"}}, False),
        ({"function_patch": {"apiVersion": PATCHES, "toFieldPath": "status.size"}}, False),
        ({"function_patch": {"apiVersion": PATCHES, "toFieldPath": "status.id"}}, True),
        ({"function_auto_ready": None}, True),
    ],
)
def test_there_is_no_fault_in_what_a_later_function_may_change(checked, later, is_fault):
    step = jinja(lines("size: big"))
    revision = revision_of(step, **later)
    reply = checked(step, xr=stored(None, revision), cluster=[revision])
    assert "status.size must be" in reply.fatal if is_fault else reply.status == {"size": "big"}


def test_a_mended_xrd_is_heeded_though_the_xr_has_not_changed(wait):
    def sent(written, xr, **status):
        return run(lines("id: a", written), xr=xr, cluster=[xrd_of(fields(id=TEXT, **status))]).status

    xr = stored()
    assert sent("phase: Down", xr, phase=TEXT | {"enum": ["Up"]}) == {"id": "a"}
    assert sent("phase: Down", xr, phase=TEXT) == {"id": "a", "phase": "Down"}
    assert sent("phase: null", xr, phase=TEXT) == {"id": "a"}
    wait(600)
    assert sent("phase: null", xr, phase=TEXT | {"nullable": True}) == {"id": "a", "phase": None}


def test_a_step_whose_input_comes_again_heeds_the_functions_in_between(checked):
    step = jinja(lines("size: big"))
    revision = revision_of(step, function_kcl={"kind": "KCLInput"}, ours=step)
    assert checked(step, xr=stored(None, revision), cluster=[revision]).status == {"size": "big"}


def test_the_last_of_our_steps_makes_the_check_and_cites_the_earlier_one(checked):
    def two_steps(second):
        steps = [jinja(lines("id: a", "size: big")), jinja(second)]
        revision = revision_of(steps[0], ours=steps[1])
        return checked(steps, xr=stored(None, revision), cluster=[revision])

    assert two_steps(lines("size: 1")).status == {"id": "a", "size": 1}
    assert "an earlier step wrote it, at template:6" in two_steps(doc("a")).fatal


def test_the_extra_call_shows_a_template_nothing_and_writes_its_context_once(checked):
    seen = 'count: {{ add1 .context.count }}, seen: {{ keys . | sortAlpha | join "-" }}'
    step = go(lines("size: 1") + meta_doc("Context", f"data: {{ {seen} }}", GO))
    settled = checked(step, context={"count": 0}, xr=stored({"size": 1}))
    assert checked(step, context={"count": 0}).context == settled.context
    assert settled.context["count"] == 1


@pytest.mark.parametrize(("dialect", "group"), [(jinja, OURS), (go, GO)])
def test_a_caller_that_never_answers_passes_on_the_whole_context(dialect, group):
    step = dialect(lines("size: 1") + meta_doc("Context", "data: {new: 1, old: {b: 2} }", group))
    first = call(request(step, context={"old": {"a": 1}}))
    assert "requirements" in first.response
    assert (first.status, first.context["new"], first.context["old"]) == ({"size": 1}, 1, {"a": 1, "b": 2})
    second = call(request(doc("a", "spec: {{ context }}"), context=first.context))
    assert second.resources["a"]["spec"] == {"new": 1, "old": {"a": 1, "b": 2}}


def test_the_extra_call_sees_the_context_as_the_first_did(checked):
    written = meta_doc("Context", "data: {new: 1, old: {b: 2}, seen: {{ context }} }")
    reply = checked(lines("size: 1") + written, context={"old": {"a": 1}})
    assert reply.context == {"new": 1, "old": {"a": 1, "b": 2}, "seen": {"old": {"a": 1}}}


CHAIN = [
    thing("Link", metadata={"name": f"n{n}"}, next=f"n{n + 1}", status={"conditions": []}) for n in range(5)
]


@pytest.mark.parametrize("dialect", [jinja, go])
def test_the_check_takes_no_round_that_lookups_need(checked, dialect):
    if dialect is jinja:
        looks = "{% set name = lookup('example.org/v1', 'Link', name=name).next %}"
        template = "{% set name = 'n0' %}" + looks * 5 + "\n" + lines("id: {{ name }}")
    else:
        wanted = "{{- $name := `n0` }}{{ range 5 }}\n  {{ $name }}: {apiVersion: example.org/v1, kind: Link, "
        wanted += "matchName: {{ $name }} }\n{{- with getExtraResources $ $name }}"
        wanted += "{{ $name = (first .).resource.next }}{{ else }}{{ break }}{{ end }}{{ end }}"
        template = meta_doc("ExtraResources", f"requirements:\n{wanted}", GO) + lines("id: {{ $name }}")
    assert checked(dialect(template), cluster=CHAIN).status == {"id": "n5"}


@pytest.mark.parametrize("length", [2, 3, 4, 5])
@pytest.mark.parametrize("meanwhile", ["pending", "0"])
def test_a_go_lookup_that_keeps_its_key_but_changes_its_selector_is_waited_for(checked, length, meanwhile):
    wanted = f"{{{{- $name := `n0` }}}}{{{{ range $i := until {length} }}}}"
    wanted += "\n  k{{ $i }}: {apiVersion: example.org/v1, kind: Link, matchName: {{ $name }} }"
    wanted += "\n{{- with getExtraResources $ (print `k` $i) }}{{ $name = (first .).resource.next }}"
    wanted += "{{ else }}{{ $name = `unknown` }}{{ end }}{{ end }}"
    size = f"size: {{{{ if eq $name `unknown` }}}}{meanwhile}{{{{ else }}}}1{{{{ end }}}}"
    step = go(meta_doc("ExtraResources", f"requirements:\n{wanted}", GO) + lines(size))
    reply = checked(step, cluster=CHAIN, xr=stored({"size": 0}))
    assert reply.status == {"size": 1}
    assert not [key for key in reply.context if key.startswith(OURS)]


def test_debug_writes_no_report_that_the_xrd_does_not_declare(checked):
    reply = checked(jinja(lines("size: 1"), debug=True))
    assert reply.status == {"size": 1}
    assert XRD_LINES in reply.warnings[0]


def test_a_settled_report_asks_for_nothing():
    step = jinja(doc("a"), debug=True)
    assert "requirements" not in run(step, xr=stored(run(step).status), version="v2.2").response


def test_its_messages_are_whole_beside_a_secret_but_show_none(checked):
    state = {"credentials": {"db": {"password": "S3cretValue"}}}
    reading = "{% set password = credentials.db.password %}\n"
    assert checked(reading + lines("size: big"), **state).fatal.endswith(
        "must be a whole number, not a string"
    )
    assert checked(reading + lines("phase: Down"), **state).warnings[0].endswith('"Up", so it is not written')
    assert "eulaV" not in checked(reading + lines("{{ password | reverse }}: 1"), **state).fatal
