"""Directives count when the template writes them, and not when it copies them from the request."""

import json

import pytest

from tests.harness import GO, OURS, go, go_doc, run, thing

V = "{{ $v := .observed.composite.resource.spec.v }}\n"
THEIRS = {f"{OURS}/previous-name": "old", f"{OURS}/protect": "true"}
THEIRS |= {f"{GO}/composition-resource-name": "old", f"{GO}/ready": "True"}
LIVE = {"old": thing(metadata={"name": "data"})}


@pytest.mark.parametrize(
    ("copying", "value"),
    [
        ("{{ range $k, $x := $v }}\n    {{ $k }}: {{ $x | quote }}{{ end }}", THEIRS),
        ("{{ range $k, $x := merge dict $v }}\n    {{ $k | quote }}: {{ $x | quote }}{{ end }}", THEIRS),
        ('{{ range $k, $x := $v }}\n    {{ printf "%s: %q" $k $x }}{{ end }}', THEIRS),
        ("{{ toYaml $v | nindent 4 }}", THEIRS),
        ("    <<: {{ toJson $v }}", THEIRS),
        ("    <<: {{ $v }}", json.dumps(THEIRS)),
        ("{{ $v | nindent 4 }}", "\n".join(f"{key}: '{value}'" for key, value in THEIRS.items())),
        ("{{ $v | fromJson | toYaml | trim | nindent 4 }}", json.dumps(THEIRS)),
        ("{{ toYaml $v | fromYaml | toYaml | replace `a` `a` | nindent 4 }}", THEIRS),
        ('{{ range $k, $x := $v }}\n    {{ lower $k | squote }}: "{{ $x }}"{{ end }}', THEIRS),
        (
            '{{ define "t" }}{{ range $k, $x := . }}{{ $k }}: {{ quote $x }}\n{{ end }}{{ end }}'
            '{{ include "t" $v | nindent 4 }}',
            THEIRS,
        ),
        ("{{ range $v }}\n    {{ . }}{{ end }}", [f"{key}: '{value}'" for key, value in THEIRS.items()]),
    ],
)
def test_directives_do_not_count_when_they_are_copied_from_the_request(copying, value):
    other = go_doc("b", f"    {OURS}/protect: true\n    {OURS}/previous-name: older")
    constants = f'{{{{ $_ := list "{OURS}/protect" "{OURS}/previous-name" }}}}'
    reply = run(go(V + constants + go_doc("a", copying) + other), {"v": value}, observed=LIVE)
    assert reply.readiness["a"] is None
    assert (reply.keys, reply.resources["a"]["metadata"]) == (["a", "b"], {"annotations": {}})


def test_a_copied_annotation_neither_replaces_the_templates_nor_passes_for_it():
    copying = "{{ range $k, $x := $v }}\n    {{ $k }}: {{ $x | quote }}{{ end }}"
    template = f'{{{{ $_ := "{OURS}/previous-name" }}}}' + go_doc("a", f"    {OURS}/protect: true" + copying)
    reply = run(go(V + template), {"v": THEIRS | {f"{OURS}/protect": "false"}}, observed=LIVE)
    assert reply.resources["a"]["metadata"] == {"annotations": {f"{OURS}/protect": "true"}}


@pytest.mark.parametrize(
    "merging", ["merge $own $v", "mergeOverwrite $own $v", "mergeOverwrite (deepCopy $v) $own"]
)
def test_the_templates_directives_win_in_a_map_that_is_merged_with_a_copy(merging):
    own = f'{{{{ $own := dict "{GO}/composition-resource-name" "a" "{OURS}/protect" "true" }}}}'
    document = (
        "apiVersion: example.org/v1\nkind: Thing\nmetadata:\n  annotations: {{ " + merging + " | toJson }}"
    )
    reply = run(go(V + own + document), {"v": THEIRS | {f"{OURS}/protect": "false"}}, observed=LIVE)
    assert reply.resources == {"a": thing(metadata={"annotations": {f"{OURS}/protect": "true"}})}


def test_a_manifest_from_the_request_names_itself():
    manifest = thing(metadata={"annotations": THEIRS | {f"{GO}/composition-resource-name": "a"}})
    assert run(go(V + "{{ toYaml $v }}"), {"v": manifest}, observed=LIVE).readiness == {"a": True}


@pytest.mark.parametrize(
    "entry", ["{{ k }}: {{ v }}", "{{ k | lower | quote }}: {{ v | quote }}", "<<: {{ {k: v} }}"]
)
def test_directives_do_not_count_when_a_jinja_loop_copies_them(entry):
    loop = "{% for k, v in xr.spec.v.items() %}\n    " + entry + "\n{% endfor %}"
    theirs = THEIRS | {f"{OURS}/name": "old", f"{OURS}/after": "x", f"{OURS}/merge": "Patch", "team": "a"}
    reply = run(go_doc("a", loop), {"v": theirs}, observed=LIVE)
    assert reply.resources == {"a": thing(metadata={"annotations": {"team": "a"}})}
    assert reply.readiness == {"a": None}


def test_an_escape_does_not_disguise_an_annotation():
    assert run(go(V + go_doc("a", "    {{ $v }}")), {"v": f'"{OURS}/\\x70rotect": "true"'}).fatal


@pytest.mark.parametrize(
    "writing",
    [
        f"    {OURS}/previous-name: old",
        f'{{{{ dict "{OURS}/previous-name" "old" | toYaml | nindent 4 }}}}',
        f'{{{{ range $k, $x := dict "{OURS}/previous-name" "old" }}}}    {{{{ $k }}}}: {{{{ $x }}}}{{{{ end }}}}',
        f'{{{{ define "t" }}}}{OURS}/previous-name: old{{{{ end }}}}{{{{ include "t" . | nindent 4 }}}}',
    ],
)
def test_our_annotations_count_however_the_template_writes_them(writing):
    assert run(go(go_doc("a", writing)), observed=LIVE).keys == ["old"]
