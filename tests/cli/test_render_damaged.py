"""Whatever is wrong inside a file, the commands answer with a message and never a traceback."""

import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.devtools.kit import (
    NETWORK,
    READY,
    XR,
    composition,
    config_map,
    crd,
    doc,
    fields,
    observed,
    run,
    step,
    thing,
    write,
    xrd,
)

TEXT = {"type": "string", "pattern": "^n", "enum": ["n-1"], "maxLength": 9, "default": "n-1"}
SECRET_REF = {"name": "s", "namespace": "a"}
MANAGED = {"manager": "apiextensions.crossplane.io/composed/0", "fieldsV1": {"f:spec": {"f:size": {}}}}
REQUIRED = {"requirementName": "r", "apiVersion": "v1", "kind": "ConfigMap", "matchLabels": {"a": "b"}}
SECRET = doc("auth", "stringData: {a: {{ resources.subnet.status.id }} }", "Secret", "v1")
STEP = step(
    NETWORK + SECRET.replace("metadata:", "metadata:\n  namespace: a"),
    credentials=[{"name": "c", "source": "Secret", "secretRef": SECRET_REF}],
    requirements={"requiredResources": [REQUIRED], "requiredSchemas": [REQUIRED]},
)
FILES = {
    "xr": XR
    | {
        "spec": {"size": 2, "claimRef": SECRET_REF, "writeConnectionSecretToRef": SECRET_REF},
        "status": READY,
    },
    "composition": composition(STEP),
    "xrd": xrd(status=fields(network=TEXT)),
    "crds": crd(
        spec=fields(size={"type": "integer", "minimum": 1}, network=TEXT) | {"required": []},
        status=fields(id=TEXT, conditions={"type": "array", "items": {"type": "object"}}),
    ),
    "observed-resources": observed(
        "net", {"managedFields": [MANAGED], "generation": 1}, spec={"size": 1}, status={"id": "n-1", **READY}
    ),
    "required-resources": config_map("m", "a", {"a": "b"}),
    "function-credentials": thing("s", "Secret", "v1", {"namespace": "a"}, data={"k": "dg=="}),
    "app.test": {
        "composition": "composition.yaml",
        "xr": XR,
        "credentials": ["function-credentials.yaml"],
        "context": {"a": 1},
        "steps": [
            {"expect": {"waiting": ["subnet", "auth"], "conditions": {"Ready": {"status": "False"}}}},
            {
                "xr": {"spec": {"size": 3}, "metadata": {"labels": {"a": "b"}}},
                "patch": {"net": {"metadata": {"generation": 2}}},
                "status": {"net": READY},
                "simulate": True,
                "expect": {"resources": {"net": {"kind": {"$matches": "T"}}}},
            },
        ],
    },
}
JUNK = [None, True, 7, "", "(", [], [None], [[]], {}, {"a": []}]
MODES = ["-x", "--simulate", "--diff", "--graph"]


def paths(value, path=()):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for name, member in members:
        yield (*path, name)
        yield from paths(member, (*path, name))


def damaged(value, path, junk):
    if not path:
        return junk
    copy = value.copy()
    copy[path[0]] = damaged(value[path[0]], path[1:], junk)
    return copy


def exit_code(files, mode):
    with tempfile.TemporaryDirectory() as name:
        saved = {role: write(Path(name), f"{role}.yaml", content) for role, content in files.items()}
        scenario, xr, subject = (saved.pop(role) for role in ("app.test", "xr", "composition"))
        flags = [f"--{role}={path}" for role, path in saved.items()]
        return run(
            *(["test", scenario] if mode == "test" else ["render", xr, subject, mode, *flags])
        ).exit_code


def test_the_undamaged_files_work():
    assert [exit_code(FILES, mode) for mode in (*MODES, "test")] == [0] * 5


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.sampled_from(list(paths(FILES))), st.sampled_from(JUNK), st.sampled_from(MODES))
def test_a_value_of_the_wrong_type_never_gives_a_traceback(path, junk, mode):
    assert exit_code(damaged(FILES, path, junk), "test" if path[0] == "app.test" else mode) in (0, 1)
