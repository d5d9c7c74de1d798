"""Text lands where it was written, whatever mix of trim markers its tags have."""

import random
import re

import jinja2
import pytest

from fn_templating.data.yaml import load_all
from fn_templating.errors import Fault
from tests.harness import doc, run, spec_of

# A template must be right for all of these, or it is right only by luck.
SPECS = [
    {"items": items, "on": on, "off": off} for items in ([], ["p", "q"]) for on in (1, 0) for off in (1, 0)
]
PLAIN, TRIMMING = jinja2.Environment(), jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
# Each mix of the dashes at the start and at the end of a tag.
DASHES = [("", ""), ("", "-"), ("-", ""), ("-", "-")]
# Such a tag joins the lines around it. Where that comes out right in plain Jinja, it is by what its neighbour leaves.
BOTH_DASHES_BESIDE_A_TAG = re.compile(r"%}\s*{%- .* -%}|{%- .* -%}\s*{%")


def lines_of(rng, column, depth, loop_keys, in_text):
    """Lines of YAML and of tags. A tag is a pair of its column and its code."""
    for _ in range(rng.randint(1, 3)):
        key = f"k{rng.getrandbits(24)}{loop_keys}"
        kind = rng.choice(["line", "line", "if", "for", "map", "set"] if depth < 3 else ["line"])
        tag_column = rng.choice([column, column, column, 0])
        if kind == "line" or (kind == "map" and in_text):
            yield f"{' ' * column}{key}: 1"
        elif kind == "map":
            is_text = rng.random() < 0.3
            yield f"{' ' * column}{key}:{' |' * is_text}"
            yield f"{' ' * column}  first: 1"
            yield from lines_of(rng, column + 2, depth + 1, "", is_text)
        elif kind == "set":
            yield tag_column, "set unused = 1"
        elif kind == "for":
            yield tag_column, f"for item{depth} in xr.spec['items']"
            yield from lines_of(rng, column, depth + 1, f"{loop_keys}{{{{ item{depth} }}}}", in_text)
            yield tag_column, "endfor"
        else:
            yield tag_column, f"if xr.spec['{rng.choice(['on', 'off'])}']"
            yield from lines_of(rng, column, depth + 1, loop_keys, in_text)
            if rng.random() < 0.4:
                yield tag_column, "else"
                yield from lines_of(rng, column, depth + 1, loop_keys, in_text)
            yield tag_column, "endif"


def spelled(lines, dashes):
    tags = (line if isinstance(line, str) else (*line, *dashes()) for line in lines)
    texts = (
        tag if isinstance(tag, str) else f"{' ' * tag[0]}{{%{tag[2]} {tag[1]} {tag[3]}%}}" for tag in tags
    )
    return "spec:\n  first: 1\n" + "\n".join(texts) + "\n  last: 1\n"


def by_jinja(environment, template):
    try:
        compiled = environment.from_string(template)
        return [load_all(compiled.render(xr={"spec": spec}))[0]["spec"] for spec in SPECS]
    except Fault:
        return None


def test_what_is_right_in_plain_jinja_is_right_here():
    compared = 0
    for seed in range(400):
        rng = random.Random(seed)
        lines = list(lines_of(rng, 2, rng.randint(1, 2), "", in_text=False))
        styles = rng.sample(DASHES, rng.randint(1, 3))
        template = spelled(lines, lambda: rng.choice(styles))  # noqa: B023  # It is called at once.
        meant = by_jinja(TRIMMING, spelled(lines, lambda: ("", "")))
        if not BOTH_DASHES_BESIDE_A_TAG.search(template) and meant in (
            by_jinja(PLAIN, template),
            by_jinja(TRIMMING, template),
        ):
            compared += "-%}" in template or "{%-" in template
            replies = [run(doc("a", template), spec) for spec in SPECS]
            assert [r.outcome.fault or r.resources["a"]["spec"] for r in replies] == meant, template
    assert compared > 80


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("  a: >-\n    {% for x in [1, 2] -%}\n    {{ x }},\n    {%- endfor %}", {"a": "1,2,"}),
        ("  {% if false -%}\n  a: 1\n  {%- else -%}\n  a: 2\n  {%- endif %}\n  b: 1", {"a": 2, "b": 1}),
        ("  a:\n    {% if true %}\n    b: 1\n    {% endif -%}\n  c: 1", {"a": {"b": 1}, "c": 1}),
        ("  a: |\n    {% for x in [1, 2] -%}\n    {{ x }}\n    {% endfor %}\n    end", {"a": "1\n2\nend\n"}),
        ("  a: |\n{% filter nindent(4) %}\n#!/bin/sh\nls\n{% endfilter %}", {"a": "#!/bin/sh\nls\n"}),
    ],
)
def test_examples(body, expected):
    assert spec_of(f"spec:\n{body}") == expected


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("\n{%- if true -%}\na\n{%- endif -%}\n{% endmacro %}", "a"),
        ("\na\n{%- set b = 1 -%}\n{% endmacro %}", "a"),
        ("\n  {% for x in [1, 2] -%}\n  {{ x }}\n  {% endfor -%}\n{% endmacro %}", "  1\n  2\n  "),
        ("\n  a\n  {% endmacro -%}", "  a\n  "),
        ("\n{% filter nindent(2) %}\na\n{% endfilter %}\n{% endmacro %}", "\n  a\n"),
    ],
)
def test_the_text_of_a_macro_stays_the_same_since_names_and_hashes_are_made_from_it(rest, expected):
    assert spec_of(f"{{% macro m() %}}{rest}\nspec: {{{{ m() | string }}}}") == expected


