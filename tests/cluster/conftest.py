import contextlib
import itertools

import pytest

from tests.cluster import definitions, programs
from tests.cluster.controller import Controller
from tests.cluster.examples import install_examples
from tests.cluster.imitation import ImitatedCrossplane
from tests.cluster.kube import api_server
from tests.cluster.real import RealCrossplane

_numbers = itertools.count(1)


def pytest_configure():
    if bool(programs.named("CROSSPLANE_BIN")) != bool(programs.named("CROSSPLANE_SOURCE")):
        raise pytest.UsageError("set both CROSSPLANE_BIN and CROSSPLANE_SOURCE, or neither")
    if any(map(programs.named, ("CROSSPLANE_BIN", *programs.FUNCTIONS.values()))):
        programs.require_isolation()


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("what these tests ran under")
    real = programs.named("CROSSPLANE_BIN")
    terminalreporter.line(f"Crossplane: {f'the real controller, {real}' if real else 'an imitation'}")
    for variable in ("CROSSPLANE_CLI", *programs.FUNCTIONS.values()):
        terminalreporter.line(f"{variable}: {programs.named(variable) or 'not set, so not run'}")


def _namespace(api, name):
    api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
    return name


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    folder = programs.named("KUBERNETES_BIN")
    if not (folder and all((folder / name).is_file() for name in ("etcd", "kube-apiserver"))):
        pytest.fail(
            "set KUBERNETES_BIN to a folder with etcd and kube-apiserver, as .ci/run does", pytrace=False
        )
    with api_server(folder, tmp_path_factory.mktemp("cluster")) as api:
        _namespace(api, "crossplane-system")
        yield api


@pytest.fixture
def namespace(api):
    return _namespace(api, f"test-{next(_numbers)}")


@pytest.fixture(scope="session")
def installed(api, tmp_path_factory):
    """Crossplane, real or imitated, with the stand-in providers. It is for fixtures that outlive a test."""
    with contextlib.ExitStack() as stack:
        if programs.named("CROSSPLANE_BIN"):
            crossplane = RealCrossplane(Controller(api, tmp_path_factory.mktemp("crossplane"), stack))
        else:
            crossplane = ImitatedCrossplane(api)
        # Crossplane v1 cannot compose a namespaced resource.
        for crd in definitions.managed_resources(cluster_scoped=crossplane.is_v1):
            api.define(crd)
        crossplane.permit("providers", definitions.PROVIDED_KINDS)
        yield crossplane


@pytest.fixture
def crossplane(installed):
    """`define(xrd)` installs a kind of XR, and `compose(xr, composition)` gives a `Composite`."""
    if installed.is_real:
        installed.controller.run()
    yield installed
    installed.end_test()


@pytest.fixture(scope="session")
def examples(installed):
    install_examples(installed)


@pytest.fixture(scope="session")
def only_real():
    programs.needed("CROSSPLANE_BIN")
