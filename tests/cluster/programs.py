"""The programs that environment variables name, and how they are started and ended."""

import contextlib
import os
import socket
import subprocess
from pathlib import Path

import pytest

HOST = "127.0.0.1"
# By the name that a pipeline calls it, the variable that names each other function's executable.
FUNCTIONS = {
    "function-auto-ready": "FUNCTION_AUTO_READY",
    "function-go-templating": "FUNCTION_GO_TEMPLATING",
    "function-patch-and-transform": "FUNCTION_PATCH_AND_TRANSFORM",
}


def named(variable):
    """The path in an environment variable, or None. A wrong path is an error, so that it skips nothing."""
    if not (value := os.environ.get(variable)):
        return None
    if not Path(value).exists():
        raise pytest.UsageError(f"{variable} names {value}, which does not exist")
    return Path(value).resolve()


def needed(variable):
    return named(variable) or pytest.skip(f"{variable} is not set")


def require_isolation():
    """Crossplane and the Go functions serve on every interface, and not all have a flag against it."""
    if others := sorted(name for _, name in socket.if_nameindex() if name != "lo"):
        raise pytest.UsageError(
            f"Crossplane and its Go functions would listen on {', '.join(others)}. Run the tests with loopback "
            "alone: unshare --map-root-user --net sh -c 'ip link set lo up && pytest tests/cluster'"
        )


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((HOST, 0))).getsockname()[1] for _ in range(count)]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex((HOST, port)) == 0


@contextlib.contextmanager
def running(program, folder, *words, env=None, **flags):
    """Run a program until the block ends. Its log is in folder."""
    arguments = [f"--{flag.replace('_', '-')}={value}" for flag, value in flags.items()]
    with (
        (folder / f"{'-'.join((program.name, *words))}.log").open("a") as log,
        subprocess.Popen([program, *words, *arguments], stdout=log, stderr=log, env=env) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def running_isolated(program, folder, *words, env=None, **flags):
    """It inherits no environment, so it cannot find another cluster through KUBECONFIG or HOME."""
    require_isolation()
    with running(program, folder, *words, env=env or {}, **flags) as process:
        yield process
