"""A key that a template names must be one that its pipeline can compose."""

import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fn_templating.devtools.lint.run import lint
from tests.devtools.lint.kit import (
    CRDS,
    GO,
    GO_NET,
    JINJA,
    KEYED,
    NET,
    READS,
    RESOURCE,
    XRD,
    check,
    composition,
    write,
)
from tests.harness import jinja, run

AFTER = KEYED + "app\n    templating.fn.crossplane.io/after: "
ZONES = "{% for z in xr.spec.users %}\n" + KEYED + "subnet-{{ z.name }}\n---\n{% endfor %}\n"
KEYS = [
    (NET + READS + "{{ resources.»netwrok.status }}{{ resources.netwrok.spec }}", "unknown-key"),
    (NET + READS + "{{ resources[»'database'].status }}{{ connection(»'cache').a }}", "unknown-key " * 2),
    (NET + READS + "{{ dig(resources, »'netwrok', 'status') }}", "unknown-key"),
    (NET + "{% if »'netwrok' in resources %}{% endif %}", "unknown-key"),
    (
        NET + "{% if resources.»legacy %}\n" + READS + "{{ resources.legacy.status }}\n{% endif %}",
        "unknown-key?",
    ),
    (NET + AFTER + "network, »netwrok, »db-*", "unknown-key unknown-key?"),
    (NET + AFTER + "[network, »other]", "unknown-key"),
    (NET + AFTER + "\n    - »other\n    - {{ xr.spec.id }}", "unknown-key"),
    (ZONES + AFTER + "subnet-*, subnet-a, »subnte-a", "unknown-key"),
    (
        ZONES
        + READS
        + "{{ resources['subnet-' ~ xr.spec.id].spec }}{{ resources[»'net-' ~ xr.spec.id].spec }}",
        "unknown-key",
    ),
    (RESOURCE + READS + "{{ resources.bucket.spec }}{{ resources['bucket.example.org'].spec }}", ""),
    (RESOURCE + "metadata: {name: {{ xr.spec.id }} }\n" + READS + "{{ resources['bucket/a'].spec }}", ""),
    (
        KEYED
        + "new\n    templating.fn.crossplane.io/previous-name: old\n"
        + READS
        + "{{ resources.old.spec }}",
        "",
    ),
    (KEYED + "db{% if xr.spec.id %}-a{% endif %}\n" + READS + "{{ resources.db.spec }}", ""),
    (
        KEYED + "{{ xr.spec.id }}\n---\n" + NET + READS + "{{ resources.any.a }}{{ resources.»netwrok.a }}",
        "unknown-key?",
    ),
    ("{{ xr.spec.extra | default({}) }}\n" + READS + "{{ resources.any.spec }}", ""),
    (RESOURCE + "metadata:\n  annotations: {{ values.given }}\n" + READS + "{{ resources.any.spec }}", ""),
]
IN_GO = [
    (
        GO_NET.replace('"network"', '(print "net" "work")')
        + "{{ if .observed.resources.»netwrok }}{{ end }}",
        "unknown-key",
    ),
    (GO_NET + 'spec:\n  region: {{ (index .observed.resources »"netwrok").resource.status }}', "unknown-key"),
    (GO_NET + "spec:\n  region: {{ .observed.resources.»other.resource.status }}", "unknown-key?"),
    (
        "{{ $n := 0 }}{{ range . }}\n"
        + GO_NET.replace('"network"', '(printf "a-%d" $n)')
        + "{{ $n = add1 $n }}{{ end }}"
        '{{ if index .observed.resources "a-1" }}{{ else if index .observed.resources »"other" }}{{ end }}',
        "unknown-key?",
    ),
]


@pytest.mark.parametrize(
    ("template", "expected", "dialect"),
    [(*one, JINJA) for one in KEYS] + [(*one, GO) for one in IN_GO],
)
def test_a_template_gets_exactly_the_marked_findings(tmp_path, template, expected, dialect):
    files = {"app.yaml": composition(template, dialect), "xrd.yaml": XRD, "crds.yaml": CRDS}
    check(tmp_path, files, expected, crds=[tmp_path / "crds.yaml"])


@pytest.mark.parametrize(
    ("step", "mark"),
    [
        ("functionRef: {name: function-auto-ready}", "»"),
        ("functionRef: {name: p}\ninput: {kind: Resources, resources: [{name: other}]}", "»"),
        ("functionRef: {name: p}\ninput: {kind: Resources, resources: [{name: db}]}", ""),
        ("functionRef: {name: function-kcl}", ""),
        (
            "functionRef: {name: f}\ninput:\n"
            + textwrap.indent(f"{JINJA}inline: {{template: '{{apiVersion: v1, kind: Db}}'}}", "  "),
            "",
        ),
    ],
)
def test_other_steps_give_keys_too(tmp_path, step, mark):
    text = (
        composition(READS + f"{{{{ resources.{mark}db.spec }}}}")
        + "  - step: other\n"
        + textwrap.indent(step, "    ")
    )
    check(tmp_path, {"app.yaml": text}, "unknown-key" * len(mark))


words = st.sampled_from(["a", "B", "c-d", "e.f", "{{ xr.spec.word }}", "x-{{ xr.spec.word }}"])
metadata = st.fixed_dictionaries({}, optional={"name": words, "generateName": words, "namespace": words})


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.sampled_from(["v1", "example.org/v1", "{{ xr.spec.version }}"]), metadata, st.none() | words)
def test_the_key_that_the_function_gives_is_never_unknown(tmp_path_factory, version, fields, key):
    fields |= {"annotations": f"\n    templating.fn.crossplane.io/name: {key}"} if key else {}
    template = f"apiVersion: {version}\nkind: Thing\nmetadata:\n" + "".join(
        f"  {k}: {v}\n" for k, v in fields.items()
    )
    (actual,) = run(jinja(template), {"word": "w", "version": "other.org/v1"}).resources
    write(
        folder := tmp_path_factory.mktemp("keys"),
        {"a.yaml": composition(template + "---\n" + AFTER + actual)},
    )
    assert "unknown-key" not in [one.rule for one in lint([folder]).findings]
