"""A real server on loopback, for tests and benchmarks."""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"


@dataclass
class Server:
    process: subprocess.Popen
    log_path: Path

    def log(self):
        return [
            json.loads(line)
            for line in self.log_path.read_text().splitlines(keepends=True)
            if line.endswith("}\n")
        ]

    def logged(self, message):
        """The first log line with this message, once there is one."""
        for _ in range(1500):
            if found := [line for line in self.log() if line.get("msg") == message]:
                return found[0]
            if self.process.poll() is not None and not any(line.get("msg") == message for line in self.log()):
                break
            time.sleep(0.02)
        raise AssertionError(f"the server did not log {message!r}:\n{self.log_path.read_text()}")

    @property
    def address(self):
        return f"127.0.0.1:{self.logged('Serving')['port']}"


@contextlib.contextmanager
def started(*flags, env=None, prefix=()):
    """Both ports are free ones on loopback, unless flags or env say otherwise."""
    defaults = {
        "ADDRESS": "127.0.0.1:0",
        "FN_TEMPLATING_METRICS_ADDRESS": "127.0.0.1:0",
        "DEBUG": "",
        "INSECURE": "",
    }
    with tempfile.NamedTemporaryFile() as log:
        command = [*prefix, sys.executable, "-m", "fn_templating", *flags]
        process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | defaults | (env or {}))
        try:
            server = Server(process, Path(log.name))
            server.logged("Serving")
            yield server
        finally:
            process.kill()
            process.wait()
