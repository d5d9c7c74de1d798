"""A map or list that a skipped branch could change is held, by whichever way the branch reaches it."""

import pytest

from tests.function.desired.outages.kit import (
    GO_NET,
    GO_UP,
    UP,
    assert_unharmed,
    go_when,
    in_go,
    in_jinja,
    when,
)
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import doc, unready

MAP = '{% set c = {"x": 1} %}{% set outer = {"db": c} %}{% set ns = namespace() %}'
ADDS = "{% macro add(m={}) %}{% do m.update(ha=true) %}{% endmacro %}"
GO_MAP = '{{ $c := dict "x" 1 }}{{ $outer := dict "db" $c }}'
GO_STORES = '{{ define "store" }}{{ $_ := set .to "it" .it }}{{ end }}'


def assert_held(above):
    """The map keeps its keys, and a document that hangs on one of them stays."""
    assert_unharmed(in_jinja("spec: {{ c }}", MAP + above, when("c.ha", doc("b"))), "unready")


@pytest.mark.parametrize(
    "change",
    [
        '{% do c.update(**{"ha": true}) %}',
        "{% do add(*[c]) %}",
        "{% do dict(outer).db.update(ha=true) %}",
        '{% do (outer | dig(*["db"])).update(ha=true) %}',
        '{% do ({"a": outer} | dig("a.db")).update(ha=true) %}',
        '{% do ({} | get("a", c)).update(ha=true) %}',
        '{% do outer.setdefault("db", {}).update(ha=true) %}',
        '{% do {}.setdefault("db", c).update(ha=true) %}',
        '{% do outer.pop("db").update(ha=true) %}',
        "{% do [c][0:][0].update(ha=true) %}",
        "{% set ns.it = c %}{% do ns.it.update(ha=true) %}",
        "{% set l = [] %}{% set same = l %}{% do l.append(c) %}{% do same[0].update(ha=true) %}",
        "{% set l, m = [], [] %}{% do l.append(m) %}{% do m.append(c) %}{% do l[0][0].update(ha=true) %}",
    ],
)
def test_a_change_through_another_name(change):
    assert_held(ADDS + when(UP, change))


@pytest.mark.parametrize(
    ("macro", "call"),
    [
        ("{% macro f(a, b=a) %}{% do b.update(ha=true) %}{% endmacro %}", "{% do f(c) %}"),
        (ADDS + "{% set ns.run = add %}", "{% do ns.run(c) %}"),
        (
            "{% macro f(l) %}{% for m in l %}{% do m.update(ha=true) %}{% endfor %}{% endmacro %}",
            "{% do f([c]) %}",
        ),
        ("{% macro f(l) %}{% do (l | first).update(ha=true) %}{% endmacro %}", "{% do f([c]) %}"),
        (
            "{% macro f() %}{% do c.update(ha=true) %}{% for c in [] %}{% endfor %}{% endmacro %}",
            "{% do f() %}",
        ),
        ("{% macro f() %}{% do c.update(ha=true) %}{% set c = 1 %}{% endmacro %}", "{% do f() %}"),
        (
            "{% macro f() %}{{ caller(c) }}{% endmacro %}",
            "{% call(m) f() %}{% do m.update(ha=true) %}{% endcall %}",
        ),
    ],
)
def test_a_change_in_a_macro(macro, call):
    assert_held(macro + when(UP, call))


@pytest.mark.parametrize(
    "branch",
    [
        "{% do o.update(it=c) %}{% do same.it.update(ha=true) %}",
        "{% do l.append(c) %}{% for m in around.l %}{% do m.update(ha=true) %}{% endfor %}",
        "{% do o.update(it=c) %}{% for m in [around] %}{% do m[xr.kind and 'o'].it.update(ha=true) %}{% endfor %}",
        "{% do keep() %}{% do ns.it.update(ha=true) %}",
    ],
)
def test_a_change_to_what_the_branch_stored_under_another_name(branch):
    names = '{% set o, l = {}, [] %}{% set same, around = o, {"l": l, "o": o} %}'
    assert_held(names + "{% macro keep() %}{% set ns.it = c %}{% endmacro %}" + when(UP, branch))


def test_a_macro_that_changes_a_whole_tree_is_followed_within_the_time_limit():
    calls = "".join(f"{{% if m.{key} %}}{{% do mark(m.{key}) %}}{{% endif %}}" for key in "abcdef")
    macro = f"{{% macro mark(m) %}}{{% do m.update(ha=true) %}}{calls}{{% endmacro %}}"
    assert_held(macro + when(UP, '{% do mark({"a": {"b": {"f": c} } }) %}'))


