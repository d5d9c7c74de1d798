"""Values, keys and fields are followed through imports, includes and macros."""

import json

import pytest

from tests.devtools.lint.kit import CRDS, KEYED, RESOURCE, XRD, check, with_input

LIB = '{% import "lib" as lib %}\n'
MANAGED = """\
{% macro managed(key, kind="Bucket", region=none) %}
---
apiVersion: example.org/v1
kind: {{ kind }}
metadata:
  annotations:
    templating.fn.crossplane.io/name: {{ key }}
spec:
  {{ caller() }}
{% endmacro %}
"""


def macro(body, parameters=""):
    return f"{{% macro m({parameters}) %}}\n{body}\n{{% endmacro %}}"


CASES = {
    "an imported variable": (
        "{% set spec = xr.spec %}",
        '{% from "lib" import spec %}a: {{ spec.»regoin }}',
        "unknown-field",
    ),
    "a module's variable": ("{% set spec = xr.spec %}", LIB + "a: {{ lib.spec.»regoin }}", "unknown-field"),
    "an argument": (macro("a: {{ s.»regoin }}", "s"), LIB + "{{ lib.m(xr.spec) }}", "unknown-field"),
    "a named argument": (
        macro("a: {{ s.»regoin }}", "n=1, s={}"),
        LIB + "{{ lib.m(s=xr.spec) }}",
        "unknown-field",
    ),
    "a default": (macro("a: {{ s.»regoin }}", "s=xr.spec"), LIB + "{{ lib.m() }}", "unknown-field"),
    "an include": (
        "a: {{ u.»nmae }}",
        '{% for u in xr.spec.users %}\n{% include "lib" %}\n{% endfor %}',
        "unknown-field",
    ),
    "an argument of caller": (
        macro("{{ caller(xr.spec) }}"),
        LIB + "{% call(s) lib.m() %}a: {{ s.»regoin }}{% endcall %}",
        "unknown-field",
    ),
    "a macro that nothing calls": (macro("a: {{ xr.spec.regoin }}{{ nope }}{{ resources.x }}"), LIB, ""),
    "a file that nothing imports": ("{{ .broken }}", "a: 1", ""),
    "a broken file that is imported": ("{{ ».broken }}", LIB, "syntax"),
    "a field that only other XRDs have": (
        macro("a: {{ xr.spec.colour | default(1) }}"),
        LIB + "{{ lib.m() }}",
        "",
    ),
    "a branch that the arguments rule out": (
        macro(
            "{% if db %}a: {{ xr.spec.storage }}{% elif k == 'x' %}a: {{ xr.spec.»other }}{% endif %}",
            "k, db=false",
        ),
        LIB + "{{ lib.m('x') }}",
        "unknown-field",
    ),
    "a branch that they may rule out": (
        macro("{% if k.startswith('a') %}\nsize: {{ xr.spec.storage }}\n»regoin: 1\n{% endif %}", "k"),
        LIB + RESOURCE + "spec:\n  {{ lib.m('b') }}",
        "undeclared-field?",
    ),
    "an optional argument": (macro("a: {{ »n }}", "n"), LIB + "{{ lib.m(xr.spec.note) }}", "optional-field?"),
    "a guard around the call": (
        macro("a: {{ n }}", "n"),
        LIB + "{% if xr.spec.note %}{{ lib.m(xr.spec.note) }}{% endif %}",
        "",
    ),
    "a default after the call": (
        macro("{{ n }}", "n"),
        LIB + "a: {{ lib.m(xr.spec.note) | default(1) }}",
        "",
    ),
    "an editable key": (macro("{{ »xr.spec.region }}-a"), LIB + KEYED + "{{ lib.m() }}", "editable-key?"),
    "a random value": (
        "{% set id = »uuid4() %}",
        LIB + RESOURCE + "spec: {region: {{ lib.id }} }",
        "unstable-value?",
    ),
    "wrong arguments": (
        macro("", "name"),
        LIB + "{{ lib.»m(nmae=1) }}{{ lib.»m(1, 2) }}",
        "macro-arguments " * 2,
    ),
    "any arguments": (macro("{{ kwargs }}{{ varargs }}"), LIB + "{{ lib.m(1, a=1) }}", ""),
    "a fragment": (
        macro("target: a\n»traget: b"),
        LIB + RESOURCE + "spec:\n  logging:\n    {{ lib.m() }}",
        "undeclared-field",
    ),
    "an indented fragment": (
        macro("»dyas: 1"),
        LIB + RESOURCE + "spec:\n  rules:\n  - {{ lib.m() }}",
        "undeclared-field",
    ),
    "a fragment with nindent": (
        macro("target: a\n»traget: b"),
        LIB + RESOURCE + "spec:\n  logging: {{- lib.m() | nindent(4) }}\n  region: a",
        "undeclared-field",
    ),
    "a set block": (
        "",
        "{% set b %}\n»traget: b\n{% endset %}\n" + RESOURCE + "spec:\n  logging:\n    {{ b }}",
        "undeclared-field",
    ),
    "a macro that is read as JSON": (
        macro("Version: a"),
        LIB + RESOURCE + "spec:\n  region: {{ lib.m() | as_json }}",
        "",
    ),
    "a call block": (
        MANAGED,
        LIB
        + "{% call lib.managed('logs') %}\n»regoin: a\n{% endcall %}\n{% call lib.managed('b', 'Other') %}\n"
        "regoin: {{ resources.logs.status.atProvider.»endpiont }}{{ resources.»lgos.status.id }}\n{% endcall %}",
        "undeclared-field unknown-field unknown-key",
    ),
    "recursion": (
        macro("{{ m(s) }}{{ m(s) }}a: {{ s.»regoin }}", "s"),
        LIB + "{{ lib.m(xr.spec) }}",
        "unknown-field",
    ),
    "a file that includes itself": ('{% include "lib" %}{% import "lib" as me %}', '{% include "lib" %}', ""),
}


def lint_with(folder, library, template, expected):
    fields = f"libraries: [{{inline: {{files: {{lib: {json.dumps(library, ensure_ascii=False)}}}}}}}]\n"
    fields += f"inline: {{template: {json.dumps(template, ensure_ascii=False)}}}"
    files = {"app.yaml": with_input(fields), "xrd.yaml": XRD, "crds.yaml": CRDS}
    check(folder, files, expected, crds=[folder / "crds.yaml"])


@pytest.mark.parametrize(("library", "template", "expected"), CASES.values(), ids=CASES)
def test_a_library_is_judged_by_its_uses(tmp_path, library, template, expected):
    lint_with(tmp_path, library, template, expected)


def test_calls_that_multiply_are_followed_only_so_far(tmp_path, monkeypatch):
    monkeypatch.setattr("fn_templating.devtools.lint.passages._MOST_CHARACTERS", 10_000)
    calls = (f"{{% macro m{n}() %}}{f'{{{{ m{n + 1}() }}}}' * 9}{{% endmacro %}}" for n in range(12))
    lint_with(
        tmp_path,
        "".join(calls) + "{% macro m12() %}{{ »nope }}{% endmacro %}",
        LIB + "{{ lib.m0() }}",
        "unknown-variable",
    )
