"""A list or a map whose members are all left out behaves like an empty one."""

import pytest

from tests.harness import doc, ready, run, thing, unready

LIST_EXPRESSIONS = [
    "1 if C else 0",
    "not C",
    "C or 'x'",
    "C and 1",
    "[1] | select | list if C else C | default('d', true)",
    "[C] | select | list | length",
    "[C] | reject | list | length",
    "[{'a': C}] | selectattr('a') | list | length",
    "C is truthy",
    "C == EMPTY",
    "[C] != [EMPTY]",
    "C in [EMPTY]",
    "C is eq(EMPTY)",
]
CONTAINERS = [("[@]", "[]"), ("{'a': @}", "{}")]


def value_of(container, empty, expression):
    text = f"{{% set C = {container} %}}\n" + doc("a", f"spec: {{{{ ({expression}) | to_json }}}}")
    return run(text.replace("EMPTY", empty), {}).resources["a"]["spec"]


@pytest.mark.parametrize(("container", "empty"), CONTAINERS)
@pytest.mark.parametrize("expression", LIST_EXPRESSIONS)
def test_it_gives_what_an_empty_one_gives(container, empty, expression):
    left_out = container.replace("@", "xr.spec.b | optional")
    assert value_of(left_out, empty, expression) == value_of(empty, empty, expression)


@pytest.mark.parametrize(
    "guard",
    [
        "{% if C %}@{% endif %}",
        "{% if false %}{% elif C %}@{% endif %}",
        "{% for _ in [1] if C %}@{% endfor %}",
    ],
)
def test_a_guard_on_it_composes_nothing_until_it_has_a_member(guard):
    text = "{% set C = [] %}{% do C.append(xr.spec.b | optional) %}\n" + guard.replace("@", "\n" + doc("a"))
    assert list(run(text, {}).resources) == []
    assert list(run(text, {"b": ""}).resources) == ["a"]


SOURCES = [
    "lookup('example.org/v1', 'Thing', name='c', namespace='n').status.k | optional",
    "resources.db.status.k | optional",
    "dig(resources, 'db', 'status', 'k')",
]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("test", ["C", "not not C", "C != []", "C | default(0, true)", "[C] | select | list"])
def test_an_outage_that_empties_it_deletes_nothing(source, test):
    text = f"{{% set C = [{source}] %}}\n" + doc("db") + f"{{% if {test} %}}\n" + doc("a") + "{% endif %}\n"

    def keys(state, **live):
        cluster = [thing(metadata={"name": "c", "namespace": "n"}) | state]
        return run(text, observed={"db": state, **live}, cluster=cluster).keys

    assert keys(ready(k="v")) == ["a", "db"]
    assert keys(unready(), a=ready()) == ["a", "db"]
    assert keys(ready(), a=ready()) == ["db"]


def test_a_guard_on_members_that_wait_composes_nothing_yet():
    text = "{% set C = [resources.db.status.k | optional] %}\n" + doc("db") + "{% if C %}\n" + doc("a")
    assert list(run(text + "{% endif %}", observed={"db": unready()}).resources) == ["db"]
