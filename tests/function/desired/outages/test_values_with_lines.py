"""A value that is skipped or chosen after a key may go on with more keys, if the template put a line break in it."""

import json

import pytest

from tests.function.desired.outages.kit import GO_UP, UP, assert_unharmed, in_go, in_jinja
from tests.harness import doc, go_doc
from tools.fuzz_outages.cluster import Outage, with_ready_sources

GO_LINES = ["  x: {{ if UP }}{{ VALUE }}{{ end }}", "{{ if UP }}\n  x: {{ VALUE }}\n{{ end }}"]
LINES = ["  x: {% if UP %}{{ VALUE }}{% endif +%}", "{% if UP %}\n  x: {{ VALUE }}\n{% endif %}"]
GO_MORE = '{{ define "more" }}1\n  more: 2{{ end }}{{ $text := include "more" . }}'
MORE = "{% macro more() %}1\n  more: 2{% endmacro %}{% set text = more() %}"


def go_printing(value, line, above=""):
    return in_go("spec:\n  own: 1\n" + line.replace("UP", GO_UP).replace("VALUE", value), above)


def printing(value, line, above=""):
    return in_jinja("spec:\n  own: 1\n" + line.replace("UP", UP).replace("VALUE", value), above)


def assert_more_is_held(steps):
    healthy = with_ready_sources(steps)
    assert healthy.settle() is None
    assert healthy.applied["a"]["spec"]["more"] == 2
    assert_unharmed(steps, "unready")


@pytest.mark.parametrize("first", ["1", "", "-1", "http://a", "# c", "{a: 1}", "\n    n: 1", "\n  - a"])
@pytest.mark.parametrize("rest", ["  y: 2", '  "y z": 2', go_doc("b")])
@pytest.mark.parametrize("line", GO_LINES)
def test_a_go_string_may_go_on_whatever_its_first_line_is(line, first, rest):
    text = json.dumps(f"{first}\n{rest}")
    assert_unharmed(go_printing("$text", line, f"{{{{ $text := {text} }}}}"), "unready")


@pytest.mark.parametrize(
    "value",
    [
        'print "1" ("more: 2" | nindent 2)',
        'printf "%s%s" "1" ("more: 2" | nindent 2)',
        'printf "a-%s" $text',
        'print (println "1") "  more: 2"',
        'printf "1%c  more: 2" 10',
        'printf (print "1%" "c  more: 2") 10',
        'print (toYaml 1) "  more: 2"',
        'wrap 1 "1 __more:_2" | replace "_" " "',
        '(urlParse "1%0A%20%20more%3A%202").path',
        'include (print "mo" "re") .',
        "$text | upper | lower",
        'list "a" $text | last',
        'or "" $text',
    ],
)
@pytest.mark.parametrize("is_kept", [False, True])
@pytest.mark.parametrize("line", GO_LINES)
def test_a_go_function_may_make_or_pass_on_the_line_break(line, is_kept, value):
    above = GO_MORE + f"{{{{ $kept := {value} }}}}" * is_kept
    assert_more_is_held(go_printing("$kept" if is_kept else value, line, above))


@pytest.mark.parametrize(
    "above",
    [
        '{{ $v := "" }}{{ range list $text }}{{ $v = . }}{{ end }}',
        '{{ $v := "" }}{{ $w := "" }}{{ range until 2 }}{{ $v = $w }}{{ $w = $text }}{{ end }}',
        '{{ $v := "" }}{{ with $text }}{{ $v = . }}{{ end }}',
        '{{ $v := "" }}{{ $_ := print ($v = $text) }}',
        '{{ $m := dict }}{{ $alias := $m }}{{ $_ := set $alias "k" $text }}{{ $v := $m.k }}',
        '{{ $m := dict }}{{ $_ := merge $m (dict "k" $text) }}{{ $v := $m.k }}',
        '{{ define "same" }}{{ . }}{{ end }}{{ $v := include "same" $text }}',
    ],
)
def test_a_go_line_break_is_followed_through_variables(above):
    assert_more_is_held(go_printing("$v", GO_LINES[1], GO_MORE + above))


def test_a_go_line_break_is_followed_into_a_named_template():
    above = GO_MORE + '{{ define "x" }}{{ if .up }}\n  x: {{ .text }}{{ end }}{{ end }}'
    assert_more_is_held(go_printing("", '{{ template "x" (dict "up" (UP) "text" $text) }}', above))


