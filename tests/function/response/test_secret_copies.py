"""A secret stays secret where it was copied to, such as the context, the XR or another resource."""

import json

import pytest

from tests.function.response.kit import GO_READ, LONG, READ, SECRET, with_secret
from tests.function.response.test_redaction import holders
from tests.harness import (
    ENVIRONMENT,
    GO,
    OURS,
    b64,
    doc,
    go,
    jinja,
    meta_doc,
    ready,
    run,
    thing,
)

COPIES = [
    meta_doc("Context", "data: {db: {k: {{ connection('db').k }}, region: {{ xr.spec.region }} } }"),
    go(meta_doc("Context", f"data:\n  db:\n    k: {{{{ quote {GO_READ} }}}}\n    region: north", GO)),
]
PASSES_ON = meta_doc("Context", "data: {db: {k: {{ context.db.k | upper }} } }")


@pytest.mark.parametrize("between", [[], [doc("b")], [PASSES_ON]])
@pytest.mark.parametrize("first", COPIES)
@pytest.mark.parametrize(
    "last",
    [
        "{{ fail(context.db.region ~ ' refused ' ~ context.db.k[1:]) }}",
        go('{{ fail (printf "%s refused %s" .context.db.region (substr 1 99 .context.db.k)) }}'),
    ],
)
def test_a_secret_stays_secret_through_the_context(first, between, last):
    state = {"observed": {"db": ready()}, "connections": {"db": {"k": SECRET}}}
    assert run([first, *between, last], {"region": "north"}, **state).fatal.endswith(
        "north refused [redacted]"
    )


def test_a_context_with_no_secret_in_it_gets_no_note():
    template = meta_doc("Context", "data: {a: b}") + doc("a", "spec: {{ @ }}")
    assert with_secret(template).context == {"a": "b"}


def copied(text):
    """Each way to read a copy of a secret that something else made, and the state that holds it."""
    return {
        "desired.r.spec.v": {"desired": {"r": {"spec": {"v": text}}}},
        "resources.r.status.v[0]": {"observed": {"r": ready(v=[text])}},
        "context.v": {"context": {"v": text}},
        "(context | list | first)": {"context": {text: 1}},
        "xr.status.v": {"xr": {"status": {"v": text}}},
        "lookup('v1', 'ConfigMap', name='c', namespace='n').data.v": {
            "cluster": [thing("ConfigMap", "v1", metadata={"name": "c", "namespace": "n"}, data={"v": text})]
        },
    }


@pytest.mark.parametrize("read", copied(""))
@pytest.mark.parametrize(
    ("copy", "taken"),
    [
        (LONG, "@"),
        (f"pg://u:{LONG}/db", "@[7:-3]"),
        (b64(LONG), "(@ | b64decode)"),
        (b64(f"user:{LONG}"), "(@ | b64decode)[5:]"),
        (json.dumps({"p": LONG}), "(@ | from_json).p"),
    ],
)
def test_a_copy_of_a_secret_elsewhere_in_the_request_is_secret_too(read, copy, taken):
    template = f"{{{{ fail(xr.spec.who ~ ' has ' ~ {taken.replace('@', read)}[::-1] ~ ' today') }}}}"
    reply = run(template, {"who": "ann"}, credentials={"c": {"k": LONG}}, **copied(copy)[read])
    assert reply.fatal == "template:1: ann has [redacted] today"


def test_go_hides_what_it_computes_from_a_copy_that_an_earlier_step_made():
    first = doc("r", "spec: {v: {{ connection('db').k }} }")
    last = go('{{ fail (print "it is " (substr 1 99 .desired.resources.r.resource.spec.v) " today") }}')
    reply = run([first, last], observed={"db": ready()}, connections={"db": {"k": LONG}})
    assert reply.fatal.endswith("it is [redacted] today")


@pytest.mark.parametrize("table", ["values", "environment"])
def test_a_fault_keeps_its_words_when_a_connection_detail_is_the_key_of_a_table(table):
    zones = {"eu-north-1": 3}
    given = jinja(
        f"a: {{{{ {table}[xr.spec.region] }}}}\nb: {{{{ xr.spec.szie }}}}",
        values=zones if table == "values" else {},
    )
    state = {"observed": {"db": ready()}, "connections": {"db": {"region": "eu-north-1"}}}
    reply = run(given, {"region": "eu-north-1", "size": 1}, context={ENVIRONMENT: zones}, **state)
    assert reply.fatal == "template:2: xr.spec.szie is absent (hint: did you mean 'size'?)"


