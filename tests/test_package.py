import re
import tomllib

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.function.input import Template
from tests.examples import ROOT, one
from tools.generate_crd import CRD_FILE, crd_text


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.fixture
def schema():
    (crd,) = load_all(read(CRD_FILE))
    return crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]


def test_the_crd_is_that_of_the_input_model():
    assert read(CRD_FILE) == crd_text(), "run: python tools/generate_crd.py"


def test_the_crd_has_every_field_of_the_input(schema):
    assert schema["properties"].keys() == {field.alias for field in Template.model_fields.values()}
    assert schema["properties"]["values"]["x-kubernetes-preserve-unknown-fields"] is True


def test_the_crd_is_structural(schema):
    nodes = [schema]
    for node in nodes:
        assert "type" in node
        assert not node.keys() & {"$ref", "$defs", "anyOf", "const"}
        nodes += node.get("properties", {}).values()
        nodes += (node[word] for word in ("items", "additionalProperties") if word in node)


def test_the_package_serves_compositions_and_operations_and_claims_no_other_packages_crd():
    meta, crd = (
        thing for file in sorted((ROOT / "package").rglob("*.yaml")) for thing in load_all(read(file))
    )
    assert meta["spec"]["capabilities"] == ["composition", "operation"]
    assert meta["metadata"]["name"] == one("deploy/function.yaml")["metadata"]["name"]
    assert crd["spec"]["group"] == "templating.fn.crossplane.io"


def test_the_image_is_given_what_the_build_reads_and_starts_the_projects_script():
    project, dockerfile = tomllib.loads(read("pyproject.toml"))["project"], read("Dockerfile")
    copied = {
        name for names in re.findall(r"^COPY ([^-].*) \S+$", dockerfile, re.M) for name in names.split()
    }
    assert copied == set(re.findall(r"^!(.+)$", read(".dockerignore"), re.M))
    assert copied >= {"pyproject.toml", "src", project["readme"]}
    assert all((ROOT / name).exists() for name in copied)
    assert re.findall(r'^ENTRYPOINT \[".*/(.+)"\]$', dockerfile, re.M) == list(project["scripts"])
