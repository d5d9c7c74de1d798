"""Passing a limit is one fatal result that says so."""

from dataclasses import replace

import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format

from fn_templating.function.function import Function
from fn_templating.function.settings import Settings
from fn_templating.limits import Limits
from tests.harness import doc, go, go_doc, jinja, meta_doc, request, run, status_doc

SMALL = Limits(
    seconds=0.5, iterations=5000, value_bytes=100_000, depth=30, template_bytes=30_000, response_bytes=200_000
)
FOREVER = "{% for a in range(5000) %}{% for b in range(5000) %}{% endfor %}{% endfor %}"
GO_FOREVER = "{{ range until 5000 }}{{ range until 5000 }}{{ end }}{{ end }}"
ALIASES = "spec:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(24))


def refused(given, spec=None, **limits):
    message = run(
        given, spec, settings=Settings(limits=replace(SMALL, **limits)), desired={"earlier": {}}
    ).fatal
    assert "limit" in message
    return message


def grown(start, step, times=24):
    loop = f"{{% for _ in range({times}) %}}{{% set ns.v = {step} %}}{{% endfor %}}"
    return f"{{% set ns = namespace(v={start}) %}}{loop}"


def nested(depth):
    value = 1
    for _ in range(depth):
        value = {"a": value}
    return value


@pytest.mark.parametrize(
    "template",
    [
        FOREVER,
        "{% set l = [1] %}{% for x in l %}{% do l.append(1) %}{% endfor %}",
        "{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}",
        "{% macro m(n) %}{% if n %}{{ m(n - 1) }}{{ m(n - 1) }}{% endif %}{% endmacro %}{{ m(20) }}",
        "{% for x in [1] recursive %}{{ loop([1]) }}{% endfor %}",
        "{% include 'template' %}",
        "{% import 'template' as again %}",
        "{% extends 'template' %}",
        "{% block b %}{{ self.b() }}{% endblock %}",
        *(
            f"{{% set x = {expression} %}}"
            for expression in [
                "'x' * 10**7",
                "10**7 * [1]",
                "9 ** 99999",
                "range(10**7) | list",
                "'%9999999s' % 'x'",
                "'%.9999999f' | format(1.0)",
                "'{:9999999}'.format('x')",
                "'{:{}}'.format('x', 9999999)",
                "'x'.ljust(10**7)",
                "'x' | center(10**7)",
                "'a\\nb' | indent(10**7) | length",
                "('x' * 2000).replace('x', 'y' * 2000)",
                "('x' * 2000).join(['y'] * 2000)",
                "[1] | batch(10**7, 0) | list",
                "[1] | slice(10**7) | list",
            ]
        ),
        grown("'x'", "ns.v ~ ns.v"),
        grown("'x'", "ns.v + ns.v"),
        grown("[1]", "ns.v + ns.v"),
        grown("9", "ns.v * ns.v"),
        grown("'\"'", "ns.v | to_json"),
        "{% macro two(v) %}{{ v }}{{ v }}{% endmacro %}" + grown("'x'", "two(ns.v)") + "{{ ns.v | length }}",
    ],
)
def test_runaway_jinja_is_refused_with_its_line(template):
    assert refused(template).startswith("template:1: ")


@pytest.mark.parametrize(
    "use",
    [
        "{{ v }}",
        "{{ v | to_json }}",
        "{{ v | to_yaml }}",
        "{{- v | to_yaml | nindent(2) }}",
        "{{ {'a': v} | merge({'a': v}) }}",
        "{% filter as_json %}{{ v }}{% endfilter %}",
        "{{ jsonpath(v, '$..x') }}",
    ],
)
@pytest.mark.parametrize(
    "making",
    [
        grown("1", "[ns.v, ns.v]"),
        grown("1", "[ns.v]", 100),
        "{% set ns = namespace(v=[]) %}{% do ns.v.append(ns.v) %}",
    ],
    ids=["wide", "deep", "circular"],
)
def test_a_value_that_is_small_only_because_it_shares_parts_is_refused(making, use):
    refused(doc("a", f"{making}{{% set v = ns.v %}}spec: {use}"))


@pytest.mark.parametrize(
    "template",
    [
        GO_FOREVER,
        "{{ range 10000000 }}{{ end }}",
        '{{ define "x" }}{{ template "x" }}{{ end }}{{ template "x" }}',
        '{{ define "x" }}{{ include "x" . }}{{ end }}{{ include "x" . }}',
        '{{ $x := repeat 10000000 "x" }}',
        "{{ $x := until 10000000 }}",
        '{{ $x := printf "%999999s" "x" }}',
        '{{ $x := indent 10000000 "x" }}',
        '{{ $x := "x" }}{{ range until 24 }}{{ $x = print $x $x }}{{ end }}',
        "{{ $x := list 1 }}{{ range until 24 }}{{ $x = list $x $x }}{{ end }}{{ $x }}",
        '{{ $x := dict }}{{ $_ := set $x "a" $x }}{{ toJson $x }}',
        '{{ $x := dict }}{{ $_ := set $x "a" $x }}{{ $x }}',
    ],
)
def test_runaway_go_is_refused_with_its_line(template):
    assert refused(go(template)).startswith("template:1: ")


