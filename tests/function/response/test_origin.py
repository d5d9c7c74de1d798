"""What is computed from a secret is hidden, however it was computed, and the rest of a message is not."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.errors import LimitFault
from fn_templating.function.response import search
from fn_templating.function.settings import Settings
from fn_templating.function.steps import echo
from fn_templating.limits import Limits
from tests.function.response.kit import GO_READ, READ, SECRET, everything, with_secret
from tests.function.response.test_redaction import OUTLETS, holders
from tests.harness import (
    GO,
    b64,
    doc,
    go,
    jinja,
    meta_doc,
    ready,
    run,
    spec_of,
)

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


def computed(change, text=SECRET):
    body = f"spec: {{{{ ({change.replace('@', READ)}) | string }}}}"
    return spec_of(body, **holders(text)[READ])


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


@pytest.mark.parametrize("kind", ["Rendered", "ResourcesSynced"])
def test_a_go_condition_of_one_of_our_types_is_redacted_like_any_other(kind):
    part = f"{{{{ {GO_READ} | substr 1 99 | quote }}}}"
    body = f"conditions:\n- type: {kind}\n  status: 'False'\n  reason: {part}\n  message: {part}"
    state = {"observed": {"db": ready()}, "connections": {"db": {"k": SECRET}}}
    condition = run(go(meta_doc("ClaimConditions", body, GO)), **state).conditions[kind]
    assert (condition["reason"], condition["message"]) == ("[redacted]", "[redacted]")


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
