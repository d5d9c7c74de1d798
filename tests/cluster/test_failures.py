"""What the docs say that a user sees when Crossplane cannot do what a step asks."""

import pytest

from fn_templating.devtools.manifests.objects import identity, patched
from tests.cluster.examples import composition_of, created
from tests.cluster.kube import Refused, eventually
from tests.devtools.kit import doc, operation, step

pytestmark = pytest.mark.usefixtures("only_real", "examples")


def composed(crossplane, namespace, template):
    composition = patched(composition_of("inline"), {"spec": {"pipeline": [step(template)]}})
    return created(crossplane, namespace, "inline", composition)


def test_a_lookup_of_a_kind_that_is_not_installed_fails_the_reconcile(crossplane, namespace):
    composite = composed(crossplane, namespace, "# {{ lookup('example.org/v1', 'Unknown', name='a').spec }}")
    with pytest.raises(Refused, match="no matches for kind"):
        composite.settle()


def test_a_lookup_that_is_not_permitted_fails_once_the_reconcile_times_out(crossplane, namespace):
    template = "# {{ lookup('storage.k8s.io/v1', 'StorageClass', name='a').provisioner }}"
    composite = composed(crossplane, namespace, template)
    eventually(lambda: any("Informer to sync" in warning for warning in composite.warnings()), seconds=200)
    # The next attempt would keep the controller busy for as long again.
    composite.set_paused(True)
    crossplane.controller.run(afresh=True)


def test_only_v2_composes_a_secret(crossplane, namespace):
    secret = doc("secret", f"  name: secret\n  namespace: {namespace}\nstringData: {{a: b}}", "Secret", "v1")
    composite = composed(crossplane, namespace, secret)
    if crossplane.is_v1:
        with pytest.raises(Refused, match=r"resourceRefs\[0\]\.namespace: field not declared in schema"):
            composite.settle()
    else:
        composite.settle()
        assert composite.resources()["secret"]["data"] == {"a": "Yg=="}


@pytest.mark.parametrize(
    "template",
    [
        "{{ fail('no') }}",
        doc("a", "  name: a\ndata: {{ wait('a value') }}"),
    ],
    ids=["fails", "waits"],
)
def test_an_operation_that_fails_or_waits_is_tried_five_times(api, crossplane, namespace, template):
    if crossplane.is_v1:
        pytest.skip("Crossplane v1 has no Operations")
    failing = patched(operation(template), {"metadata": {"name": namespace}})
    crossplane.operate(failing)
    assert api.get(identity(failing))["status"]["failures"] == 5
