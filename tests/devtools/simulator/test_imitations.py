"""The imitated functions: by example, and beside the real programs where environment variables name them."""

import random
from collections import Counter
from contextlib import contextmanager

import pytest

from fn_templating.devtools.simulator.inputs import Inputs
from fn_templating.devtools.simulator.requirements import Store
from fn_templating.function.settings import Settings
from tests.cluster import programs
from tests.devtools.kit import (
    XR,
    composition,
    doc,
    documents,
    other_step,
    printed,
    render,
    step,
    thing,
    write,
)

ENVIRONMENT = "apiextensions.crossplane.io/environment"
CONFIGS = "apiextensions.crossplane.io/v1beta1"
CASES = 200


def imitated(group, **spec):
    return other_step(group) | {
        "input": {"apiVersion": f"{group}.fn.crossplane.io/v1beta1", "kind": "Input", "spec": spec}
    }


def unjudged(template):
    return step({"inline": {"template": template}, "readiness": "None"})


def config(name, labels=None, **data):
    return thing(name, "EnvironmentConfig", CONFIGS, {"labels": labels or {}}, data=data)


BY_NAME = imitated("environmentconfigs", environmentConfigs=[{"ref": {"name": "site"}}])
SHOWS_REGION = doc("a", "spec: {region: {{ environment.region }} }")


def test_environment_configs_merge_in_order_over_the_defaults(tmp_path):
    selector = {"mode": "Multiple", "matchLabels": [{"key": "xr", "valueFromFieldPath": "metadata.name"}]}
    sources = [
        {"type": "Selector", "selector": selector},
        {"ref": {"name": "a"}, "toFieldPath": "first[a.b]"},
    ]
    steps = [
        imitated("environmentconfigs", environmentConfigs=sources, defaultData={"v": 0, "w": 0}),
        doc("a", "spec: {{ [environment.v, environment.w, environment.first] }}"),
    ]
    given = [config("b", {"xr": "shop"}, v=2), config("a", {"xr": "shop"}, v=1), config("c", v=3)]
    assert printed(render(tmp_path, steps, required_resources=given))[1]["spec"] == [2, 0, {"a.b": {"v": 1}}]


def test_a_missing_environment_config_is_fatal_and_says_how_to_give_it(tmp_path):
    result = render(tmp_path, [BY_NAME, SHOWS_REGION])
    assert result.exit_code == 1
    assert "the EnvironmentConfig site was not found" in result.stderr
    assert "--required-resources" in result.stderr


def test_skip_unavailable_leaves_out_a_step_that_has_no_objects(tmp_path):
    flags = "--skip-unavailable", f"--context-values={ENVIRONMENT}={{region: given}}"
    assert printed(render(tmp_path, [BY_NAME, SHOWS_REGION], *flags))[1]["spec"] == {"region": "given"}
    result = render(
        tmp_path, [BY_NAME, SHOWS_REGION], *flags, required_resources=[config("site", region="r")]
    )
    assert printed(result)[1]["spec"] == {"region": "r"}


def test_a_mistyped_input_is_refused_with_its_line(tmp_path):
    result = render(tmp_path, [imitated("environmentconfigs", environmentConfig=[]), doc("a")])
    assert "composition.yaml:" in result.stderr
    assert "did you mean 'environmentConfigs'?" in result.stderr


def test_extra_resources_reach_the_context(tmp_path):
    source = {"apiVersion": "example.org/v1", "kind": "Thing", "into": "things", "ref": {"name": "one"}}
    template = doc("a", "spec: {{ context['apiextensions.crossplane.io/extra-resources'].things[0].spec }}")
    steps = [imitated("extra-resources", extraResources=[source]), template]
    assert printed(render(tmp_path, steps, required_resources=[thing("one", spec={"a": 1})]))[1]["spec"] == {
        "a": 1
    }


