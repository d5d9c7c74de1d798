"""The server with slow calls, on its way down, and beside a new replica."""

import contextlib
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc

from tests.harness import doc, read_response
from tests.server.client import (
    DIRECT,
    RUNAWAY,
    UNLIMITED,
    ask,
    calls,
    channel_to,
    eventually,
    keys_in,
    metric,
    serialised,
)
from tests.server.running import METHOD, started


def compiled(server):
    return metric(server, "fn_templating_cache_lookups_total", cache="templates")


def test_other_calls_are_answered_while_runaways_run_and_cancelled_ones_stop():
    with started("--insecure", *UNLIMITED) as server, channel_to(server) as channel:
        runaways = [channel.unary_unary(METHOD).future(serialised(RUNAWAY)) for _ in range(4)]
        assert eventually(lambda: compiled(server) == 4)
        assert keys_in(ask(channel, doc("a"))) == ["a"]
        assert not any(call.done() for call in runaways)
        for call in runaways:
            call.cancel()
        assert eventually(lambda: calls(server, result="cancelled") == 4)


def test_concurrent_calls_see_only_their_own_data():
    template = "{% set seen = [] %}{% do seen.append(xr.spec.n) %}" + doc("a", "spec: {{ seen }}")
    with started("--insecure") as server, channel_to(server) as channel, ThreadPoolExecutor(50) as pool:
        responses = pool.map(lambda n: ask(channel, template, {"n": n}), range(300))
        assert [r["desired"]["resources"]["a"]["resource"]["spec"] for r in responses] == [
            [n] for n in range(300)
        ]


def test_sigterm_loses_no_accepted_call():
    slow = "{% for a in range(200000) %}{% endfor %}" + doc("a")
    with started("--insecure") as server, channel_to(server) as channel:
        accepted = [channel.unary_unary(METHOD).future(serialised(slow)) for _ in range(20)]
        assert eventually(lambda: compiled(server) == 20)
        server.process.send_signal(signal.SIGTERM)
        assert [keys_in(read_response(call.result())) for call in accepted] == [["a"]] * 20
        assert server.process.wait() == 0


@contextlib.contextmanager
def name_server(hosts):
    """Answers every question for an IPv4 address with hosts, as Kubernetes does for a headless Service."""

    def answer(listener):
        while (received := listener.recvfrom(512))[0] != b"stop":
            query, sender = received
            question = query[12 : query.index(b"\0", 12) + 5]
            found = list(hosts) if question[-4:-2] == b"\0\1" else []
            records = b"".join(b"\xc0\x0c\0\1\0\1\0\0\0\0\0\4" + socket.inet_aton(host) for host in found)
            listener.sendto(
                query[:2] + b"\x81\x80\0\1" + bytes([0, len(found), 0, 0, 0, 0]) + question + records, sender
            )

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        thread = threading.Thread(target=answer, args=(listener,))
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.sendto(b"stop", listener.getsockname())
            thread.join()


def test_a_new_replica_gets_traffic_once_a_connection_is_old():
    options = [
        *DIRECT,
        ("grpc.lb_policy_name", "round_robin"),
        ("grpc.dns_min_time_between_resolutions_ms", 100),
    ]
    hosts = ["127.0.0.1"]
    with name_server(hosts) as dns_port, started("--insecure", "--max-connection-age=1s") as first:
        port = first.address.rpartition(":")[2]
        with grpc.insecure_channel(f"dns://127.0.0.1:{dns_port}/function.test.:{port}", options) as channel:
            ask(channel, doc("a"))
            with started("--insecure", "--address", f"127.0.0.2:{port}") as second:
                hosts.append("127.0.0.2")
                assert eventually(lambda: keys_in(ask(channel, doc("a"))) == ["a"] and calls(second) > 0)
