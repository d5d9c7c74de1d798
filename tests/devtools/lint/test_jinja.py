import pytest

from tests.devtools.lint.kit import KEYED, RESOURCE, STATUS, XRD, check, composition

META = "apiVersion: meta.templating.fn.crossplane.io/v1alpha1\n"

SYNTAX = [
    ("a: {{ ».x }}\nb: {{ xr.spec.region }}\nc: {{ »$y }}", "syntax syntax"),
    ("a: {{ 1 »2 }} {{ xr.spec.region | »toYaml }}", "syntax unknown-helper"),
    ("{% if ».a %}\na: 1\n{% else %}\nb: {{ »nope }}\n{% endif %}", "syntax unknown-variable"),
    ("{% for u in ».users %}\na: {{ u.name }}\n{% endfor %}", "syntax"),
    ("{% set a = 1 »1 %}\na: {{ a }}", "syntax"),
    ("a: »{{ xr.spec.region }\nb: {{ xr.spec.region }}\nc: {{ ».c }}", "syntax syntax"),
    ("a: {{ (1 »}}\nb: {{ ».b }}", "syntax syntax"),
    ("a: {{ »'open }}\nb: {{ xr.spec.region }}", "syntax"),
    ("»{% if true %}\na: 1\n{% if true %}\nb: 1\n{% endif %}", "syntax"),
    ("{% for u in [1] %}\n»{% if u %}\na: 1\n{% endfor %}\nb: {{ 1 | »nope }}", "syntax unknown-helper"),
    ("{% if true %}\na: 1\n{% »end %}\n{% for u in [1] %}\n{% »endfro %}", "syntax syntax"),
    ("{% if true %}\n{% else »if false %}\n{% else %}\n{% endif %}", "syntax"),
    ("{% »range u in [1] %}\na: {{ u }}\n{% end %}", "syntax"),
    ("a: 1\n{% »endif %}", "syntax"),
    ("a: 1\n»{% set x = 1  ", "syntax"),
    ("a: 1\n»{# open\nb: 2", "syntax"),
    ("a: 1\n»{% break %}", "syntax"),
    ("a: {{ xr.spec.region\n  | upper\n  | »uper }}", "unknown-helper"),
    ("a: {{ {'a': {'b': 1.5e-3}} }} {{ [[1]].0.0 }} ${#x} {{ '}}' }} {{- -1 -}}", ""),
    ("{% raw %}{{ .x }}{% if %}{% endraw %}{# {{ .y }} #}\na: {{ ».z }}", "syntax"),
    ("a: {{ ».x }}\n" * 80, "syntax " * 80),
]
NAMES = [
    ("a: {{ 1 is »od }} {{ 1 is not »evn }} {{ »b64enc('a') }}", "unknown-helper " * 3),
    ("a: {{ [1] | map(»'toJson') | select(»'od') }}", "unknown-helper unknown-helper"),
    ("a: {{ »observed.composite }}\n{{ »end }}", "unknown-variable unknown-variable"),
    ("{% macro m(a, b=1) %}{{ a }}{{ later }}{{ caller() }}{% endmacro %}{% set later = 1 %}{{ m(1) }}", ""),
    ("{% if title is defined %}a: {{ title }}{% endif %}\nb: {{ nick | default('x') }}", ""),
    ("{% set region = 1 %}a: {{ »regoin | default('x') }}", "unknown-variable"),
    ("{% with a = 1 %}{{ a }}{% endwith %}{{ »a }}", "unknown-variable"),
    ("{% if true %}{% set a = 1 %}{% endif %}a: {{ a }}", ""),
    ("{% import »'nope.j2' as lib %}{% include 'other' ignore missing %}", "unknown-import"),
    (RESOURCE + "metadata:\n  annotations:\n    »templating.fn.crossplane.io/nmae: a", "unknown-annotation"),
    (RESOURCE + "metadata: {annotations: {»templating.fn.crossplane.io/afer: a}}", "unknown-annotation"),
    (
        RESOURCE
        + "data:\n  a: |\n    metadata:\n      annotations:\n        templating.fn.crossplane.io/x: a",
        "",
    ),
    (META + "»kind: Contxt\n---\n" + META + "kind: Conditions", "unknown-meta-kind"),
    (META + "»kind: Output", "unknown-meta-kind"),
    ("apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n»kind: Context", "unknown-meta-kind"),
]
HABITS = [
    ("a: {{ resources.»my-db.status.id }} {{ resources.»db-1 }}", "go-habit go-habit"),
    ("a: {{ xr.metadata.labels.»team-name }}", "go-habit"),
    ("{% set n = 1 %}a: {{ xr.spec.size-n }} {{ xr.spec.size-1 }}", ""),
    (KEYED + "db\na: {{ resources.db.»resource.status }} {{ resources.db.spec.resource }}", "go-habit"),
    ("{% set n = 0 %}{% for u in [1] %}{% set »n = n + 1 %}{{ n }}{% endfor %}{{ n }}", "lost-assignment?"),
    (
        "{% set on = 0 %}{% for u in [1] %}{% if u %}{% set »on = 1 %}{% endif %}{% endfor %}{{ on }}",
        "lost-assignment?",
    ),
    (
        "{% for u in [1] %}{% for v in [1] %}{% set »z = v %}{% endfor %}{% endfor %}{{ z }}",
        "lost-assignment",
    ),
    ("{% set n = 0 %}{% for u in [1] %}{% set n = u %}{{ n }}{% endfor %}{{ n }}", ""),
    ("{% for u in [1] %}{% set n = u %}{% endfor %}{% for n in [1] %}{{ n }}{% endfor %}", ""),
    ("{% set ns = namespace(n=0) %}{% for u in [1] %}{% set ns.n = u %}{% endfor %}{{ ns.n }}", ""),
]
FIELDS = [
    ("a: {{ xr.spec.»regoin }}\nb: {{ xr.spec[»'colour'] }}\nc: {{ xr.»sepc.a.b }}", "unknown-field " * 3),
    ("{% if xr.spec.»bakup %}a: {{ xr.spec.bakup.bucket }}{% endif %}", "unknown-field"),
    ("a: {{ xr.spec.»colour | default('red') }}", "unknown-field?"),
    ("{% set s = xr.spec %}{% set b = s.backup | default({}) %}{% if b.»dyas %}{% endif %}", "unknown-field"),
    ("{% for u in xr.spec.users | sort(attribute='name') %}a: {{ u.»nme }}{% endfor %}", "unknown-field"),
    ("{% for k, p in xr.spec.pools.items() %}a: {{ p.count }}{{ p.»cont }}{% endfor %}", "unknown-field"),
    ("{% for k in xr.spec.pools %}a: {{ k }}{{ xr.spec.pools[k].»cont }}{% endfor %}", "unknown-field"),
    ("a: {{ dig(xr, 'spec', 'backup', »'dyas') }}{{ xr.spec.get(»'nte', 1) }}", "unknown-field " * 2),
    ("a: {{ xr.spec.users | map(attribute=»'nme') | optional }}", "unknown-field"),
    ("a: {{ xr.spec.region.»name }} {{ xr.metadata.»nme }}", "unknown-field " * 2),
    ("a: {{ xr.spec.crossplane.compositionRef.name }} {{ xr.metadata.namespace }} {{ xr.kind }}", ""),
    ("{% if xr.spec.extra %}a: {{ xr.spec.extra.any.thing }}{% endif %}{{ xr.status.conditions }}", ""),
    ("{% for xr in [1] %}{{ xr.other }}{% endfor %}", ""),
    ("a: {{ »xr.spec.note }}\nb: x-{{ xr.spec.note }}\nc: {{ xr.spec.size }}", "optional-field?"),
    ("a: {{ »'n-' ~ xr.spec.backup.bucket | upper }}\nb: {{ »xr.status.url }}", "optional-field? " * 2),
    (
        "{% if xr.spec.backup %}a: {{ xr.spec.backup.bucket }}{{ »xr.spec.backup.days }}{% endif %}",
        "optional-field?",
    ),
    ("{% for u in xr.spec.users %}a: {{ u.name }}{{ »u.role }}{% endfor %}", "optional-field?"),
    ("{% for u in xr.spec.users if u.role %}a: {{ u.role }}{% endfor %}", ""),
    ("{% for u in xr.spec.users | selectattr('role') %}a: {{ u.role }}{% endfor %}", ""),
    ("a: {{ xr.spec.note | optional }}{{ xr.spec.note or 'x' }}{{ xr.spec.note if xr.spec.note }}", ""),
    ("{% if not xr.spec.note %}{{ fail('no') }}{% endif %}a: {{ xr.spec.note }}", ""),
    ("{% if 'note' in xr.spec %}a: {{ xr.spec.note }}{% endif %}\n# {{ xr.spec.note }}", ""),
    ("{% set n = xr.spec.note %}{% if not n %}{% set n = 'x' %}{% endif %}a: {{ n }}", ""),
    (STATUS + "  url: a\n  »uri:\n    deep: 1\n  zones:\n  - name: a\n    »id: 1", "undeclared-status " * 2),
    (
        "apiVersion: {{ xr.apiVersion }}\nkind: {{ xr.kind }}\nstatus: {url: a, »ok: {{ 1 }}}",
        "undeclared-status",
    ),
    (
        STATUS + "  {% if true %}\n  url: |\n    a: b\n  {% else %}\n  »other: 1\n  {% endif %}",
        "undeclared-status",
    ),
    (STATUS + "  other: 1\nmetadata:\n  annotations:\n    templating.fn.crossplane.io/name: child", ""),
]
HAZARDS = [
    (KEYED + "db\nspec:\n  id: {{ resources.db.status.id | default('') }}", ""),
    (RESOURCE + "a: {{ (xr.spec | current).»regoin }}", "unknown-field"),
    (KEYED + "a\n    templating.fn.crossplane.io/protect: true", ""),
    (KEYED + "a\n    »templating.fn.crossplane.io/protcet: true", "unknown-annotation"),
    (RESOURCE + "metadata:\n»labels: {}\nspec:\n  a: 1\n»b: 2", "stray-key? " * 2),
    ("apiVersion: v1\nkind: ConfigMap\ndata:\n»a: b\nimmutable: true", "stray-key?"),
    ("apiVersion: storage.k8s.io/v1\nkind: StorageClass\nprovisioner: a\nparameters: {}", ""),
    (RESOURCE + "spec:\n  a:\n    # why\n    {{ »xr.spec | to_yaml }}", "yaml-as-text?"),
    (RESOURCE + "spec:\n  a: {{ xr.spec | to_yaml }}\n  b: |\n    c:\n      {{ xr.spec | to_yaml }}", ""),
    (RESOURCE + "spec:\n  a:\n    {{- xr.spec | to_yaml | nindent(4) }}", ""),
    ("apiVersion: v1\nkind: ConfigMap\ndata:\n  a.yaml:\n    {{ xr.spec | to_yaml }}", ""),
    (KEYED + "db-{{ »xr.spec.region }}", "editable-key?"),
    (RESOURCE + "metadata:\n  name: {{ »xr.spec.region | lower }}", "editable-key?"),
    (KEYED + "db\n  name: {{ xr.spec.region }}", ""),
    (KEYED + "{{ xr.spec.id }}-{{ xr.spec.tier }}-{{ xr.metadata.name }}", ""),
    ("{% for u in xr.spec.users %}\n---\n" + KEYED + "{{ u.name }}\n{% endfor %}", ""),
    ("{% for u in xr.spec.users %}\n---\n" + KEYED + "u{{ »loop.index }}\n{% endfor %}", "positional-key?"),
    ("{% for u in range(xr.spec.size) %}\n---\n" + KEYED + "{{ u }}{{ loop.index }}\n{% endfor %}", ""),
    (RESOURCE + "a: {{ »now() }}\nb: {{ [1] | »random }}", "unstable-value? " * 2),
    ("{% set id = »uuid4() %}\n" + STATUS + "  url: {{ id }}{{ id }}", "unstable-value?"),
    (STATUS + "  url: {{ xr.status.url | default(uuid4()) }}", ""),
    ("{% if now() %}a: 1{% endif %}", ""),
]
SILENCED = [
    ("a: {{ 1\n | nope }}  # lint-ignore: unknown-helper", ""),
    (RESOURCE + "a: {{ now() }} {# lint-ignore: live-default, unstable-value #}", ""),
    (RESOURCE + "# lint-ignore: unstable-value\na: {{ now() }}\nb: {{ »now() }}", "unstable-value?"),
    (RESOURCE + "a: {{ now() }}  # lint-ignore: unstable-value\nb: {{ »now() }}", "unstable-value?"),
    (RESOURCE + "a: {{ »now() }}  # lint-ignore: syntax", "unstable-value?"),
]


