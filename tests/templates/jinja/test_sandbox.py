"""No expression reaches Python's internals."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness import doc, go, go_doc, jinja, ready, run

OBJECTS = [
    *"xr xr.spec.list resources request resources.db xr.absent 'text' 1 1.5 [] {} (1,) none range(1)".split(),
    *"dig lookup self loop loop.cycle lib lib.m m m() caller varargs".split(),
    *"namespace() cycler(1) cycler(1).next joiner()".split(),
    "([{'a': 1}] | groupby('a'))[0]",
    "({} | to_yaml)",
    "wait('x')",
    "debug('a', 1)",
]
NAMES = """__class__ __globals__ __init__ __dict__ __self__ __func__ __module__ __doc__ __name__ _func _environment
    _context _TemplateReference__context _Namespace__attrs _body_stream _iterator _undefined environment origin wire
    watcher text gi_frame format_map encode real to_bytes mro arguments peek _asdict""".split()
READS = [
    "(@).NAME",
    "(@)['NAME']",
    "(@).NAME()",
    "(@) | attr('NAME')",
    "dig(@, 'NAME')",
    "[@] | map(attribute='NAME') | first",
    "[@] | join(attribute='NAME')",
    "([@] | groupby('NAME'))[0][0]",
    "[@] | sum(attribute='NAME')",
    "'{0.NAME}'.format(@)",
    "'{0[NAME]}'.format(@)",
    "'%(NAME)s' % (@)",
    "jsonpath(@, '$.NAME') | first",
]
PYTHON = re.compile(
    r"<(class|function|built-in|bound|Macro|Template|Loop|Namespace|absent)|0x[0-9a-f]{6}|jinja2\.|fn_templating"
)


def evaluate(expression):
    main = "{% import '_lib' as lib %}{% macro m() %}x{% endmacro %}{% macro around() %}{% for _ in [1] %}\n"
    main += doc("a", f"spec: {{{{ {expression} }}}}") + "{% endfor %}{% endmacro %}\n{{ around() }}"
    files = {"_lib": "{% macro m() %}{% endmacro %}", "main": main}
    reply = run(jinja(inline={"files": files}), {"list": [1]}, observed={"db": ready()})
    if reply.outcome.fault:
        assert not PYTHON.search(reply.fatal)
        return None
    assert not PYTHON.search(str(reply.response))
    return reply.resources.get("a", {}).get("spec")


def test_the_probe_reads_ordinary_fields():
    assert [evaluate(read.replace("@", "{'k': 1}").replace("NAME", "k")) for read in READS[4:6]] == [1, 1]


@settings(derandomize=True, max_examples=250, deadline=None, database=None)
@given(st.sampled_from(OBJECTS), st.sampled_from(NAMES), st.sampled_from(READS))
def test_no_way_of_reading_reaches_a_python_attribute(target, name, read):
    found = read.replace("@", target).replace("NAME", name)
    assert evaluate(f"({found}) is defined and ({found}) is not none") in (None, False)


@pytest.mark.parametrize("shown", ["@", "'%r' % [@]", "'{!r}'.format(@)", "(@) | string ~ debug('a', @)"])
@pytest.mark.parametrize("target", ["m", "loop", "self", "lib", "namespace()", "joiner()"])
def test_an_object_of_the_engine_cannot_be_printed(target, shown):
    assert evaluate(shown.replace("@", target)) is None


@pytest.mark.parametrize(
    "name", ["open", "eval", "__import__", "__builtins__", "lipsum", "field", "env", "environ"]
)
def test_the_names_of_python_and_of_compiled_code_are_unknown(name):
    assert evaluate(f"{name} is defined") is False
    assert evaluate(f"{name}('HOME')") is None


@pytest.mark.parametrize("name", ["__class__", "keys", "pop", "origin", "wire"])
def test_a_go_field_is_only_ever_a_key(name):
    assert run(go(go_doc("a", f"spec: {{{{ .observed.{name} }}}}"))).resources["a"]["spec"] == "<no value>"