@pytest.mark.parametrize("end", ["{% endfor %}", "{% endfor -%}"])
def test_a_dash_moves_no_key_of_a_macro(end):
    loop = "  {% for k in 'bc' -%}\n  {{ k }}: 1\n  " + end
    template = "{% macro m() %}\na:\n" + loop + "\nd: 1\n{% endmacro %}\nspec:\n  {{ m() }}"
    assert spec_of(template) == {"a": {"b": 1, "c": 1}, "d": 1}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["a", "{% if true %}", "b", "{% endif %}", "c"], "a\nb\nc\n"),
        (["a", "    {% if true %}  ", "b", "\t{% endif %}", "c"], "a\nb\nc\n"),
        (["a", "{% set x = 1 %} {% set y = 2 %}", "b"], "a\nb\n"),
        (["a", "{% set x = [", "  1] %}", "b"], "a\nb\n"),
        (["a", "{# note #}", "{% if true %}{# note #}", "b", "{% endif %}"], "a\nb\n"),
        (["a", "{# two", "lines #}", "b"], "a\nb\n"),
        (["a {% if true %}b{% endif %}", "c"], "a b\nc\n"),
        (["a", "{% if true %}b{% endif %}", "c"], "a\nb\nc\n"),
        (["a", "{% if false %}b{% endif %}", "c"], "a\n\nc\n"),
        (["a{# note #}", "b"], "a\nb\n"),
        (["a", "{%- if true %}", "b", "{%- endif %}", "c"], "a\nb\nc\n"),
        (["a", "{%- if false %}", "b", "{%- endif %}", "c"], "a\nc\n"),
        (["a", "{%- for n in [1, 2] %}", "{{ n }}", "{%- endfor %}", "c"], "a\n1\n2\nc\n"),
        (["a", "{%- set x = 1 %}", "{% if true %}", "b", "{% endif %}", "c"], "a\nb\nc\n"),
        (["a", "{% if true %}", "b", "{%- endif %}", "c"], "a\nb\nc\n"),
        (["a", "{%- if true %}", "b", "{% endif %}", "c"], "a\nb\nc\n"),
        (["a", "{% if true %}", "{%- if true %}", "b", "{%- endif %}", "{% endif %}", "c"], "a\nb\nc\n"),
        (["a {%- if true -%} b {%- endif %}", "c"], "ab\nc\n"),
        (["a", "{{- 1 }}", "b {{- 2 -}} c"], "a1\nb2c\n"),
        (["a", "", "{% if true %}", "", "b", "{% endif %}"], "a\n\n\nb\n"),
        (["echo ${#x} ${#y[@]}", "{# note #}", "b"], "echo ${#x} ${#y[@]}\nb\n"),
        (["${{ 1 }} $${#x}"], "$1 $${#x}\n"),
        (["{% raw %}", "{{ a }} {% b %}", "{% endraw %}", "c"], "{{ a }} {% b %}\nc\n"),
        (["{% raw %}{{ a }}{% endraw %}", "c"], "{{ a }}\nc\n"),
        (["{{ '{% x %}' }} {{ '${#x}' }}", "b"], "{% x %} ${#x}\nb\n"),
        (["{% for n in [] %}", "a", "{% else %}", "b", "{% endfor %}"], "b\n"),
    ],
)
def test_a_line_of_tags_leaves_nothing_and_other_lines_keep_their_break(lines, expected):
    assert spec_of("spec: |\n" + "\n".join(f"  {line}" if line else "" for line in lines)) == expected


def test_a_tag_may_end_the_template_with_no_line_break():
    assert run("{% if true %}\n" + doc("a", "spec: 1") + "  {% endif %}").resources["a"]["spec"] == 1
