"""What an outage takes from one map of a merge takes nothing from the result, even where another map wins."""

import pytest

from tests.function.desired.outages.kit import (
    GO_NET,
    GO_UP,
    NET,
    assert_unharmed,
    each,
    go_when,
    in_go,
    in_jinja,
)
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import unready

BY_ID = each(f"{NET}.ids", '{% do o.update({it: {"in": {"x": 1} } }) %}')
GO_BY_ID = (
    f'{{{{ $o := dict }}}}{{{{ range {GO_NET}.ids }}}}{{{{ $_ := set $o . (dict "x" 1) }}}}{{{{ end }}}}'
)


@pytest.mark.parametrize(
    "value",
    [
        '(o | merge({"i-2": {"own": 1} }))["i-2"]',
        '(o | merge({"i-2": {"in": {"own": 1} } }))["i-2"]["in"]',
        '({"i-2": {"own": 1} } | with_defaults(o))["i-2"]',
        '(o | combine({"i-2": {"own": 1} }, recursive=true))["i-2"]',
        f'({{"b": 0}} | with_defaults({NET}.tags)).b',
        f'({{"b": ""}} | with_defaults({NET}.tags)).b',
    ],
)
def test_a_member_of_a_jinja_merge(value):
    assert_unharmed(in_jinja(f"spec:\n  it: {{{{ {value} }}}}", "{% set o = {} %}" + BY_ID), "lists short")


@pytest.mark.parametrize(
    "value",
    [
        'index (mergeOverwrite $o (dict "i-2" (dict "own" 1))) "i-2"',
        'index (merge (dict "i-2" (dict "own" 1)) $o) "i-2"',
        f'(merge (dict "b" 0) ({GO_NET}.tags | default dict)).b',
    ],
)
def test_a_member_of_a_go_merge(value):
    assert_unharmed(in_go(f"spec:\n  it: {{{{ {value} | toJson }}}}", GO_BY_ID), "lists short")


@pytest.mark.parametrize(
    "above",
    [
        go_when(GO_UP, '{{ $_ := set $v "in" $c }}') + '{{ $_ := merge $v (dict "in" (dict "y" 2)) }}',
        f'{{{{ $_ := merge dict (ternary (dict "in" $c) $v ({GO_UP})) (dict "in" (dict "y" 2)) }}}}',
        f'{{{{ $_ := mergeOverwrite (dict "in" (ternary $c $v ({GO_UP}))) (dict "in" (dict "x" 5)) }}}}',
    ],
)
def test_an_inner_map_that_a_go_merge_could_have_changed(above):
    maps = '{{ $c := dict "x" 1 }}{{ $v := dict }}'
    assert_unharmed(in_go("spec: {{ toJson $c }}", maps + above), "unready")


def test_an_edit_applies_to_a_value_that_wins_over_a_chosen_map():
    above = f'{{{{ $o := dict "e" 0 }}}}{{{{ with {GO_NET}.id }}}}{{{{ $o = dict "host" . }}}}{{{{ end }}}}\n'
    body = '  it: {{ mergeOverwrite dict $o (dict "e" 2) | toJson }}'
    spec = spec_after(body, unready(), {"it": {"host": "h", "e": 1}}, above=above, in_go=True)
    assert spec["it"] == {"host": "h", "e": 2}
