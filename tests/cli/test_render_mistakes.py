"""What render says about wrong files, flags and templates."""

import pytest

from fn_templating.devtools.manifests.objects import stream
from tests.devtools.kit import (
    NETWORK,
    XR,
    composition,
    crd,
    doc,
    observed,
    other_step,
    render,
    run,
    step,
    thing,
    write,
    xrd,
)


def test_a_fatal_result_shows_the_line_in_the_template_and_in_the_composition(tmp_path):
    result = render(tmp_path, doc("a", "spec:\n  size: {{ xr.spec.sise }}"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert "error: template:7: xr.spec.sise is absent" in result.stderr
    assert "> 7 |   size: {{ xr.spec.sise }}" in result.stderr
    assert "hint: did you mean 'size'?" in result.stderr
    line = int(result.stderr.rpartition("composition.yaml:")[2])
    assert "sise" in (tmp_path / "composition.yaml").read_text().splitlines()[line - 1]


def spec_with(**changes):
    given = composition(NETWORK)
    return given | {
        "spec": {name: value for name, value in (given["spec"] | changes).items() if value is not None}
    }


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ([composition(NETWORK)], [XR], "expected an XR, found a Composition"),
        ([XR], [xrd()], "expected a Composition, found kind CompositeResourceDefinition"),
        ([XR, XR], [composition(NETWORK)], "expected one XR alone, found 2 objects"),
        (["# nothing\n"], [composition(NETWORK)], "first.yaml is empty: expected one XR"),
        ([XR | {"metadata": {}}], [composition(NETWORK)], "metadata.name is missing"),
        ([XR], [spec_with(mode="Resources")], "second.yaml:7: this Composition is not in Pipeline mode"),
        ([XR], [spec_with(mode=None, resources=[{"name": "a"}])], "is not in Pipeline mode"),
        ([XR], [spec_with(pipeline=[])], "spec.pipeline is missing or empty"),
        ([XR], [spec_with(pipeline=["a"])], "spec.pipeline[0] must be a map, not a string"),
        ([XR], [spec_with(pipeline=[{"step": "a"}])], "spec.pipeline[0].functionRef.name is missing"),
        ([XR], [composition(NETWORK, NETWORK)], "two steps are named compose"),
        ([XR | {"kind": "Shop"}], [composition(NETWORK)], "compositeTypeRef.kind is XApp"),
        (
            [XR | {"apiVersion": "example.org/v2"}],
            [composition(NETWORK)],
            "compositeTypeRef.apiVersion is example.org/v1",
        ),
        (
            [XR | {"spec": {"compositionSelector": {"matchLabels": {"a": "b"}}}}],
            [composition(NETWORK)],
            "selector's label a",
        ),
        ([XR], ["kind: Composition\nspec: [\n"], "second.yaml:3: invalid YAML"),
        ([XR], [composition(NETWORK, other_step())], "leave it out with --skip-step other"),
    ],
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(tmp_path, first, second, message):
    result = run("render", write(tmp_path, "first.yaml", *first), write(tmp_path, "second.yaml", *second))
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"observed_resources": [thing("x")]}, "has no crossplane.io/composition-resource-name annotation"),
        ({"observed_resources": [observed("a"), observed("a")]}, "also has the key a"),
        ({"xrd": [crd()]}, "expected kind CompositeResourceDefinition, found CustomResourceDefinition"),
        ({"xrd": [xrd() | {"spec": crd()["spec"]}]}, "the XRD does not define the XR's kind"),
        ({"xrd": [""]}, "xrd.yaml is empty: expected an XRD"),
        ({"crds": [XR]}, "expected kind CustomResourceDefinition or CompositeResourceDefinition"),
        ({"required_schemas": [XR]}, "this is not an OpenAPI v3 document"),
    ],
)
def test_a_wrong_file_after_a_flag_does_too(tmp_path, files, message):
    result = render(tmp_path, NETWORK, **files)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--diff"],
        ["--yaml"],
        ["--simulate", "--graph"],
        ["--timeout=soon"],
        ["--context-values=a"],
        ["-o", "gone.yaml"],
    ],
)
def test_wrong_usage_exits_with_2(tmp_path, flags):
    assert render(tmp_path, NETWORK, *flags).exit_code == 2


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ({"configMap": {"namespace": "a", "name": "b"}}, "hint: give it with --required-resources"),
        ({"fileSystem": {"dirPath": "/templates/gone"}}, "hint: say where /templates is"),
        ({"apiVersion": "template.fn.crossplane.io/v1beta1"}, "write templating.fn.crossplane.io/v1beta1"),
    ],
)
def test_a_source_that_is_not_found_gets_a_hint(tmp_path, source, hint):
    result = render(tmp_path, step(source))
    assert (result.exit_code, hint in result.stderr) == (1, True), result.output


@pytest.mark.parametrize(
    ("right", "wrong", "hint"),
    [
        ("template: |", "template: >", "which joins its lines"),
        ("          {% if", "{% if", "indent all of a template"),
        ("          ---", "---", "indent all of a template"),
    ],
)
def test_a_template_that_is_laid_out_wrongly_in_its_file_gets_a_hint(tmp_path, right, wrong, hint):
    template = doc("a") + "{% if true %}\n" + doc("b") + "{% endif %}\n"
    text = stream([composition(template)])
    assert right in text
    files = write(tmp_path, "xr.yaml", XR), write(tmp_path, "c.yaml", text.replace(right, wrong))
    assert hint in run("render", *files).stderr


def test_slips_of_layout_are_remarked_on(tmp_path):
    result = render(tmp_path, doc("a", "spec:\n  tags:\n    {{ xr.spec | to_yaml }}\nregion: north"))
    assert result.exit_code == 0
    assert "a (Thing): region is at the top level" in result.stderr
    assert "to_yaml gives a string" in result.stderr
