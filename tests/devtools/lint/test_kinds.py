"""The fields that a template writes and reads are checked against the definitions of their kinds."""

import pytest

from tests.devtools.lint.kit import (
    CRDS,
    GO,
    GO_NET,
    JINJA,
    NET,
    READS,
    RESOURCE,
    XRD,
    check,
    composition,
)

SPEC = RESOURCE + "spec:\n"
OBJECT = """\
apiVersion: kubernetes.m.crossplane.io/v1alpha1
kind: Object
spec:
  forProvider:
    manifest:
      apiVersion: v1
      kind: Service
      spec:
"""
FIELDS = [
    (SPEC + "  »regoin: a\n  »other:\n    deep: 1\n  tags: {any: a}", "undeclared-field " * 2),
    (SPEC + "  rules:\n  - days: 1\n    »dyas: 1\n  logging: {»traget: a}", "undeclared-field " * 2),
    (SPEC + "  rules:\n    »days: 1\n  logging:\n  - »target: a\n    other: a", "undeclared-field " * 2),
    (SPEC + "  policy: »Orphaned", "invalid-value"),
    (SPEC + "  policy: {% if xr.spec.id %}Delete{% else %}Orphan{% endif %}\n  {{ xr.spec.id }}: 1", ""),
    (SPEC + "  {% if xr.spec.id %}region{% else %}policy{% endif %}: Delete", ""),
    (SPEC + "  region: |\n    a: b\n  {{ values.more }}\n    deep: 1", ""),
    (RESOURCE + "metadata:\n  »lables: {}\n»region: a", "undeclared-field " * 2),
    (
        "apiVersion: »example.org/v2\nkind: Bucket\n---\napiVersion: example.org/v1\nkind: »Bukcet",
        "unknown-kind unknown-kind?",
    ),
    ("apiVersion: example.org/v1\nkind: Other\nspec: {any: 1}\nmetadata: {»lables: {}}", "undeclared-field"),
    (OBJECT.replace("apiVersion: v1", "»apiVerison: v1"), "undeclared-field"),
    (
        "{% if xr.spec.id %}\napiVersion: a/v1\n{% else %}\napiVersion: example.org/v1\n{% endif %}\n"
        "kind: Bucket\nspec: {a: 1}",
        "",
    ),
    ("apiVersion: apps/v1\nkind: Deployment\nspec:\n  »replica: 1", "undeclared-field"),
    (OBJECT + "        »prots: []", "undeclared-field"),
    (OBJECT + READS + "{{ resources.object.status.atProvider.manifest.spec.»clusterIp }}", "unknown-field"),
    (NET + READS + "{{ resources.network.status.atProvider.»address }}", "unknown-field"),
    (NET + READS + "{{ resources.network.status.atProvider.»address | default('') }}", "unknown-field?"),
    (NET + READS + "{{ dig(resources.network, »'status.atProvider.endpiont') }}", "unknown-field"),
    (NET + READS + "{{ dig(xr, 'spec.users[0].name') }}{{ dig(xr.metadata.labels, 'a.b') }}", ""),
    (
        NET
        + READS
        + "{{ resources.network.metadata.annotations['a.b/c'] }}{{ resources.network.spec.tags.a }}",
        "",
    ),
]
IN_GO = [
    (GO_NET + 'spec:\n  region: {{ (getComposedResource . "network").status.»atProvdier }}', "unknown-field"),
    (
        GO_NET + "spec:\n  »a: 1\n  {{- if . }}\n  »b: 1\n  »regoin: 1\n  {{- end }}",
        "undeclared-field undeclared-field? undeclared-field",
    ),
    (
        '{{ define "d" }}\ntarget: a\n»traget: a\n{{ end }}\n'
        + SPEC
        + '  logging: {{- include "d" . | nindent 4 }}',
        "undeclared-field",
    ),
]


@pytest.mark.parametrize(
    ("template", "expected", "dialect"),
    [(*one, JINJA) for one in FIELDS] + [(*one, GO) for one in IN_GO],
)
def test_a_template_gets_exactly_the_marked_findings(tmp_path, template, expected, dialect):
    files = {"app.yaml": composition(template, dialect), "xrd.yaml": XRD, "crds.yaml": CRDS}
    check(tmp_path, files, expected, crds=[tmp_path / "crds.yaml"])
