"""The files under examples/, as data."""

from pathlib import Path

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.compositions import steps_of
from fn_templating.devtools.manifests.files import read_objects
from fn_templating.function.input import API_VERSION

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def objects(path):
    return load_all((EXAMPLES / path).read_text(encoding="utf-8"))


def one(path):
    (thing,) = objects(path)
    return thing


def template_inputs():
    """By example and step, every input of kind Template."""
    files = sorted((*EXAMPLES.glob("*/composition.yaml"), *EXAMPLES.glob("*/operation.yaml")))
    return {
        f"{file.parent.name}-{step.name}": step.input
        for file in files
        for step in steps_of(*read_objects(file))
        if step.input["apiVersion"] == API_VERSION
    }
