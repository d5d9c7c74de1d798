"""A step's input is checked, and the templates that it names are found."""

import pytest

from tests.devtools.lint.kit import RESOURCE, XRD, check, with_input

CONFIG_MAP = """\
apiVersion: v1
kind: ConfigMap
metadata:
  name: templates
  labels: {app: a}
data:
  _lib.j2: |
    {% macro tags() %}a: {{ xr.spec.»regoin }}{% endmacro %}
  main.j2: |
    {% from "_lib.j2" import tags, »tgas %}
    {% import "_lib.j2" as lib %}
    {{ lib.»tag() }}
"""


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("inline: {template: '{{ ».a }}'}\n»debgu: true\n»ttl: soon", "syntax invalid-input invalid-input"),
        ("inline:\n  »templte: a", "invalid-input"),
        ("inline: {template: a}\n»debug: true", "undeclared-debug"),
        (
            "inline: {template: '{{ .a }} [[ [[1]] | »nope ]]'}\ndelims: {left: '[[', right: ']]'}",
            "unknown-helper",
        ),
        (
            "inline:\n  files:\n    a: '{% set v = 1 %}{% include \"_b\" %}'\n    _b: '{{ v }}{{ »w }}'",
            "unknown-variable",
        ),
        ("inline: {template: '{% import \"x\" as x %}'}\nlibraries: [{environment: {key: k}}]", ""),
        ("»configMap: {namespace: a, name: b}", "unread-source?"),
        ("fileSystem: {»dirPath: /templates/nowhere}", "unread-source?"),
    ],
)
def test_the_input_is_checked_and_its_templates_still_are(tmp_path, fields, expected):
    check(tmp_path, {"composition.yaml": with_input(fields), "xrd.yaml": XRD}, expected)


def test_debug_is_fine_when_the_xrd_declares_it(tmp_path):
    xrd = XRD + "              debug: {type: object, x-kubernetes-preserve-unknown-fields: true}\n"
    check(tmp_path, {"a.yaml": with_input("inline: {template: a}\ndebug: true"), "xrd.yaml": xrd}, "")


def test_a_misspelt_api_version_does_not_hide_the_step(tmp_path):
    text = with_input(
        "inline: {template: '{{ ».a }}'}", "»apiVersion: templatng.fn.crossplane.io/v1\nkind: Template\n"
    )
    check(tmp_path, {"a.yaml": text}, "invalid-input syntax")


@pytest.mark.parametrize("selector", ["name: templates", "matchLabels: {app: a}"])
def test_a_config_map_is_linted_with_the_xrd_of_the_step_that_selects_it(tmp_path, selector):
    files = {
        "a.yaml": with_input(f"configMap: {{namespace: ns, {selector}}}"),
        "b.yaml": CONFIG_MAP,
        "x.yaml": XRD,
    }
    check(tmp_path, files, "unknown-field unknown-import unknown-import")


def test_a_config_map_on_its_own_takes_the_xrd_that_is_given(tmp_path):
    files, expected = {"b.yaml": CONFIG_MAP, "x.yaml": XRD}, "unknown-field unknown-import unknown-import"
    check(tmp_path, files, expected, paths=["b.yaml"], xrds=[tmp_path / "x.yaml"])


def test_a_steps_folder_is_found_beside_its_composition(tmp_path):
    files = {
        "a.yaml": with_input("fileSystem: {dirPath: /templates/app}"),
        "templates/app/main.yaml": RESOURCE + "a: {{ xr.spec.»regoin }}\n{% include »'_gone' %}",
        "xrd.yaml": XRD,
    }
    check(tmp_path, files, "unknown-field unknown-import")
