"""Values stay values: only the author's text is read as YAML."""

import json

import pytest

from fn_templating.data.yaml import load_all
from tests.harness import b64, doc, run, spec_of, typed

HOSTILE = "x\"' # y\n  admin: true\n---\nkind: Secret"
SPEC = {
    "s": "no",
    "n": 3,
    "half": 0.5,
    "flag": True,
    "map": {"a": "1", "b": 2},
    "list": [1, "2"],
    "lines": "a\nb",
}
BIND = (
    "{% set s, n, half, flag, map, list, lines, v = "
    + ", ".join(f"xr.spec.{k}" for k in [*SPEC, "v"])
    + " %}"
)


def rendered(body, v=HOSTILE):
    return typed(spec_of(BIND + body, SPEC | {"v": v}))


def fatal(body):
    return run(doc("a", BIND + body), SPEC | {"v": HOSTILE}).fatal


@pytest.mark.parametrize(
    "value",
    [
        "no",
        "012345670123",
        "1.10",
        "",
        "null",
        "~",
        "*a",
        "{a: b}",
        " a ",
        HOSTILE,
        0,
        -1.5,
        2**53,
        True,
        [],
        {},
        [None, {"a": None}],
        {"": {"on": [[]]}},
    ],
)
def test_a_whole_value_keeps_its_type(value):
    assert rendered("spec:\n  a: {{ v }}\n  b: [{{ v }}]\n  c:\n    {{ v }}", value) == typed(
        {"a": value, "b": [value], "c": value}
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('spec: "{{ n }}"', "3"),
        ("spec: '{{ flag }}'", "true"),
        ("spec: x-{{ n }}-{{ half }}-{{ flag }}", "x-3-0.5-true"),
        ("spec: {{ n }}{{ n }}", "33"),
        ("spec: {{ n }}0", "30"),
        ("spec: {{ n }}.{{ n }}", "3.3"),
        ("spec: x{{ 6 / 2 }}", "x3"),
        ("spec: x{{ 545242441117.0 }}", "x545242441117"),
        ("spec: {{ n }} {{ s }}", "3 no"),
        ("spec: a\n  {{ s }}", "a no"),
        ("spec: !!str {{ n }}", "3"),
        ("spec: {{ 'no' }}", "no"),
        ('spec: "\\t{{ lines }}\\u00e9"', "\ta\nbé"),
        (
            "spec:\n  {{ n }}: a\n  {{ flag }}: b\n  x{{ s }}: c\n  '{{ s }}': d",
            {"3": "a", "true": "b", "xno": "c", "no": "d"},
        ),
        ("spec:\n  {{ '<<' }}: {a: 1}", {"<<": {"a": 1}}),
        ("spec: {{ {1: 'a', false: 'b'} }}", {"1": "a", "false": "b"}),
        ("spec: 1 # {{ v }} {{ map }} {{ xr.spec.typo }}\n# {{ v }} {{ resources.db.id }}", 1),
        ("spec: {{ map | to_json }}", '{"a":"1","b":2}'),
        ("spec: {{ list | to_yaml | from_yaml }}", [1, "2"]),
        ("spec: {{ map | to_yaml is string }}", True),
        ("spec: {a: &x {{ map }}, b: *x}", {"a": SPEC["map"], "b": SPEC["map"]}),
        ("spec: {a: &x {k: {{ s }} }, b: {<<: *x, l: 1}}", {"a": {"k": "no"}, "b": {"k": "no", "l": 1}}),
        ("spec:\n  <<: {{ map }}\n  b: 3", {"a": "1", "b": 3}),
        ("spec:\n  b: 3\n  <<: {{ map }}", {"a": "1", "b": 3}),
        ("spec:\n  {{ 'b' }}: 3\n  <<: {{ map }}", {"a": "1", "b": 3}),
        ("spec:\n  <<: {a: 0, b: {{ 0 }} }\n  {{ 'b' }}: 3", {"a": 0, "b": 3}),
        ("spec:\n  <<: {a: 0, c: 0}\n  {{- map | to_yaml | nindent(2) }}", {"a": "1", "b": 2, "c": 0}),
        ("spec:\n  <<: [{{ map }}, {{ {'a': 0, 'c': 0} }}]", {"a": "1", "b": 2, "c": 0}),
        ("spec:\n  <<: {{ xr.spec.nothing | optional }}\n  b: 3", {"b": 3}),
        ("spec:\n  <<: {a: 0}\n  a: {{ xr.spec.nothing | optional }}", {"a": 0}),
        ("spec:\n  <<: {{ {'a': 0} }}\n  a: {{ xr.spec.nothing | optional }}", {"a": 0}),
        ("spec:\n  <<: {<<: {a: 0}, a: {{ 1 if false }} }\n  a: {{ 2 if false }}", {"a": 0}),
        ("spec:\n  <<: {a: {{ xr.spec.nothing }} }\n  a: {{ 1 }}", {"a": 1}),
        ("spec: |\n  {{ n }}", "3\n"),
        ("spec: |-\n  {{ flag }}", "true"),
        ("spec: |\n  {{ lines }}\n  c", "a\nb\nc\n"),
        ("spec: |\n  top:\n    {{ lines }}", "top:\n  a\n  b\n"),
        ("spec: |\n  top:\n    - {{ lines }} {{ lines }}", "top:\n  - a\n  b a\n  b\n"),
        ("spec: |\n  top:\n    {{ lines | indent(4) }}", "top:\n  a\n  b\n"),
        ("spec: |\n  top: {{- lines | nindent(4) }}", "top:\n  a\n  b\n"),
        ("spec: |\n  {{- lines | nindent(2) }}", "a\nb\n"),
        ("spec: |\n{{ lines | indent(2, first=true) }}", "a\nb\n"),
        ("spec: |\n  {{- {'a': {'b': 1} } | to_yaml | nindent(2) }}", "a:\n  b: 1\n"),
        ("spec: |\n  {{ {'a': {'b': 1} } | to_yaml | indent(2) }}", "a:\n  b: 1\n"),
        ("spec: |\n  # {{ s }}", "# no\n"),
        ("spec: >\n  a {{ s }}\n  b", "a no b\n"),
        ("spec:\n  {{- map | to_yaml | nindent(2) }}\n  c: 3", {"a": "1", "b": 2, "c": 3}),
        ("spec:\n  {{ map | to_yaml | indent(2) }}", SPEC["map"]),
        ("spec:\n  {{- map | to_yaml | trim | nindent(2) }}", SPEC["map"]),
        ("spec:\n- 0\n{{- list | to_yaml | nindent(0) }}", [0, 1, "2"]),
        ("spec:\n- {{ map | to_yaml | indent(2) }}\n  c: 3", [{"a": "1", "b": 2, "c": 3}]),
        ("spec: {{- [] | to_yaml | nindent(2) }}", []),
        ("spec: {{- {'a': none, 'b': {} } | to_yaml | nindent(2) }}", {"a": None, "b": {}}),
        ("spec: {{- {v: v} | to_yaml | nindent(2) }}", {HOSTILE: HOSTILE}),
        ("spec: {{ '{a: no}' | raw_yaml }}", {"a": False}),
        ("spec: {{- 'a: 1\nb: 2' | raw_yaml | nindent(2) }}", {"a": 1, "b": 2}),
    ],
)
def test_the_place_decides_what_a_value_becomes(body, expected):
    assert rendered(body) == typed(expected)


