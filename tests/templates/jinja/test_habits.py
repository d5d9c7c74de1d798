"""What authors bring from Helm and Go either does what they mean, or is refused with a hint."""

import pytest

from tests.harness import doc, jinja, ready, run, spec_of

SPEC = {"region": "eu", "port": 80, "env": {"a": "1", "bc": "2"}}
NAME = "{% macro name() %}\n{{ xr.spec.region }}-app\n{% endmacro %}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("spec: {{ xr.spec.region | quote }}", "eu"),
        ("spec: {{ xr.spec.port | quote }}", "80"),
        ("spec:\n  {{ xr.spec.region | quote }}: 1", {"eu": 1}),
        ("spec: |\n  echo {{ xr.spec.region | quote }}", 'echo "eu"\n'),
        ("spec:\n  env:\n{{ xr.spec.env | to_yaml | indent(4) }}", {"env": SPEC["env"]}),
        (
            "spec:\n  env:\n{% if 1 %}\n{{ xr.spec.env | to_yaml | indent(4) }}\n{% endif %}",
            {"env": SPEC["env"]},
        ),
        ("spec: |\n{{ 'a\\nb' | indent(2) }}", "a\nb\n"),
        (NAME + "spec: {{ name() }}-db", "eu-app-db"),
        (NAME + 'spec: "{{ name() }}"', "eu-app"),
    ],
)
def test_a_habit_gives_what_it_gives_in_helm(body, expected):
    assert spec_of(body, SPEC) == expected


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ('spec: {{ required("need an image", xr.spec.image) }}', "takes the value first"),
        ('spec: {{ default("x", xr.spec.port) }}', "takes the value first"),
        ('spec: {{ dig("spec", "port", 1, xr) }}', "takes the value first"),
        ("{% for k, v in xr.spec.env %}{% endfor %}", ".items()"),
        ("spec: {{ $labels.instance }}", "{% raw %}"),
        ("spec: {{ spec.port }}", "'xr.spec'"),
        ("spec: {{ observed.composite.resource }}", "the XR is 'xr'"),
        ("spec: {{ xr.metadata.labels.app.io/name }}", 'a["b/c"]'),
        ("spec: {{ 1 | ternary(2, 3) }}", "a if condition else b"),
    ],
)
def test_a_habit_that_cannot_work_gets_a_hint(body, hint):
    assert hint in run(doc("a", body), SPEC).fatal


@pytest.mark.parametrize("shown", ["resources.net.status.id | quote", "resources.net.status | to_yaml"])
def test_quoted_and_dumped_values_are_dependencies(shown):
    live = {key: ready(id="n") | {"metadata": {"name": key}} for key in ("net", "a")}
    template = doc("net") + doc("a", f"spec: {{{{ {shown} }}}}")
    assert "usage:a->net" in run(jinja(template, usages=True), observed=live).keys


def test_debug_needs_no_label():
    assert run("{{ debug(xr.spec.port) }}", SPEC).results("NORMAL") == ["debug: 80"]
