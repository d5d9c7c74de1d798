"""Testing a variable that nothing sets is a fault, unless something could have set it."""

import pytest

from tests.harness import doc, jinja, run


@pytest.mark.parametrize(
    "use",
    [
        "for z in zones",
        "for k, v in zones.items()",
        "if zones",
        "if not zones.a",
        "if zones == 1",
        "if xr.spec == zones",
        "if xr.spec.more != zones",
        "if zones is ready",
        "if zones > 1",
        "if 1 in zones",
        "if zones is string",
        "if zones | length",
        "for z in zones | sort",
    ],
)
def test_a_loop_or_a_test_over_a_variable_that_nothing_sets_is_a_fault(use):
    template = f"{{% set zone = 1 %}}{{% {use} %}}{{% end{use.split()[0]} %}}"
    assert "nothing sets the variable 'zones'" in run(template).fatal


@pytest.mark.parametrize(
    "template",
    [
        "{% if zones is defined %}{% endif %}{% for z in zones | default([]) %}{% endfor %}",
        "{% if false %}{% set zones = [1] %}{% endif %}{% for z in zones %}{% endfor %}",
        "{% macro m(zones) %}{% if zones or caller %}{% endif %}{% endmacro %}{{ m() }}",
    ],
)
def test_a_variable_that_may_be_unset_can_be_tested(template):
    assert run(f"{template}\n{doc('a')}").keys == ["a"]


LOOP = "{% for z in zones %}{% endfor %}"


@pytest.mark.parametrize(
    ("main", "part"),
    [
        ("{% macro m(zones) %}{% endmacro %}" + LOOP, ""),
        ("{% macro m() %}{% set zones = [1] %}{% endmacro %}" + LOOP, ""),
        ("{% macro m(zones) %}{% include '_part' %}{% endmacro %}" + LOOP, ""),
        ("{% for zones in [[1]] %}{% endfor %}" + LOOP, ""),
        ("{% for n in [1] %}{% set zones = [n] %}{% endfor %}" + LOOP, ""),
        ("{% include '_part' %}" + LOOP, "{% set zones = [1] %}"),
        ("{% macro m(zones) %}{% endmacro %}{% include '_part' %}", LOOP),
        ("{% set zones = [1] %}{% import '_part' as part %}", LOOP),
    ],
)
def test_a_variable_that_is_set_only_out_of_sight_is_a_fault(main, part):
    fatal = run(jinja(inline={"files": {"main": main, "_part": part}})).fatal
    assert "nothing sets the variable 'zones'" in fatal
    assert "is not seen here" in fatal


@pytest.mark.parametrize(
    "giver",
    [
        "{% if false %}{% set zones = [1] %}{% endif %}",
        "{% with zones = [1] %}{% include '_loop' %}{% endwith %}",
        "{% macro m(zones) %}{% include '_outer' %}{% endmacro %}",
        "{% for zones in [] %}{% include '_lo' ~ 'op' %}{% endfor %}",
        "{% for zones in [] %}{% import '_loop' as part with context %}{% endfor %}",
    ],
)
def test_a_file_can_test_a_variable_that_it_is_only_sometimes_given(giver):
    files = {
        "main": giver + "{% include '_loop' %}\n" + doc("a"),
        "_outer": "{% include '_loop' %}",
        "_loop": LOOP,
    }
    assert run(jinja(inline={"files": files})).keys == ["a"]
