import itertools
import os
from pathlib import Path

import pytest

from tests.cluster.kube import api_server

_numbers = itertools.count(1)


def _namespace(api, name):
    api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    return name


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    programs = Path(os.environ.get("KUBERNETES_BIN", ""))
    if not all((programs / name).is_file() for name in ("etcd", "kube-apiserver")):
        pytest.fail(
            "set KUBERNETES_BIN to a folder with etcd and kube-apiserver, as .ci/run does", pytrace=False
        )
    with api_server(programs.resolve(), tmp_path_factory.mktemp("cluster")) as api:
        _namespace(api, "crossplane-system")
        yield api


@pytest.fixture
def namespace(api):
    return _namespace(api, f"test-{next(_numbers)}")
