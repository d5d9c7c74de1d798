"""Steps of other functions: called on loopback, or skipped."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.devtools.kit import doc, other_step, printed, render, thing, write

STEPS = [doc("a"), other_step()]


@contextmanager
def serving(respond, version="v1"):
    handler = grpc.unary_unary_rpc_method_handler(
        respond, fnv1.RunFunctionRequest.FromString, fnv1.RunFunctionResponse.SerializeToString
    )
    service = f"apiextensions.fn.proto.{version}.FunctionRunnerService"
    server = grpc.server(
        ThreadPoolExecutor(1), [grpc.method_handlers_generic_handler(service, {"RunFunction": handler})]
    )
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


def development(target):
    return {
        "render.crossplane.io/runtime": "Development",
        "render.crossplane.io/runtime-development-target": target,
    }


def flags(target):
    return [f"--function-annotations={key}={value}" for key, value in development(target).items()]


def all_ready(request, _context):
    assert request.meta.tag
    assert fnv1.CAPABILITY_REQUIRED_SCHEMAS in request.meta.capabilities
    response = fnv1.RunFunctionResponse(desired=request.desired)
    for resource in response.desired.resources.values():
        resource.ready = fnv1.READY_TRUE
    response.conditions.add(type="Synced", status=fnv1.STATUS_CONDITION_FALSE)
    return response


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_another_function_is_called_at_its_development_target(tmp_path, version):
    with serving(all_ready, version) as target:
        function = thing(
            "function-other", "Function", "pkg.crossplane.io/v1", {"annotations": development(target)}
        )
        xr, _ = printed(render(tmp_path, STEPS, write(tmp_path, "functions.yaml", function)))
    assert [(c["type"], c["status"]) for c in xr["status"]["conditions"]] == [
        ("Ready", "True"),
        ("Rendered", "True"),
    ]


def test_its_fatal_result_names_the_step(tmp_path):
    fatal = fnv1.RunFunctionResponse(results=[{"severity": fnv1.SEVERITY_FATAL, "message": "no good"}])
    with serving(lambda *_: fatal) as target:
        result = render(tmp_path, STEPS, *flags(target))
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("error: no good\n  in step other, at ")


def test_its_grpc_error_is_a_message(tmp_path):
    with serving(lambda _, context: context.abort(grpc.StatusCode.INTERNAL, "broke")) as target:
        assert "for step other, failed: INTERNAL: broke" in render(tmp_path, STEPS, *flags(target)).stderr


def test_a_resource_of_its_with_no_kind_is_a_message(tmp_path):
    response = fnv1.RunFunctionResponse(desired={"resources": {"bad": {}}})
    with serving(lambda *_: response) as target:
        assert "the desired resource bad has no apiVersion" in render(tmp_path, STEPS, *flags(target)).stderr


def test_one_that_is_not_running_is_a_message(tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        result = render(tmp_path, STEPS, *flags(f"127.0.0.1:{unheard.getsockname()[1]}"), "--timeout=50ms")
    assert result.exit_code == 1
    assert "cannot be reached" in result.stderr


@pytest.mark.parametrize("flag", ["--skip-step=other", "--skip-unavailable"])
def test_a_step_can_be_skipped(tmp_path, flag):
    assert printed(render(tmp_path, STEPS, flag)) == printed(render(tmp_path, STEPS[:1]))


def test_steps_that_are_skipped_unnamed_are_named(tmp_path):
    assert "these steps are skipped: other" in render(tmp_path, STEPS, "--skip-unavailable").stderr


def test_skipping_an_unknown_step_names_the_nearest(tmp_path):
    assert "did you mean 'other'?" in render(tmp_path, STEPS, "--skip-step=othre").stderr
