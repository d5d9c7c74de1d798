"""The gRPC server.

The SDK's own takes no health service, converts every message in full, and runs calls on one event loop,
where a slow template would block the rest. This one uses its service names, credentials and logging.
"""

import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, cast

import grpc
from crossplane.function import logging, runtime
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from fn_templating.errors import Fault
from fn_templating.server.answers import Answer
from fn_templating.server.intake import Intake
from fn_templating.server.lanes import MOST_WAITING_CALLS, Busy, Lanes
from fn_templating.server.metrics import Metrics
from fn_templating.server.pool import Pool

# v1 and v1beta1 are the same on the wire.
_FUNCTION_SERVICES = [name for name in runtime.SERVICE_NAMES if name != reflection.SERVICE_NAME]
# Some are always left for quick calls.
_THREADS = MOST_WAITING_CALLS + 16
# Within Kubernetes' default of 30 seconds.
_STOP_GRACE_SECONDS = 25


@dataclass(frozen=True)
class Listener:
    """Where the server listens, and the limits of its connections."""

    address: str
    credentials: grpc.ServerCredentials | None
    max_receive_bytes: int
    max_send_bytes: int
    max_connection_age_seconds: float
    # Plain gRPC health alone, since the kubelet's probes cannot present a certificate.
    health_address: str | None = None


class _Runner:
    def __init__(self, lanes: Lanes, metrics: Metrics, *, log_calls: bool) -> None:
        self._lanes = lanes
        self._metrics = metrics
        self._log_calls = log_calls
        self._intake = Intake()

    def run(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes:
        """The one request is taken as a stream, which is the same on the wire, so that we choose when it is read."""
        request = self._intake.read(requests)
        started = time.perf_counter()
        try:
            answer = self._lanes.answer(request, context.is_active)
        except Busy as busy:
            self._metrics.observe("busy", time.perf_counter() - started)
            context.set_code(grpc.StatusCode.RESOURCE_EXHAUSTED)
            context.set_details(str(busy))
            return b""
        seconds = time.perf_counter() - started
        self._metrics.observe(answer.result, seconds)
        if self._log_calls or answer.place is not None:
            _log(answer, result=answer.result, ms=round(seconds * 1000, 2), request_bytes=len(request))
        return answer.response


def _log(answer: Answer, **facts: Any) -> None:
    """No message is logged: it may name resources, and it is on the XR already."""
    log = logging.get_logger()
    if answer.place is None:
        log.debug("Ran function", **facts)
    elif answer.internal_error is not None:
        message, stack = answer.internal_error
        log.error(message, stack=stack, **facts)
    else:
        log.info("Returned a fatal result", at=answer.place, **facts)


def _listen(server: grpc.Server, address: str, credentials: grpc.ServerCredentials | None) -> int:
    address = f"[::]{address}" if address.startswith(":") else address
    try:
        return (
            server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
        )
    except RuntimeError:
        raise Fault(
            f"cannot listen on {address}", hint="is the port in use, or the certificate invalid?"
        ) from None


def serve(lanes: Lanes, listener: Listener, metrics: Metrics, *, log_calls: bool) -> None:
    """Serve until SIGTERM or SIGINT, then finish the calls that were accepted."""
    options = [
        ("grpc.max_receive_message_length", listener.max_receive_bytes),
        # Without this, gRPC lets callers send ever more of the requests that we have not begun to read.
        ("grpc.http2.bdp_probe", 0),
        ("grpc.max_send_message_length", listener.max_send_bytes),
        ("grpc.so_reuseport", 0),  # Otherwise a second server would silently share the port.
    ]
    if listener.max_connection_age_seconds:
        # Crossplane looks for new replicas only when a connection closes.
        options.append(("grpc.max_connection_age_ms", int(listener.max_connection_age_seconds * 1000)))
    server = grpc.server(cast(ThreadPoolExecutor, Pool(_THREADS)), options=options)
    handler: Any = grpc.stream_unary_rpc_method_handler(_Runner(lanes, metrics, log_calls=log_calls).run)
    for name in _FUNCTION_SERVICES:
        server.add_registered_method_handlers(name, {"RunFunction": handler})
    reflection.enable_server_reflection((*runtime.SERVICE_NAMES, health.SERVICE_NAME), server)
    port = _listen(server, listener.address, listener.credentials)
    servers = [server]
    if listener.health_address:
        servers.append(grpc.server(ThreadPoolExecutor(2), options=[("grpc.so_reuseport", 0)]))
        _listen(servers[-1], listener.health_address, None)
    status = health.HealthServicer()
    for name in ("", *_FUNCTION_SERVICES):
        status.set(name, health_pb2.HealthCheckResponse.SERVING)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    for each in servers:
        health_pb2_grpc.add_HealthServicer_to_server(status, each)
        each.start()
    logging.get_logger().info("Serving", port=port, tls=listener.credentials is not None)
    stop.wait()
    status.enter_graceful_shutdown()
    for each in servers:
        each.stop(_STOP_GRACE_SECONDS).wait()
    logging.get_logger().info("Stopped")
