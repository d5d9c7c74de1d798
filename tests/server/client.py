"""Calling a running server."""

import time
import urllib.request

import grpc
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format
from prometheus_client.parser import text_string_to_metric_families

from tests.harness import read_response, request
from tests.server.running import METHOD

RUNAWAY = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
UNLIMITED = ("--max-render-seconds", "3600", "--max-iterations", str(10**15))
DIRECT = [("grpc.enable_http_proxy", 0)]


def channel_to(server):
    return grpc.insecure_channel(server.address, DIRECT)


def serialised(*args, **kwargs):
    sent = request(*args, **kwargs)
    return json_format.ParseDict(
        sent, fnv1.RunFunctionRequest(), max_recursion_depth=1000
    ).SerializeToString()


def ask(channel, *args, method=METHOD, **kwargs):
    return read_response(channel.unary_unary(method)(serialised(*args, **kwargs), timeout=60))


def keys_in(response):
    return sorted(response["desired"]["resources"])


def metric(server, name, **labels):
    url = f"http://127.0.0.1:{server.logged('Serving metrics')['port']}/metrics"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
        families = text_string_to_metric_families(page.read().decode())
    samples = (sample for family in families for sample in family.samples if sample.name == name)
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def calls(server, **labels):
    return metric(server, "fn_templating_call_duration_seconds_count", **labels)


def eventually(condition):
    for _ in range(1500):
        if condition():
            return True
        time.sleep(0.02)
    return False
