"""The server as Crossplane and an operator meet it."""

import json
import signal
import subprocess
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.harness import doc, go, go_doc
from tests.server.certificates import SERVER_NAME, write_certificates
from tests.server.client import DIRECT, ask, calls, channel_to, keys_in, metric
from tests.server.running import METHOD, started


@pytest.fixture(scope="module")
def server():
    with started("--insecure") as running:
        yield running


@pytest.fixture
def channel(server):
    with channel_to(server) as opened:
        yield opened


@pytest.mark.parametrize("version", ["v1", "v1beta1"])
def test_both_versions_of_the_service_answer(channel, version):
    assert keys_in(ask(channel, doc("a"), method=METHOD.replace("v1", version))) == ["a"]


def test_it_reports_its_health(channel):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == health_pb2.HealthCheckResponse.SERVING


def test_a_request_of_60_mib_is_taken(channel):
    assert keys_in(ask(channel, doc("a"), observed={"a": {"data": "x" * 60 * 2**20}})) == ["a"]


def test_deep_objects_pass_through(channel):
    deep = json.loads('{"a": ' * 90 + "1" + "}" * 90)
    response = ask(channel, doc("a", "spec: {{ xr.spec }}"), deep)
    assert response["desired"]["resources"]["a"]["resource"]["spec"] == deep


def test_bytes_that_are_no_request_get_a_fatal_result(channel):
    assert b"not valid protobuf" in channel.unary_unary(METHOD)(b"\xff\xff\xff")


def test_metrics_count_calls_by_result_and_cache_hits(server, channel):
    templates = {"complete": doc("m"), "waiting": doc("m", "spec: {{ resources.n.id }}"), "fault": "{{ x }}"}
    templates["limit"] = "{{ 'x' * 10**10 }}"
    for result, template in templates.items():
        before = calls(server, result=result)
        ask(channel, template)
        assert calls(server, result=result) == before + 1
    hits = metric(server, "fn_templating_cache_lookups_total", cache="templates", result="hit")
    ask(channel, doc("m"))
    assert metric(server, "fn_templating_cache_lookups_total", cache="templates", result="hit") == hits + 1


def test_logs_give_the_line_of_a_fault_and_no_content(server, channel):
    ask(channel, "\n\n\n{{ fail(xr.spec.word) }}", {"word": "confidential"})
    assert server.log()[-1]["at"] == "template:4"
    assert "confidential" not in server.log_path.read_text()


def test_only_a_client_with_a_valid_certificate_is_served(tmp_path):
    (tmp_path / "other").mkdir()
    trusted = write_certificates(tmp_path)
    write_certificates(tmp_path / "other")
    authority = (tmp_path / "ca.crt").read_bytes()
    stranger = [(tmp_path / "other" / name).read_bytes() for name in ("tls.key", "tls.crt")]
    options = [*DIRECT, ("grpc.ssl_target_name_override", SERVER_NAME)]
    with started(env={"TLS_SERVER_CERTS_DIR": str(tmp_path)}) as server:
        refused = [
            grpc.secure_channel(server.address, grpc.ssl_channel_credentials(authority, *pair), options)
            for pair in (stranger, ())
        ]
        for channel in (*refused, channel_to(server)):
            with channel, pytest.raises(grpc.RpcError):
                ask(channel, doc("a"))
        with grpc.secure_channel(server.address, trusted, options) as channel:
            assert keys_in(ask(channel, doc("a"))) == ["a"]
        assert calls(server) == 1


def test_rotated_certificates_serve_new_connections(tmp_path):
    def swap_in(version):
        (tmp_path / version).mkdir()
        credentials = write_certificates(tmp_path / version)
        (tmp_path / "..data_tmp").symlink_to(version)
        (tmp_path / "..data_tmp").rename(tmp_path / "..data")
        return credentials

    def keys_with(credentials):
        options = [
            *DIRECT,
            ("grpc.ssl_target_name_override", SERVER_NAME),
            ("grpc.use_local_subchannel_pool", 1),
        ]
        with grpc.secure_channel(server.address, credentials, options) as channel:
            return keys_in(ask(channel, doc("a")))

    old = swap_in("..first")
    for name in ("tls.crt", "tls.key", "ca.crt"):
        (tmp_path / name).symlink_to(f"..data/{name}")
    with started("--tls-server-certs-dir", str(tmp_path)) as server:
        assert keys_with(old) == ["a"]
        new = swap_in("..second")
        assert keys_with(new) == ["a"]
        with pytest.raises(grpc.RpcError):
            keys_with(old)
        for path in map((tmp_path / "..second").joinpath, ("tls.key", "tls.crt", "ca.crt")):
            whole = path.read_bytes()
            for size in (0, 100):
                path.write_bytes(whole[:size])
                assert keys_with(new) == ["a"]
            path.write_bytes(whole)


def test_the_flags_and_variables_of_function_go_templating_work(tmp_path):
    (tmp_path / "a.tmpl").write_text(go_doc("a", "spec: {{ .observed.composite.resource.spec.size }}"))
    env = {
        "FUNCTION_GO_TEMPLATING_DEFAULT_SOURCE": str(tmp_path),
        "FUNCTION_GO_TEMPLATING_DEFAULT_OPTIONS": "missingkey=error",
    }
    flags = ("--insecure", "--network=tcp", "--ttl=5m", "--max-recv-message-size=8", "--tls-certs-dir=/none")
    with started(*flags, env=env) as server, channel_to(server) as channel:
        response = ask(channel, go(), {"size": 2})
        assert (keys_in(response), response["meta"]["ttl"]) == (["a"], "300s")
        assert ask(channel, go())["results"][0]["message"].startswith(
            'a.tmpl:7: map has no entry for key "size"'
        )


def test_two_servers_start_side_by_side_with_the_default_metrics_port():
    default = {"FN_TEMPLATING_METRICS_ADDRESS": ""}
    with started("--insecure", env=default) as first, started("--insecure", env=default) as second:
        assert second.logged("Not serving metrics: the port is in use")["port"] == 8080
        for server in (first, second):
            with channel_to(server) as channel:
                assert keys_in(ask(channel, doc("a"))) == ["a"]
        second.process.send_signal(signal.SIGTERM)
        assert second.process.wait() == 0


@pytest.mark.parametrize(
    ("flags", "code", "cause"),
    [
        ([], 2, "--insecure"),
        (["--tls-certs-dir", "/none"], 1, "cannot read /none/tls.crt"),
        (["--insecure", "--ttl", "soon"], 2, "must be a duration"),
        (["--insecure", "--metrics-address", "", "--address", "TAKEN"], 1, "cannot listen on"),
        (["rendr"], 2, "did you mean 'render'"),
    ],
)
def test_a_server_that_cannot_start_says_why(server, flags, code, cause):
    command = [sys.executable, "-m", "fn_templating", *(server.address if f == "TAKEN" else f for f in flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, env={})
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (code, True, False)
