"""What authors bring from Helm and Go either does what they mean, or is refused with a hint."""

import re

import pytest

from fn_templating.templates.jinja import calls, vocabulary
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


DATA = {"port": 80, "zones": ["a", "b"], "labels": {"app": "x", "app.k8s.io/name": "y"}, "tags": {"a": "1"}}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("spec: \"{% for z in xr.spec.zones %}{{ z }}{{ ',' if not loop.last }}{% endfor %}\"", "a,b"),
        ("spec: {{ 'a' ~ ('b' if false) }}", "a"),
        ("{% macro m() %}a{{ 'b' if false }}{% endmacro %}\nspec: {{ m() | upper }}", "A"),
        ("{% macro m() %}{{ 'a' if false }}{% endmacro %}\nspec: {{ m() | default('d') }}", "d"),
        ("{% macro m() %}{{ 'a' if false }}{% endmacro %}\nspec: {{ 'b' ~ m() }}", "b"),
        ("spec: [--zones={{ xr.spec.zones | join(',') }}]", ["--zones=a,b"]),
        ("spec: {{ dig(xr, 'spec.port') }}", 80),
        ("spec: {{ dig(xr, 'spec.zones.1') }}", "b"),
        ("spec: {{ dig(xr, '.spec.zones[-1]') }}", "b"),
        ("spec: {{ dig(xr.spec, 'zones[0]') }}", "a"),
        ("spec: {{ dig(xr.spec, '.port', default=0) }}", 0),
        ("spec: [\"{{ 1 }}{{ ',' }}{{ 2 }}\"]", ["1,2"]),
        ("spec: {{ dig(xr, 'spec', 'labels.app.k8s.io/name') }}", "y"),
        ("spec: {{ dig(xr.spec.labels, 'app.k8s.io/part-of', default=0) }}", 0),
        ("spec: {{ xr.get('spec.port', 0) }}", 0),
        ("spec: [\"{{ xr.spec.zones | join(',') }}\"]", ["a,b"]),
        ("spec: |-\n  [{{ xr.spec.zones | join(', ') }}]", "[a, b]"),
        (
            "{% set c = cycler(1, 2) %}\nspec: [{{ c.next() }}, {{ c.current }}, {{ c.next() }}, {{ c.next() }}]",
            [1, 2, 2, 1],
        ),
        ("spec: {{ xr.spec.tags | map_values('int') }}", {"a": 1}),
        ("spec: {{ {'a': {'id': 1} } | map_values(attribute='id') }}", {"a": 1}),
        ("spec: {{ xr.spec.port | mandatory }}", 80),
        ("spec: {{ '' | mandatory }}", ""),
        ("spec: {{ 'A' is match('a', ignorecase=true) }}", True),
        ("spec: {{ 'a\\nb' is search('^b', multiline=true) }}", True),
        ("spec: {{ 'A' | regex_replace('a', 'b', ignorecase=true) }}", "b"),
        (
            "spec: {{ {'a': {'b': 1} } | combine([{'a': {'c': 2} }], recursive=true) }}",
            {"a": {"b": 1, "c": 2}},
        ),
        ("spec: {{ [] | combine(recursive=true) }}", {}),
        ("spec: {{ '%s-x' | format('a' if false) }}", "-x"),
        ("spec: {{ '%s-x' % ('a' if false) }}", "-x"),
        ("spec: {{ '{a}-{}'.format(xr.spec.port, a=1 if false) }}", "-80"),
        ("spec: {{ 'x' + ('a' if false) }}", "x"),
        ("spec: [{{ xr.spec.zones | join(',') | b64encode }}]", ["YSxi"]),
        ("spec: [{{ xr.spec.zones | join(',') | to_json }}]", ['"a,b"']),
        ("spec: [{{ '--zones=' ~ xr.spec.zones | join(',') }}]", ["--zones=a,b"]),
        ("spec: {{ xr.spec.zones | select('search', 'b') | list }}", ["b"]),
    ],
)
def test_habits_of_jinja_and_ansible_work(body, expected):
    assert spec_of(body, DATA) == expected


def test_a_dotted_path_waits_for_a_resource_that_is_not_there_yet():
    reply = run(doc("db") + doc("a", "spec: {{ dig(resources, 'db.status.id') }}"))
    assert reply.waiting == "a waits for status.id of db"


