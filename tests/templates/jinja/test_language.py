"""What a template sees, and what its expressions and loops give."""

import pytest

from tests.harness import ENVIRONMENT, b64, doc, jinja, ready, run, spec_of, typed

SPEC = {
    "n": 3,
    "half": 0.5,
    "map": {"b": 2, "c": 3, "a": 1},
    "list": [2, 1],
    "values": {"keys": 1},
    "s": "ab",
}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("xr.metadata.name", "shop"),
        ("resources.db.status.id", "db-1"),
        ("resources | list", ["cache", "db"]),
        ("'db' in resources and 'other' not in resources", True),
        ("desired.earlier.spec.a", 1),
        ("desired.keys() | list", ["earlier"]),
        ("environment.region", "eu"),
        ("context.other", [1]),
        ("values.v", "x"),
        ("credentials.cloud.token", "tök"),
        ("connection('db').user", "ädmin"),
        ("request.observed.composite.resource.kind", "XApp"),
        ("request.observed.resources.db.connectionDetails.user", b64("ädmin")),
        ("request.desired.resources.earlier.resource.spec.a", 1),
        ("request.input.values.v", "x"),
    ],
)
def test_a_template_sees_the_request(expression, expected):
    reply = run(
        jinja(doc("a", f"spec: {{{{ {expression} }}}}"), values={"v": "x"}),
        observed={"db": ready(id="db-1"), "cache": ready()},
        connections={"db": {"user": "ädmin"}},
        desired={"earlier": {"spec": {"a": 1}}},
        context={ENVIRONMENT: {"region": "eu"}, "other": [1]},
        credentials={"cloud": {"token": "tök"}},
    )
    assert reply.resources["a"]["spec"] == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("xr.spec.n is integer and xr.spec.half is float", True),
        ("range(xr.spec.n) | list", [0, 1, 2]),
        ("range(2)", [0, 1]),
        ("xr.spec.n ~ '-' ~ true ~ '-' ~ 6 / 2", "3-true-3"),
        ("[1.0, true, 'a'] | join(',')", "1,true,a"),
        ("true | string", "true"),
        ("xr.spec.map | list", ["a", "b", "c"]),
        ("xr.spec.map.items() | list", [["a", 1], ["b", 2], ["c", 3]]),
        ("xr.spec.map.values()", [1, 2, 3]),
        ("xr.spec.map | items | first", ["a", 1]),
        ("xr.spec.map | dictsort | last", ["c", 3]),
        ("xr.spec.map | length", 3),
        ("xr.spec.map.get('z', 9)", 9),
        ("xr.spec.map == {'a': 1, 'b': 2, 'c': 3}", True),
        ("{'a': 1, 'b': 2, 'c': 3} == xr.spec.map", True),
        ("dict(xr.spec.map, d=4)", {"a": 1, "b": 2, "c": 3, "d": 4}),
        ("dict(**xr.spec.map)", SPEC["map"]),
        ("xr.spec.map is mapping and xr.spec.list is sequence", True),
        ("xr.spec.values", {"keys": 1}),
        ("xr.spec.values.keys", 1),
        ("xr.spec.values.keys() | list", ["keys"]),
        ("xr.spec.items is defined or xr.spec['get'] is defined", False),
        ("[xr.spec.map] | map(attribute='items', default=0) | list", [0]),
        ("[xr.spec, xr.spec.map] | selectattr('values') | list | length", 1),
        ("{'items': 1}.items", 1),
        ("xr.spec.list | sort", [1, 2]),
        ("xr.spec.list | reverse", [1, 2]),
        ("xr.spec.list | map('string')", ["2", "1"]),
        ("xr.spec.list | select('odd') | length", 1),
        ("'some' if xr.spec.list | select('gt', 5) else 'none'", "none"),
        ("xr.spec.list + [3]", [2, 1, 3]),
        ("xr.spec.list[1:] + [xr.spec.list[-1], xr.spec.list.0]", [1, 1, 2]),
        ("(1, 2)", [1, 2]),
        ("xr.spec.s.upper().split('B')", ["A", ""]),
        ("'%s-%02d' % ('a', 1) ~ '%s' | format('b') ~ '{}'.format('c')", "a-01bc"),
        ("'%s' % true ~ '%s' | format(true) ~ '{}'.format(true)", "truetruetrue"),
        ("'12' | int + '0.5' | float", 12.5),
        ("'abc' | int(7)", 7),
        ("xr.spec.map | to_json", '{"a":1,"b":2,"c":3}'),
        ("xr.spec.map | tojson | from_json", SPEC["map"]),
        ("'a: no' | from_yaml", {"a": False}),
        ("{'a': 'no'} | to_yaml | from_yaml", {"a": "no"}),
        ("'é' | b64encode | b64decode", "é"),
        ("'' | sha256 | trunc(8)", "e3b0c442"),
        (
            "[xr.spec | merge({'map': {'a': 0} }) | pick('map'), xr.spec.map.a]",
            [{"map": SPEC["map"] | {"a": 0}}, 1],
        ),
        ("xr.spec.map | omit('a', 'b')", {"c": 3}),
        ("xr.spec.n | required('n is needed')", 3),
        ("'10.0.0.0/16' | cidr_subnet(8, 2) | cidr_host(5)", "10.0.2.5"),
        ("condition({'status': {'conditions': [{'type': 'A', 'reason': 'Why'}]} }, 'A').reason", "Why"),
        ("[{'k': 1}, {'k': 1}] | groupby('k') | map(attribute='grouper') | list", [1]),
    ],
)
def test_an_expression_gives_plain_data(expression, expected):
    assert typed(spec_of(f"spec: {{{{ {expression} }}}}", SPEC)) == typed(expected)