@pytest.mark.parametrize(
    ("above", "value"),
    [
        ("", "text"),
        ("", "text | trim"),
        ("", "text if xr.kind else 1"),
        ("", "[text] | first"),
        ("", "xr.spec.none | default(default_value=text)"),
        ("", '"1\\n  more: 2" | raw_yaml'),
        ("{% set v %}1\n  more: 2{% endset %}", "v"),
        ("{% set v | trim %}1\n  more: 2\n{% endset %}", "v"),
        ("{% set v, w = text, 1 %}", "v"),
        ("{% set v = {'k': text} %}", "v.k"),
        ("{% set v = [] %}{% set alias = v %}{% set _ = alias.append(text) %}", "v[0]"),
        ("{% set v = namespace() %}{% set v.k = text %}", "v.k"),
        ("{% set v = more %}", "v()"),
        ("{% set v = namespace(get=more) %}", "v.get()"),
        ("{% set all = {'k': []} %}{% set v = all.k %}{% do v.append(text) %}", "all.k[0]"),
        ("{% if false %}{% block b %}1\n  more: 2{% endblock %}{% endif %}", "self.b()"),
        ("", '["1\\n  more: 2"] | map("raw_yaml") | first'),
        ("{% set v0 = text %}" + "".join(f"{{% set v{n + 1} = v{n} %}}" for n in range(20)), "v20"),
    ],
)
@pytest.mark.parametrize("line", LINES)
def test_a_jinja_block_may_go_on(line, above, value):
    assert_more_is_held(printing(value, line, MORE + above))


@pytest.mark.parametrize(
    "around",
    [
        "{% for v in [text] %}\nLINE\n{% endfor %}",
        "{% with v = text %}\nLINE\n{% endwith %}",
        "{% macro x(v) %}\nLINE\n{% endmacro %}\n{{ x(text) }}",
        "{% macro x(v=text) %}\nLINE\n{% endmacro %}\n{{ x() }}",
        "{% macro x(v) %}\nLINE\n{% endmacro %}\n{{ x(*[text]) }}",
        "{% macro x() %}{% set v = kwargs.k %}\nLINE\n{% endmacro %}\n{{ x(k=text) }}",
        "{% macro x(v) %}\nLINE\n{% endmacro %}{% set other = x %}\n{{ other(text) }}",
        "{% macro x() %}{{ caller(text) }}{% endmacro %}\n{% call(v) x() %}\nLINE\n{% endcall %}",
        "{% macro x() %}{% set v = caller() %}\nLINE\n{% endmacro %}\n{% call x() %}1\n  more: 2{% endcall %}",
    ],
)
def test_a_jinja_line_break_is_followed_into_loops_and_macros(around):
    assert_more_is_held(printing("v", around.replace("LINE", LINES[1]), MORE))


@pytest.mark.parametrize(
    ("text", "entry"), [("1, more: 2", "VALUE"), ('"1","more":2', "VALUE"), ('1", more: "2', '"VALUE"')]
)
@pytest.mark.parametrize("line", ["  m: { <a: ENTRY, >own: 1}", "  m: {own: 1, a: <ENTRY> }"])
def test_a_comma_in_a_flow_map_is_followed_like_a_line_break(line, text, entry):
    line = line.replace("ENTRY", entry).replace("VALUE", "{{ VALUE }}")
    go_line = line.replace("<", "{{ if UP }}").replace(">", "{{ end }}")
    assert_unharmed(go_printing("$v", go_line, f"{{{{ $v := `{text}` }}}}"), "unready")
    jinja_line = line.replace("<", "{% if UP %}").replace(">", "{% endif %}")
    assert_unharmed(printing("v", jinja_line, f"{{% set v %}}{text}{{% endset %}}"), "unready")


def test_a_list_that_the_branch_itself_fills_is_followed():
    line = "{% if UP %}{% set v = [] %}{% do v.append(text) %}\n  x: {{ v[0] }}\n{% endif %}"
    assert_more_is_held(printing("", line, MORE))


