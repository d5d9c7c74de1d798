"""Any text at all, and texts built from the pieces that templates are made of."""

import json
import tempfile
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.devtools.lint.run import lint
from fn_templating.errors import Fault
from fn_templating.templates.files import File, Files
from fn_templating.templates.program import GoOptions, GoProgram, JinjaOptions, JinjaProgram
from tests.devtools.lint.kit import GO, JINJA, KEYED, STATUS, XRD, quoted, with_input

WORDS = """xr .spec .users .note .0 resources .db -db .resource loop .index u a | default dig get map selectattr now
    required items first is not defined in if else or and ( ) ( ) [ ] { } , : = ~ * 1 1.5 'a' "name" ' " ` . $ $u :=
    .observed .composite index dict include set hasKey range with end lookup connection namespace attribute="""
STATEMENTS = (
    "if|elif|else|endif|for u in|for a, u in|endfor|set a =|set a.b =|set a|endset|macro m(u)|endmacro|call|endcall|"
    "filter|endfilter|with a =|endwith|import|from 'a' import|include|do|break|raw|endraw|block b|endblock|extends|end"
)
ACTIONS = (
    '|||if|else|else if|end|end|with|range|range $i, $u :=|$u :=|$u =|define "d"|template "d"|block "e"|break'
)
TEXT = [
    "\n",
    "\n---\n",
    "\n  ",
    "- ",
    "a: ",
    ": ",
    "|\n",
    "{a: ",
    "[",
    "}",
    "#",
    "{{",
    "}}",
    "{%",
    "{#",
    "#}",
    "${#",
]
VALUES = [
    "xr.spec.users",
    "u.role",
    "xr.spec.note | default(now())",
    ".",
    ".observed.composite.resource.spec",
    "1",
]

code = st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join) | st.sampled_from(["", *VALUES])
pieces = st.one_of(
    st.sampled_from([*TEXT, f"\n{KEYED}", f"\n{STATUS}  "]),
    st.builds("{{% {} {} %}}".format, st.sampled_from(STATEMENTS.split("|")), code),
    st.builds("{{{{ {} {} }}}}".format, st.sampled_from(ACTIONS.split("|")), code),
    st.text(st.characters(max_codepoint=0xD7FF), max_size=3),
)
templates = st.lists(pieces, min_size=1, max_size=8).map("".join)


def compiles(template, is_go):
    files = Files((File("template", template),))
    try:
        GoProgram(files, GoOptions()) if is_go else JinjaProgram(files, JinjaOptions())
    except Fault:
        return False
    return True


def check_agrees_with_the_server(template, is_go):
    text = quoted(template, GO if is_go else JINJA)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.yaml").write_text(text + "---\n" + XRD, encoding="utf-8")
        findings = lint([Path(folder)]).findings
    lines = text.split("\n")
    assert all(1 <= one.place.column <= len(lines[one.place.line - 1]) for one in findings)
    if compiles(template, is_go):
        assert not [one for one in findings if one.rule == "syntax"]
    else:
        assert [one for one in findings if one.severity == "error"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(templates, st.booleans())
def test_no_text_crashes_lint_and_it_refuses_what_the_server_refuses(template, is_go):
    check_agrees_with_the_server(template, is_go)


def test_deep_nesting_is_a_finding():
    for template in ("{{ " + "(" * 5000 + " }}", "{{ a" + ".b" * 5000 + " }}", "{% if 1 %}" * 500):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "a.j2").write_text(template)
            assert "syntax" in [one.rule for one in lint([Path(folder)]).findings]


EVERY_FIELD = """\
inline: {files: {a: "{{ xr.spec.note }}{{ xr.spec.users[0].nme }}"}}
libraries: [{configMap: {namespace: a, name: b, keys: [c]}}, {fileSystem: {dirPath: d}}]
delims: {left: "{{"}
debug: true"""
GO_FIELDS = "inline: {templates: [a]}\nfileSystem: {dirPath: d}\ndelims: {left: a, right: b}\noptions: []"
CONFIG_MAP = "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {c: text}}"
OBJECTS = list(map(yaml.safe_load, (with_input(EVERY_FIELD), with_input(GO_FIELDS, GO), CONFIG_MAP, XRD)))


def slots(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(member, dict | list):
            yield from slots(member)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.integers(0, len(list(slots(OBJECTS))) - 1),
    st.sampled_from([None, 1, True, "", "x", [], [1], {}, {"a": 1}]),
)
def test_a_field_of_the_wrong_type_does_not_crash_lint(index, junk):
    objects = json.loads(json.dumps(OBJECTS))
    holder, key = list(slots(objects))[index]
    holder[key] = junk
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.yaml").write_text(yaml.safe_dump_all(objects))
        assert all(one.message for one in lint([Path(folder)]).findings)
