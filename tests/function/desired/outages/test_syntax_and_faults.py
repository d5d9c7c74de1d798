"""Decisions that print YAML's syntax rather than a value, and helpers that fail on an uncertain one."""

import pytest

from tests.function.desired.outages.test_spellings import NET, live, spec_after
from tests.harness import doc, go, go_doc, ready, run, unready

UP = "resources.net.status.up"


@pytest.mark.parametrize("in_go", [False, True])
@pytest.mark.parametrize("is_given_while_up", [False, True])
@pytest.mark.parametrize(
    ("body", "syntax", "with_it", "without_it"),
    [
        ("  it: ?5", "!!str ", {"it": "5"}, {"it": 5}),
        ("  it:\n  - ?5", "!!str ", {"it": ["5"]}, {"it": [5]}),
        (
            "  it: [{name: a, v: ?5}]",
            "!!str ",
            {"it": [{"name": "a", "v": "5"}]},
            {"it": [{"name": "a", "v": 5}]},
        ),
        ("  it: [&x 1, ?2]\n  to: *x", "&x ", {"it": [1, 2], "to": 2}, {"it": [1, 2], "to": 1}),
        ("  it:\n    a: 1\n  ?b: 2", "  ", {"it": {"a": 1, "b": 2}}, {"it": {"a": 1}, "b": 2}),
        ("  it: [a? b]", ",", {"it": ["a", "b"]}, {"it": ["a b"]}),
        ("  it: ?\n\n    a: 1", "|", {"it": "\na: 1\n"}, {"it": {"a": 1}}),
    ],
)
def test_syntax_that_a_branch_prints_is_held(body, syntax, with_it, without_it, is_given_while_up, in_go):
    test = "" if is_given_while_up else "not "
    branch = (
        f"{{{{ if {test}{NET}.up }}}}{syntax}{{{{ end }}}}"
        if in_go
        else f"{{% if {test}{UP} %}}{syntax}{{% endif %}}"
    )
    body = body.replace("?", branch)
    before, after = (with_it, without_it) if is_given_while_up else (without_it, with_it)
    held = spec_after(body, unready(up=False), before, in_go=in_go)
    assert held["edit"] == 2
    assert {key: _without_gains(held[key], value) for key, value in before.items()} == before
    assert spec_after(body, ready(up=False), before, in_go=in_go) == {"edit": 2, **after}


def _without_gains(value, before):
    return {key: value.get(key) for key in before} if isinstance(before, dict) else value


def test_a_field_that_a_branch_moves_to_another_document_is_held():
    body = f"{{% if not {UP} %}}\n{doc('b', 'spec:')}{{% endif %}}\n  it: 1"
    assert spec_after(body, unready(up=False), {"it": 1}) == {"edit": 2, "it": 1}


def test_a_key_that_a_branch_lengthens_is_held():
    body = f"  it{{% if not {UP} %}}s{{% endif %}}:\n    a: 1"
    assert spec_after(body, unready(up=False), {"it": {"a": 1}})["it"] == {"a": 1}


@pytest.mark.parametrize(
    "line",
    [
        '{{ ternary "  " "    " $up }}b: 2',
        '{{ $pad := "    " }}{{ if $up }}{{ $pad = "  " }}{{ end }}{{ $pad }}b: 2',
        '{{ "b: 2" | indent (ternary 2 4 $up) }}',
    ],
)
def test_indentation_that_a_value_chooses_is_held(line):
    body = f"  it:\n    a: 1\n{{{{ $up := {NET}.up }}}}{line}"
    assert spec_after(body, unready(up=False), {"it": {"a": 1}, "b": 2}, in_go=True)["b"] == 2


def test_a_field_after_a_branch_of_whole_lines_is_edited():
    macro = f"{{% macro m() %}}\n{{% if {UP} %}}\na: 1\n{{% endif %}}\nb: 3\n{{% endmacro %}}\n"
    after = spec_after("  it:\n    {{ m() }}", unready(up=False), {"it": {"a": 1, "b": 2}}, above=macro)
    assert after["it"] == {"a": 1, "b": 3}


def test_a_tag_in_a_branch_with_its_own_key_does_not_stop_an_edit():
    body = f"{{% if {UP} %}}\n  it: !!str 6\n{{% endif %}}"
    assert spec_after(body, unready(up=True), {"it": "5"}) == {"edit": 2, "it": "6"}


@pytest.mark.parametrize("state", [ready, unready])
@pytest.mark.parametrize(
    "test",
    [
        "gt (len $net) 1",
        "gt (len (keys $net)) 1",
        "gt (len (values $net)) 1",
        'omit $net "resource"',
        "gt (len (deepCopy $net)) 1",
        'contains "password" (toJson $net)',
    ],
)
def test_a_go_test_on_a_whole_entry_hangs_on_its_connection_details(test, state):
    guarded = f"{{{{ $net := .observed.resources.net }}}}{{{{ if {test} }}}}\n{go_doc('a')}{{{{ end }}}}"
    step = go(go_doc("net") + guarded)
    observed = {"net": state() | {"spec": {"writeConnectionSecretToRef": {"name": "net"}}}, "a": live()}
    assert run(step, observed=observed, connections={"net": {"password": "secret"}}).keys == ["a", "net"]
    assert run(step, observed=observed).keys == ["a", "net"]
    assert run(step, observed=observed | {"net": ready()}).keys == ["net"]


