"""Deeply nested lists cost nothing until a template reads them."""

import operator
import tracemalloc
from functools import partial

import pytest

from fn_templating.data.wire.decode import decode_value
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.raw import as_value
from tests.harness import doc, go, go_doc, run, spec_of


def nested(depth, value="x"):
    for _ in range(depth):
        value = [value]
    return value


@pytest.mark.parametrize("levels_read", [0, 150])
def test_lists_are_not_copied_at_each_level(levels_read):
    size = 100_000
    wire = as_value(encode_struct({"v": nested(300, "x" * size)}))
    tracemalloc.start()
    try:
        value = outermost = decode_value(wire)["v"]
        for _ in range(levels_read):
            value = value[0]
        assert len(outermost) == len(value) == 1
        assert tracemalloc.get_traced_memory()[1] < 10 * size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "use",
    [
        len,
        repr,
        list,
        sorted,
        lambda v: v[0],
        partial(operator.add, [0]),
        lambda v: v * 2,
        lambda v: v == [1],
    ],
)
def test_a_deep_list_acts_as_any_other(use):
    for depth in range(14, 20):
        value = decode_value(as_value(encode_struct({"v": nested(depth, [1])})))["v"]
        for _ in range(depth):
            value = value[0]
        assert use(value) == use([1])


def test_only_reading_past_the_depth_limit_is_a_fault():
    spec = {"v": nested(250)}
    assert spec_of("spec: {a: {{ xr.spec.v[0][0] | length }} }", spec) == {"a": 1}
    assert "limit of 200 levels" in run(doc("a", "spec: {a: {{ xr.spec.v | to_json }} }"), spec).fatal


@pytest.mark.parametrize(
    "given",
    [
        doc("a", "spec: {{ xr.spec.v }}"),
        go(go_doc("a", "spec: {{ toJson .observed.composite.resource.spec.v }}")),
    ],
)
def test_deep_lists_within_the_limit_are_printed_whole(given):
    assert run(given, {"v": nested(40)}).resources["a"]["spec"] == nested(40)
