"""Gets the text of any Go template from a running function-go-templating.

That function listens on every interface for its metrics, so run a tool that uses this in a network namespace
with only loopback: unshare --net sh -c 'ip link set lo up && python -m tools.TOOL PROGRAM'
"""

import argparse
import base64
import contextlib
import os
import re
import socket
import subprocess
from collections.abc import Callable, Iterator
from typing import Any

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as stubs

# Gives the text of a template for some data, as {"text": ...} or {"error": ...}.
Peer = Callable[[str, dict[str, Any]], dict[str, str]]

# The function would read the text as YAML, so this goes before each template. Given the request, it runs the
# whole template again on the data, and fails with the text as its message. "manifests" is the template's name.
_CAPTURE = (
    '{{ if and (kindIs "map" .) (hasKey . "input") }}'
    '{{ include "manifests" .context | b64enc | printf "text<%s>" | fail }}{{ end }}'
)
_CAPTURED = re.compile(r"error calling fail: text<([A-Za-z0-9+/=]*)>$")
_SECONDS = 30


def add_program_argument(parser: argparse.ArgumentParser) -> None:
    parser.epilog = __doc__
    parser.add_argument("program", metavar="PROGRAM", help="the path of function-go-templating")


def as_valid_text(data: bytes) -> str:
    """Each byte that is not UTF-8 becomes U+FFFD, so that the text can be written as JSON."""
    return re.sub("[\udc80-\udcff]", "\ufffd", data.decode(errors="surrogateescape"))


@contextlib.contextmanager
def started(program: str) -> Iterator[Peer]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    process = subprocess.Popen([program, "--insecure", "--address", address], env=os.environ | {"TZ": "UTC"})
    try:
        with grpc.insecure_channel(address) as channel:
            grpc.channel_ready_future(channel).result(timeout=_SECONDS)
            stub = stubs.FunctionRunnerServiceStub(channel)
            yield lambda template, data: _answer(stub, template, data)
    finally:
        process.kill()
        process.wait()


def _answer(stub: Any, template: str, data: dict[str, Any]) -> dict[str, str]:
    request = fnv1.RunFunctionRequest()
    request.input.update({"source": "Inline", "inline": {"template": _CAPTURE + template}})
    request.context.update(data)
    try:
        message = stub.RunFunction(request, timeout=_SECONDS).results[0].message
    except grpc.RpcError as error:
        # A message that quotes a byte which is not UTF-8 cannot be sent.
        if "UTF-8" not in str(error):
            raise
        return {"error": str(error)}
    found = _CAPTURED.search(message)
    return {"text": as_valid_text(base64.b64decode(found[1]))} if found else {"error": message}
