"""The project as users get it: installed in a new environment, and run away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
import threading

import grpc
import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1.run_function_pb2_grpc import FunctionRunnerServiceStub
from google.protobuf.json_format import MessageToDict, ParseDict

from fn_templating.data.yaml import load_all
from tests.examples import EXAMPLES, ROOT, one
from tests.server.certificates import SERVER_NAME, write_certificates

_SECONDS = 300


def output_of(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=_SECONDS, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    """By way of the source distribution, so that both are tried."""
    output_of(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


def git_url(_):
    """What is committed, not what is in the work tree."""
    return f"git+{ROOT.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def installed(request, tmp_path_factory):
    """A folder with the examples, and an environment that has only the project and what it declares."""
    folder = tmp_path_factory.mktemp(request.param.__name__)
    output_of(sys.executable, "-m", "venv", "venv", cwd=folder)
    output_of(folder / "venv/bin/pip", "install", request.param(folder), cwd=folder)
    shutil.copytree(EXAMPLES, folder / "examples")
    return folder


def test_it_renders_an_example(installed):
    command = (installed / "venv/bin/fn-templating", "render", "xr.yaml", "composition.yaml")
    xr, bucket = load_all(output_of(*command, cwd=installed / "examples/inline"))
    assert (xr["kind"], bucket["kind"]) == ("Storage", "Bucket")
    assert bucket["spec"]["forProvider"]["tags"] == {"cost-centre": "0042", "public": "no"}


def test_the_examples_scenarios_pass(installed):
    assert " passed, 0 failed" in output_of(
        installed / "venv/bin/fn-templating", "test", cwd=installed / "examples"
    )


def test_the_kubernetes_client_is_left_out_and_plan_says_how_to_get_it(installed):
    command = (
        installed / "venv/bin/fn-templating",
        "plan",
        "--kubeconfig",
        "composition.yaml",
        "composition.yaml",
    )
    done = subprocess.run(
        command, cwd=installed / "examples/inline", capture_output=True, text=True, check=False
    )
    assert (done.returncode, "install fn-templating[cluster]" in done.stderr) == (1, True)


def test_every_module_finds_its_imports(installed):
    """Some are imported only when used, so running an example would not miss them. plan.api needs an extra."""
    script = (
        "import fn_templating, importlib, pkgutil\n"
        "for module in pkgutil.walk_packages(fn_templating.__path__, 'fn_templating.'):\n"
        "    if not module.name.endswith(('__main__', '.plan.api')):\n"
        "        importlib.import_module(module.name)\n"
        "print(fn_templating.__file__)"
    )
    assert output_of(installed / "venv/bin/python", "-c", script, cwd=installed).startswith(str(installed))


def test_with_no_arguments_it_serves_mutual_tls_until_it_is_told_to_stop(installed, tmp_path):
    credentials = write_certificates(tmp_path)
    settings = {"TLS_SERVER_CERTS_DIR": str(tmp_path), "ADDRESS": "127.0.0.1:0"}
    request = {
        "observed": {"composite": {"resource": one("inline/xr.yaml")}},
        "input": one("inline/composition.yaml")["spec"]["pipeline"][0]["input"],
    }
    with subprocess.Popen(
        [installed / "venv/bin/fn-templating"],
        cwd=tmp_path,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
    ) as server:
        watchdog = threading.Timer(60, server.kill)
        watchdog.start()
        try:
            port = next(line["port"] for line in map(json.loads, server.stdout) if line.get("tls"))
            options = [("grpc.ssl_target_name_override", SERVER_NAME), ("grpc.enable_http_proxy", 0)]
            with grpc.secure_channel(f"127.0.0.1:{port}", credentials, options) as channel:
                response = FunctionRunnerServiceStub(channel).RunFunction(
                    ParseDict(request, fnv1.RunFunctionRequest())
                )
            server.terminate()
            assert server.wait() == 0
        finally:
            watchdog.cancel()
            server.kill()
    assert list(response.desired.resources) == ["bucket"]
    assert (
        MessageToDict(response.desired.resources["bucket"].resource)["spec"]["forProvider"]["region"]
        == "eu-north-1"
    )
