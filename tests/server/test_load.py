"""The server with slow calls, on its way down, and beside a new replica."""

import contextlib
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil

from fn_templating.function.function import Function
from fn_templating.server.lanes import MOST_WAITING_CALLS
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

LARGE = {"text": "x" * 600_000}


def busy_workers(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if sum(child.cpu_times()[:2]) > 2]


def fatal(response):
    return next(result["message"] for result in response["results"] if result["severity"] == "SEVERITY_FATAL")


def test_other_calls_are_answered_while_runaways_run_and_cancelled_ones_stop():
    with started("--insecure", *UNLIMITED) as server, channel_to(server) as channel:
        runaways = [channel.unary_unary(METHOD).future(serialised(RUNAWAY)) for _ in range(3)]
        assert eventually(lambda: busy_workers(server))
        assert keys_in(ask(channel, doc("small"))) == ["small"]
        assert keys_in(ask(channel, doc("large"), LARGE)) == ["large"]
        assert not any(call.done() for call in runaways)
        for call in runaways:
            call.cancel()
        assert eventually(lambda: calls(server, result="cancelled") == 3)


def test_only_the_call_that_passes_a_limit_is_failed_and_it_is_told_the_line():
    hoard = "{% set l = [] %}\n{% for n in range(9000) %}{% do l.append('x' * 90000 ~ n) %}{% endfor %}"
    flags = "--max-render-seconds=1", f"--max-iterations={10**15}", "--max-memory=50"
    with started("--insecure", *flags) as server, channel_to(server) as channel, ThreadPoolExecutor() as pool:
        slow, greedy = pool.submit(ask, channel, RUNAWAY), pool.submit(ask, channel, hoard)
        while not (slow.done() and greedy.done()):
            assert keys_in(ask(channel, doc("a"), LARGE)) == keys_in(ask(channel, doc("a"))) == ["a"]
    assert "time limit" in fatal(slow.result())
    assert "memory limit" in fatal(greedy.result())
    assert ":2" in fatal(greedy.result())


def test_a_call_that_was_slow_skips_the_quicker_lanes_until_its_xr_is_edited():
    def compiled_in_the_server(generation):
        before = metric(server, "fn_templating_cache_lookups_total", cache="templates")
        xr = {"metadata": {"name": "shop", "uid": "u-1", "generation": generation}}
        assert "time limit" in fatal(ask(channel, RUNAWAY, xr=xr))
        return metric(server, "fn_templating_cache_lookups_total", cache="templates") > before

    flags = "--max-render-seconds=0.7", f"--max-iterations={10**15}"
    with started("--insecure", *flags) as server, channel_to(server) as channel:
        assert list(map(compiled_in_the_server, (1, 1, 2))) == [True, False, True]


def test_a_call_that_moves_to_a_worker_gets_the_same_response():
    template = "{% set large = 'x' * 2000000 %}" + doc("a", "spec: {{ large | length }}")
    expected = Function().run(serialised(template)).response
    with started("--insecure") as server, channel_to(server) as channel:
        assert read_response(channel.unary_unary(METHOD)(serialised(template))) == read_response(expected)
        assert psutil.Process(server.process.pid).children()


def test_a_worker_that_is_killed_fails_its_own_call_and_is_replaced():
    with started("--insecure", *UNLIMITED) as server, channel_to(server) as channel:
        runaway = channel.unary_unary(METHOD).future(serialised(RUNAWAY))
        assert eventually(lambda: busy_workers(server))
        for worker in psutil.Process(server.process.pid).children():
            worker.kill()
        assert "limit" in fatal(read_response(runaway.result()))
        assert keys_in(ask(channel, doc("a"), LARGE)) == ["a"]


def test_workers_end_when_the_server_is_killed():
    with started("--insecure", *UNLIMITED) as server, channel_to(server) as channel:
        runaway = channel.unary_unary(METHOD).future(serialised(RUNAWAY))
        assert eventually(lambda: busy_workers(server))
        workers = psutil.Process(server.process.pid).children()
        server.process.kill()
        assert runaway.exception()
    assert eventually(lambda: all(map(has_ended, workers)))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_heavy_calls_past_what_may_wait_are_turned_away_and_light_ones_are_not():
    request = serialised("{% set large = 'x' * 2000000 %}" + RUNAWAY)
    with started("--insecure", *UNLIMITED) as server, channel_to(server) as channel:
        heavy = [channel.unary_unary(METHOD).future(request) for _ in range(MOST_WAITING_CALLS + 3)]
        assert eventually(lambda: sum(call.done() for call in heavy) == 3)
        assert {call.code() for call in heavy if call.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
        assert calls(server, result="busy") == 3
        assert keys_in(ask(channel, doc("a"))) == ["a"]


def test_calls_that_are_known_to_be_slow_leave_room_for_large_quick_ones():
    flags = "--max-render-seconds=2", f"--max-iterations={10**15}"
    with started("--insecure", *flags) as server, channel_to(server) as channel:
        assert "time limit" in fatal(ask(channel, RUNAWAY))
        slow = [channel.unary_unary(METHOD).future(serialised(RUNAWAY)) for _ in range(MOST_WAITING_CALLS)]
        assert eventually(lambda: calls(server, result="busy") > 10)
        assert keys_in(ask(channel, doc("a"), LARGE)) == ["a"]
        assert not all(call.done() for call in slow)


def test_callers_that_never_send_their_request_block_nobody():
    def silence():
        done.wait()
        yield from ()

    done = threading.Event()
    with started("--insecure") as server, channel_to(server) as channel:
        ask(channel, doc("a"))
        stalled = [channel.stream_unary(METHOD).future(silence()) for _ in range(4)]
        try:
            assert keys_in(ask(channel, doc("a"))) == ["a"]
            assert not any(call.done() for call in stalled)
        finally:
            done.set()


def test_failing_calls_leave_no_request_behind():
    request = serialised("{{ fail('too long') }}", {"text": "x" * 400_000})
    with started("--insecure") as server, channel_to(server) as channel:
        memory = psutil.Process(server.process.pid).memory_info
        before = memory().rss
        for _ in range(200):
            channel.unary_unary(METHOD)(request)
        assert memory().rss - before < 50 * len(request)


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
        assert eventually(
            lambda: metric(server, "fn_templating_cache_lookups_total", cache="templates") == 20
        )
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
