"""A member that may be left out decides how many members its list or map has."""

import pytest

from tests.function.desired.outages.kit import GO_SOURCES, NET, SOURCES, assert_unharmed, when
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import doc, go, go_doc, unready

ERROR = f"{NET}.error | optional"
GUARDED = doc("a", "spec: {it: 1}")


@pytest.mark.parametrize(
    ("members", "test", "outage"),
    [
        (f"[{ERROR}]", "not it", "error appears"),
        (f"[{ERROR}]", "it | length == 0", "unready"),
        (f"[{ERROR} | upper]", "it | length < 1", "error appears"),
        (f'[{NET}.get("error")] + []', "not it", "error appears"),
        (f"dict(error={ERROR})", "not it.keys() | list", "error appears"),
        (f'{{"error": {ERROR}}} | merge({{}})', "not it | items | list", "unready"),
        (f"[{NET}.id | optional]", "it | default(boolean=true)", "fields gone"),
        ('["net" if resources.net is not ready]', "not it", "unready"),
        (f"[(xr.spec.alias | optional) if {NET}.up else 1]", "not it", "failed"),
    ],
)
def test_a_test_of_such_members_deletes_nothing(members, test, outage):
    assert_unharmed([f"{SOURCES}{{% set it = {members} %}}\n{when(test, GUARDED)}"], outage)


@pytest.mark.parametrize("members", [f"[{ERROR}]", f"[(xr.spec.alias | optional) if {NET}.up else 1]"])
def test_the_else_of_a_loop_over_such_members_is_held(members):
    assert_unharmed(
        [f"{SOURCES}{{% for it in {members} %}}\n{{% else %}}\n{GUARDED}{{% endfor %}}"], "failed"
    )


@pytest.mark.parametrize("value", [f'[{ERROR}, "own"] | length', f'{{"a": {ERROR}, "b": 1}}.keys() | first'])
def test_a_count_or_a_position_among_such_members_is_a_choice(value):
    assert_unharmed([SOURCES + doc("a", f"spec: {{it: {{{{ {value} }}}} }}")], "unready")


def test_the_other_members_can_still_be_edited_and_removed():
    own = '{"id": resources.net.status.id | optional, "size": 2}'
    body = f'  it: {{{{ {{"zone": "b"}} | merge({own} | merge({{}})) }}}}'
    before = {"it": {"id": "id-1", "size": 1, "zone": "a", "old": 1}}
    assert spec_after(body, unready(), before)["it"] == {"id": "id-1", "size": 2, "zone": "b"}


def test_a_certain_member_settles_a_test_of_the_whole():
    body = '  it: {{ "new" if [resources.net is ready, 1] else "none" }}'
    assert spec_after(body, unready(), {"it": "old"})["it"] == "new"


def test_a_helper_that_gives_way_to_an_optional_member_passes_on_its_doubt():
    loop = f'{{% for key in {{"a": 1, "id": {NET}.id | optional}} | deep_copy %}}\n'
    assert_unharmed([SOURCES + loop + doc("{{ key }}", "spec: {it: 1}") + "{% endfor %}"], "fields gone")


@pytest.mark.parametrize(
    "items", [f'["own", "a" if {NET}.up]', f'[xr.spec.alias | optional, "a" if {NET}.up else "b"]']
)
def test_a_copy_that_leaves_items_out_keeps_the_doubt(items):
    assert_unharmed([SOURCES + doc("a", f"spec: {{it: {{{{ {items} | deep_copy }}}} }}")], "failed")


def test_an_update_leaves_a_default_where_its_map_may_lack_the_key():
    above = "{% set over = {} %}" + when(f"{NET}.up", "{% do over.update(size=2) %}")
    above += '{% set it = {"size": 1} %}{% do it.update(over) %}\n'
    assert_unharmed([SOURCES + above + doc("a", "spec: {{ it }}")], "failed")


def test_a_key_that_a_merge_drops_for_being_null_deletes_nothing():
    loop = f'{{% for key in {{"a": 1}} | with_defaults({{"b": 1 if {NET}.up else none}}) %}}\n'
    assert_unharmed([SOURCES + loop + doc("{{ key }}", "spec: {it: 1}") + "{% endfor %}"], "failed")
    merged = 'merge (dict "a" 1) (dict "b" $.observed.resources.net.resource.status.at.id)'
    text = f"{{{{ range $key, $_ := {merged} }}}}\n" + go_doc("{{ $key }}", "spec: {it: 1}") + "{{ end }}"
    assert_unharmed([go(GO_SOURCES + text, readiness="Auto")], "fields gone")
