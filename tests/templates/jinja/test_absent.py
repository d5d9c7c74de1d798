"""Reading an absent field never fails. Printing one does, or leaves its key out."""

import pytest

from tests.harness import doc, run, spec_of, typed

SPEC = {
    "region": "eu",
    "zero": 0,
    "off": False,
    "blank": "",
    "null": None,
    "list": ["a", "b"],
    "map": {"k": 1},
}
OMITTED = [
    "dig(xr, 'spec', 'x')",
    "get(xr.spec, 'x')",
    "xr.spec.x | optional",
    "none",
    "xr.spec.null",
    "1 if false",
]
CARRIED = [
    "@",
    "@.deeper[0].still",
    "'subnet-' ~ @",
    "@ + 1",
    "2 * @",
    "-@",
    "'a' + @",
    "@ | upper",
    "@ | int",
    "@ | string",
    "@ | b64encode | trunc(5)",
    "@ | to_json",
    "@ | to_yaml",
    "@ | tojson",
    "@ | trim",
    "@ | indent(2)",
    "@.lower()",
    "@.split('/')[-1]",
    "@[:3]",
    "'abc'[:@]",
    "'a' | replace('a', @)",
    "'a'.replace('a', @)",
    "'%s' % @",
    "'%s-%s' % ('a', @)",
    "'%s' | format(@)",
    "'{}'.format(@)",
    "'-'.join(['a', @])",
    "[@]",
    "{'k': [@]}",
    "{@: 1}",
    "dict(k=@)",
    "['a', @] | join('-')",
    "['a', @] | map('upper') | list",
    "['a', @] | sort",
    "['a', @] | unique | list",
    "[1, @] | sum",
    "[1, @] | max",
    "{'k': @} | to_json",
    "{'k': @} | to_yaml",
    "{'k': @} | to_yaml | nindent(4)",
    "{'a': 1} | merge({'k': @})",
    "{'a': 1}[@]",
    "unique_name(@)",
    "cidr_subnet(@, 8, 1)",
    "wrap(@)",
    "wrap(@) | sha256",
    "wrap(@) ~ 'x'",
    "wrap(@).upper()",
    "xr.spec.other | default(@)",
    "false or @",
]
WRAP = "{% macro wrap(v) %}x{{ v }}{% endmacro %}"


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("'yes' if xr.spec.a.b[0].c else 'no'", "no"),
        ("not xr.spec.a", True),
        ("xr.spec.a or 'd'", "d"),
        ("xr.spec.a == 'x'", False),
        ("xr.spec.a != 'x'", True),
        ("'yes' if xr.spec.a > 1 else 'no'", "no"),
        ("'yes' if 1 <= xr.spec.a else 'no'", "no"),
        ("'yes' if xr.spec.a | length else 'no'", "no"),
        ("'yes' if xr.spec.a.startswith('x') else 'no'", "no"),
        ("'yes' if 'x' in xr.spec.a or xr.spec.a in ['x'] or xr.spec.a in 'x' else 'no'", "no"),
        ("[xr.spec.a is defined, xr.spec.a is undefined, xr.spec.null is defined]", [False, True, True]),
        ("[xr.spec.a is string, xr.spec.a is mapping, xr.spec.a is number]", [False] * 3),
        ("xr.spec.a.b | default('d')", "d"),
        ("xr.spec.a | d('d')", "d"),
        ("xr.spec.null | default('d')", "d"),
        ("xr.spec.null.deeper | default('d')", "d"),
        ("xr.spec.region.deeper | default('d')", "d"),
        ("xr.spec.region.title | default('d')", "d"),
        ("xr.spec.list[5] | default('d')", "d"),
        ("xr.spec.list.name | default('d')", "d"),
        ("[] | first | default('d')", "d"),
        ("('x' ~ xr.spec.a) | default('d')", "d"),
        ("[xr.spec.zero | default(1), xr.spec.off | default(1), xr.spec.blank | default(1)]", [0, False, ""]),
        ("xr.spec.blank | default('d', true)", "d"),
        ("xr.spec.zero | optional", 0),
        ("dig(xr, 'spec', 'list', 1)", "b"),
        ("xr | dig('spec', 'list', -1)", "b"),
        ("xr | dig('spec', 'list', 9, default='d')", "d"),
        ("dig(xr, 'spec', 'off', default=true)", False),
        (
            "[dig(1, 'a', default=0), dig(none, 'a', default=0), dig('text', 0, default=0), dig(xr.a, 'a', default=0)]",
            [0] * 4,
        ),
        (
            "[get(xr.spec.list, 0), xr.spec.map | get('k'), get(xr.spec, 'a', 'd'), get(5, 'a', default='d')]",
            ["a", 1, "d", "d"],
        ),
        ("dig(xr, 'a') | default('d')", "d"),
        ("jsonpath(xr, '$.spec.list[*]')", ["a", "b"]),
        ("xr | jsonpath('$.spec.nothing')", []),
        ("jsonpath([{'k': 1, 'v': 'a'}, {'k': 2, 'v': 'b'}], '$[?(@.k > 1)].v')", ["b"]),
        ("[1, xr.spec.a | optional]", [1]),
        ("{'a': 1, 'b': dig(xr, 'x')}", {"a": 1}),
        ("{'a': 1, 'b': dig(xr, 'x')} | to_json", '{"a":1}'),
        ("[{'a': 1}, {}] | selectattr('a', 'defined') | list", [{"a": 1}]),
        ("[{'a': 1}, {}] | selectattr('a', 'eq', 1) | list", [{"a": 1}]),
    ],
)
def test_reading_an_absent_field_never_fails(expression, expected):
    assert typed(spec_of(f"spec: {{{{ {expression} }}}}", SPEC)) == typed(expected)