def test_a_go_test_that_an_entry_is_there_does_not_hang_on_them():
    body = "  it: {{ if .observed.resources.net }}2{{ else }}0{{ end }} # connectionDetails"
    assert spec_after(body, unready(), {"it": 1}, in_go=True) == {"edit": 2, "it": 2}


@pytest.mark.parametrize(
    ("above", "value"),
    [
        ("", "resources.net.status.tags | items2dict"),
        ("", "resources.net.status.tags | items2dict | default({})"),
        ("", "resources.net.status.text | from_json"),
        ("", "1 / resources.net.status.count"),
        ('{% set host, port = resources.net.status.text.split(":") %}', "host"),
        ("{% set items = [1] %}{% do items.remove(resources.net.status.count) %}", "items"),
    ],
)
def test_a_helper_that_fails_on_an_uncertain_value_holds_until_its_source_settles(above, value):
    status = {"tags": [{"key": "a"}], "text": "pending", "count": 0}
    body, before = f"  it: {{{{ {value} }}}}", {"it": {"a": "b"}}
    assert spec_after(body, unready(**status), before, above=above + "\n") == {"edit": 2, **before}
    text = f"{above}\n" + doc("net") + doc("a", f"spec:\n{body}")
    assert run(text, observed={"net": ready(**status)}).fatal


def test_a_document_that_hangs_on_a_failed_helper_is_kept():
    text = (
        doc("net")
        + "{% for key in resources.net.status.tags | items2dict %}\n"
        + doc("tag-{{ key }}")
        + "{% endfor %}"
    )
    observed = {"net": unready(tags=[{"key": "a"}]), "tag-a": live(), "dropped": ready()}
    assert run(text, observed=observed).keys == ["net", "tag-a"]


def test_a_failure_beside_an_outage_is_still_fatal():
    text = doc("net") + doc("a", "spec: {id: {{ resources.net.status.id }}, it: {{ [1] | items2dict }} }")
    assert "each entry must be" in run(text, observed={"net": unready(id=1)}).fatal


def test_a_resource_that_is_gone_from_the_request_is_waited_for():
    text = doc("net") + doc(
        "a", "spec: {edit: 2, it: {{ request.observed.resources.net.resource.status.id }} }"
    )
    assert run(text, observed={"a": live(it=1)}).resources["a"]["spec"] == {"edit": 2, "it": 1}


_LOOPS_OF_AN_OUTAGE = [
    ("{% for error in resources.net.status.errors | default([]) %}\n", "{% endfor %}\n", False),
    (f"{{% for _ in [1] if not {UP} %}}\n", "{% endfor %}\n", False),
    (f"{{% for _ in [1] %}}\n{{% if {UP} %}}{{% continue %}}{{% endif %}}\n", "{% endfor %}\n", False),
    (f"{{{{ range {NET}.errors }}}}\n", "{{ end }}\n", True),
    (f"{{{{ range list 1 }}}}{{{{ if {NET}.up }}}}{{{{ continue }}}}{{{{ end }}}}\n", "{{ end }}\n", True),
]


@pytest.mark.parametrize(("start", "end", "in_go"), _LOOPS_OF_AN_OUTAGE)
@pytest.mark.parametrize("opening", ["  spare:\n", "document"])
def test_what_follows_a_loop_that_only_an_outage_runs_is_held(start, end, in_go, opening):
    if opening == "document":
        opening = (go_doc if in_go else doc)("b", "spec:\n  spare:")
    body = f"  main:\n    zone: a\n{start}{opening}{end}    size: 1"
    before = {"main": {"zone": "a", "size": 1}}
    assert spec_after(body, ready(up=True), before, in_go=in_go) == {"edit": 2, **before}
    held = spec_after(body, unready(up=False, errors=["down"]), before, in_go=in_go)
    assert (held["edit"], held["main"]) == (2, before["main"])
    assert spec_after(body, ready(up=False, errors=["down"]), before, in_go=in_go)["main"] == {"zone": "a"}


def test_a_mistake_in_a_branch_that_only_an_outage_takes_is_fatal():
    body = f"spec:\n{{% if not {UP} %}}\n  it: {{{{ xr.spec.fallback }}}}\n{{% endif %}}"
    reply = run(doc("net") + doc("a", body), observed={"net": unready(up=False), "a": live()})
    assert "xr.spec.fallback is absent" in str(reply.outcome.fault)
