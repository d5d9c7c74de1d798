"""A change to a map that an outage picked could have been meant for another, so none of them loses or changes a field.

Each way of picking is tried with each way of changing. The pick `t` is the map `c`, the map `d`, or neither.
"""

import pytest

from tests.function.desired.outages.kit import GO_NET, GO_UP, NET, UP, assert_unharmed, in_go, in_jinja
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import unready

MAPS = (
    '{% set c = {"name": "id-1", "x": 1, "in": {"x": 1} } %}{% set d = {"name": "other", "x": 2, "in": {"x": 2} } %}'
    '{% set both = [c, d] %}{% set by_name = {"id-1": c, "other": d} %}'
    "{% macro change(m) %}{% do m.update(x=5) %}{% endmacro %}"
)
GO_MAPS = (
    '{{ $c := dict "x" 1 "in" (dict "x" 1) }}{{ $d := dict "x" 2 "in" (dict "x" 2) }}'
    '{{ $by := dict "id-1" $c "other" $d }}'
)


@pytest.mark.parametrize(
    "change",
    [
        "{% if t %}{% do t.update(x=5) %}{% endif %}",
        '{% if t and t["in"] %}{% do t["in"].update(x=5) %}{% endif %}',
        '{% do (t or {}).pop("x", none) %}',
        "{% do change(t | default({}, true)) %}",
        "{% for m in [t] if m %}{% do m.update(x=5) %}{% endfor %}",
        "{% do t.update(x=5) %}",
    ],
)
@pytest.mark.parametrize(
    "pick",
    [
        'both | selectattr("name", "eq", ID) | first',
        '(both | selectattr("name", "eq", ID) | list)[0]',
        'both | rejectattr("name", "eq", ID) | first',
        "by_name[ID]",
        "by_name[NET.id]",
        "by_name.get(ID)",
        "by_name.get(ID, {})",
        "by_name.get(ID, d)",
        "by_name | dig(ID)",
        "by_name | pick(ID) | values | first",
        'both | jsonpath("$[?(@.name==\'" ~ ID ~ "\')]") | first',
        "both[NET.count | default(1) - 1]",
        "(both | sort(attribute='x', reverse=UP))[0]",
        "NET.tags | deep_copy | default(c)",
        'NET | deep_copy | dig("tags", default=c)',
        "NET.tags | deep_copy or c",
        "c if UP else d",
        "c if UP else none",
        "NET.id and c",
    ],
)
def test_in_jinja(pick, change):
    pick = pick.replace("ID", 'NET.id | default("")').replace("NET", NET).replace("UP", UP)
    steps = in_jinja("spec: {c: {{ c }}, d: {{ d }} }", f"{MAPS}{{% set t = {pick} %}}{change}")
    assert_unharmed(steps, "fields gone")


@pytest.mark.parametrize(
    "change",
    [
        '{{ with $t }}{{ $_ := set . "x" 5 }}{{ end }}',
        '{{ with $t }}{{ with .in }}{{ $_ := set . "x" 5 }}{{ end }}{{ end }}',
        '{{ $_ := unset ($t | default dict) "x" }}',
        '{{ $_ := mergeOverwrite ($t | default dict) (dict "in" (dict "x" 5)) }}',
    ],
)
@pytest.mark.parametrize(
    "pick",
    [
        "get $by ID",
        "index $by ID",
        "dig ID dict $by",
        "dig ID $d $by",
        "pluck ID $by | first",
        "pick $by ID | values | first",
        "NET.tags | default $c",
        "coalesce NET.tags $c",
        "or NET.tags $c",
        "and NET.id $c",
        'dig "status" "at" "tags" $c $.observed.resources.net.resource',
        "ternary $c $d (UP)",
        "$c }}{{ with NET.tags }}{{ $t = . }}{{ end",
        "$c }}{{ if UP }}{{ $t = dict }}{{ end",
    ],
)
def test_in_go(pick, change):
    pick = pick.replace("ID", '(NET.id | default "")').replace("NET", GO_NET).replace("UP", GO_UP)
    steps = in_go(
        "spec: {c: {{ toJson $c }}, d: {{ toJson $d }} }", f"{GO_MAPS}{{{{ $t := {pick} }}}}{change}"
    )
    assert_unharmed(steps, "fields gone")


def test_a_default_that_an_outage_passes_over_keeps_its_change():
    pick = f'{{{{ $t := {GO_NET}.error | default $c }}}}{{{{ if kindIs "map" $t }}}}'
    above = GO_MAPS + pick + '{{ $_ := set $t "y" 2 }}{{ end }}'
    assert_unharmed(in_go("spec: {{ toJson $c }}", above), "error appears")


@pytest.mark.parametrize(
    "above",
    [
        f"{{% set t = c if {UP} else d %}}",
        f"{{% set t = c if {UP} else d %}}{{% do c.update(name='c') %}}",
        f"{{% set t = {NET}.tags | deep_copy | default({{}}) %}}{{% do t.update(x=5) %}}",
    ],
)
def test_an_edit_applies_to_a_map_that_no_change_to_a_pick_can_reach(above):
    spec = spec_after("  it: {{ c.x }}", unready(), {"it": 0}, above=f"{MAPS}{above}\n")
    assert spec["it"] == 1


def test_a_map_that_only_a_loop_s_own_variable_held_is_not_picked_from():
    loop = f'{{{{ range {GO_NET}.nodes }}}}{{{{ $context := dict "c" $c "node" . }}}}{{{{ end }}}}'
    change = f'{{{{ $t := {GO_NET}.tags | default dict }}}}{{{{ $_ := set $t "own" 1 }}}}\n'
    spec = spec_after("  it: {{ $c.x }}", unready(), {"it": 0}, above=GO_MAPS + loop + change, in_go=True)
    assert spec["it"] == 1
