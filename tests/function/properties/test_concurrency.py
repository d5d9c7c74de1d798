"""Calls that run at the same time share no data."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from fn_templating.function.function import Function
from tests.function.properties.kit import wire_of
from tests.harness import (
    doc,
    go,
    go_doc,
    jinja,
    read_response,
    ready,
    request,
)


@pytest.mark.parametrize(
    "step",
    [
        jinja(
            "{% set seen = [] %}{% macro m(v) %}{% do seen.append(v) %}a: {{ v }}{% endmacro %}"
            + "{% for n in range(20) %}\n"
            + doc(
                "a{{ n }}",
                "spec: {{- m(xr.spec.v) | nindent(2) }}\nseen: {{ seen }}\nid: {{ resources.db.status.id }}",
            )
            + "{% endfor %}{{ debug('v', xr.spec.v) }}",
            debug=True,
            usages=True,
        ),
        go(
            '{{ $s := .observed.composite.resource.spec }}{{ range until 20 }}{{ $_ := set $s "w" $s.v }}\n'
            + go_doc("a{{ . }}", "spec: {{ toYaml $s | nindent 2 }}")
            + "{{ end }}"
        ),
    ],
    ids=["jinja", "go"],
)
def test_concurrent_calls_never_see_each_others_data(step):
    wires = [wire_of(request(step, {"v": f"v-{n}"}, observed={"db": ready(id=n)})) for n in range(32)]
    function, interval = Function(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            together = list(pool.map(function.run, wires))
    finally:
        sys.setswitchinterval(interval)
    for wire, outcome in zip(wires, together, strict=True):
        assert outcome.fault is None
        assert read_response(outcome.response) == read_response(function.run(wire).response)
