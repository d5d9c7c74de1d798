import pytest

from fn_templating.templates.go import nodes
from fn_templating.templates.go.parser import parse

FUNCTIONS = {"upper", "len"}


def test_text_comments_and_trim_markers_are_kept():
    before, comment, between, action = parse("a \n{{- /* why */ -}}\n b\n{{ 1 -}}", FUNCTIONS).body
    assert (before.untrimmed, before.text) == ("a \n", "a")
    assert (comment.text, comment.tag.trims_before, comment.tag.trims_after) == (" why ", True, True)
    assert (between.untrimmed, between.text, between.span.line, between.text_line) == ("\n b\n", "b\n", 2, 3)
    assert (action.tag.trims_before, action.tag.trims_after) == (False, True)


def test_spans_point_at_the_source():
    source = 'é\n{{ $x := (len .a.b).c 0x1F\n  | upper "\\n" }}'
    spans = [
        (type(part).__name__, source[part.span.start : part.span.end], part.span.line, part.span.column)
        for part in nodes.walk(parse(source, FUNCTIONS).body)
        if isinstance(part, nodes.Variable | nodes.Field | nodes.Function | nodes.Literal)
    ]
    assert spans == [
        ("Variable", "$x", 2, 4),
        ("Field", "(len .a.b).c", 2, 10),
        ("Function", "len", 2, 11),
        ("Field", ".a.b", 2, 15),
        ("Literal", "0x1F", 2, 23),
        ("Function", "upper", 3, 5),
        ("Literal", '"\\n"', 3, 11),
    ]


@pytest.mark.parametrize(("keyword", "kind"), [("if", nodes.If), ("with", nodes.With)])
def test_a_chain_of_branches_is_one_node(keyword, kind):
    [chain] = parse("{{K 1}}a{{else K 02}}b{{else}}c{{end}}".replace("K", keyword), FUNCTIONS).body
    assert type(chain) is kind
    assert [branch.pipeline.commands[0].head.spelling for branch in chain.branches] == ["1", "02"]
    assert chain.otherwise.body[0].text == "c"


@pytest.mark.parametrize(
    ("source", "line", "column", "message"),
    [
        ("a\n  {{ .x", 2, 3, "unclosed action"),
        ('{{ "a\n" }}', 1, 4, "unterminated quoted string"),
        ("{{/* a }}", 1, 1, "unclosed comment"),
        ("\n{{ if 1 }}\n\n", 2, 1, "unexpected EOF: this if has no end"),
        ("\n\n{{ end }}", 3, 1, 'unexpected "end"'),
        ("{{ if 1 }}{{ else }}\n{{ else }}{{ end }}", 2, 1, "expected end; found else"),
        ("{{ 1 |\n uper }}", 2, 2, 'function "uper" not defined'),
        ("{{ if $x := 1 }}{{ end }}{{ $x }}", 1, 29, 'undefined variable "$x"'),
        ("{{ (len 1 }}", 1, 11, "unclosed left paren"),
        ("{{ 1) }}", 1, 5, "unexpected right paren"),
        ("{{ }}", 1, 4, "missing value for command"),
        ("{{ .a-b }}", 1, 6, "bad character '-'"),
        ("{{ 1a }}", 1, 4, "bad number syntax"),
        ("{{ $a, $b := 1 }}", 1, 6, "too many declarations in command"),
    ],
)
def test_a_syntax_fault_has_its_place(source, line, column, message):
    with pytest.raises(nodes.SyntaxFault) as raised:
        parse(source, FUNCTIONS)
    assert (raised.value.line, raised.value.column, raised.value.message) == (line, column, message)


def test_a_misspelt_function_gets_a_hint():
    with pytest.raises(nodes.SyntaxFault, match="did you mean 'upper'"):
        parse("{{ uper 1 }}", FUNCTIONS)
