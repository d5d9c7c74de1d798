"""Macros, includes, inheritance and blocks of text. Values inside them still stay values."""

import pytest

from tests.harness import b64, doc, jinja, run

HOSTILE = "no\n  admin: true"
PAIR = {"a": HOSTILE, "b": False}
PARTS = {
    "_pair": "a: {{ xr.spec.v }}\nb: no\n",
    "_item": "- {{ item }}\n",
    "_lib": """\
{% set size = 3 %}
{% macro pair(v) %}
a: {{ v }}
b: no
{% endmacro %}
{% macro name() %}{{ xr.metadata.name }}-x{% endmacro %}
{% macro same(v) %}{{ v }}{% endmacro %}
{% macro line(v) %}
{{ v }}-x
{% endmacro %}
{% macro nested(v) %}
inner:
  {{ pair(v) | indent(2) }}
{% endmacro %}
{% macro around() %}
inner: {{- caller() | nindent(2) }}
{% endmacro %}
{% macro script(v) %}
run: |
  echo
    {{ v }}
{% endmacro %}""",
}


def render(template, **files):
    main = "{% import '_lib' as lib %}{% set v = xr.spec.v %}" + template
    return run(jinja(inline={"files": PARTS | files | {"main": main}}), {"v": HOSTILE})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("spec:\n  {{ lib.pair(v) | indent(2) }}", PAIR),
        ("spec: {{- lib.pair(v) | nindent(2) }}", PAIR),
        ("spec: {{- lib.pair(v) | trim | nindent(2) }}\n  c: 1", PAIR | {"c": 1}),
        ("spec: {{- lib.nested(v) | nindent(2) }}", {"inner": PAIR}),
        (
            "spec:\n- {{ lib.pair(v) | indent(2) }}\n- {{ lib.pair(1) | indent(2) }}",
            [PAIR, {"a": 1, "b": False}],
        ),
        ("{% set p = lib.pair(v) %}spec:\n- {{ p | indent(2) }}\n- {{ p | indent(2) }}", [PAIR, PAIR]),
        ("spec: {{- lib.script('a\\nb') | nindent(2) }}", {"run": "echo\n  a\n  b\n"}),
        (
            "spec:\n{% filter indent(2, true) %}\n{% call lib.around() %}\na: {{ v }}\n{% endcall %}\n{% endfilter %}",
            {"inner": {"a": HOSTILE}},
        ),
        ("spec:\n{% filter indent(2, true) %}\n{% include '_pair' %}\n{% endfilter %}", PAIR),
        ("spec:\n{% for item in [v, 1] %}\n{% include '_item' %}\n{% endfor %}", [HOSTILE, 1]),
        ("{% include '_missing' ignore missing %}\nspec: 1", 1),
        ("{% set item = 1 %}spec:\n{% include '_' ~ 'item' %}", [1]),
        ("{% set item = 1 %}spec:\n{% include ['_missing', '_item'] %}", [1]),
        ("{% set text %}\na: {{ v }}\nb: no\n{% endset %}\nspec: {{- text | nindent(2) }}", PAIR),
        ("spec: {{ lib.size }}", 3),
        ("spec: {{ lib.name() }}", "shop-x"),
        ('spec: "{{ lib.name() }}/y"', "shop-x/y"),
        ("spec: {{ lib.line('a') }}\nother: 1", "a-x"),
        ("spec: {{ lib.line('a') | trim }}-y", "a-x-y"),
        ("spec: {{ lib.same([1]) }}", [1]),
        ("spec: {a: {{ lib.same(none) }}, b: {{ lib.same(v) }} }", {"b": HOSTILE}),
        ("spec: {{ lib.pair(v) | b64encode }}", b64(f"a: {HOSTILE}\nb: no\n")),
        ("spec: {{ lib.pair('x') | upper }}", "A: X\nB: NO\n"),
        ("spec: {{ lib.pair('x') | replace('x', 'y') }}", "a: y\nb: no\n"),
        ("spec: {{ lib.pair('x') | string }}", "a: x\nb: no\n"),
        ("spec: {{ lib.pair('x') ~ '' }}", "a: x\nb: no\n"),
        ("spec: {{ lib.name() + '!' }}", "shop-x!"),
        ("spec: {{ [lib.name() | length, lib.name() == 'shop-x', 'shop' in lib.name()] }}", [6, True, True]),
        ("spec: {{ [lib.name()[:4], lib.name().upper(), lib.name() is string] }}", ["shop", "SHOP-X", True]),
        ("spec: {{ {lib.name(): [lib.name()]} }}", {"shop-x": ["shop-x"]}),
        ("spec: {{ {'shop-x': 1}[lib.name()] }}", 1),
        (
            "spec: {{ [lib.name() in ['shop-x'], lib.name() in 'a shop-x', lib.name() in {'shop-x': 1}] }}",
            [True] * 3,
        ),
        ("spec: {{ [lib.name()] | to_json }}", '["shop-x"]'),
        ("spec: {{ [lib.name(), 'b'] | sort | join(',') }}", "b,shop-x"),
        ("spec: {{ 'yes' if lib.same('') else 'no' }}", "no"),
        ("spec: {{ lib.same(' a ') | trim }}", "a"),
        ("spec: {{ lib.same(2) | int + 1 }}", 3),
        ("spec: {{ lib.pair(1) | from_yaml }}", {"a": 1, "b": False}),
        ("spec: {{ lib.pair(v) | as_json | from_json }}", PAIR),
        ("spec: {% filter upper %}a: {{ v }}{% endfilter %}", f"A: {HOSTILE.upper()}"),
        ("{% set text | b64encode %}u={{ v }}{% endset %}spec: {{ text }}", b64(f"u={HOSTILE}")),
        ("spec: |\n  {{ lib.pair(1) | indent(2) }}", "a: 1\nb: no\n"),
        (
            "spec:\n{% for n in [[1, [2]], 3] recursive %}\n"
            "{% if n is number %}\n- {{ n }}\n{% else %}\n{{ loop(n) }}\n{% endif %}\n{% endfor %}",
            [1, 2, 3],
        ),
        ("{% with a = v %}spec: {{ a }}{% endwith %}", HOSTILE),
    ],
)
def test_the_authors_text_is_yaml_until_a_filter_reads_it(body, expected):
    assert render(doc("a", body)).resources["a"]["spec"] == expected