def test_a_field_of_the_xr_that_goes_into_a_secret_is_secret():
    template = doc("s", "stringData: {k: {{ xr.spec.k }} }", "Secret", "v1") + "{{ warn(xr.spec.k[::-1]) }}"
    assert run(template, {"k": LONG}).warnings == ["[redacted]"]


@pytest.mark.parametrize(
    ("manifest", "spec"),
    [
        ("{kind: {{ xr.spec.type | title }}, stringData: {k: {{ xr.spec.k }} } }", {"type": "secret"}),
        ("{{ xr.spec.yaml | from_yaml }}", {"yaml": f"- kind: Secret\n  stringData: {{k: {LONG}}}"}),
    ],
)
def test_a_wrapped_secret_is_known_though_nothing_spells_its_kind(manifest, spec):
    template = doc("a", f"spec:\n  manifest: {manifest}") + "{{ warn(xr.spec.k) }}"
    assert run(template, spec | {"k": LONG}).warnings == ["[redacted]"]


A_SECRET = thing("Secret", "v1", metadata={"name": "s"}, data={"k": b64(LONG)}, stringData={"t": LONG})


@pytest.mark.parametrize(
    ("given", "group", "value", "state"),
    [
        (jinja, OURS, "desired.s.stringData.t | upper", {"desired": {"s": A_SECRET}}),
        (jinja, OURS, "resources.s['da' ~ 'ta'].k | b64decode | upper", {"observed": {"s": A_SECRET}}),
        (go, GO, "index .observed.resources.s.resource `data` `k` | lower", {"observed": {"s": A_SECRET}}),
        (go, GO, "omit . `input` `observed` | toJson | sha1sum", {"credentials": {"c": {"k": LONG}}}),
        (
            go,
            GO,
            "omit .observed.resources.db `resource` | toJson | sha1sum",
            {"observed": {"db": ready()}, "connections": {"db": {"k": LONG}}},
        ),
    ],
)
def test_a_secret_stays_secret_through_the_context_however_it_was_read(given, group, value, state):
    first = given(meta_doc("Context", f"data:\n  v: {{{{ {value} }}}}", group))
    assert run([first, "{{ warn(context.v) }}"], **state).warnings == ["[redacted]"]


FROM_A_COPY = "{{ xr.spec.k[::-1] | lower }}"
WRITES_CONTEXT = meta_doc("Context", "data: {a: b}")


def test_a_step_that_writes_to_the_context_follows_copies_for_a_providers_error():
    unsynced = {"status": {"conditions": [{"type": "Synced", "status": "False", "message": "denied"}]}}
    state = {"observed": {LONG[::-1].lower(): unsynced}, **holders(LONG)[READ]}
    reply = run(doc(FROM_A_COPY) + WRITES_CONTEXT + f"# {READ}", {"k": LONG}, **state)
    assert reply.conditions["ResourcesSynced"]["message"] == "[redacted]: denied"


def test_a_step_that_writes_to_the_context_follows_copies_for_a_command():
    reply = with_secret(doc("a", f"spec: {FROM_A_COPY}") + WRITES_CONTEXT + "# @", LONG, {"k": LONG})
    assert LONG[::-1].lower().encode() in reply.outcome.find_secrets().values


@pytest.mark.parametrize(
    "read",
    [
        "lookup('v1', 'ConfigMap', name='c-' ~ xr.spec.region, namespace='n').data.v",
        "lookup('v1', 'ConfigMap', labels={'in': xr.spec.region}, namespace='n')[0].data.v",
        "resources['net-' ~ xr.spec.region].status.v",
    ],
)
def test_a_message_stays_readable_when_a_connection_detail_is_in_the_name_of_what_it_reads(read):
    metadata = {"name": "c-eu-north-1", "namespace": "n", "labels": {"in": "eu-north-1"}}
    reply = run(
        f"{{{{ warn(xr.spec.who ~ ' wants ' ~ {read}) }}}}",
        {"who": "ann", "region": "eu-north-1"},
        cluster=[thing("ConfigMap", "v1", metadata=metadata, data={"v": "large"})],
        observed={"db": ready(), "net-eu-north-1": ready(v="large")},
        connections={"db": {"region": "eu-north-1"}},
    )
    assert reply.warnings == ["ann wants large"]
