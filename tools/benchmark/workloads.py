"""What the benchmark sends: a queueing platform of any size, in both dialects, with a different XR in every call."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.data.wire.encode import encode_struct

HERE = Path(__file__).parent
TEMPLATES = {
    "jinja": (HERE / "templates/jinja/queues.yaml").read_text(),
    "go": (HERE / "templates/go/queues.yaml").read_text(),
}
KINDS = {
    "jinja": {"apiVersion": "templating.fn.crossplane.io/v1beta1", "kind": "Template"},
    "go": {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate"},
}
COMMENTS = {"jinja": "{{# {} #}}\n", "go": "{{{{/* {} */}}}}\n"}


def word(rng):
    return "".join(rng.choices("bcdfghklmnprstvz", k=rng.randint(4, 14)))


def field_set(value):
    return {f"f:{key}": field_set(member) for key, member in value.items()} if isinstance(value, dict) else {}


def live(rng, kind, key, fields, *, ready=True):
    """A managed resource with the bulk that a provider and the API server give one."""
    metadata = {
        "annotations": {"crossplane.io/composition-resource-name": key},
        "labels": {"platform": word(rng)},
    }
    applied = {
        "metadata": metadata,
        "spec": {"forProvider": fields, "providerConfigRef": {"name": "default"}},
    }
    times = {"lastTransitionTime": f"2026-03-{rng.randint(10, 28)}T10:{rng.randint(10, 59)}:00Z"}
    status = {
        "atProvider": {**fields, "id": word(rng), "arn": f"arn:aws:example:::{word(rng)}"} if ready else {},
        "conditions": [
            {"type": "Synced", "status": "True", "reason": "ReconcileSuccess", **times},
            {"type": "Ready", "status": str(ready), "reason": "Available" if ready else "Creating", **times},
        ],
    }
    managed = [
        {"manager": manager, "operation": operation, "fieldsType": "FieldsV1", "fieldsV1": field_set(owned)}
        for manager, operation, owned in (
            ("apiextensions.crossplane.io/composed/5d41", "Apply", applied),
            ("provider", "Update", {"status": status}),
        )
    ]
    stored = {
        "name": word(rng),
        "uid": word(rng),
        "generation": 1,
        "resourceVersion": str(rng.getrandbits(24)),
    }
    body = {**applied, "metadata": {**metadata, **stored, "managedFields": managed}, "status": status}
    return {"resource": {"apiVersion": "messaging.example.org/v1", "kind": kind, **body}}


def queue(rng, *, varied):
    made = {"name": word(rng) + word(rng), "fifo": rng.random() < 0.3}
    if rng.random() < 0.5:
        made["retentionSeconds"] = rng.randrange(60, 86400)
    if varied:
        made["readers"] = [
            rng.choice([{"role": word(rng)}, {"user": word(rng)}]) for _ in range(rng.randint(5, 16))
        ]
    return made


def request(rng, dialect, size, *, varied=False, key_ready=True):
    tags = {word(rng): word(rng) for _ in range(3)}
    queues = [queue(rng, varied=varied) for _ in range(size - 1)]
    spec = {"region": rng.choice(["eu-north-1", "us-west-2"]), "tags": tags, "queues": queues}
    resources = {"key": live(rng, "Key", "key", {"region": spec["region"], "tags": tags}, ready=key_ready)}
    for one in queues:
        fields = {"region": spec["region"], "keyArn": word(rng), "fifo": one["fifo"], "tags": tags}
        resources[f"queue-{one['name']}"] = live(rng, "Queue", f"queue-{one['name']}", fields)
    xr = {"apiVersion": "example.org/v1", "kind": "XQueues", "metadata": {"name": word(rng)}, "spec": spec}
    # The XR is settled, so it has the status that the template gives.
    xr["status"] = {
        "queueCount": len(queues),
        "keyArn": at(resources["key"], "resource", "status", "atProvider", "arn"),
    }
    return {
        "input": {**KINDS[dialect], "source": "Inline", "inline": {"template": TEMPLATES[dialect]}},
        "observed": {"composite": {"resource": xr}, "resources": resources},
    }


def new_template(rng, dialect, size):
    made = request(rng, dialect, size)
    # Another first line moves every other line, so no cache can help.
    made["input"]["inline"]["template"] = COMMENTS[dialect].format(word(rng)) + TEMPLATES[dialect].replace(
        "Queue\n", f"Queue #{word(rng)}\n"
    ).replace("Key\n", f"Key #{word(rng)}\n")
    return made


def with_input(**fields):
    def make(rng, dialect, size):
        made = request(rng, dialect, size)
        if dialect == "jinja":
            made["input"] = {**KINDS[dialect], **fields} if "source" in fields else made["input"] | fields
        return made

    return make


def uncreated(rng, dialect, size):
    made = request(rng, dialect, size)
    made["observed"]["resources"] = {}
    return made


def kept(rng, dialect, size):
    made = request(rng, dialect, size, key_ready=False)
    for entry in made["observed"]["resources"].values():
        entry["resource"]["spec"]["forProvider"].pop("keyArn", None)
    return made


def after_earlier_steps(rng, dialect, size):
    made = request(rng, dialect, 2)
    earlier = {word(rng) + word(rng): live(rng, "Topic", "topic", {"region": word(rng)}) for _ in range(size)}
    made["observed"]["resources"] |= earlier
    parts = ("apiVersion", "kind", "spec")
    made["desired"] = {
        "resources": {k: {"resource": {p: e["resource"][p] for p in parts}} for k, e in earlier.items()}
    }
    return made


CONFIG_MAP = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "queues", "namespace": "platform"},
    "data": {"queues.yaml": TEMPLATES["jinja"]},
}


@dataclass(frozen=True)
class Workload:
    make: Callable
    size: int
    callers: int = 1
    # Whether Go templates can do the same. If not, a peer gets the plain inline template.
    in_go: bool = True

    def requests(self, dialect, count, seed):
        rng = random.Random(seed)
        return [serialised(self.make(rng, dialect, self.size)) for _ in range(count)]


def serialised(data):
    message = messages.Request(input=encode_struct(data["input"]))
    message.meta.capabilities.extend(
        filter(None, fnv1.Capability.values())
    )  # As Crossplane v2.2 and later do.
    message.observed.composite.resource = encode_struct(data["observed"]["composite"]["resource"])
    for state in ("observed", "desired"):
        for key, entry in data.get(state, {"resources": {}})["resources"].items():
            getattr(message, state).resources[key].resource = encode_struct(entry["resource"])
    return message.SerializeToString()


WORKLOADS = {
    **{f"{size} resources": Workload(request, size) for size in (2, 20, 200, 2000)},
    "8 callers": Workload(request, 20, callers=8),
    "100 callers": Workload(request, 20, callers=100),
    "new template": Workload(new_template, 20),
    "changing shapes": Workload(lambda *args: request(*args, varied=True), 20),
    "after 200 from earlier steps": Workload(after_earlier_steps, 200),
    "folder source": Workload(
        with_input(source="FileSystem", fileSystem={"dirPath": "jinja"}), 20, in_go=False
    ),
    "ConfigMap source": Workload(
        with_input(source="ConfigMap", configMap={"namespace": "platform", "name": "queues"}), 20, in_go=False
    ),
    "debug on": Workload(with_input(debug=True), 20, in_go=False),
    "usages on": Workload(with_input(usages=True), 20, in_go=False),
    "all waiting": Workload(uncreated, 20, in_go=False),
    "all in an outage": Workload(lambda *args: request(*args, key_ready=False), 20, in_go=False),
    "all kept": Workload(kept, 20, in_go=False),
}