@pytest.mark.parametrize(
    "body",
    [ALIASES, "spec: " + "[" * 99 + "]" * 99, "spec: " + "[" * 12_000, "#" * 40_000],
    ids=["aliases", "deep", "unclosed", "long"],
)
@pytest.mark.parametrize("dialect", [str, go])
def test_yaml_and_templates_past_a_limit_are_refused(dialect, body):
    refused(dialect(doc(None, body)))


@pytest.mark.parametrize(
    "given",
    [
        "{{ " + "(" * 3000 + "1" + ")" * 3000 + " }}",
        "{{ 1" + " + 1" * 3000 + " }}",
        "{{ 1" + " | abs" * 3000 + " }}",
        "{{ " + "9" * 9000 + " }}",
        "{% for a in [1] %}" * 30 + "{% endfor %}" * 30,
        "{% if 1 %}" * 300 + "{% endif %}" * 300,
        go("{{ " + "(" * 3000 + "1" + ")" * 3000 + " }}"),
        go("{{ if 1 }}" * 1000 + "{{ end }}" * 1000),
    ],
    ids=lambda given: str(len(str(given))),
)
def test_a_template_too_deep_to_compile_is_refused(given):
    refused(given)


@pytest.mark.parametrize(
    "given",
    [
        "{% for n in range(9) %}\n" + doc("a{{ n }}", "spec: {{ 'x' * 50000 }}") + "{% endfor %}",
        status_doc("{a: {{ ['x' * 50000] * 9 }} }"),
        meta_doc("Context", "data: {a: {{ ['x' * 50000] * 9 }} }"),
        doc("a", "spec: {% for n in range(999) %}{{ 'x' * 50000 }}{% endfor %}"),
        go("{{ range until 9 }}\n" + go_doc("a{{ . }}", 'spec: {{ repeat 50000 "x" }}') + "{{ end }}"),
    ],
    ids=["resources", "status", "context", "one string", "go"],
)
def test_a_response_past_the_limit_is_refused(given):
    refused(given)


@pytest.mark.parametrize("given", [jinja(FOREVER), go(GO_FOREVER)])
def test_time_runs_out_or_the_caller_leaves(given):
    assert "time" in refused(given, seconds=0.01, iterations=10**9)
    message = json_format.ParseDict(request(given), fnv1.RunFunctionRequest())
    function = Function(Settings(limits=Limits(iterations=10**9)))
    assert "stopped waiting" in str(function.run(message.SerializeToString(), lambda: False).fault)


def test_values_that_are_each_small_enough_pass_the_memory_limit_together():
    hoard = "{% set l = [] %}{% for n in range(3000) %}{% do l.append('x' * 90000 ~ n) %}{% endfor %}"
    assert "memory" in refused(hoard, memory_bytes=10_000_000)


def test_a_limit_is_not_forgiven_while_a_lookup_is_unanswered():
    refused("{% do lookup('v1', 'Node', name='a') %}" + FOREVER)


@pytest.mark.parametrize(
    "given",
    [
        doc("a", "spec: {{ xr.spec }}"),
        go(go_doc("a", "spec: {{ toJson .observed.composite.resource.spec }}")),
    ],
)
def test_sixty_levels_of_data_are_ordinary(given):
    assert run(given, nested(60)).resources["a"]["spec"] == nested(60)


def test_deep_data_that_no_template_reads_is_passed_on():
    reply = run(doc("a"), nested(60), desired={"b": {"spec": nested(60)}}, settings=Settings(limits=SMALL))
    assert reply.resources["b"]["spec"] == nested(60)


def test_two_thousand_resources_are_within_the_default_limits():
    assert (
        len(run("{% for n in range(2000) %}\n" + doc("a{{ n }}", "spec: {{ n }}") + "{% endfor %}").keys)
        == 2000
    )


@pytest.mark.parametrize("use", ["{ns.v: 1}", "{'a': 1}[ns.v]", "ns.v in {'a': 1}"])
def test_a_tuple_that_doubles_is_never_hashed(use):
    """Python hashes shared members again each time, and no other thread runs meanwhile."""
    template = grown("1", "(ns.v, ns.v)", 20) + f"{{% set x = {use} %}}"
    assert run(template, settings=Settings(limits=SMALL)).fatal.startswith("template:1: ")
