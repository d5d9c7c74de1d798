"""Secrets never appear in a result, a condition or the report."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.function.settings import Settings
from tests.harness import b64, doc, go, go_doc, jinja, meta_doc, ready, run, thing

SECRET = "Hunter2-Hunter2"
FETCHED = "apiextensions.crossplane.io/extra-resources"


def secret(text):
    return thing("Secret", "v1", metadata={"name": "s", "namespace": "ns"}, data={"k": b64(text)})


def holders(text):
    """Each way to read a secret, and the state that holds it."""
    wrapped = thing("Object", spec={"forProvider": {"manifest": secret(text)}})
    return {
        "credentials.cloud.k": {"credentials": {"cloud": {"k": text}}},
        "connection('db').k": {"observed": {"db": {}}, "connections": {"db": {"k": text}}},
        "(resources.s.data.k | b64decode)": {"observed": {"s": secret(text)}},
        "password('s', 'k')": {"observed": {"s": secret(text)}},
        "desired.s.stringData.k": {"desired": {"s": thing("Secret", "v1", stringData={"k": text})}},
        "(resources.o.spec.forProvider.manifest.data.k | b64decode)": {"observed": {"o": wrapped}},
        "(lookup('v1', 'Secret', name='s', namespace='ns').data.k | b64decode)": {"cluster": [secret(text)]},
        f"(context['{FETCHED}'].s[0].data.k | b64decode)": {"context": {FETCHED: {"s": [secret(text)]}}},
    }


OUTLETS = [
    "{{ debug('a', @) }}",
    "{{ debug('a', {'url': 'pg://u:' ~ @ ~ '/db', @: 1}) }}",
    "{{ debug(@, [@] | to_json) }}",
    "{{ debug('a', @ | b64encode) }}",
    "{{ debug('a', request) }}",
    "{{ warn('is ' ~ @) }}",
    "{{ fail('is ' ~ @) }}",
    "{{ debug('a', @) }}{{ fail('after') }}",
    "{{ wait('for ' ~ @) }}",
    "a: {{ xr.spec[@] }}",
    "a: {{ @ | int }}",
    "a: {{ ('{' ~ @) | from_json }}",
    "a: {{ ('*' ~ @) | raw_yaml }}",
    "{% include @ %}",
    doc("{{ @ }}") * 2,
    doc("{{ @ }}", "spec: {{ resources[@].id }}"),
    doc(None, "metadata: {name: {{ @ }} }"),
    doc("a", after="{{ @ }}"),
    meta_doc(
        "Conditions", "conditions: [{type: {{ @ }}, status: true, reason: {{ @ }}, message: is {{ @ }} }]"
    ),
]


def assert_hidden(text, said):
    assert text.lower() not in said.lower()
    assert b64(text).rstrip("=") not in said


@pytest.mark.parametrize("outlet", OUTLETS)
@pytest.mark.parametrize("debug", [False, True])
def test_no_message_shows_a_secret(debug, outlet):
    read = "credentials.cloud.k"
    assert_hidden(SECRET, run(jinja(outlet.replace("@", read), debug=debug), **holders(SECRET)[read]).said)


@pytest.mark.parametrize("read", holders(""))
def test_every_kind_of_secret_is_hidden(read):
    reply = run(f"{{{{ debug('a', 'is ' ~ {read}) }}}}", **holders(SECRET)[read])
    assert reply.results("NORMAL") == ["a: is [redacted]"]


@pytest.mark.parametrize(
    "shown",
    [
        "credentials",
        "credentials.cloud.k",
        "connection('db')",
        "connection('db').items()",
        "resources.s",
        "resources.s.data",
        "request",
    ],
)
def test_a_short_secret_is_hidden_by_where_it_sits(shown):
    state = {"credentials": {"cloud": {"k": "z9q"}}, "connections": {"db": {"k": "z9q"}}}
    reply = run(f"{{{{ debug('a', {shown}) }}}}", observed={"db": {}, "s": secret("z9q")}, **state)
    assert "[redacted]" in reply.said
    assert_hidden("z9q", reply.said)


def test_a_short_secret_does_not_blank_ordinary_words():
    assert run("{{ warn('the username') }}", credentials={"c": {"k": "user"}}).warnings == ["the username"]


@pytest.mark.parametrize(
    ("text", "shown", "hidden"),
    [
        ("83920175", "@ | int", "83920175"),
        ('{"private_key": "k3y-material"}', "@ | from_json", "k3y-material"),
        ("p@ss/w0rd!", "@ | urlencode", "w0rd"),
        (SECRET, "'x' * 7985 ~ @", "Hunter2"),
        (SECRET, "('u:' ~ @) | b64encode", b64("u:" + SECRET)[4:20]),
    ],
)
def test_a_secret_stays_hidden_in_the_forms_that_templates_give_it(text, shown, hidden):
    template = f"{{{{ debug('a', {shown.replace('@', 'credentials.c.k')}) }}}}"
    assert hidden not in run(template, credentials={"c": {"k": text}}).said


@pytest.mark.parametrize("end", ["", "{% if password('s', 'k') %}{{ fail(password('s', 'k')) }}{% endif %}"])
def test_a_fresh_password_is_hidden(end):
    template = doc(
        "s", "stringData: {k: {{ password('s', 'k') }} }{{ debug('a', password('s', 'k')) }}", "Secret", "v1"
    )
    assert_hidden(SECRET, run(template + end, settings=Settings(new_password=lambda *_: SECRET)).said)


@pytest.mark.parametrize("end", ["", doc("s")], ids=["sent", "fatal"])
def test_the_data_of_a_secret_that_is_being_composed_is_hidden(end):
    template = doc("s", "stringData: {k: {{ xr.spec.k }} }{{ debug('a', xr.spec) }}", "Secret", "v1")
    assert_hidden(SECRET, run(template + end, {"k": SECRET}).said)


def test_a_providers_message_is_redacted():
    unsynced = {"status": {"conditions": [{"type": "Synced", "status": "False", "message": f"bad {SECRET}"}]}}
    reply = run(doc("db"), observed={"db": unsynced}, connections={"db": {"k": SECRET}})
    assert reply.conditions["ResourcesSynced"]["message"] == "db: bad [redacted]"


@pytest.mark.parametrize(
    "template",
    [
        "{{ fail @ }}",
        "{{ mustFromJson @ }}",
        "{{ semver @ }}",
        "a: *{{ @ }}",
        go_doc("{{ @ }}") + go_doc("{{ @ }}", "a: 1"),
    ],
)
def test_go_faults_are_redacted(template):
    given = go(template.replace("@", "(.observed.resources.db.connectionDetails.k | b64dec)"))
    assert_hidden(SECRET, run(given, observed={"db": ready()}, connections={"db": {"k": SECRET}}).fatal)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.text(max_size=4),
    st.text(max_size=4),
    st.sampled_from(OUTLETS),
    st.sampled_from(list(holders(""))[:-1]),
)
def test_no_secret_shows_whatever_characters_surround_its_core(before, after, outlet, read):
    text = f"{before}zq7xj9{after}"
    assert "zq7xj9" not in run(outlet.replace("@", read), **holders(text)[read]).said
