"""What cannot be converted is refused, and what may differ gets a note, each at its line."""

import pytest

from fn_templating.templates.documents.annotations import GO_NAME
from tests.devtools.convert.go.parts import META, READY, thing
from tests.devtools.convert.kit import convert, go_composition


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ('{{ $_ := set .observed.composite.resource.spec "a" 1 }}', "read-only"),
        ("{{ $_ := merge .observed.composite.resource.spec (dict) }}", "read-only"),
        ('{{ $_ := set $ "context" dict }}', "read-only"),
        ("{{ $_ := set $ .context.key 1 }}", "read-only"),
        ('{{ $_ := set $ "a" 1 }}a: {{ toJson $ }}', "as a whole"),
        ('{{ $_ := set $ "a" 1 }}a: {{ index $ .context.key }}', "as a whole"),
        ("a: {{ list 1 2 }}", "Go's own notation"),
        ('a: {{ printf "%s %s" "a" }}', "as many arguments"),
        ('a: {{ include (print "a" .x) . }}', "written out"),
        (READY + "{{ $all := list }}{{ $all = append $all $ready }}{{ $_ := toJson $all }}", "kept whole"),
        ("a: {{ now.Year }}", "methods of a time"),
        ("a: {{ $nope }}", "not a valid Go template"),
        ('a: {{ split "-" "a-b" | toJson }}', "only Go has"),
        (f'a: {{{{ printf "{GO_NAME}: %s" .x | b64enc }}}}', "template text"),
        (
            f'{{{{ range $k, $v := dict "{GO_NAME}" "x" }}}}{{{{ $k }}}}: {{{{ $v }}}}{{{{ end }}}}',
            "template text",
        ),
        ('a: {{ printf "%[2]s" "a" }}', "as many arguments"),
        ('a: {{ printf "%[1]s%[1]s" (randAlpha 3) }}', "one call twice"),
    ],
)
def test_what_cannot_be_converted_is_refused_at_its_line(template, words):
    text = go_composition(f"b: 1\n{template}\n")
    conversion = convert(text)
    (remark,) = conversion.remarks
    assert remark.is_refusal
    assert words in remark.message
    assert template in text.split("\n")[remark.place.line - 1]
    assert conversion.text == text


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ range .context.items }}a: 1{{ end }}", "passes together"),
        ("metadata: {{ toJson .context.metadata }}", "annotation that comes with this data"),
        ("a: {{ .context.port }}", "a string stays a string"),
        ("{{ if toString .context.x }}a: 1{{ end }}", "counts as true"),
        ("a: x{{ .context.port }}", "that is an error"),
        ("a: x{{ .observed.resources.db.resource.status.id }}", "waits for it"),
        ("a: x{{ range .context.items }}a{{ end }}", "taken for a list"),
        ("a: {{ toYaml .context.x | quote }}", "indentation and quotes may differ"),
        ('a: "{{ .context.script }}"', "folded its line breaks"),
        ("a: {{ b64dec .context.a }}", "not base64 is an error"),
        ("a: {{ toJson . }}", "its input is now the new one"),
        ('{{ $host := printf "db.%s" .context.zone }}a: {{ $host }}', "that is an error"),
    ],
)
def test_what_depends_on_the_data_gets_a_note_at_its_line(template, words):
    text = go_composition(f"b: 1\n{template}\n")
    (remark,) = [remark for remark in convert(text).remarks if words in remark.message]
    assert not remark.is_refusal
    assert template in text.split("\n")[remark.place.line - 1]


@pytest.mark.parametrize(
    ("loop", "key", "may_repeat"),
    [
        ("$item := .context.items", "$item.zone", True),
        ("$n, $item := .context.items", "$item.zone", True),
        ("$n, $item := .context.items", '(printf "a-%d" $n)', False),
        ("$n := until 3", '(printf "a-%d" $n)', False),
    ],
)
def test_a_key_that_a_loop_may_give_twice_gets_a_note(loop, key, may_repeat):
    remarks = convert(go_composition(f"{{{{ range {loop} }}}}\n{thing(key)}{{{{ end }}}}")).remarks
    assert any("two passes of the loop" in remark.message for remark in remarks) == may_repeat


@pytest.mark.parametrize("conditions", [" {{ toJson .context.conditions }}", "\n- {type: A, since: now}"])
def test_conditions_whose_fields_cannot_be_left_out_get_a_note(conditions):
    remarks = convert(go_composition(f"{META}kind: ClaimConditions\nconditions:{conditions}\n")).remarks
    assert any("Go ignored it" in remark.message for remark in remarks)


@pytest.mark.parametrize(
    ("status", "may_differ"),
    [
        ('"true"', True),
        ("Pending", True),
        ('"{{ .context.ok }}"', True),
        ("{{ .context.ok | quote }}", True),
        ('"False"', False),
        ('"{{ if .context.ok }}True{{ else }}Unknown{{ end }}"', False),
        ('{{ (getResourceCondition "Ready" .observed.resources.db).Status | quote }}', False),
    ],
)
def test_a_status_that_go_may_have_made_unknown_gets_a_note(status, may_differ):
    template = f"{META}kind: ClaimConditions\nconditions:\n- type: A\n  status: {status}\n"
    remarks = convert(go_composition(template)).remarks
    assert any("Go made Unknown" in remark.message for remark in remarks) == may_differ


@pytest.mark.parametrize("value", ["1", "true", "toJson nil"])
def test_a_connection_detail_that_is_no_string_is_refused(value):
    conversion = convert(
        go_composition(f"{META}kind: CompositeConnectionDetails\ndata:\n  a: {{{{ {value} }}}}\n")
    )
    assert [remark.message for remark in conversion.remarks] == [
        "this connection detail is not text in base64"
    ]
