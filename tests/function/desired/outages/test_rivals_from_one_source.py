"""A value is a choice wherever another could have had its place, even if both were read from the same source."""

import pytest

from tests.function.desired.outages.kit import (
    GO_NET,
    GO_UP,
    NET,
    UP,
    assert_unharmed,
    base,
    in_go,
    in_jinja,
    patch,
    when,
)
from tests.function.desired.outages.test_spellings import spec_after
from tests.harness import unready

DOWN, GO_DOWN = f"not {UP}", f"not ({GO_UP})"
URL_WHILE_DOWN = "{% set o = {} %}" + when(DOWN, f"{{% do o.update(host={NET}.url) %}}")


@pytest.mark.parametrize(
    "value", ['text() | default("primary", true)', 'text() | trim | default("primary", true)']
)
def test_a_macro_that_prints_only_in_an_outage_covers_no_default(value):
    macro = f"{{% macro text() %}}{{% if {DOWN} %}}standby{{% endif %}}{{% endmacro %}}"
    assert_unharmed(in_jinja(f"spec:\n  it: {{{{ {value} }}}}", macro), "unready")


@pytest.mark.parametrize(
    "value",
    [
        'include "text" . | default 3',
        'coalesce "" (include "text" .) 3',
        f'coalesce "" $url {GO_NET}.id',
        'printf "%s" $url | default "main"',
        'merge (dict "n" (include "text" .)) (dict "n" 3) | toJson',
    ],
)
def test_what_go_gives_only_in_an_outage_covers_no_default(value):
    above = (
        f'{{{{ define "text" }}}}{{{{ if {GO_DOWN} }}}}0{{{{ end }}}}{{{{ end }}}}'
        f'{{{{ $url := "" }}}}{{{{ if {GO_DOWN} }}}}{{{{ $url = {GO_NET}.url | default "" }}}}{{{{ end }}}}'
    )
    assert_unharmed(in_go(f"spec:\n  it: {{{{ {value} }}}}", above), "unready")


@pytest.mark.parametrize(
    ("change", "value"),
    [
        ('{% do o.setdefault("host", "primary") %}', "o"),
        ("", 'o | default({"host": "primary"}, true)'),
        ("", '{"host": o.pop("host", "primary")}'),
        ("", '{"host": (o.get("host", "") ~ "") | default("primary", true)}'),
    ],
)
def test_a_map_that_only_an_outage_fills_covers_no_default(change, value):
    assert_unharmed(in_jinja(f"spec: {{{{ {value} }}}}", URL_WHILE_DOWN + change), "unready")


def test_an_edit_applies_to_a_map_that_cannot_be_empty():
    above = '{% set o = {"size": 2} %}' + when(UP, f"{{% do o.update(id={NET}.id) %}}")
    body = '  it: {{ o | default({"size": 0}, true) }}'
    spec = spec_after(body, unready(), {"it": {"id": "a", "size": 1}}, above=above)
    assert spec["it"] == {"id": "a", "size": 2}


def test_a_map_that_only_an_outage_fills_covers_no_base():
    assert_unharmed([base("{host: primary}"), URL_WHILE_DOWN + patch("{{ o }}")], "unready")


@pytest.mark.parametrize(
    "fill",
    [
        "FOR{% if n.up %}BY_ID{% else %}BY_NAME{% endif %}END",
        "FORBY_NAME{% if n.up %}BY_ID{% endif %}END",
        "FORBY_NAME{% if not n.up %}{% continue %}{% endif %}BY_IDEND",
        "FORBY_NAMEENDFOR{% if n.up %}BY_ID{% endif %}END",
        'FORBY_NAMEEND{% do m.update(NODES | selectattr("up") | items2dict("name", "id")) %}',
    ],
)
def test_a_value_under_a_key_that_was_read(fill):
    pieces = {
        "FOR": "{% for n in NODES %}",
        "END": "{% endfor %}",
        "BY_ID": "{% do m.update({n.name: n.id}) %}",
        "BY_NAME": "{% do m.update({n.name: n.name}) %}",
        "NODES": f"{NET}.nodes",
    }
    for name, text in pieces.items():
        fill = fill.replace(name, text)
    assert_unharmed(in_jinja("spec: {{ m }}", "{% set m = {} %}" + fill), "failed")


@pytest.mark.parametrize(
    ("value", "outage"),
    [
        (f'{{"size": {NET}.count}} | with_defaults({{"size": 5}})', "failed"),
        (f'[{{"b": {NET}.id}}, {NET}.tags] | combine', "lists short"),
        (f'([{{"key": "b", "value": {NET}.id}}] + {NET}.tags | to_entries) | from_entries', "lists short"),
        (f'{NET}.nodes | rejectattr("up") | list | default([{{"name": "n2", "id": "x"}}], true)', "failed"),
        (f'[{NET}.phase, "M"] | max', "failed"),
    ],
)
def test_a_default_does_not_show_through(value, outage):
    assert_unharmed(in_jinja(f"spec:\n  it: {{{{ {value} }}}}"), outage)