@pytest.mark.parametrize(("template", "expected"), SYNTAX + NAMES + HABITS + FIELDS + HAZARDS + SILENCED)
def test_a_template_gets_exactly_the_marked_findings(tmp_path, template, expected):
    check(tmp_path, {"composition.yaml": composition(template), "xrd.yaml": XRD}, expected)


@pytest.mark.parametrize(
    ("template", "rule", "hint"),
    [
        ("a: {{ ».x }}", "syntax", "no leading dot"),
        ("a: {{ 1 | »toYaml }}", "unknown-helper", "'to_yaml'"),
        ("a: {{ 1 | »lookup }}", "unknown-helper", "it is a function"),
        ("a: {{ »observed }}", "unknown-variable", "resources"),
        ("a: {{ resources.»my-db.id }}", "go-habit", '["my-db"]'),
        ("a: {{ xr.spec.»regoin }}", "unknown-field", "'region'"),
        ("a: {{ xr.spec.»bucket }}", "unknown-field", "'backup.bucket'"),
        (META + "»kind: Contxt", "unknown-meta-kind", "Context, Conditions"),
    ],
)
def test_the_hint_says_what_to_write(tmp_path, template, rule, hint):
    [found] = check(tmp_path, {"composition.yaml": composition(template), "xrd.yaml": XRD}, rule)
    assert hint in found.hint


def test_without_an_xrd_any_field_may_exist(tmp_path):
    check(tmp_path, {"composition.yaml": composition(STATUS + "  any: {{ xr.spec.thing }}")}, "")


def test_only_a_legacy_xr_has_a_claim_and_only_a_namespaced_one_a_namespace(tmp_path):
    template = composition("a: {{ xr.spec.claimRef.name }}\nb: {{ xr.metadata.»namespace }}")
    check(
        tmp_path, {"composition.yaml": template, "xrd.yaml": XRD.replace("io/v2", "io/v1")}, "unknown-field"
    )