@pytest.mark.parametrize("value", ["map", "list"])
@pytest.mark.parametrize("place", ['spec: "@"', "spec: x-@", "spec: { @: b}", "spec: |\n  @"])
def test_a_collection_inside_a_string_suggests_to_json(place, value):
    assert "to_json" in fatal(place.replace("@", f"{{{{ {value} }}}}"))


@pytest.mark.parametrize(
    "body",
    [
        "spec: {<<: {{ s }} }",
        "spec: {{ 'x' ~ map }}",
        "spec: {{ dig }}",
        "spec: {{ [s.upper] }}",
        "spec: {{ 1e308 * 10 }}",
        "spec: {{ 2 ** 53 + 1 }}",
        "spec: {{ '\\ud800' }}",
        "spec: .inf",
        "spec: &a [*a]",
        "spec: *nowhere",
        "spec: {[a]: b}",
    ],
)
def test_what_cannot_be_sent_is_fatal(body):
    assert fatal(body).startswith("template:5: ")


@pytest.mark.parametrize(
    ("literal", "expected"),
    [
        *(
            (text, text)
            for text in ["2024-01-02", "2024-13-45", "2024-01-02T03:04:05Z", "12:30", "=", "1.2.3", "é☃😀"]
        ),
        *[
            ("y", True),
            ("N", False),
            ("on", True),
            ("no", False),
            ("~", None),
            ("null", None),
            ("'no'", "no"),
        ],
        *[("1e3", 1000), ("0o17", 15), ("017", 15), ("08", 8), ("0X1F", 31), ("-.5", -0.5), ("1_000", 1000)],
        ("{80: a, true: b}", {"80": "a", "true": "b"}),
        ("!unknown a", "a"),
    ],
)
def test_literals_follow_the_rules_of_kubernetes(literal, expected):
    assert rendered(f"spec:\n  a: {literal}") == typed({"a": expected})


