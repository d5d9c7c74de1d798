"""`fn-templating render` prints what `crossplane render` prints. This needs no API server."""

import contextlib
import subprocess

import pytest

from fn_templating.data.yaml import load_all
from fn_templating.devtools.manifests.objects import KEY_ANNOTATION, patched
from tests.cluster import programs
from tests.cluster.kube import eventually
from tests.devtools.kit import printed, run, write
from tests.examples import EXAMPLES, objects, one
from tests.server import running

_REQUIRED = {"application": "database.yaml", "configmap": "templates.yaml", "library": "library.yaml"}
_UID = "7d1f0c52-3a4e-4b8f-9c61-2e5a8b0d4f13"
_TARGET = "render.crossplane.io/runtime-development-target"


@pytest.fixture(scope="module")
def functions(tmp_path_factory):
    """The examples' functions.yaml, with the addresses of running functions."""
    programs.needed("CROSSPLANE_CLI")
    folder = tmp_path_factory.mktemp("functions")
    with contextlib.ExitStack() as stack:
        addresses = {"function-templating": stack.enter_context(running.started("--insecure")).address}
        if program := programs.named("FUNCTION_PATCH_AND_TRANSFORM"):
            (port,) = programs.free_ports(1)
            address = addresses["function-patch-and-transform"] = f"{programs.HOST}:{port}"
            stack.enter_context(programs.running_isolated(program, folder, address=address, insecure="true"))
            eventually(lambda: programs.is_listening(port))
        declared = [
            patched(function, {"metadata": {"annotations": {_TARGET: address}}})
            for function in objects("functions.yaml")
            if (address := addresses.get(function["metadata"]["name"]))
        ]
        yield write(folder, "functions.yaml", *declared)


def theirs(*arguments):
    command = [programs.named("CROSSPLANE_CLI"), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, env={}, timeout=120)
    assert done.returncode == 0, done.stderr
    return load_all(done.stdout)


def comparable(documents):
    """A new password is random, and an empty context is null to the CLI."""
    return [
        patched(document, {"stringData": {"password": None}}) if "stringData" in document else document
        for document in documents
        if document["kind"] != "Context" or document["fields"]
    ]


@pytest.mark.parametrize("state", ["new", "settled", "in an outage"])
@pytest.mark.parametrize("example", sorted(file.parent.name for file in EXAMPLES.glob("*/composition.yaml")))
def test_each_example_renders_the_same(functions, example, state, tmp_path, monkeypatch):
    if example == "patch-and-transform":
        programs.needed("FUNCTION_PATCH_AND_TRANSFORM")
    monkeypatch.chdir(EXAMPLES / example)
    # Given no UID, we make one up and the v2.2 CLI leaves it empty.
    xr = write(tmp_path, "xr.yaml", patched(one(f"{example}/xr.yaml"), {"metadata": {"uid": _UID}}))
    arguments = ["render", xr, "composition.yaml", functions, "--xrd=xrd.yaml"]
    if example in _REQUIRED:
        arguments.append(f"--required-resources={_REQUIRED[example]}")
    if state != "new":
        _, *live = printed(run(*arguments, "--simulate", "--yaml"))
        assert all(KEY_ANNOTATION in thing["metadata"]["annotations"] for thing in live)
        lost = {"status": None} if state == "in an outage" else {}
        observed = write(tmp_path, "observed.yaml", *(patched(thing, lost) for thing in live))
        arguments.append(f"--observed-resources={observed}")
    arguments += ["--include-function-results", "--include-context", "--include-full-xr"]
    assert comparable(printed(run(*arguments))) == comparable(theirs(*arguments))


def test_the_operation_renders_the_same_resources_and_output(functions, tmp_path):
    template = one("operation/operation.yaml")["spec"]["operationTemplate"]
    head = {"apiVersion": "ops.crossplane.io/v1alpha1", "kind": "Operation", "metadata": {"name": "park"}}
    operation = write(tmp_path, "operation.yaml", head | template)
    arguments = [operation, functions, f"--required-resources={EXAMPLES / 'operation/deployments.yaml'}"]
    ours, real = printed(run("render", *arguments)), theirs("alpha", "render", "op", *arguments)
    assert ours[1:] == real[1:]
    assert ours[0]["status"]["pipeline"] == real[0]["status"]["pipeline"]
