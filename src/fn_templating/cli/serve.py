"""Serving, with the SDK's standard flags and those of function-go-templating."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from crossplane.function import cli as sdk
from crossplane.function import logging

from fn_templating.errors import Fault
from fn_templating.function.input import seconds_of
from fn_templating.function.settings import Settings
from fn_templating.limits import MIB, Limits
from fn_templating.server import tuning
from fn_templating.server.certificates import credentials_from
from fn_templating.server.lanes import Lanes
from fn_templating.server.metrics import Metrics
from fn_templating.server.service import Listener, serve

_DEFAULT_RECEIVE_MIB = 64
_DEFAULT_METRICS_ADDRESS = ":8080"
_GO_PREFIX = "FUNCTION_GO_TEMPLATING_"
_LIMITS = Limits()


def _duration(_: click.Context, __: click.Parameter, text: str) -> float:
    try:
        return seconds_of(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _option(flag: str, help_text: str, **settings: Any) -> Callable[[Any], Any]:
    """An option that can also be set as FN_TEMPLATING_ and its name."""
    settings.setdefault("envvar", "FN_TEMPLATING_" + flag.removeprefix("--").replace("-", "_").upper())
    return click.option(flag, help=help_text, show_default=True, **settings)


def _limit(flag: str, default: float, help_text: str, *, whole: bool = False) -> Callable[[Any], Any]:
    positive = click.IntRange(min=1) if whole else click.FloatRange(min=0, min_open=True)
    return _option(flag, help_text, default=default, type=positive, metavar="N")


@click.command(context_settings={"max_content_width": 110})
@sdk.standard_options
@_option(
    "--template-root",
    "A folder that fileSystem.dirPath may lie under. Repeatable.",
    type=Path,
    multiple=True,
    default=["/templates"],
)
@_option(
    "--ttl",
    "How long a response stays good, unless its input says.",
    default="1m",
    callback=_duration,
    envvar=["FN_TEMPLATING_TTL", "TTL"],
)
@_option(
    "--metrics-address",
    f'Where to serve metrics; "" for nowhere.  [default: {_DEFAULT_METRICS_ADDRESS}, if free]',
)
@_option("--health-address", "Also serve gRPC health here without TLS, for the kubelet's probes.")
@_option(
    "--max-connection-age",
    "Have callers reconnect, and so find new replicas; 0 for never.",
    default="2m",
    callback=_duration,
)
@_limit("--max-render-seconds", _LIMITS.seconds, "CPU time for one call.")
@_limit("--max-iterations", _LIMITS.iterations, "Loop passes and macro calls in one call.", whole=True)
@_limit("--max-value-size", _LIMITS.value_bytes / MIB, "One string, list or map, in MiB.")
@_limit("--max-memory", _LIMITS.memory_bytes / MIB, "Growth in memory during one call, in MiB.")
@_limit("--max-depth", _LIMITS.depth, "Levels of nesting.", whole=True)
@_limit("--max-template-size", _LIMITS.template_bytes / MIB, "All of a step's templates, in MiB.")
@_limit("--max-response-size", _LIMITS.response_bytes / MIB, "The response, in MiB. Crossplane takes 4.")
@_option(
    "--default-source",
    "Go templates: the folder for an input that names no source.",
    envvar=_GO_PREFIX + "DEFAULT_SOURCE",
)
@_option(
    "--default-options",
    "Go templates: comma-separated options for an input with none.",
    envvar=_GO_PREFIX + "DEFAULT_OPTIONS",
)
@click.option(
    "--network",
    type=click.Choice(["tcp", "tcp4", "tcp6", "unix"]),
    default="tcp",
    help="With unix, --address is a path.",
)
@click.version_option(package_name="fn-templating")
def command(**flags: Any) -> None:
    """A Crossplane composition function that renders Jinja2 and Go templates. With no command, it serves gRPC."""
    logging.configure(logging.Level.DEBUG if flags["debug"] else logging.Level.INFO)
    listener, metrics = _listener(flags), Metrics()
    _serve_metrics(metrics, flags["metrics_address"], listener.address)
    lanes = Lanes(_settings(flags))
    tuning.after_loading()
    serve(lanes, listener, metrics, log_calls=flags["debug"])


for _parameter in command.params:
    if _parameter.name == "max_recv_message_size":
        _parameter.default = _DEFAULT_RECEIVE_MIB
        _parameter.envvar = [*(_parameter.envvar or ()), _GO_PREFIX + "MAX_RECV_MESSAGE_SIZE"]


def _settings(flags: dict[str, Any]) -> Settings:
    return Settings(
        template_roots=tuple(flags["template_root"]),
        limits=Limits(
            seconds=flags["max_render_seconds"],
            iterations=flags["max_iterations"],
            value_bytes=int(flags["max_value_size"] * MIB),
            memory_bytes=int(flags["max_memory"] * MIB),
            depth=flags["max_depth"],
            template_bytes=int(flags["max_template_size"] * MIB),
            response_bytes=int(flags["max_response_size"] * MIB),
        ),
        ttl_seconds=flags["ttl"],
        # The controller always uses TLS, and `crossplane render` never does.
        serves_controller=not flags["insecure"],
        default_source=Path(flags["default_source"]) if flags["default_source"] else None,
        default_options=tuple(filter(None, map(str.strip, (flags["default_options"] or "").split(",")))),
    )


def _listener(flags: dict[str, Any]) -> Listener:
    credentials = None
    if not flags["insecure"]:
        if not flags["tls_certs_dir"]:
            raise click.UsageError("set TLS_SERVER_CERTS_DIR or --tls-server-certs-dir, or pass --insecure")
        credentials = credentials_from(Path(flags["tls_certs_dir"]))
    return Listener(
        address=f"unix:{flags['address']}" if flags["network"] == "unix" else flags["address"],
        credentials=credentials,
        max_receive_bytes=flags["max_recv_message_size"] * MIB,
        max_send_bytes=(flags["max_send_message_size"] or flags["max_recv_message_size"]) * MIB,
        max_connection_age_seconds=flags["max_connection_age"],
        health_address=flags["health_address"],
    )


def _serve_metrics(metrics: Metrics, asked: str | None, grpc_address: str) -> None:
    if asked == "":
        return
    host, _, port = (asked or _DEFAULT_METRICS_ADDRESS).rpartition(":")
    if asked is None and grpc_address.startswith(("127.", "localhost:", "[::1]")):
        host = "127.0.0.1"  # A server that was kept to this machine keeps its metrics there too.
    try:
        logging.get_logger().info(
            "Serving metrics", port=metrics.serve(host.strip("[]") or "0.0.0.0", int(port))
        )
    except (OSError, ValueError, OverflowError) as error:
        if asked is not None:
            raise Fault(f"cannot serve metrics on {asked}: {error}") from None
        logging.get_logger().info("Not serving metrics: the port is in use", port=int(port))