@pytest.mark.parametrize(
    "members",
    ["{a: 1, b: true, c: 0.5}", "{a: {{ 1 }}, b: {{ true }}, c: {{ 0.5 }} }", "{{ m }}", "{<<: {{ m }} }"],
)
@pytest.mark.parametrize(
    ("kind", "path"),
    [
        ("Pod", "metadata.labels"),
        ("Pod", "metadata.annotations"),
        ("Pod", "spec.template.metadata.labels"),
        ("ConfigMap", "data"),
        ("Secret", "stringData"),
    ],
)
def test_scalars_become_strings_where_kubernetes_takes_nothing_else(kind, path, members):
    nested = "".join(f"\n{'  ' * depth}{key}:" for depth, key in enumerate(path.split(".")))
    found = run(
        f"{{% set m = xr.spec %}}apiVersion: v1\nkind: {kind}{nested} {members}",
        {"a": 1, "b": True, "c": 0.5},
    )
    value = found.resources[kind.lower()]
    for key in path.split("."):
        value = value[key]
    assert value == {"a": "1", "b": "true", "c": "0.5"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("spec: {{ {'metadata': {'labels': {'a': 1} } } }}", {"metadata": {"labels": {"a": "1"}}}),
        ("spec: {metadata: {{ {'labels': {'a': 1} } }} }", {"metadata": {"labels": {"a": "1"}}}),
        (
            "spec: [{metadata: {labels: {a: 1.10, b: no, c: 007}}}]",
            [{"metadata": {"labels": {"a": "1.10", "b": "no", "c": "007"}}}],
        ),
        (
            "spec: {labels: {a: 1}, data: {a: 1}, metadata: {a: 1}}",
            {k: {"a": 1} for k in ("labels", "data", "metadata")},
        ),
        ("spec: {a: &x {k: 1}, metadata: {labels: *x}}", {"a": {"k": 1}, "metadata": {"labels": {"k": "1"}}}),
    ],
)
def test_labels_are_strings_under_any_metadata_and_nowhere_else(body, expected):
    assert rendered(body) == expected


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (
            "{apiVersion: v1, kind: ConfigMap, data: {a: 1.10, b: {{ true }} }}",
            {"data": {"a": "1.10", "b": "true"}},
        ),
        ("{apiVersion: v1, kind: {{ 'Secret' }}, stringData: {a: 1}}", {"stringData": {"a": "1"}}),
        ("{{ xr.spec }}", {"data": {"a": "1"}, "metadata": {"labels": {"b": "2"}}}),
        ("{apiVersion: a/v1, kind: ConfigMap, data: {a: 1}}", {"data": {"a": 1}}),
        ("{apiVersion: [v1], kind: ConfigMap, data: {a: 1}}", {"data": {"a": 1}}),
    ],
)
def test_the_manifest_of_an_object_gets_strings_as_a_document_does(manifest, expected):
    template = doc(
        "a", f"spec:\n  forProvider:\n    manifest: {manifest}", "Object", "kubernetes.crossplane.io/v1alpha2"
    )
    given = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"a": 1}, "metadata": {"labels": {"b": 2}}}
    made = run(template, given).resources["a"]["spec"]["forProvider"]["manifest"]
    assert made.keys() == {"apiVersion", "kind", *expected}
    assert {key: made[key] for key in expected} == expected


def test_the_data_of_other_kinds_keeps_its_types():
    assert run(doc("a", "data: {a: 1}", kind="ConfigMap")).resources["a"]["data"] == {"a": 1}


@pytest.mark.parametrize(
    "body",
    [
        "spec: 1\nspec: 2",
        "spec: {a: 1, 'a': 2}",
        "spec: {no_: 1, {{ 'no_' }}: 2}",
        "spec: { {{ n }}: 1, {{ '3' }}: 2}",
    ],
)
def test_a_duplicate_key_is_fatal(body):
    assert fatal(body).startswith(("template:5: ", "template:6: "))


def test_a_forgotten_separator_is_named():
    assert "---" in run("{% for n in [1, 2] %}\napiVersion: v1\nkind: A\n{% endfor %}").fatal


def test_a_whole_document_may_be_a_value():
    given = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": {"on": "no"}}
    assert run("---\n{{ xr.spec }}", given).resources == {"pod/a": given}


def test_one_template_gives_each_call_its_own_types():
    assert [rendered("spec: {{ v }}", v) for v in (1, True, "1", 1, [1])] == typed([1, True, "1", 1, [1]])


@pytest.mark.parametrize(
    ("name", "read"), [("as_json", json.loads), ("as_yaml", lambda text: load_all(text)[0])]
)
def test_an_embedded_document_follows_the_same_rules(name, read):
    body = f"""\
spec: {{% filter {name} %}}
  a: {{{{ v }}}}
  b: [{{{{ s }}}}, no, "{{{{ n }}}}", {{{{ map }}}}]
  c: {{{{ xr.spec.nothing | optional }}}}
{{% endfilter %}}"""
    assert read(rendered(body)) == {"a": HOSTILE, "b": ["no", False, "3", SPEC["map"]]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            'spec:\n  {% filter as_json %}\n  {"b": "{{ s }}", "a": {{ n }} }\n  {% endfilter %}\nother: 1',
            '{"a":3,"b":"no"}',
        ),
        (
            "spec: {% filter as_json %}{a: {% filter as_json %}[{{ s }}]{% endfilter %} }{% endfilter %}",
            '{"a":"[\\"no\\"]"}',
        ),
        ("spec: {% filter as_json | b64encode %}[{{ s }}]{% endfilter %}", b64('["no"]')),
        (
            "spec: |\n  {% filter as_yaml %}\n  a: {{ n }}\n  b: 1\n  {% endfilter %}\nother: 1",
            "a: 3\nb: 1\n",
        ),
    ],
)
def test_an_embedded_document_is_one_string_wherever_it_stands(body, expected):
    assert rendered(body) == expected
