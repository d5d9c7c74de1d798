"""An included file, or an nindent block, lands where its tag stands."""

import pytest

from tests.harness import doc, jinja, run, spec_of


@pytest.mark.parametrize(
    ("body", "included", "expected"),
    [
        ("  a:\n    @\n  d: 1", "b: 1\nc:\n- 2", {"a": {"b": 1, "c": [2]}, "d": 1}),
        ("  a:\n  - @\n  d: 1", "b: 1\nc: 2\n", {"a": [{"b": 1, "c": 2}], "d": 1}),
        ("  a:\n    @ # why\n  d: 1", "b: 1\nc: 2\n", {"a": {"b": 1, "c": 2}, "d": 1}),
        ("  a:\n    {% include '_part' -%}\n  d: 1", "b: 1\nc: 2\n", {"a": {"b": 1, "c": 2}, "d": 1}),
        ("  a: |\n    {% if 1 %}@{% endif %}", "---\nb: 1\n", {"a": "---\nb: 1\n"}),
        (
            "  a:\n    {% filter nindent(4) %}\n    @\n    {% endfilter %}\n    d: 1",
            "b: 1\n",
            {"a": {"b": 1, "d": 1}},
        ),
        ("  {% set s %}\n    @\n  {% endset %}\n  a: {{ s | string }}", "#!/bin/sh\n", {"a": "#!/bin/sh\n"}),
        ("  a:\n    @", "# labels\n    b: 1\n    c: 2\n", {"a": {"b": 1, "c": 2}}),
        ("  a: |\n    @\n  d: 1", "#cloud-config\nb: [1]\n", {"a": "#cloud-config\nb: [1]\n", "d": 1}),
        ("  a: |\n    @", "---\nb: 1\n---\nc: 1\n", {"a": "---\nb: 1\n---\nc: 1\n"}),
        ("  a: |\n    @", "echo {{ 'x\\ny' }}\nls", {"a": "echo x\ny\nls\n"}),
        ("  a:\n    {% for x in [1, 2] %}\n    @\n    {% endfor %}", "- {{ x }}", {"a": [1, 2]}),
        ("  a:\n    @", "  # labels\nb: 1\nc: 2\n", {"a": {"b": 1, "c": 2}}),
        ("  a: |\n    top\n    @", "  one\ntwo: 2\n", {"a": "top\n  one\ntwo: 2\n"}),
        ("  a: |\n    top:\n    @", "  b: 1\n", {"a": "top:\n  b: 1\n"}),
        ("  a: |\n    top\n      @", "    b: 1\n", {"a": "top\nb: 1\n"}),
        ("  b: 1\n    {% set v %}@{% endset -%}\n  a: {{ v | string }}", "q", {"a": "q", "b": 1}),
        ("  {% set v %}@{% endset %}\n  a: {{ v | string }}", "b: 1\nc: 2\n", {"a": "b: 1\nc: 2\n"}),
    ],
)
def test_an_include_lands_at_its_tag_unless_it_is_indented_itself(body, included, expected):
    files = {"main": doc("a", "spec:\n" + body.replace("@", "{% include '_part' %}")), "_part": included}
    assert run(jinja(inline={"files": files})).resources["a"]["spec"] == expected


def including(body, included):
    return run(jinja(inline={"files": {"main": doc("a", f"spec:\n{body}"), "_part": included}}))


@pytest.mark.parametrize("ending", ["", "\n"])
@pytest.mark.parametrize(
    "tag",
    [
        "{%- include '_part' %}",
        "{%- include '_part' -%}",
        "{%- if true %}{% include '_part' %}{% endif %}",
        "{%- for _ in [1] %}\n    {%- include '_part' %}\n    {%- endfor %}",
    ],
)
@pytest.mark.parametrize(
    ("above", "included", "expected"),
    [
        ("a:", "b: 1\nc: 2", {"b": 1, "c": 2}),
        ("a:", "    b: 1\n    c: 2", {"b": 1, "c": 2}),
        ("a:", "\n    b: 1", {"b": 1}),
        ("a:", "b", "b"),
        ("a:\n    x: one", "b: 1", {"x": "one", "b": 1}),
        ("a:\n    - one", "- two", ["one", "two"]),
        ("a: |", "ls", "ls\n"),
        ("a: |\n    cd", "ls\npwd", "cd\nls\npwd\n"),
        ("a: |\n    cd", "\n    ls", "cd\nls\n"),
    ],
)
def test_an_include_after_a_dash_starts_its_own_line(above, included, expected, tag, ending):
    reply = including(f"  {above}\n    {tag}\n  d: 1", included + ending)
    assert reply.resources["a"]["spec"] == {"a": expected, "d": 1}


@pytest.mark.parametrize(("end", "expected"), [("%}", "x-b"), ("-%}\n    -y", "x-b-y")])
def test_a_dash_still_joins_a_file_that_is_a_piece_of_a_line(end, expected):
    assert including(f"  a: x-\n    {{%- include '_part' {end}", "b").resources["a"]["spec"] == {
        "a": expected
    }


def test_an_indented_include_of_documents_stays_at_the_margin():
    files = {"main": doc("a") + "{% if true %}\n  {% include '_b' %}\n{% endif %}\n", "_b": doc("b")}
    assert run(jinja(inline={"files": files})).keys == ["a", "b"]


@pytest.mark.parametrize(
    "opening",
    [
        "\n    {% filter nindent(4) %}",
        "\n    {% filter nindent(4) -%}\n",
        "\n    {%- filter nindent(4) %}\n",
        " {% filter nindent(4) %}\n",
        "\n    {% filter trim | nindent(4) %}\n",
        "\n    {% filter nindent('4' | int,) %}\n",
    ],
)
def test_nindent_puts_no_blank_line_before_a_shebang(opening):
    body = f"spec:\n  a: |{opening}#!/bin/sh\nls\n{{% endfilter %}}\n  b: 1"
    assert spec_of(body) == {"a": "#!/bin/sh\nls\n", "b": 1}