def test_a_file_can_be_read_as_text():
    rules = "expr: {{ $value }}\n{% broken\n"
    files = {"main": doc("a", "spec: |\n  {{ file_text('_rules') }}"), "_rules": rules.replace("\n", "\r\n")}
    assert run(jinja(inline={"files": files})).resources["a"]["spec"] == rules


@pytest.mark.parametrize(
    ("body", "hint"),
    [
        ("spec: [{{ xr.spec.zones | join(', ') }}]", "print the list itself"),
        ("{% set z = ','.join(xr.spec.zones[:1]) %}\nspec: [c, {{ z }}]", "print the list itself"),
        ('spec: ["{{ xr.spec.zones | join(\'", "\') }}"]', "print the list itself"),
        (
            "spec: [{% for z in xr.spec.zones %}{{ z }}{{ ', ' if not loop.last }}{% endfor %}]",
            "printed comma",
        ),
        (
            "spec: [{% for z in xr.spec.zones %}'{{ z }}'{{ ',' if not loop.last }}{% endfor %}]",
            "commas as text",
        ),
        ("spec: [{{ xr.spec.zones | join(', ') | upper }}]", "print the list itself"),
        ("spec: [{{ xr.spec.zones[:1] | join(', ') | trim }}]", "print the list itself"),
        ("spec: [{{ ', '.join(xr.spec.zones).replace('a', 'c') }}]", "print the list itself"),
        ("spec: [{{ xr.spec.zones | join(', ') ~ ', c' }}]", "print the list itself"),
        ("spec: {{ lookup('file', '_a') }}", "file_text"),
        ("spec: {{ lookup('ansible.builtin.template', '_a') }}", "include"),
        ("spec: {{ xr.spec.class | mandatory(msg='choose a class') }}", "choose a class"),
        ("spec: {{ map_values(xr.spec.tags, 'int') }}", "write | map_values"),
        ("spec: {{ xr.spec.class | default(omit) }}", "| optional"),
        ("spec: {{ 'a: 1' | load_yaml }}", "'from_yaml'"),
        ("spec: {{ 'a' | regex_search('a') }}", "'regex_find'"),
        ("spec: {{ 'a: 1\\n---\\nb: 1' | from_yaml }}", "from_yaml_all"),
        ("spec:\n{% for z in xr.spec.zones %}\n  zone: {{ z }}\n{% endfor %}", "each pass of a loop"),
        ("spec:\n  a: 1\n{% for k in xr.spec.tags %}\n  {{ k }}: 2\n{% endfor %}", "a loop or a printed map"),
        ("spec: {{ environment.region }}", "function-environment-configs"),
        ("{% macro m() %}a: {{ xr.spec.tags }}{% endmacro %}\nspec: {{ m() | sha256 }}", "as_json"),
        ("{% macro m() %}a: {{ xr.spec.x | optional }}{% endmacro %}\nspec: {{ m() | sha256 }}", "as_json"),
        ("spec: {{ file_text('templat') }}", "did you mean 'template'"),
    ],
)
def test_habits_that_cannot_work_get_the_right_hint(body, hint):
    assert hint in run(doc("a", body), DATA).fatal


METHODS = [
    *(f"'a'.{m}" for m in calls._TEXT),
    *(f"{{}}.{m}" for m in calls._MAP),
    *(f"[].{m}" for m in calls._LIST),
]
CALLEES = [
    *(f"1 | {name}" for name in vocabulary.FILTERS if not name.startswith("_")),
    *(f"1 is {name}" for name in vocabulary.TESTS if name.isidentifier()),
    *vocabulary.FUNCTIONS,
    *vocabulary.REQUEST_FUNCTIONS,
    *METHODS,
    *("cycler(1).next", "joiner()", "1 | to_yaml(1) | indent", "1 | to_yaml(x=1) | nindent"),
]
INTERNAL = re.compile(
    r"fn_templating|lambda|<locals>|\b_[a-z]|[a-z]_\(|\b(sync_)?do_|\btest_|[A-Z]\w+\.\w+\(|\b(kw)?args\b|context,"
)


@pytest.mark.parametrize("callee", CALLEES)
def test_no_message_names_an_internal_function(callee):
    for arguments in ("", "1, 1, 1, 1, 1, 1, 1", "nonsense=1", "{}", "*1", "**1", "a=1, **{'a': 1}"):
        fault = run(doc("a", f"spec: {{{{ {callee}({arguments}) }}}}")).outcome.fault
        assert not (fault and (fault.is_internal or INTERNAL.search(str(fault)))), str(fault)