def test_a_long_chain_of_macros_is_followed_within_the_time_limit():
    macros = "{% macro m0(m) %}{% do m.update(ha=true) %}{% endmacro %}"
    for n in range(1, 9):
        calls = "".join(f"{{% if m.{key} %}}{{% do m{n - 1}(m.{key}) %}}{{% endif %}}" for key in "abcdef")
        macros += f"{{% macro m{n}(m) %}}{calls}{{% endmacro %}}"
    tree = '{"a": ' * 8 + "c" + " }" * 8
    assert_held(f"{macros}{{% set tree = {tree} %}}" + when(UP, "{% do m8(tree) %}"))


def test_a_change_in_a_macro_whose_caller_has_a_variable_of_the_same_name():
    macro = "{% macro f() %}{% do c.update(ha=true) %}{% endmacro %}"
    assert_held(macro + "{% for c in [1] %}" + when(UP, "{% do f() %}") + "{% endfor %}")


def test_a_change_in_a_call_block_that_is_skipped():
    macro = "{% macro f() %}" + when(UP, "{{ caller() }}") + "{% endmacro %}"
    assert_held(macro + "{% call f() %}{% do c.update(ha=true) %}{% endcall %}")


@pytest.mark.parametrize(
    ("storing", "change"),
    [
        ("{% set ns.it = c %}", when(UP, "{% do ns.it.update(ha=true) %}")),
        ("{% set v = c %}", when(UP, "{% do v.update(ha=true) %}")),
        ("{% set v = c %}", when("v", "{% do v.update(ha=true) %}")),
        ("{% set l = [c] %}", "{% for m in l %}{% do m.update(ha=true) %}{% endfor %}"),
        ("{% do by.update(k=c) %}", "{% for m in by.values() %}{% do m.update(ha=true) %}{% endfor %}"),
    ],
)
def test_a_change_where_an_earlier_branch_could_have_stored_it(storing, change):
    assert_held("{% set v, l, by = none, [], {} %}" + when(UP, storing) + change)


@pytest.mark.parametrize(
    "above",
    [
        go_when(GO_UP, '{{ $_ := merge $outer (dict "db" (dict "ha" true)) }}'),
        go_when(GO_UP, '{{ $_ := mergeOverwrite $outer (dict "db" (dict "x" 5)) }}'),
        go_when(GO_UP, '{{ $_ := merge (dict) $outer (dict "db" (dict "ha" true)) }}'),
        go_when(GO_UP, '{{ $new := dict }}{{ $_ := set $new "it" $c }}{{ $_ := set $new.it "ha" true }}'),
        GO_STORES
        + go_when(
            GO_UP,
            '{{ $n := dict }}{{ template "store" (dict "to" $n "it" $c) }}{{ $_ := set $n.it "ha" 1 }}',
        ),
        '{{ $v := dict "it" dict }}'
        + go_when(GO_UP, '{{ $_ := set $v "it" $c }}')
        + '{{ $_ := set $v.it "ha" 1 }}',
        f'{{{{ $_ := merge (dict "tags" $c) ({GO_NET} | default dict) }}}}',
        f'{{{{ $_ := mergeOverwrite (dict "tags" $c) (dict "tags" ({GO_NET}.tags | default dict)) }}}}',
        f'{{{{ $_ := merge (dict "tags" $c) (dict "tags" {GO_NET}.tags) }}}}',
    ],
)
def test_a_change_in_go(above):
    assert_unharmed(in_go("spec: {{ toJson $c }}", GO_MAP + above), "fields gone")


@pytest.mark.parametrize(
    "branch",
    [
        "{% do l.append(c) %}",
        '{% set ns.it = {"c": c} %}{% do ns.it.update(more=1) %}',
        "{% do own() %}",
        "{% do either_way() %}",
    ],
)
def test_an_edit_applies_to_a_map_that_a_branch_does_not_change(branch):
    own = "{% set l = [] %}{% macro own() %}{% set c = {} %}{% do c.update(x=9) %}{% endmacro %}"
    sets = "{% if l %}{% set c = {} %}{% elif ns %}{% set c = {} %}{% else %}{% set c = {} %}{% endif %}"
    own += "{% macro either_way() %}" + sets + "{% do c.update(x=9) %}{% endmacro %}"
    above = MAP + own + when(UP, branch) + "\n"
    assert spec_after("  it: {{ c }}", unready(), {"it": {"x": 0}}, above=above)["it"] == {"x": 1}


def test_an_edit_applies_to_a_flat_map_that_a_go_branch_merges_from():
    merges = '{{ $_ := merge (dict) $c (dict "y" 1) }}{{ $_ := merge $other $c }}'
    above = '{{ $c := dict "x" 1 }}{{ $other := dict }}' + go_when(GO_UP, merges)
    spec = spec_after("  it: {{ toJson $c }}", unready(), {"it": {"x": 0}}, above=above, in_go=True)
    assert spec["it"] == {"x": 1}