def test_auto_ready_ends_a_simulation_of_every_kind_that_it_knows(tmp_path):
    kinds = {"Thing": "example.org/v1", **WORKLOADS}
    template = "".join(doc(kind.lower(), kind=kind, api_version=version) for kind, version in kinds.items())
    steps = [unjudged(template), other_step("auto-ready")]
    assert "The XR is ready" in render(tmp_path, steps, "--simulate").stdout
    assert "stuck" in render(tmp_path, steps, "--simulate", "--skip-step=auto-ready").stderr


def test_auto_ready_is_known_by_its_package_too(tmp_path):
    package = {"package": "example.org/contrib/function-auto-ready:v0.7.0"}
    functions = write(
        tmp_path, "f.yaml", thing("function-other", "Function", "pkg.crossplane.io/v1", spec=package)
    )
    assert render(tmp_path, [doc("a"), other_step()], functions).exit_code == 0


def test_cel_rules_need_the_real_auto_ready(tmp_path):
    with_rules = other_step("auto-ready") | {"input": {"celHealthCheckCustomization": {"a": "true"}}}
    assert "cannot be started without Docker" in render(tmp_path, [doc("a"), with_rules]).stderr


def some(draw, **options):
    """A map with a drawn value for some of its fields."""
    return {name: draw.choice(values) for name, values in options.items() if draw.random() < 0.6}


def drawn_source(draw, **selector_options):
    if draw.random() < 0.4:
        return some(draw, type=["Reference"]) | {"ref": {"name": draw.choice("abcz")}}
    paths = ["spec.tier", "metadata.labels[example.org/tier]", "spec.tiers[1]", "spec.size", "spec.none"]
    label = draw.choice(
        [
            {"type": "Value", "value": draw.choice("xy")},
            {"valueFromFieldPath": draw.choice(paths)}
            | some(draw, fromFieldPathPolicy=["Optional", "Required"]),
        ]
    )
    orders = ["metadata.name", "data.rank", "data.word", "data.mixed", "data.none", "data.map"]
    options = some(
        draw, minMatch=[0, 1, 2], maxMatch=[0, 1, 2, 9], sortByFieldPath=orders, **selector_options
    )
    return {"type": "Selector", "selector": {"matchLabels": [{"key": "tier", **label}], **options}}


def drawn_data(draw):
    maps = [{"p": 1}, {"q": {"r": None}}, {"p": [2], "q": {"s": 1}}]
    return some(draw, rank=[-1, 1, 2.5, 10], word=["m", "n"], mixed=[1, "a", True, None], map=maps)


def drawn_lookup(draw, given, objects):
    xr = thing(
        "shop",
        "XApp",
        metadata={"labels": {"example.org/tier": "y"}},
        spec={"tier": "x", "tiers": ["y", "x"], "size": 1},
    )
    return [given], xr, {}, objects, some(draw, **{ENVIRONMENT: [drawn_data(draw)], "other": [1]})


def environment_case(draw):
    # The real function merges different target paths in random order, so these cannot overlap.
    targets = {"toFieldPath": ["in.side", "labels[a.b]", "list[1].x"]}
    sources = [
        drawn_source(draw, mode=["Multiple", "Multiple", "Single"]) | some(draw, **targets)
        for _ in range(draw.randrange(3))
    ]
    options = some(draw, defaultData=[drawn_data(draw)], policy=[{"resolution": "Optional"}, {}])
    objects = [config(name, {"tier": draw.choice("xy")}, **drawn_data(draw)) for name in "abcd"]
    return drawn_lookup(draw, imitated("environmentconfigs", environmentConfigs=sources, **options), objects)


def extra_case(draw):
    sources = [
        drawn_source(draw)
        | {"apiVersion": "example.org/v1", "kind": "Thing", "into": f"into{n}"}
        | some(draw, namespace=["one"])
        for n in range(draw.randrange(3))
    ]
    options = some(draw, context=[{"key": "mine"}, {}], policy=[{"resolution": "Optional"}, {}])
    objects = [
        thing(
            name,
            metadata={"labels": {"tier": draw.choice("xy")}} | some(draw, namespace=["one"]),
            data=drawn_data(draw),
        )
        for name in "abcd"
    ]
    return drawn_lookup(draw, imitated("extra-resources", extraResources=sources, **options), objects)


