"""What is computed from a secret is hidden, however it was computed, and the rest of a message is not."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.errors import LimitFault
from fn_templating.function.notes import CONTEXT_KEY
from fn_templating.function.response import search
from fn_templating.function.settings import Settings
from fn_templating.function.steps import echo
from fn_templating.limits import Limits
from tests.function.response.test_redaction import OUTLETS, holders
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
    spec_of,
    status_doc,
    thing,
    unready,
)

SECRET = "Zq7&xJ9 k<w4"
READ = "credentials.cloud.k"
GO_READ = "(.observed.resources.db.connectionDetails.k | b64dec)"
CHANGES = [
    "@[::-1]",
    "@[1:-1]",
    "@[:3]",
    "@.split(' ')[0]",
    "@ | upper",
    "@ | replace('&', '')",
    "@ | list | join('-')",
    "@ | sha256",
    "@ | b64encode | b64encode",
    "{'p': @} | urlencode",
    "@ | length * 1013",
]


def with_secret(template, text=SECRET, spec=None, **fields):
    return run(jinja(template.replace("@", READ), **fields), spec, **holders(text)[READ])


def computed(change, text=SECRET):
    body = f"spec: {{{{ ({change.replace('@', READ)}) | string }}}}"
    return spec_of(body, **holders(text)[READ])


def everything(reply):
    return reply.said + json.dumps(reply.response.get("context"), ensure_ascii=False)


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_secret_is_hidden_and_the_words_around_it_are_not(change):
    reply = with_secret(
        f"{{{{ warn('for ' ~ xr.spec.who ~ ' it is ' ~ ({change}) ~ ' today') }}}}", spec={"who": "ann"}
    )
    assert re.fullmatch(r"for ann it is (p=)?\[redacted\]=* today", *reply.warnings)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from(CHANGES), st.sampled_from(OUTLETS), st.sampled_from(list(holders(""))), st.booleans())
def test_no_outlet_shows_a_changed_secret_of_any_kind(change, outlet, read, debug):
    template = outlet.replace("@", f"({change} | string)".replace("@", read))
    reply = run(jinja(template, debug=debug), **holders(SECRET)[read])
    assert computed(change).lower() not in everything(reply).lower()


@pytest.mark.parametrize(
    "change", ["toJson", "urlquery", "quote | upper", "sha1sum", "b32enc", 'printf "%x"', "trunc 3", "len"]
)
def test_go_hides_a_changed_secret(change):
    given = go(f'{{{{ fail (print "it is " ({GO_READ} | {change} | toString) " today") }}}}')
    reply = run(given, observed={"db": ready()}, connections={"db": {"k": SECRET}})
    assert reply.fatal.replace('"', "").replace("=", "").endswith("it is [redacted] today")


@pytest.mark.parametrize(
    ("name", "shown"), [("port", "port"), (f"{{{{ {GO_READ} | upper }}}}", "[redacted]")]
)
def test_a_warning_shows_the_name_that_it_quotes_only_if_the_template_spells_it(name, shown):
    given = go(meta_doc("CompositeConnectionDetails", f"data:\n  {name}: '!'", GO))
    reply = run(given, observed={"db": ready()}, connections={"db": {"k": SECRET}})
    assert re.findall(r"the connection detail '(.*?)=*' is not base64", *reply.warnings) == [shown]


def test_the_bytes_of_a_credential_are_hidden():
    given = go('{{ fail (print "it is " (getCredentialData . "c").k) }}')
    assert run(given, credentials={"c": {"k": SECRET}}).fatal.endswith("it is [[redacted]]")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('{"users": [{"pin": 4711}]}', "(@ | from_json).users[0].pin"),
        ('{"users": ["abc"]}', "(@ | from_json).users[0] | upper"),
        ('{"auth": "%s"}' % b64("user:tiny"), "((@ | from_json).auth | b64decode).split(':')[1]"),  # noqa: UP031
        ("users:\n- token: '!a?b!'", "(@ | from_yaml).users[0].token"),
        ("5432", "@ | int + 1"),
        ("abc", "@.startswith('a')"),
        ("é", "@ ~ @"),
        ("#!", "@ ~ @"),
        ("admin", "@ if 'admin' else 0"),
    ],
)
def test_a_part_of_a_secret_is_hidden_beside_what_is_public(text, shown):
    reply = with_secret(f"{{{{ debug('a', [xr.spec, {shown}]) }}}}", text, {"n": 3, "s": "open"})
    assert reply.results("NORMAL") == ['a: [{"n": 3, "s": "open"}, "[redacted]"]']


def test_the_keys_of_a_json_secret_are_hidden_unless_the_template_names_them():
    reply = with_secret("{{ debug('a', @ | from_json) }}{# user #}", '{"user": "u1", "t0ken": 1}')
    assert reply.results("NORMAL") == ['a: {"user": "[redacted]", "[redacted]": "[redacted]"}']


def test_a_message_that_only_the_real_secret_leads_to_shows_the_templates_words_alone():
    template = "{% if @ | length < 20 %}{{ fail('the key ' ~ @[::-1] ~ ' is too short!') }}{% endif %}"
    assert with_secret(template).fatal == "template:1: the key [redacted] is too short!"


def test_words_that_a_secret_chose_between_are_shown():
    reason = f'{{{{ if eq {GO_READ} "Available" }}}}Available{{{{ else }}}}Creating{{{{ end }}}}'
    body = f'conditions: [{{type: DatabaseReady, status: "True", reason: {reason} }}]'
    details = {"db": {"k": "Available", "name": "Database"}}
    reply = run(go(meta_doc("ClaimConditions", body, GO)), observed={"db": ready()}, connections=details)
    assert reply.conditions["DatabaseReady"]["reason"] == "Available"


def test_a_secret_in_a_condition_is_hidden_though_another_condition_starts_with_the_same_word():
    conditions = (("A", "admin is made"), ("B", "{{ @ }}"))
    lines = (f"\n- {{type: {name}, status: true, reason: R, message: {text} }}" for name, text in conditions)
    shown = with_secret(meta_doc("Conditions", "conditions:" + "".join(lines)), "admin").conditions
    assert [shown[name]["message"] for name in "AB"] == ["admin is made", "[redacted]"]


def test_a_fault_beside_a_decoded_secret_keeps_its_words():
    reply = with_secret("a: {{ (@ | from_json).id }}{{ xr.spec.regoin }}", '{"id": "x1"}', {"region": "eu"})
    assert reply.fatal == "template:1: xr.spec.regoin is absent (hint: did you mean 'region'?)"


@pytest.mark.parametrize("error", [RecursionError(), LimitFault("time"), ValueError()])
@pytest.mark.parametrize("outlet", OUTLETS)
@pytest.mark.parametrize("broken", [(search.Search, "spans"), (echo, "with_stand_ins")])
def test_redaction_fails_closed(monkeypatch, broken, outlet, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(*broken, fail)
    assert "4w" not in everything(with_secret(outlet.replace("@", "@[::-1]"), "zq7xj9-w4"))


def test_stand_ins_that_pass_a_limit_do_not_fail_the_call():
    template = "{% for n in range(@ | int) %}{% endfor %}{{ warn('tried ' ~ @ ~ ' times') }}"
    reply = run(
        template.replace("@", READ), settings=Settings(limits=Limits(iterations=100)), **holders("30")[READ]
    )
    assert reply.warnings == ["tried [redacted] times"]


@pytest.mark.parametrize(
    ("template", "runs"),
    [
        (doc("a", "spec: {{ @ }}"), 0),
        (doc("a", "spec: {{ @ ~ resources.b.status.id }}") + doc("b"), 0),
        (doc("a-{{ xr.spec.zone }}", "spec: {{ @ ~ resources.b.status.id }}") + doc("b"), 0),
        ("{{ warn('reads none') }}", 0),
        ("{{ warn(xr.spec.zone) }}", 0),
        ("{{ warn(@) }}", 1),
        (meta_doc("Conditions", "conditions: [{type: A, status: true, reason: R, message: 'It is'}] # @"), 0),
        (meta_doc("Conditions", "conditions: [{type: A, status: true, reason: R, message: {{ @ }} }]"), 1),
    ],
)
def test_only_a_message_beside_a_secret_costs_another_run(monkeypatch, template, runs):
    calls, run_again = [], echo.run_again
    monkeypatch.setattr(echo, "run_again", lambda *given: calls.append(1) or run_again(*given))
    assert with_secret(template, spec={"zone": "north-1"}).ok
    assert len(calls) == runs


@pytest.mark.parametrize("text", ["zq7xj9", "zq7"])
def test_a_later_step_knows_a_secret_key_that_waits_and_does_not_show_it(text):
    key = f"{{{{ {READ}[::-1] }}}}"
    first = doc(key, "spec: {{ resources.b.status.id }}") + doc("b")
    patch = doc(key, "spec: {more: 1}", merge="Patch")
    for steps in ([first], [first, patch], [first, doc("c"), doc("d")]):
        reply = run(steps, **holders(text)[READ])
        assert reply.waiting == "[redacted] waits for status.id of b"
        assert text[::-1] not in reply.keys
        assert text[::-1] not in everything(reply)
        assert "sealed" in reply.context[CONTEXT_KEY][-1]


def test_a_sealed_note_is_the_same_on_every_call():
    first, second = (with_secret("{{ wait('for ' ~ @[::-1]) }}") for _ in range(2))
    assert first.context == second.context
    assert first.waiting.endswith("waits for for [redacted]")


def test_a_live_key_that_came_from_a_secret_is_hidden_in_a_providers_error():
    unsynced = {"status": {"conditions": [{"type": "Synced", "status": "False", "message": "denied"}]}}
    reply = run(doc(f"{{{{ {READ}[::-1] }}}}"), observed={"9jx7qz": unsynced}, **holders("zq7xj9")[READ])
    assert reply.conditions["ResourcesSynced"]["message"] == "[redacted]: denied"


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


def test_the_key_of_a_hidden_document_is_shown_only_if_its_words_are_public():
    documents = doc("user-{{ @ | sha256 | truncate(8, true, '') }}") + doc("user-{{ xr.spec.name }}")
    template = (doc("db") + "{% if resources.db.status.up %}\n" + documents + "{% endif %}").replace(
        "@", READ
    )
    state = holders(SECRET)[READ]
    keys = run(template, {"name": "alice"}, observed={"db": ready(up=True)}, **state).keys
    (secret_key,) = set(keys) - {"db", "user-alice"}
    observed = dict.fromkeys(keys, ready()) | {"db": unready()}
    reply = run(template, {"name": "alice"}, observed=observed, **state)
    assert reply.keys == keys
    assert "user-alice" in reply.said
    assert secret_key.removeprefix("user-") not in everything(reply)


@pytest.mark.parametrize("kind", ["Rendered", "ResourcesSynced"])
def test_a_go_condition_of_one_of_our_types_is_redacted_like_any_other(kind):
    part = f"{{{{ {GO_READ} | substr 1 99 | quote }}}}"
    body = f"conditions:\n- type: {kind}\n  status: 'False'\n  reason: {part}\n  message: {part}"
    state = {"observed": {"db": ready()}, "connections": {"db": {"k": SECRET}}}
    condition = run(go(meta_doc("ClaimConditions", body, GO)), **state).conditions[kind]
    assert (condition["reason"], condition["message"]) == ("[redacted]", "[redacted]")


@pytest.mark.parametrize("document", [status_doc, lambda data: meta_doc("Context", f"data: {data}")])
def test_the_name_of_a_field_that_waits_may_be_secret(document):
    reply = with_secret(document("{ {{ @[1:] }}: {{ resources.db.status.x }} }") + doc("db"), "Zq7xJ9kw4")
    assert reply.waiting
    assert "q7xJ9kw4" not in everything(reply)


LONG = "Zq7xJ9kw4Lp2"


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


@pytest.mark.parametrize("text", ["true", "false", "null"])
@pytest.mark.parametrize(
    "template",
    [
        "{{ debug('a', @ | from_json) }}",
        "{{ debug('a', not (@ | from_json)) }}{# true false null #}",
        "{{ debug('a', ('[' ~ @ ~ ']') | from_json | first) }}",
        "{% if @ | from_json | to_json == 'WORD' %}{{ debug('a', @ | from_json) }}{% endif %}",
    ],
)
def test_a_secret_that_is_a_keyword_of_json_is_hidden(template, text):
    if (text, "not" in template) == ("null", True):
        template = template.replace("not (@ | from_json)", "(@ | from_json) is none")
    assert with_secret(template.replace("WORD", text), text).results("NORMAL") == ["a: [redacted]"]


def test_a_message_behind_a_test_of_a_secret_keyword_keeps_what_is_public():
    template = "{% if (@ | from_json).tls %}{{ warn('for ' ~ xr.spec.who) }}{% endif %}"
    assert with_secret(template, '{"tls": true}', {"who": "ann"}).warnings == ["for ann"]


def test_a_protected_key_is_shown_only_if_its_words_are_public():
    def protected(name):
        return ready() | {"metadata": {"name": name, "annotations": {f"{OURS}/protect": "true"}}}

    template = "{% for u in xr.spec.users %}\n" + doc("user-{{ (@ ~ u) | sha256 }}") + "{% endfor %}"
    observed = {"user-54f2a1c9": protected("shop-x7k2p"), "user-alice": protected("shop-alice")}
    reply = run(template.replace("@", READ), {"users": []}, observed=observed, **holders(SECRET)[READ])
    assert reply.keys == sorted(observed)
    assert "user-alice" in reply.said
    assert "54f2a1c9" not in everything(reply)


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


@pytest.mark.parametrize(
    ("reason", "spec"),
    [
        ("@ | list | join(' ')", {"letters": list("abcdefghijklmnopqrstuvwxyz0123456789")}),
        ("@.split('.')[1]", {"copy": f"a.{LONG}"}),
        ("@.split('.')[1] | upper", {"part": LONG}),
        ("xr.spec.s.stringData.k[2:]", {"s": {"kind": "Secret", "stringData": {"k": f"b.{LONG}"}}}),
    ],
)
def test_a_wait_is_hidden_though_the_xr_has_its_words(reason, spec):
    reply = with_secret(f"{{{{ wait({reason}) }}}}", f"a.{LONG}", spec)
    assert "[redacted]" in reply.waiting
    assert LONG[2:].lower() not in everything(reply).replace(" ", "").lower()


def test_a_secret_that_is_made_of_the_templates_words_is_hidden_in_a_wait():
    reply = with_secret("{# admin user #}{{ wait(@) }}", "admin!user")
    assert reply.waiting.endswith("waits for [redacted]")
    assert "admin!user" not in everything(reply)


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
