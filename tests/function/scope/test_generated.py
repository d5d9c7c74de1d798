"""Passwords and unique names."""

import re

import pytest

from tests.harness import b64, doc, meta_doc, run, spec_of, status_doc, thing

PASSWORD = "password('auth', 'pw')"
STORES = f"stringData: {{pw: {{{{ {PASSWORD} }}}} }}"
USER = doc("db", f"spec: {{{{ {PASSWORD} }}}}")
STORED = {"auth": thing("Secret", "v1", data={"pw": b64("kept-é")})}


def secret(body, key="auth"):
    return doc(key, body, "Secret", "v1")


def test_a_fresh_password_is_random_and_the_same_throughout_its_secret():
    template = secret(f"{STORES}\ndata: {{url: {{{{ ('pg://' ~ {PASSWORD}) | b64encode }}}} }}")
    first, second = (run(template).resources["auth"] for _ in range(2))
    assert re.fullmatch("[A-Za-z0-9]{32}", first["stringData"]["pw"])
    assert first["data"]["url"] == b64("pg://" + first["stringData"]["pw"])
    assert first["stringData"] != second["stringData"]


def test_length_and_alphabet_shape_each_field():
    body = "stringData: {a: {{ password('auth', 'a', length=9, alphabet='01') }}, b: {{ password('auth', 'b') }} }"
    data = run(secret(body)).resources["auth"]["stringData"]
    assert re.fullmatch("[01]{9}", data["a"])
    assert len(data["b"]) == 32


def test_a_stored_password_is_read_back_whatever_the_recipe():
    reply = run(USER + secret(STORES.replace("'pw')", "'pw', length=3)")), observed=STORED)
    assert (reply.resources["auth"]["stringData"], reply.resources["db"]["spec"]) == (
        {"pw": "kept-é"},
        "kept-é",
    )


def test_a_new_field_joins_a_live_secret():
    body = f"stringData: {{pw: {{{{ {PASSWORD} }}}}, new: {{{{ password('auth', 'new') }}}} }}"
    reply = run(secret(body) + USER, observed=STORED)
    assert (reply.resources["auth"]["stringData"]["pw"], reply.resources["db"]["spec"]) == (
        "kept-é",
        "kept-é",
    )
    assert len(reply.resources["auth"]["stringData"]["new"]) == 32


def test_a_renamed_secret_keeps_its_password():
    renamed = doc("new", STORES.replace("auth", "new"), "Secret", "v1", previous_name="auth")
    assert run(renamed, observed=STORED).resources["auth"]["stringData"] == {"pw": "kept-é"}


@pytest.mark.parametrize(
    "user",
    [
        USER,
        doc("db", f"spec: {{{{ {PASSWORD} | sha256 }}}}"),
        secret(STORES, "copy"),
        status_doc(f"{{pw: {{{{ {PASSWORD} }}}} }}"),
        meta_doc("ConnectionDetails", f"data: {{pw: {{{{ {PASSWORD} }}}} }}"),
    ],
)
def test_other_documents_wait_until_the_secret_is_observed(user):
    for steps in (user + secret(STORES), [secret(STORES), user]):
        reply = run(steps)
        assert (reply.keys, reply.composite) == (["auth"], {"ready": "READY_FALSE"})
        assert "auth" in reply.waiting


def test_a_secret_that_waits_for_something_else_is_no_fault():
    body = STORES.replace("{pw", "{host: {{ resources.db.status.host }}, pw")
    assert run(doc("db") + secret(body)).keys == ["db"]


@pytest.mark.parametrize(
    "template",
    [
        USER,
        secret(STORES, "other"),
        secret(STORES.replace("{pw", "{other")),
        secret(STORES.replace("stringData", "data")),
        secret(STORES.replace(PASSWORD, f"{PASSWORD} ~ 'x'")),
        doc("auth", STORES),
    ],
)
def test_a_fresh_password_that_does_not_land_in_its_secret_is_fatal(template):
    message = run(template).fatal
    assert message.startswith("template:")
    assert "Secret" in message


@pytest.mark.parametrize(
    "recipe", ["length=0", "length=10**9", "length='a'", "length=2.5", "alphabet=''", "alphabet=1"]
)
def test_a_wrong_recipe_is_fatal(recipe):
    assert run(secret(STORES.replace("'pw')", f"'pw', {recipe})"))).fatal.startswith("template:5: ")


def unique_name(text="bucket", **xr):
    return spec_of("spec: {{ unique_name(xr.spec.text) }}", {"text": text}, xr=xr)


@pytest.mark.parametrize(
    ("text", "metadata", "expected"),
    [
        ("bucket", {"name": "shop"}, "shop-bucket-ec8e563b31"),
        ("bucket", {"name": "shop", "namespace": "team"}, "shop-bucket-ed92349ba0"),
        ("Größe_1", {"name": "a.b"}, "a-b-gr-e-1-54c59095ad"),
        ("x" * 80, {"name": "shop"}, "shop-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-3cfba1cdc6"),
    ],
)
def test_unique_names_never_change(text, metadata, expected):
    assert unique_name(text, metadata=metadata) == expected


def test_a_unique_name_survives_a_restore_and_a_new_api_version():
    assert (
        unique_name(metadata={"name": "shop", "uid": "restored"}, apiVersion="example.org/v2")
        == unique_name()
    )


def test_unique_names_are_distinct_and_fit_dns():
    names = [unique_name(text) for text in ("a", "A", "a-", "", "é", "a" * 99, "a" * 100)]
    names += [unique_name("a", kind="Else"), unique_name("a", apiVersion="other.org/v1")]
    names += [unique_name("c", metadata={"name": "a-b"}), unique_name("b-c", metadata={"name": "a"})]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", name) for name in names)
