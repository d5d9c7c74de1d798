import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jinja2 import nodes as jinja

from fn_templating.data.values.marked import RequestText
from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.go.nodes import SyntaxFault
from fn_templating.templates.go.parser import MOST_NESTED_BLOCKS
from fn_templating.templates.go.pipelines import MOST_PARENTHESES
from fn_templating.templates.go.translate import (
    MOST_BRANCHES,
    MOST_NESTED_CALLS,
    MOST_NESTED_LOOPS,
    translate,
)
from fn_templating.templates.go.types import NO_VALUE
from tests.templates.go.rendering import render, run


def test_adjacent_text_and_actions_are_one_output_with_their_own_lines():
    [output] = translate("a\n{{ .x -}}\n\nb{{/* c\n*/}}{{ .y }}").find_all(jinja.Output)
    assert [child.lineno for child in output.nodes] == [1, 2, 4, 5]


def test_request_text_and_no_value_can_be_told_from_built_text():
    source = """{{ $s := .s }}{{ or "" $s }}{{ index . "s" }}{{ range $k, $_ := .m }}{{ $k }}{{ end }}
        {{ print .s }}{{ printf "%s" .s }}{{ .missing }}"""
    *texts, missing = run(source, {"s": "a", "m": {"k": 1}}).values
    assert [type(text) for text in texts] == [RequestText] * 3 + [str] * 2
    assert missing is NO_VALUE


@pytest.mark.parametrize(
    "source",
    [
        "{{ 1 }}\n{{ 2 }}\n{{ len 3 }}\n{{ 4 }}",
        "\n{{ 1 }}\n{{ $x := len 3 }}",
        "{{ if 0 }}\n{{ 1 }}\n{{ else if len 3 }}\n{{ end }}",
        "{{ with 0 }}\n{{ 1 }}\n{{ else with len 3 }}\n{{ end }}",
        "{{ 1 }}\n\n{{ range true }}\n{{ 1 }}{{ else }}\n{{ end }}",
        '{{ include "a" 3 }}\n{{ define "a" }}\n{{ len . }}\n{{ end }}',
        '{{ 1 }}\n\n{{ template "a" }}',
    ],
)
def test_a_fault_at_run_time_has_its_line(source):
    with pytest.raises(Fault) as raised:
        render(source)
    assert raised.value.lineno == 3


def nested(opening, inside, closing, depth):
    return opening * depth + inside + closing * depth


SHAPES = {
    "blocks": (MOST_NESTED_BLOCKS, lambda n: nested("{{ with 1 }}", "1", "{{ end }}", n)),
    "loops": (MOST_NESTED_LOOPS, lambda n: nested("{{ range 1 }}", "1", "{{ else }}{{ end }}", n)),
    "parentheses": (MOST_PARENTHESES, lambda n: "{{ " + nested("(print ", "1", ")", n) + " }}"),
    "stages": (MOST_NESTED_CALLS - 1, lambda n: '{{ "1"' + " | print" * n + " }}"),
    "branches": (
        MOST_BRANCHES,
        lambda n: "{{ if 0 }}" + "{{ else if 0 }}" * (n - 1) + "{{ else }}1{{ end }}",
    ),
}


@pytest.mark.parametrize(("most", "shape"), SHAPES.values(), ids=SHAPES)
def test_nesting_works_up_to_its_limit_and_is_refused_after(most, shape):
    assert render(shape(most)) == "1"
    for too_many in (most + 1, 3000):
        with pytest.raises(SyntaxFault, match="limit"):
            translate(shape(too_many))


def test_all_the_deepest_shapes_work_together():
    inside = SHAPES["stages"][1](MOST_NESTED_CALLS - 1)
    blocks = MOST_NESTED_BLOCKS - MOST_NESTED_LOOPS
    inside = nested("{{ range 1 }}", inside, "{{ else }}{{ end }}", MOST_NESTED_LOOPS)
    opening = "{{ if 0 }}" + "{{ else if 0 }}" * (MOST_BRANCHES // blocks - 1) + "{{ else }}"
    assert render(nested(opening, inside, "{{ end }}", blocks)) == "1"


def test_or_takes_any_number_of_operands():
    assert render("{{ or" + " false" * 1000 + " 1 }}") == "1"


@pytest.mark.parametrize(
    "source",
    [
        '{{ define "a" }}{{ include "a" . }}{{ end }}{{ template "a" }}',
        "{{ range 9223372036854775807 }}{{ end }}",
        '{{ $d := dict }}{{ set $d "self" $d }}',
        '{{ $s := repeat 9999 "a" }}{{ range 60 }}{{ $s = list $s $s }}{{ end }}{{ $s }}',
        '{{ $s := "a" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}',
        '{{ $s := "a" }}{{ range 60 }}{{ $s = printf "%s%s" $s $s }}{{ end }}',
        '{{ $s := `"` }}{{ range 60 }}{{ $s = printf "%q" $s }}{{ end }}',
        '{{ $s := `"` }}{{ range 60 }}{{ $s = js $s }}{{ end }}',
        '{{ printf (repeat 999 "%9999999[1]d") 1 }}',
        '{{ printf "%999999d" (until 9999) }}',
    ],
)
def test_a_runaway_template_meets_a_limit(source):
    with pytest.raises(LimitFault):
        render(source)


WORDS = r"""if else end range with define template block break continue nil true and or not len index eq
printf include $ $x $y := = , | ( ) . .a .b.c 1 -2 0x 1e9999 2i '\n' 'ab' "a" "%*d" "\400" ` " /* */ - é"""
WORD_LISTS = st.lists(st.sampled_from([*WORDS.split(), *[" "] * 20]), max_size=8)
ACTIONS = WORD_LISTS.map(lambda words: "{{" + "".join(words) + "}}")
TAGS = st.sampled_from(["{{if .a}}", "{{range $x := .a}}", "{{else}}", "{{end}}", "{{break}}", "{{", " -}}"])


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.lists(ACTIONS | TAGS | st.text(max_size=3), max_size=4).map("".join))
def test_any_source_gives_a_placed_tree_or_a_placed_fault(source):
    try:
        lines = {node.lineno for node in translate(source).find_all(jinja.Node)}
    except SyntaxFault as fault:
        lines = {fault.line}
    assert lines <= set(range(1, source.count("\n") + 2))
    try:
        render(source, {"a": [1, None]})
    except Fault as fault:
        cause = fault.__cause__ or fault
        if not isinstance(cause, Fault):
            raise cause from None
