"""The schemas that come with the package, against those of the API server."""

import json

import pytest

from fn_templating.devtools.manifests.kubernetes_kinds import FILE
from tests.cluster import programs
from tests.cluster.kube import api_server
from tools.generate_kubernetes_kinds import kinds_of


def test_each_kind_that_the_server_has_is_there_with_its_schema(tmp_path):
    # The other tests' server has their CRDs.
    with api_server(programs.named("KUBERNETES_BIN"), tmp_path) as api:
        fresh, kept = kinds_of(lambda path: api.request("GET", path)), json.loads(FILE.read_bytes())
    if fresh["version"] != kept["version"]:
        pytest.skip(f"the schemas are those of {kept['version']}, and this server is {fresh['version']}")
    assert fresh["types"] == {name: kept["types"].get(name) for name in fresh["types"]}
    for name, kind in fresh["kinds"].items():
        assert kind["namespaced"] == kept["kinds"][name]["namespaced"]
        assert kind["versions"].items() <= kept["kinds"][name]["versions"].items()