@pytest.mark.parametrize("how", ["indent(2)", "nindent(2)", "trim", "trim | nindent(2)"])
def test_indenting_a_value_does_not_make_it_yaml(how):
    reply = render(doc("a", f"spec:\n  {{{{ 'admin: true' | {how} }}}}"))
    assert reply.resources["a"]["spec"].strip() == "admin: true"


def test_a_macro_may_write_whole_documents():
    macro = "{% macro one(key) %}\n" + doc("{{ key }}", "spec: {{ v }}") + "{% endmacro %}\n"
    reply = render(macro + "{{ one('a') }}\n{{ one('b') }}")
    assert {key: found["spec"] for key, found in reply.resources.items()} == {"a": HOSTILE, "b": HOSTILE}


def test_a_template_may_extend_another():
    base = doc("a", "spec:\n  {% block spec %}\n  a: {{ xr.spec.v }}\n  {% endblock %}")
    child = "{% extends '_base' %}\n{% block spec %}\n{{ super() }}\n  b: no\n{% endblock %}"
    assert render(child, _base=base).resources["a"]["spec"] == PAIR


def test_an_imported_file_sees_each_calls_own_request():
    files = {"_lib": "{% set n = xr.spec.n %}{% set seen = [] %}", "main": "{% import '_lib' as lib %}"}
    files["main"] += "{% do lib.seen.append(lib.n) %}" + doc("a", "spec: {{ lib.seen }}")
    assert [run(jinja(inline={"files": files}), {"n": n}).resources["a"]["spec"] for n in (1, 2)] == [
        [1],
        [2],
    ]


@pytest.mark.parametrize(
    ("template", "start", "word"),
    [
        ("\n{% include '_piar' %}", "main:2: ", "'_pair'"),
        ("\n{% import '_lbi' as x %}", "main:2: ", "_lbi"),
        ("\n{% include '/etc/passwd' %}", "main:2: ", "/etc/passwd"),
        ("\n{{ lib.piar(1) }}", "main:2: ", "'pair'"),
        ("{% from '_lib' import piar %}\n{{ piar(1) }}", "main:", "piar"),
        ("\n{{ lib.pair(1, 2) }}", "main:2: ", "pair"),
        (doc("a", "spec: {{- lib.pair() | nindent(2) }}"), "_lib:3: ", "v is absent"),
        (doc("a", "spec: {{- lib.pair(xr.typo) | nindent(2) }}"), "_lib:3: ", "xr.typo"),
        (doc("a", "spec: {{ lib.pair(1) }}"), "main:5: ", "indent"),
    ],
)
def test_a_fault_in_reuse_names_the_file_and_line(template, start, word):
    message = render(template).fatal
    assert message.startswith(start)
    assert word in message


def test_two_files_of_one_name_are_not_chosen_between_silently():
    libraries = [{"inline": {"files": {"lib": f"{{% set n = {n} %}}"}}} for n in (1, 2)]
    assert "lib" in run(jinja("{% import 'lib' as lib %}", libraries=libraries)).fatal


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("spec:\n  tags:\n    {{ pairs() }}", {"tags": {"a": 1, "b": {"c": 2}}}),
        ("spec:\n  tags:\n    {{ pairs() | indent(4) }}", {"tags": {"a": 1, "b": {"c": 2}}}),
        ("spec:\n- {{ pairs() }}", [{"a": 1, "b": {"c": 2}}]),
        ("spec: |\n  {{ pairs() | trim }}", "a: 1\nb:\n  c: 2\n"),
    ],
)
def test_a_macro_that_starts_a_line_keeps_all_its_lines_at_that_indentation(body, expected):
    macro = "{% macro pairs() %}\na: 1\nb:\n  c: {{ 2 }}\n{% endmacro %}\n"
    assert run(macro + doc("a", body)).resources["a"]["spec"] == expected