def test_a_line_break_is_followed_backwards_however_far():
    declared = "".join(f'{{{{ $v{n} := "" }}}}' for n in range(20))
    passed_on = "".join(f"{{{{ $v{n} = $v{n + 1} }}}}" for n in range(19)) + "{{ $v19 = $text }}"
    above = GO_MORE + declared + "{{ range until 20 }}" + passed_on + "{{ end }}"
    assert_more_is_held(go_printing("$v0", GO_LINES[1], above))


@pytest.mark.parametrize("text", ['join ", " (list "1" "more: 2")', 'print "1," " more: 2"'])
def test_a_value_in_a_flow_map_may_bring_keys_however_it_was_made(text):
    line = "  m: {own: 1, {{ if UP }}x: {{ $v }}{{ end }} }"
    assert_unharmed(go_printing("", line, f"{{{{ $v := {text} }}}}"), "unready")


@pytest.mark.parametrize(
    "steps",
    [
        printing("", "  x: {{ text if UP else 1 }}", MORE),
        printing("", "  x: {{ (text if UP else '1') | trim }}", MORE),
        printing("", "  x: {{ ('1\\n  more: 2' if UP else '1') | raw_yaml }}"),
        printing("", "  x: 1 {{ {'more': 2} | to_yaml | nindent(2) if UP }}"),
        printing("", "{% set v = 1 %}{% if UP %}{% set v = text %}{% endif %}\n  x: {{ v }}", MORE),
        printing("", "  x: {{ v if UP else 1 }}", "{% set v %}1\n" + doc("b") + "{% endset %}"),
        go_printing("", "  x:\n  - {{ or (and (UP) $text) 1 }}", GO_MORE),
        go_printing("", '  x:\n{{ or (and (UP) "    k: 1\\n  more: 2") "    k: 1" }}'),
        go_printing("", "  x: {{ or (and (UP) $text) 1 }}", GO_MORE),
        go_printing("", '  x: {{ get (dict "true" $text) (toString (UP)) | default 1 }}', GO_MORE),
        go_printing("", '{{ $v := "" }}{{ if UP }}{{ $v = ", more: 2" }}{{ end }}\n  m: {a: 1{{ $v }} }'),
    ],
)
def test_a_value_that_was_not_chosen_may_have_gone_on(steps):
    assert_unharmed(steps, "unready")


def go_beside_lines(value, edited):
    above = (
        GO_MORE
        + '{{ $script := join "\\n" (list "a" "b") }}{{ $name := $.observed.composite.resource.kind }}'
    )
    above += '{{ $files := dict }}{{ $_ := set $files "run.sh" $script }}'
    body = f"spec:\n  own: {1 + edited}\n{{{{ if {GO_UP} }}}}\n  x: {{{{ {value} }}}}\n{{{{ end }}}}"
    return in_go(body, above, "" if edited else go_doc("dropped"))


def jinja_beside_lines(value, edited):
    body = f"spec:\n  own: {1 + edited}\n{{% if {UP} %}}\n  x: {{{{ {value} }}}}\n{{% endif %}}"
    return in_jinja(body, MORE + "{% set name = xr.kind %}", "" if edited else doc("dropped"))


@pytest.mark.parametrize(
    ("steps", "value"),
    [
        (go_beside_lines, "$name"),
        (go_beside_lines, "$name | toYaml"),
        (go_beside_lines, "$script | quote"),
        (go_beside_lines, "$script | b64enc"),
        (go_beside_lines, "$script | nindent 4"),
        (jinja_beside_lines, "name | lower"),
        (jinja_beside_lines, "text | string"),
        (jinja_beside_lines, '"[1, 2]" | raw_yaml'),
        (jinja_beside_lines, 'name | default("null" | raw_yaml)'),
        (jinja_beside_lines, 'text ~ "-b"'),
        (jinja_beside_lines, '"a\\nb"'),
    ],
)
def test_a_line_break_that_cannot_leave_its_field_holds_no_edit_and_no_deletion(steps, value):
    cluster = with_ready_sources(steps(value, edited=False))
    assert cluster.settle() is None
    live = cluster.applied["a"]["spec"]["x"]
    cluster.steps, cluster.outage = steps(value, edited=True), Outage("net", "unready")
    assert cluster.reconcile() is None
    assert cluster.applied["a"]["spec"] == {"own": 2, "x": live}
    assert "dropped" not in cluster.applied
