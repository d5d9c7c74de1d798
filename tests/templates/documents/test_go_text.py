"""How the text that a Go template prints is typed, and when it stays in its own node."""

from pathlib import Path

import pytest

from fn_templating.data.yaml import load_all
from tests.harness import go, go_doc, run, typed

(RECORDED,) = load_all(Path(__file__).with_name("go_printed.yaml").read_text(encoding="utf-8"))


def printed(place, value):
    template = "{{ $v := .observed.composite.resource.spec.v }}\n" + go_doc("a", f"spec:\n  v: {place}")
    return run(go(template), {"v": value})


@pytest.mark.parametrize(("place", "value", "expected"), RECORDED)
def test_printed_text_is_typed_as_in_go(place, value, expected):
    assert typed(printed(place, value).resources["a"]["spec"]) == typed(expected)


@pytest.mark.parametrize(
    "value",
    [
        "x\n  admin: true",
        "x\n---\nkind: Secret",
        'x"\n  a: "b',
        "x'\n  a: 'b",
        "a: b",
        "*a",
        "- a",
        "{",
        "{{ .x }}",
    ],
)
@pytest.mark.parametrize(
    "place",
    [
        "{{ $v }}",
        '{{ $v | default "d" }}',
        "{{ with $v }}{{ . }}{{ end }}",
        "{{ range list $v }}{{ . }}{{ end }}",
        "|-\n    {{ $v }}",
    ],
)
def test_a_request_string_that_would_leave_its_node_stays_one_string(place, value):
    reply = printed(place, value)
    assert (reply.keys, reply.resources["a"]["spec"]) == (["a"], {"v": value})


@pytest.mark.parametrize(
    ("place", "value", "expected"),
    [
        ('"{{ $v }}"', 'a" # b', 'a" # b'),
        ("'{{ $v }}'", "it's", "it's"),
        ("{k: {{ $v }}}", "a, admin: true", {"k": "a, admin: true"}),
        ("[{{ $v }}]", "a], admin: [true", ["a], admin: [true"]),
        ("1 # {{ $v }}", "\n  admin: true", 1),
        (
            "{{ range $k, $_ := $v }}\n    {{ $k }}: 1{{ end }}",
            {"a: 1\n    admin": 1},
            {"a: 1\n    admin": 1},
        ),
        ("{{ range $v }}\n  - {{ . }}{{ end }}", ["a\n  admin: true"], ["a\n  admin: true"]),
        ('{{ template "t" $v }}{{ define "t" }}{{ . }}{{ end }}', "a\n  admin: true", "a\n  admin: true"),
    ],
)
def test_a_request_string_breaks_no_quotes_brackets_or_keys(place, value, expected):
    assert printed(place, value).resources["a"]["spec"] == {"v": expected}


@pytest.mark.parametrize(
    "value", [["x\n  admin: true #"], ["x]\n  admin: [true"], {"k": "x\n  admin: true #"}]
)
def test_a_string_inside_a_printed_collection_adds_no_key(value):
    reply = printed("{{ $v }}", value)
    assert reply.fatal if reply.outcome.fault else list(reply.resources["a"]["spec"]) == ["v"]


def test_no_value_is_printed_with_a_warning_that_names_the_line():
    reply = printed("{{ .nothing }}", None)
    assert reply.resources["a"]["spec"] == {"v": "<no value>"}
    assert [warning.partition(" ")[0] for warning in reply.warnings] == ["template:9:"]