@pytest.mark.parametrize(
    "loop",
    [
        "x in xr.spec.a.b",
        "k, v in xr.spec.a.items()",
        "k, v in xr.spec.a | items",
        "x in xr.spec.a | sort",
        "x in xr.spec.null",
    ],
)
def test_an_absent_field_iterates_as_empty(loop):
    assert spec_of(f"spec:\n- 0\n{{% for {loop} %}}\n- 1\n{{% endfor %}}", SPEC) == [0]


@pytest.mark.parametrize("expression", CARRIED)
def test_a_typo_is_fatal_through_whatever_is_made_of_it(expression):
    message = run(doc("a", f"{WRAP}spec: {{{{ {expression.replace('@', 'xr.spec.regoin')} }}}}"), SPEC).fatal
    assert message.startswith("template:5: ")
    assert "xr.spec.regoin" in message
    assert "'region'" in message


@pytest.mark.parametrize("expression", CARRIED)
def test_a_wait_holds_through_whatever_is_made_of_it(expression):
    body = f"{WRAP}spec: {{{{ {expression.replace('@', 'resources.db.status.id')} }}}}"
    reply = run(doc("db") + doc("a", body), observed={"db": {}})
    assert reply.keys == ["db"]
    assert "status.id" in reply.waiting


@pytest.mark.parametrize(
    "place", ['spec: "@"', "spec: x-@", "spec: { @: b}", "spec: |\n  @", "spec: {<<: @}", "spec: [@]"]
)
def test_a_typo_is_fatal_in_every_place(place):
    assert "xr.spec.regoin" in run(doc("a", place.replace("@", "{{ xr.spec.regoin }}")), SPEC).fatal


@pytest.mark.parametrize("expression", [*OMITTED, "xr.spec.x | optional | upper", "'a' ~ dig(xr, 'x')"])
def test_an_optional_value_leaves_its_key_or_item_out(expression):
    body = "spec:\n  a: @\n  b: [1, @, 2]\n  c:\n  - @\n  - 3".replace("@", f"{{{{ {expression} }}}}")
    assert spec_of(body, SPEC) == {"b": [1, 2], "c": [3]}


@pytest.mark.parametrize("place", ['spec: "@"', "spec: x-@", "spec: |\n  @", "spec: { @: 1}"])
@pytest.mark.parametrize("expression", [one for one in OMITTED if " if " not in one])
def test_an_optional_value_inside_a_string_suggests_a_default(expression, place):
    assert "default" in run(doc("a", place.replace("@", f"{{{{ {expression} }}}}")), SPEC).fatal


def test_joining_null_to_text_is_fatal():
    assert run(doc("a", "spec: {{ 'a' ~ none }}")).fatal.startswith("template:5: ")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("  a:\n  {% for x in [] %}\n  - 1\n  {% endfor %}", {}),
        ("  a:\n    b:\n      c: {{ none }}", {}),
        ("  a:\n  - {{ none }}", {}),
        ("  a:\n  - b: {{ none }}\n  - b: 1", {"a": [{"b": 1}]}),
        ("  a: {b: {{ none }} }", {}),
        ("  a:\n    <<: {{ none }}", {}),
        ("  a: {% if false %}1{% endif %}", {}),
        ("  a: null\n  b: {}\n  c: []\n  d: ~\n  e: ''", {"a": None, "b": {}, "c": [], "d": None, "e": ""}),
        ("  a:\n    b: {}\n    c: {{ none }}", {"a": {"b": {}}}),
        ("  a: {{ {'b': none, 'c': {}, 'd': [none]} }}", {"a": {"b": None, "c": {}, "d": [None]}}),
        ("  a: {{ [] }}\n  b: {{ {} }}", {"a": [], "b": {}}),
    ],
)
def test_an_emptied_key_is_left_out_and_a_spelled_one_is_sent(lines, expected):
    assert spec_of(f"spec:\n  kept: 1\n{lines}") == {"kept": 1, **expected}


@pytest.mark.parametrize("field", ["xr.spec.a", "xr.spec.null"])
def test_required_gives_the_authors_message(field):
    assert "give a zone" in run(doc("a", f"spec: {{{{ {field} | required('give a zone') }}}}"), SPEC).fatal


def test_an_unknown_name_is_fatal_with_the_nearest_one():
    message = run(doc("a", "spec: {{ resorces.db }}")).fatal
    assert "resorces" in message
    assert "'resources'" in message
