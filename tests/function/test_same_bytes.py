"""Replicas must give the same bytes, or Crossplane never sees their requirements settle."""

import os
import pickle
import subprocess
import sys

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import json_format

from tests.harness import GO, doc, go, jinja, meta_doc, read_response, request, status_doc, unready
from tools.benchmark.workloads import WORKLOADS

REPLICA = """
import pickle, sys
from fn_templating.function.function import Function
pickle.dump([Function().run(one).response for one in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
"""
LETTERS = {letter: letter for letter in "abcdefghij"}
EACH = "{% for k in xr.spec %}"


def requests():
    lookups = EACH + doc("{{ k }}", "spec: {{ lookup('v1', 'Node', k).spec }}") + "{% endfor %}"
    selector = {"apiVersion": "v1", "kind": "Node", "matchLabels": LETTERS}
    asking = go(meta_doc("ExtraResources", f"requirements: {dict.fromkeys(LETTERS, selector)}", GO))
    guarded = "{% if resources.db.status.id %}{{ xr.spec }}{% else %}{z: 1}{% endif %}"
    holding = doc("db") + doc("a", f"spec: {guarded}") + status_doc("{copy: {{ resources.db.status.map }} }")
    kept = EACH + "{% if resources.db.status.id %}" + doc("x-{{ k }}") + "{% endif %}{% endfor %}"
    live = {"db": unready(), "a": {"spec": LETTERS}} | {f"x-{k}": {"spec": LETTERS} for k in LETTERS}
    earlier = {f"e-{letter}": {} for letter in LETTERS}
    for sent in (
        request(lookups, LETTERS),
        request(asking),
        request(jinja(holding + kept, debug=True), LETTERS, observed=live, xr={"status": {"copy": LETTERS}}),
        request(doc("z", "spec: {{ desired.keys() | list }}", after="e-*"), desired=earlier),
        request("{{ fail('no') }}", desired=earlier),
    ):
        yield json_format.ParseDict(sent, fnv1.RunFunctionRequest()).SerializeToString()
    for name in ("20 resources", "usages on", "all waiting", "all in an outage", "all kept"):
        yield from WORKLOADS[name].requests("jinja", 1, seed=0)


def test_every_process_gives_the_same_bytes():
    given = pickle.dumps(list(requests()))
    first, *others = (
        pickle.loads(
            subprocess.check_output(
                [sys.executable, "-c", REPLICA], input=given, env=os.environ | {"PYTHONHASHSEED": seed}
            )
        )
        for seed in "123"
    )
    responses = list(map(read_response, first))
    assert all(len(response["requirements"]["extraResources"]) == len(LETTERS) for response in responses[:2])
    assert sum("SEVERITY_FATAL" in str(response) for response in responses) == 1
    assert others == [first, first]
