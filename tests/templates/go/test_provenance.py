"""What a function makes of a string from the request stays text, and what the template adds to it stays YAML."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fn_templating.templates.go.calls import function_named
from fn_templating.templates.go.functions import FUNCTIONS, UNSTABLE
from fn_templating.templates.go.signatures import ANY, signature_of
from tests.harness import b64, go, ready, run
from tests.templates.documents.test_go_pasting import ESCAPE, printed

DEFINITION = '{{ define "t" }}k: {{ . }}{{ end }}'


def calls_with_text():
    for name in sorted({*FUNCTIONS, "print", "println", "html", "js"} - UNSTABLE - {"indent", "nindent"}):
        signature = signature_of(function_named(name))
        types = (*signature.fixed, *filter(None, [signature.variadic]))
        others = [{"int": "40", "string": '"z"', ANY: '"z"'}.get(one) for one in types]
        for at, one in enumerate(types):
            if one in ("string", ANY) and None not in others:
                yield " ".join([name, *others[:at], "$v", *others[at + 1 :]])


def test_no_function_lets_a_string_add_a_key():
    checked = 0
    for call in calls_with_text():
        for place in (f"{{{{ {call} }}}}", f"{{{{ range {call} }}}}{{{{ . }}}}{{{{ end }}}}"):
            for value in (ESCAPE, "a: 1\n  admin: true", "a'\n  admin: 'true"):
                reply = printed(place, value)
                if not reply.outcome.fault:
                    checked += 1
                    assert set(reply.resources["a"]["spec"]) == {"v", "last"}, place
    assert checked > 300


@pytest.mark.parametrize(
    ("place", "value", "expected"),
    [
        ("{{ $v | upper | lower | trunc 63 }}", ESCAPE, ESCAPE),
        ('{{ printf "%s-%d" $v 1 }}', ESCAPE, ESCAPE + "-1"),
        ("{{ $v | b64dec }}", b64(ESCAPE), ESCAPE),
        ("{{ (toJson $v | fromJson).k }}", {"k": ESCAPE}, ESCAPE),
        ('{{ splitList "," $v | last }}', "a," + ESCAPE, ESCAPE),
        ('{{ join "," $v }}', ["a", ESCAPE], "a," + ESCAPE),
        ("{{ toString $v }}", [ESCAPE + "]"], f"[{ESCAPE}]]"),
        ("{{ squote $v }}", "it's", "it's"),
        ('{{ printf "a: %s\\nb: %q" $v $v | nindent 4 }}', ESCAPE, {"a": ESCAPE, "b": ESCAPE}),
        ('{{ "k: V" | replace "V" $v | nindent 4 }}', "x\nadmin: true", {"k": "x\nadmin: true"}),
        ('{{ include "t" $v | replace "k" "j" | nindent 4 }}', "x\nadmin: 1", {"j": "x\nadmin: 1"}),
        ('{{ include "t" $v | fromYaml | toJson }}', "x\nadmin: true", {"k": "x\nadmin: true"}),
        ('{{ printf `{"k": "%s"}` $v | fromJson | toJson }}', 'x", "admin": "1', {"k": 'x", "admin": "1'}),
        ("|-{{ $v | nindent 4 }}", "x\r  admin: true", "x\n  admin: true"),
    ],
)
def test_what_is_made_of_a_string_stays_in_its_node(place, value, expected):
    assert printed(place + DEFINITION, value).resources["a"]["spec"] == {"v": expected, "last": 1}


@pytest.mark.parametrize(
    ("place", "value", "expected"),
    [
        ("{{ $v | nindent 4 }}", "a: 1\nb: [2]", {"a": 1, "b": [2]}),
        ("{{ $v | b64dec | trim | nindent 4 }}", b64("a: &x 1\nb: *x\n"), {"a": 1, "b": 1}),
        ('{{ join "\\n" $v | nindent 4 }}', ["a: 1", "b: 2"], {"a": 1, "b": 2}),
        ('{{ printf "%s\\nc: 3" $v | nindent 4 }}', "a: 1\nb: 2", {"a": 1, "b": 2, "c": 3}),
        ('[{{ join ", " $v }}]', ["a, b", "c"], ["a", "b", "c"]),
        ('["{{ join `", "` $v }}"]', ["a, b", "*.c"], ["a, b", "*.c"]),
        ('{{ range splitList "\\n" $v }}\n    {{ . }}{{ end }}', "a:\n  b: 1\nc: 2", {"a": {"b": 1}, "c": 2}),
        ("{{ lower $v }}", "[A, 2]", ["a", 2]),
        ('{{ include "t" $v | fromYaml | toJson }}', "[1, 2]", {"k": [1, 2]}),
        ("{{ toYaml $v | nindent 4 }}", "a\nb", "a\nb"),
        ("{{ toYaml $v | trim }}", "a\nb\n", "a\nb\n"),
    ],
)
def test_pasting_on_purpose_gives_what_go_gives(place, value, expected):
    assert printed(place + DEFINITION, value).resources["a"]["spec"] == {"v": expected, "last": 1}


def test_a_key_that_the_xr_chose_adds_no_key_through_the_name_annotation_or_the_observed_resources():
    key = "x\n    admin: 'true'"
    template = (
        "{{ range $key, $_ := .observed.resources }}apiVersion: example.org/v1\nkind: Thing\n"
        "metadata:\n  annotations:\n    {{ setResourceNameAnnotation $key }}\n{{ end }}"
    )
    assert run(go(template), observed={key: ready()}).keys == [key]


PIECES = [*"\"'[]{},#|>&*%\n\r ", "a", "admin: 1", ": ", "\n  ", "\n    ", "\nb: ", "\U00020000", "\n---\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)
STAGES = st.lists(
    st.sampled_from(["upper", "trim", 'replace "a" "b"', "squote", 'printf "%q"', "cat 1"]), max_size=3
)


@given(TEXTS, TEXTS, STAGES)
def test_no_strings_change_the_keys_that_a_format_gives(first, second, stages):
    made = " | ".join(["first $v", *stages])
    reply = printed(f'{{{{ printf "a: x%s\\nb: x%s" ({made}) (last $v) | nindent 4 }}}}', [first, second])
    if reply.outcome.fault:
        assert reply.fatal
    else:
        spec = reply.resources["a"]["spec"]
        assert (reply.keys, set(spec), set(spec["v"])) == (["a"], {"v", "last"}, {"a", "b"})
