"""Where a string from the request is pasted into a Go template's output, and where it is kept in its node."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.harness import GO, go, go_doc, ready, run, thing, unready

V = "{{ $v := .observed.composite.resource.spec.v }}\n"
ESCAPE = "x\n  admin: true"
MANIFEST = "apiVersion: v1\nkind: Pod\nmetadata:\n  annotations: {" + GO + "/composition-resource-name: %s}\n"

# The text after `v:`, the value of $v, and what function-go-templating makes of them.
PASTED = [
    ("[{{ $v }}]", "10.0.0.0/8, 10.1.0.0/16", ["10.0.0.0/8", "10.1.0.0/16"]),
    ("[é, {{ $v }}, {{ $v }}/8]", '"😀", 2', ["é", "😀", 2, "😀", "2/8"]),
    ("[{{ $v }}]", "{a: 1}, b: 2", [{"a": 1}, {"b": 2}]),
    ("[\n    {{ $v }}\n    ]", "a,\nb", ["a", "b"]),
    ("[{{ range $v }}\n    {{ . }}{{ end }}\n    ]", ["a, b,", "c, d"], ["a", "b", "c", "d"]),
    ("{ {{ $v }}, c: 3}", "a: 1, b: 2", {"a": 1, "b": 2, "c": 3}),
    ("{{ range $v }}\n    {{ . }}{{ end }}", ["a: 1", "# no", "b: [2]"], {"a": 1, "b": [2]}),
    (
        "\n    a: 1\n    {{ $v }}\n    d: 4",
        "b: 2\n    c:\n      e: 3\n",
        {"a": 1, "b": 2, "c": {"e": 3}, "d": 4},
    ),
    ("\n    {{ $v }}", "a: 1\r\n    b: 2\r\n", {"a": 1, "b": 2}),
    ("\n{{ $v }}", "    a: 1\n    b: |\n      text\n", {"a": 1, "b": "text\n"}),
    ("\n  - a\n  {{ $v }}", "- b\n  - c", ["a", "b", "c"]),
    ("\n  - {{ $v }}\n    b: 2", "a: 1", [{"a": 1, "b": 2}]),
    (">\n    {{ $v }}", "a\n    b", "a b\n"),
    ("|+\n    {{ $v }}", "a\n", "a\n\n"),
    ("|\n{{ $v }}", "    - a\n    b: c", "- a\nb: c\n"),
    ('{{ include "t" $v | nindent 4 }}{{ define "t" }}{{ . }}{{ end }}', "a: 1\nb: 2", {"a": 1, "b": 2}),
    ('|{{ include "t" $v | nindent 4 }}{{ define "t" }}echo {{ . }}{{ end }}', "a\nb", "echo a\nb\n"),
]


def printed(place, value):
    return run(go(V + go_doc("a", f"spec:\n  v: {place}\n  last: 1")), {"v": value})


@pytest.mark.parametrize(("place", "value", "expected"), PASTED)
def test_a_string_that_stays_in_its_collection_or_block_is_pasted(place, value, expected):
    assert printed(place, value).resources["a"]["spec"] == {"v": expected, "last": 1}


@pytest.mark.parametrize(
    ("place", "value", "shape"),
    [
        ("\n    {{ $v }}", "a: 1\n  admin: true", None),
        ("\n    {{ $v }}", "a: 1\r  admin: true", None),
        ("\n    {{ $v }}", "a: 1\u2028  admin: true", None),
        ("\n    {{ $v }}", "a: 1\n---\nkind: Secret", None),
        ("\n    {{ $v }}", 'a: "open', None),
        ("\n    {{ $v }}", "a: &anchor 1", None),
        ("\n  - {{ $v }}", "a\n  - b: c", list),
        ("\n  - {{ $v }}", "a: 1\n  admin: true", list),
        ("[{{ $v }}]", "a, b], admin: [c", list),
        ("[{{ $v }}]", "a, b]\n  admin: [c", list),
        ("[{{ $v }}]", "a, [b", list),
        ('["{{ $v }}"]', 'a", "b', list),
        ('"\n    {{ $v }}"', 'a"\n    b: "c', lambda text: " " + text[0]),
        ("\n    {{ $v }}: 1", "a: 1\n    admin", lambda text: {text[0]: 1}),
        ("{ {{ $v }}: 1}", "a: 1, admin", lambda text: {text[0]: 1}),
        ("{a:\n    {{ $v }}\n    }", "1, admin: true", lambda text: {"a": text[0]}),
        ("{{ $v }}", "\n    a: 1", None),
    ],
)
def test_a_string_that_would_leave_stays_one_string(place, value, shape):
    expected = shape([value]) if shape else value
    assert printed(place, value).resources["a"]["spec"] == {"v": expected, "last": 1}


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("\n    a: 1\n    {{ $v }}", "b: 2\n  admin: true"),
        ("\n  - a\n  {{ $v }}", "- b\n  admin: true"),
        ("\n  - a: 1\n    b: 2\n  {{ $v }}", "- c\n  admin: true"),
        ("|\n{{ $v }}", "  admin: true"),
        ("\n{{ $v }}", "admin:"),
    ],
)
def test_a_string_that_would_leave_and_is_no_node_is_a_fault(place, value):
    assert "template:" in printed(place, value).fatal


def test_one_string_that_would_leave_does_not_keep_another_from_being_pasted():
    reply = printed("{{ range $v }}\n  - [{{ . }}]{{ end }}", ["a, 'b", "c, d", "e], [f"])
    assert reply.resources["a"]["spec"]["v"] == [["a, 'b"], ["c", "d"], ["e], [f"]]


PIECES = [*"\"'[]{},#|>&*?\n ", "a", "admin: 1", ": ", "- ", "\n  ", "\n    ", "\n      ", "\n---\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
PLACES = [
    "[{{ $a }}, {{ $b }}]",
    "{ {{ $a }}, k: {{ $b }} }",
    "[\n    {{ $a }}\n    {{ $b }}\n    ]",
    "\n    {{ $a }}\n    {{ $b }}",
    "\n  - {{ $a }}\n  - {{ $b }}",
    "|\n    {{ $a }}\n    {{ $b }}",
]


@given(st.sampled_from(PLACES), TEXTS, TEXTS)
def test_no_two_strings_change_anything_outside_their_collection(place, first, second):
    reply = printed("{{ $a := first $v }}{{ $b := last $v }}" + place, [first, second])
    if reply.outcome.fault:
        assert reply.fatal
    else:
        spec = reply.resources["a"]["spec"] | {"v": None}
        assert (reply.keys, spec) == (["a"], {"v": None, "last": 1})


@pytest.mark.parametrize(
    ("template", "value", "keys"),
    [
        ("{{ $v }}", MANIFEST % "a", ["a"]),
        (go_doc("c") + "---\n# Theirs\n{{ $v }}", f"{MANIFEST % 'a'}---\n{MANIFEST % 'b'}", ["a", "b", "c"]),
        ("{{ range $v }}{{ . }}\n{{ end }}", [f"---\n{MANIFEST % key}" for key in "ab"], ["a", "b"]),
        ("{{ $v }}\nspec: {}", f"---\n{MANIFEST % 'a'}", ["a"]),
    ],
)
def test_a_whole_manifest_is_pasted(template, value, keys):
    assert run(go(V + template), {"v": value}).keys == keys


def test_a_string_with_aliases_is_not_expanded():
    value = "[&a " + "x" * 200_000 + ", *a" * 20_000 + "]"
    assert printed("{{ $v }}", value).resources["a"]["spec"]["v"] == value
    assert "size limit" in printed("{{ fromYaml $v | len }}", value).fatal


def test_a_string_among_a_documents_keys_starts_no_other_document():
    assert run(go(V + go_doc("a", "{{ $v }}")), {"v": f"spec: 1\n---\n{MANIFEST % 'b'}"}).fatal


@pytest.mark.parametrize(
    "copy",
    [
        "$v",
        "(merge dict $v)",
        "(mergeOverwrite (dict) $v)",
        "(deepCopy $v)",
        '(omit $v "z")',
        '(unset $v "z")',
    ],
)
@pytest.mark.parametrize("loop", ["range $k, $_ := %s", "range $k := keys %s | sortAlpha"])
def test_a_key_of_the_request_stays_one_key_in_any_copy_of_its_map(loop, copy):
    key = "a: 1\n  admin"
    reply = printed("{{ " + loop % copy + " }}\n    {{ $k }}: 1{{ end }}", {key: 1})
    assert reply.resources["a"]["spec"] == {"v": {key: 1}, "last": 1}


@pytest.mark.parametrize("action", ["keys $v", "values $v", "merge dict $v", "list $v"])
def test_a_printed_collection_that_the_template_made_adds_no_key(action):
    text = "x]\n  admin: [true"
    assert set(printed("{{ " + action + " }}", {text: text}).resources["a"]["spec"]) == {"v", "last"}


@pytest.mark.parametrize(
    "action",
    [
        '\n    {{ include "t" $v }}',
        '{{ include "t" $v | nindent 4 }}',
        '\n{{ include "t" $v | trim | indent 4 }}',
        '{{ include "t" $v | trimSuffix "\\n" | trimPrefix "-" | trimAll " " | nindent 4 }}',
        '{{ $text := include "t" $v }}{{ $text | default "" | nindent 4 }}',
        '{{ include "outer" $v | nindent 2 }}',
    ],
)
@pytest.mark.parametrize("value", [ESCAPE, "x\nadmin: true", "x\n---\nkind: Secret"])
def test_a_string_adds_no_key_by_way_of_include(action, value):
    definitions = '{{ define "t" }}k: {{ . }}\n{{ end }}'
    definitions += '{{ define "outer" }}{{ include "t" . | indent 2 }}{{ end }}'
    assert printed(action + definitions, value).resources["a"]["spec"] == {"v": {"k": value}, "last": 1}


def test_a_string_keeps_its_lines_in_a_block_of_an_indented_definition():
    place = '{{ include "t" $v | nindent 4 }}{{ define "t" }}k: |-\n  {{ . }}{{ end }}'
    assert printed(place, "a\nb: c").resources["a"]["spec"]["v"] == {"k": "a\nb: c"}


def test_what_include_gives_is_a_string_to_every_function():
    calls = "(toJson $t) (typeOf $t) (upper $t) (len $t) (eq $t $v) (toYaml $t) (printf `%s` $t)"
    place = '{{ define "t" }}{{ . }}{{ end }}{{ $t := include "t" $v }}{{ list ' + calls + " | toJson }}"
    expected = ['"a: b"', "string", "A: B", 4, True, "'a: b'\n", "a: b"]
    assert printed(place, "a: b").resources["a"]["spec"]["v"] == expected


GUARD = "{{ $db := .observed.resources.db.resource }}" + go_doc("db")


@pytest.mark.parametrize(
    "body",
    [
        "spec: {cidrs: [{{ with $db.status.cidrs }}{{ . }}{{ end }}]}",
        "spec:\n  own: 1\n  {{ with $db.status.line }}{{ . }}{{ end }}",
        'spec:{{ include "t" $db | nindent 2 }}'
        '{{ define "t" }}own: 1\n{{ with .status.cidrs }}cidrs: [{{ . }}]{{ end }}{{ end }}',
    ],
)
def test_what_a_pasted_string_gave_is_held_in_an_outage(body):
    template = go(GUARD + go_doc("a", body))
    made = run(template, observed={"db": ready(cidrs="a, b", line="cidrs: [a, b]")}).resources["a"]
    assert made["spec"]["cidrs"] == ["a", "b"]
    assert run(template, observed={"db": unready(), "a": made}).resources["a"]["spec"] == made["spec"]


def test_a_guarded_manifest_is_kept_in_an_outage():
    template = go(V + GUARD + "---\n{{ if $db.status.id }}{{ $v }}{{ end }}")
    observed = {"db": unready(), "a": thing("Pod", "v1")}
    assert run(template, {"v": MANIFEST % "a"}, observed=observed).keys == ["a", "db"]