WORKLOADS = {
    **dict.fromkeys(("ConfigMap", "Namespace", "PersistentVolumeClaim", "Pod", "Secret", "Service"), "v1"),
    **dict.fromkeys(("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"), "apps/v1"),
    **dict.fromkeys(("CronJob", "Job"), "batch/v1"),
    "HorizontalPodAutoscaler": "autoscaling/v2",
    "Ingress": "networking.k8s.io/v1",
}


def readiness_case(draw):
    counts = """availableReplicas updatedReplicas readyReplicas currentReplicas desiredNumberScheduled numberReady
        updatedNumberScheduled numberAvailable observedGeneration"""
    types = (
        "Ready Available Complete Failed Suspended ScalingActive ScalingLimited FailedGetScale ReplicaFailure"
    )
    times = ["2024-01-01T00:00:00Z", "2024-01-02T00:00:00Z"]
    live = {}
    for kind, version in {
        "Thing": "example.org/v1",
        "Role": "rbac.authorization.k8s.io/v1",
        **WORKLOADS,
    }.items():
        status = {name: draw.choice([1, 1, 1, 2]) for name in counts.split() if draw.random() < 0.9} | some(
            draw,
            phase=["Bound", "Running", "Succeeded"],
            loadBalancer=[{"ingress": [{"ip": "192.0.2.1"}]}, {}],
            **dict.fromkeys(("currentRevision", "updateRevision"), "aab"),
            **dict.fromkeys(("lastScheduleTime", "lastSuccessfulTime"), times),
        )
        status["conditions"] = [
            {"type": one, "status": draw.choice(["True", "True", "False"])}
            for one in draw.sample(types.split(), 3)
        ]
        spec = some(
            draw, replicas=[1, 2], suspend=[True, False], type=["LoadBalancer"], restartPolicy=["Always"]
        )
        live[kind] = thing("a", kind, version, {"generation": draw.choice([1, 2])}, spec=spec, status=status)
    template = "".join(doc(kind, kind=kind, api_version=one["apiVersion"]) for kind, one in live.items())
    template += doc("new") + doc("stated").replace(
        "'stated'", "stated, templating.fn.crossplane.io/ready: false"
    )
    live["stated"] = thing("b", status={"conditions": [{"type": "Ready", "status": "True"}]})
    return [unjudged(template), other_step("auto-ready")], XR, live, [], {}


@contextmanager
def real_function(variable, folder):
    program, (port,) = programs.needed(variable), programs.free_ports(1)
    target = f"{programs.HOST}:{port}"
    with programs.running_isolated(program, folder, "--insecure", address=target):
        yield {
            "render.crossplane.io/runtime": "Development",
            "render.crossplane.io/runtime-development-target": target,
        }


@pytest.mark.parametrize(
    ("variable", "case"),
    [
        ("FUNCTION_ENVIRONMENT_CONFIGS", environment_case),
        ("FUNCTION_EXTRA_RESOURCES", extra_case),
        ("FUNCTION_AUTO_READY", readiness_case),
    ],
)
def test_an_imitation_gives_what_the_real_function_gives(tmp_path, variable, case):
    def outcome(annotations):
        inputs = Inputs(*documents(composition(*steps), xr), context=context, annotations=annotations)
        run = inputs.pipeline(Settings(), "{}").run(xr, live, Store(objects))
        return "fatal" if run.faults else (run.context, run.unready)

    failed = Counter()
    with real_function(variable, tmp_path) as real:
        for seed in range(CASES):
            steps, xr, live, objects, context = case(random.Random(seed))
            wanted = outcome(real)
            assert outcome({}) == wanted, f"seed {seed}"
            failed[wanted == "fatal"] += 1
    assert failed[False] > CASES / 2
