"""A resource's key or a wait's reason that came from a secret is hidden wherever it is reported."""

import pytest

from fn_templating.function.notes import CONTEXT_KEY
from tests.function.response.kit import LONG, READ, SECRET, everything, with_secret
from tests.function.response.test_redaction import holders
from tests.harness import (
    OURS,
    doc,
    meta_doc,
    ready,
    run,
    status_doc,
    unready,
)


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


@pytest.mark.parametrize("document", [status_doc, lambda data: meta_doc("Context", f"data: {data}")])
def test_the_name_of_a_field_that_waits_may_be_secret(document):
    reply = with_secret(document("{ {{ @[1:] }}: {{ resources.db.status.x }} }") + doc("db"), "Zq7xJ9kw4")
    assert reply.waiting
    assert "q7xJ9kw4" not in everything(reply)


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
