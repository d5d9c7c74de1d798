import pytest

from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Request, Response, Selector
from fn_templating.devtools.manifests.compositions import steps_of
from fn_templating.devtools.manifests.objects import decoded
from fn_templating.devtools.simulator.requirements import Store, call_until_satisfied
from fn_templating.errors import Fault
from fn_templating.function.outcome import Outcome
from tests.devtools.kit import API, composition, config_map, documents, other_step, thing

STORE = Store(
    [
        config_map("b", "one", {"use": "x"}),
        config_map("a", "two", {"use": "x"}),
        config_map("c", "one"),
        thing("wide", metadata={"labels": {"use": "x"}}),
    ]
)
MAPS = {"api_version": "v1", "kind": "ConfigMap"}
THINGS = {"api_version": API, "kind": "Thing"}
LABELS = {"match_labels": {"labels": {"use": "x"}}}


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        (MAPS | {"match_name": "b", "namespace": "one"}, ["b"]),
        (MAPS | {"match_name": "b", "namespace": "two"}, []),
        (MAPS | {"match_name": "b"}, []),
        (MAPS | LABELS, ["b", "a"]),
        (MAPS | LABELS | {"namespace": "two"}, ["a"]),
        (MAPS | {"namespace": "one"}, ["b", "c"]),
        (THINGS | {"match_name": "wide", "namespace": "one"}, ["wide"]),
        (THINGS | LABELS | {"namespace": "one"}, []),
    ],
)
def test_selectors_honour_namespaces(selector, names):
    assert [found["metadata"]["name"] for found in STORE.select(Selector(**selector))] == names


def requests_to(respond, **fields):
    """Every request that the loop sends to a function whose nth response is respond(n)."""
    requests = []

    def call(request):
        requests.append(Request.FromString(request))
        return Outcome(Response(**respond(len(requests))).SerializeToString(), None, list, dict)

    (step,) = steps_of(documents(composition(other_step() | fields))[0])
    call_until_satisfied(
        step, Request(), call, STORE, lambda _, kind: {"title": kind} if kind == "Thing" else None
    )
    return requests


def asking(key):
    return {"requirements": {"resources": {key: MAPS | LABELS}}}


def test_no_requirements_take_one_call():
    assert len(requests_to(lambda _: {})) == 1


def test_each_kind_of_requirement_is_answered_in_its_own_field_even_when_nothing_is_found():
    requirements = {
        "extra_resources": {"old": MAPS | LABELS},
        "resources": {"new": MAPS | {"match_name": "none"}},
        "schemas": {"known": THINGS, "unknown": MAPS},
    }
    _, second = requests_to(lambda _: {"requirements": requirements})
    assert {key: len(found.items) for key, found in second.extra_resources.items()} == {"old": 2}
    assert {key: len(found.items) for key, found in second.required_resources.items()} == {"new": 0}
    schemas = {key: found.HasField("openapi_v3") for key, found in second.required_schemas.items()}
    assert schemas == {"known": True, "unknown": False}


def test_context_is_carried_and_only_the_latest_and_the_bootstrap_requirements_are_answered():
    bootstrap = {
        "requirementName": "boot",
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "matchLabels": {"use": "x"},
    }
    requests = requests_to(
        lambda n: asking(f"k{min(n, 2)}") | {"context": encode_struct({"n": n})},
        requirements={"requiredResources": [bootstrap]},
    )
    assert [sorted(request.required_resources) for request in requests] == [
        ["boot"],
        ["boot", "k1"],
        ["boot", "k2"],
    ]
    assert [decoded(request.context) for request in requests] == [{}, {"n": 1}, {"n": 2}]


def test_six_calls_are_allowed_and_a_seventh_is_not():
    assert len(requests_to(lambda n: asking(f"k{min(n, 5)}"))) == 6
    with pytest.raises(Fault, match="still changed after 6 calls"):
        requests_to(lambda n: asking(f"k{min(n, 6)}"))


def test_a_fatal_result_stops_the_loop_before_anything_is_fetched():
    assert len(requests_to(lambda _: asking("k") | {"results": [{"severity": 1}]})) == 1