@pytest.mark.parametrize(
    "expression", ["'abc' | int", "'abc' | float", "[] | int", "'{' | from_json", "'!' | b64decode"]
)
def test_a_conversion_that_fails_is_fatal(expression):
    assert run(doc("a", f"spec: {{{{ {expression} }}}}")).fatal.startswith("template:5: ")


@pytest.mark.parametrize(
    "change",
    [
        "xr.spec.list.append(1)",
        "xr.spec.list.sort()",
        "xr.spec.list.pop()",
        "xr.spec.map.update(a=2)",
        "xr.spec.map.pop('a')",
        "xr.spec.map.setdefault('z', 1)",
        "xr.spec.clear()",
        "values.update(a=1)",
        "resources.clear()",
        "desired.clear()",
        "request.observed.clear()",
    ],
)
def test_request_data_is_read_only(change):
    assert "read-only" in run(f"{{% do {change} %}}", SPEC).fatal


def test_lists_and_maps_of_the_template_can_change_and_start_afresh_on_each_call():
    body = """\
{% set made, copy = {"all": []}, xr.spec.list | list %}
{% for n in range(9) %}
  {% if n == 1 %}{% continue %}{% elif n == 3 %}{% break %}{% endif %}
  {% do made.all.append(n) %}
{% endfor %}
{% do copy.append(0) %}
{% do made.update(copy=copy) %}
spec: {{ made }}"""
    assert spec_of(body, SPEC) == spec_of(body, SPEC) == {"all": [0, 2], "copy": [2, 1, 0]}


def test_a_value_is_printed_as_it_was_at_that_moment():
    body = "{% set seen = [] %}\nspec:\n{% for n in [1, 2] %}\n{% do seen.append(n) %}\n- {{ seen }}\n{% endfor %}"
    assert spec_of(body) == [[1], [1, 2]]


def test_loops_keep_their_usual_state():
    body = """\
{% set total = namespace(n=0) %}
spec:
{% for name, n in xr.spec.map.items() if n > 1 %}
{% set total.n = total.n + n %}
- {{ [name, loop.index, loop.length, loop.last, loop.cycle('x', 'y'), total.n] }}
{% endfor %}"""
    assert spec_of(body, SPEC) == [["b", 1, 2, False, "x", 2], ["c", 2, 2, True, "y", 5]]


@pytest.mark.parametrize(("header", "expected"), [("|", "x\n"), ("|-", "x"), ("|+", "x\n\n\n"), (">", "x\n")])
def test_a_block_scalar_chomps_the_value_that_ends_it(header, expected):
    assert spec_of(f"spec:\n  a: {header}\n    {{{{ xr.spec.v }}}}\n  b: 1", {"v": "x\n\n"})["a"] == expected
