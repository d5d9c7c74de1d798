"""Calls the function as Crossplane does. Requests and responses are protobuf JSON, as plain data."""

import base64
import json
from dataclasses import dataclass

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google._upb import _message
from google.protobuf import json_format
from google.protobuf.message import DecodeError

from fn_templating.function.function import Function
from fn_templating.function.outcome import Outcome
from fn_templating.function.settings import Settings

API = "example.org/v1"
OURS = "templating.fn.crossplane.io"
GO = "gotemplating.fn.crossplane.io"
ENVIRONMENT = "apiextensions.crossplane.io/environment"
XR = {"apiVersion": API, "kind": "XApp", "metadata": {"name": "shop", "uid": "uid-1"}}

_MOST_CALLS = 6
_CAPABILITIES = ("CAPABILITIES", "REQUIRED_RESOURCES", "CREDENTIALS", "CONDITIONS", "REQUIRED_SCHEMAS")

# The first Function raises the recursion limit, which Hypothesis does not allow during a test.
Function()


def jinja(template=None, **fields):
    """A step's input."""
    source = {} if template is None else {"inline": {"template": template}}
    return {"apiVersion": f"{OURS}/v1beta1", "kind": "Template", **source, **fields}


def go(template=None, **fields):
    source = {} if template is None else {"source": "Inline", "inline": {"template": template}}
    return {"apiVersion": f"{GO}/v1beta1", "kind": "GoTemplate", **source, **fields}


def doc(key, body="", kind="Thing", api=API, **directives):
    """One document of a Jinja template, with body on line 5. Each keyword is an annotation of ours."""
    named = {"name": key, **directives} if key is not None else directives
    pairs = ", ".join(f"{OURS}/{name.replace('_', '-')}: {value}" for name, value in named.items())
    metadata = f"metadata: {{annotations: {{{pairs} }} }}" if named else ""
    return f"---\napiVersion: {api}\nkind: {kind}\n{metadata}\n{body}\n"


def go_doc(key, body="", kind="Thing", api=API):
    """One document of a Go template, with body on line 7."""
    metadata = f"metadata:\n  annotations:\n    {GO}/composition-resource-name: {key}"
    return f"---\napiVersion: {api}\nkind: {kind}\n{metadata}\n{body}\n"


def status_doc(body):
    return f"---\napiVersion: {API}\nkind: XApp\nstatus: {body}\n"


def meta_doc(kind, body, group=OURS):
    return f"---\napiVersion: meta.{group}/v1alpha1\nkind: {kind}\n{body}\n"


def thing(kind="Thing", api=API, **fields):
    return {"apiVersion": api, "kind": kind, **fields}


def ready(**status):
    """An observed resource that is ready."""
    return thing(status={**status, "conditions": [{"type": "Ready", "status": "True"}]})


def unready(**status):
    return thing(status={**status, "conditions": [{"type": "Ready", "status": "False"}]})


def b64(text):
    return base64.b64encode(text if isinstance(text, bytes) else text.encode()).decode()


def request(
    given,
    spec=None,
    *,
    xr=None,
    observed=None,
    connections=None,
    desired=None,
    desired_status=None,
    context=None,
    credentials=None,
    operation=False,
):
    """given is an input, or the text of a Jinja template. Objects are Things unless they say otherwise."""
    built = {"meta": {"tag": "tag"}, "input": jinja(given) if isinstance(given, str) else given}
    if not operation:
        resources = {key: {"resource": thing() | fields} for key, fields in (observed or {}).items()}
        for key, details in (connections or {}).items():
            resources[key]["connectionDetails"] = _encoded(details)
        composite = XR | {"spec": spec or {}} | (xr or {})
        built["observed"] = {"composite": {"resource": composite}, "resources": resources}
    built["desired"] = {"resources": {key: {"resource": thing() | f} for key, f in (desired or {}).items()}}
    if desired_status is not None:
        built["desired"]["composite"] = {"resource": {"status": desired_status}}
    if context is not None:
        built["context"] = context
    if credentials:
        built["credentials"] = {n: {"credentialData": {"data": _encoded(d)}} for n, d in credentials.items()}
    return built


@dataclass
class Reply:
    request: dict
    response: dict
    outcome: Outcome

    def results(self, severity):
        found = self.response.get("results", [])
        return [result.get("message", "") for result in found if result["severity"] == f"SEVERITY_{severity}"]

    @property
    def fatal(self):
        """The message of the one fatal result, which must have left the desired state as it came."""
        messages = self.results("FATAL")
        assert len(messages) == 1, f"expected one fatal result in {self.response}"
        assert not self.outcome.fault.is_internal, repr(self.outcome.fault.__cause__)
        assert _pruned(self.response.get("desired", {})) == _pruned(self.request.get("desired", {}))
        return messages[0]

    @property
    def ok(self):
        """The response, which must have no fatal result."""
        fault = self.outcome.fault
        assert fault is None, f"{fault} {fault.__cause__!r}"
        return self.response

    @property
    def warnings(self):
        return self.results("WARNING")

    @property
    def resources(self):
        return {key: entry.get("resource") for key, entry in self._entries.items()}

    @property
    def keys(self):
        return sorted(self._entries)

    @property
    def readiness(self):
        """True, False, or None where the response does not say."""
        return {key: _readiness(entry) for key, entry in self._entries.items()}

    @property
    def composite(self):
        return self.ok.get("desired", {}).get("composite", {})

    @property
    def xr_readiness(self):
        return _readiness(self.composite)

    @property
    def status(self):
        return self.composite.get("resource", {}).get("status")

    @property
    def context(self):
        return self.ok.get("context", {})

    @property
    def conditions(self):
        return {condition["type"]: condition for condition in self.ok.get("conditions", [])}

    @property
    def waiting(self):
        """What the Rendered condition says is waiting, or None if it says that nothing is."""
        rendered = self.conditions["Rendered"]
        if (rendered["status"], rendered["reason"]) == ("STATUS_CONDITION_TRUE", "Complete"):
            return None
        assert (rendered["status"], rendered["reason"]) == ("STATUS_CONDITION_FALSE", "Waiting")
        assert self.xr_readiness is False
        return rendered["message"]

    @property
    def holding(self):
        """What the Rendered condition says is held while nothing waits."""
        rendered = self.conditions["Rendered"]
        assert (rendered["status"], rendered["reason"]) == ("STATUS_CONDITION_FALSE", "Holding")
        assert self.xr_readiness is not False
        return rendered["message"]

    @property
    def ttl(self):
        return float(self.response.get("meta", {}).get("ttl", "0s").removesuffix("s"))

    @property
    def said(self):
        """Everything that people will read: results, conditions and the debug report."""
        status = self.response.get("desired", {}).get("composite", {}).get("resource", {}).get("status") or {}
        parts = [self.response.get("results"), self.response.get("conditions"), status.get("debug")]
        return json.dumps(parts, ensure_ascii=False)

    @property
    def _entries(self):
        return self.ok.get("desired", {}).get("resources", {})


def call(sent, settings=None):
    """One call, with no requirements loop."""
    message = json_format.ParseDict(sent, fnv1.RunFunctionRequest(), max_recursion_depth=5000)
    outcome = Function(settings or Settings()).run(message.SerializeToString())
    return Reply(sent, read_response(outcome.response), outcome)


def read_response(wire):
    try:
        message = fnv1.RunFunctionResponse.FromString(wire)
    except DecodeError:
        # Crossplane reads deeper messages than Python does. The function itself must not need this switch.
        _message.SetAllowOversizeProtos(True)
        try:
            message = fnv1.RunFunctionResponse.FromString(wire)
        finally:
            _message.SetAllowOversizeProtos(False)
    return json_format.MessageToDict(message)


def settle(sent, *, cluster=(), schema=None, version="v2", settings=None):
    """Call until the requirements stop changing, as Crossplane v1, v2 or v2.2 does."""
    if version == "v2.2":
        sent = sent | {"meta": {"tag": "tag", "capabilities": [f"CAPABILITY_{c}" for c in _CAPABILITIES]}}
    fields = {"extraResources": "extraResources"} | (
        {} if version == "v1" else {"resources": "requiredResources"}
    )
    asked, again = None, sent
    for _ in range(_MOST_CALLS):
        reply = call(again, settings)
        if reply.outcome.fault or reply.response.get("requirements") == asked:
            return reply
        asked = reply.response.get("requirements")
        again = sent | {"context": reply.context}
        for question, answer in fields.items():
            again[answer] = sent.get(answer, {}) | {
                key: {
                    "items": [{"resource": found} for found in cluster if _selects(selector, found, version)]
                }
                for key, selector in (asked or {}).get(question, {}).items()
            }
        if version == "v2.2":
            known = {} if schema is None else {"openapiV3": schema}
            again["requiredSchemas"] = dict.fromkeys((asked or {}).get("schemas", {}), known)
    raise AssertionError(f"the requirements still changed after {_MOST_CALLS} calls")


def run(given, spec=None, *, cluster=(), schema=None, version="v2", settings=None, **state):
    """One step, or a list of them, and the last reply. A step may be a callable that edits a request in place."""
    sent, reply = request({}, spec, **state), None
    for step in given if isinstance(given, list) else [given]:
        if callable(step):
            step(sent)
            continue
        sent["input"] = jinja(step) if isinstance(step, str) else step
        reply = settle(sent, cluster=cluster, schema=schema, version=version, settings=settings)
        if reply.outcome.fault:
            break
        passed_on = {"desired": reply.response.get("desired", {}), "context": reply.context}
        sent = sent | json.loads(json.dumps(passed_on))
    return reply


def spec_of(body, spec=None, **state):
    """The spec that a document gets from this text, which starts on line 5."""
    return run(doc("a", body), spec, **state).resources["a"].get("spec")


def typed(value):
    """For comparisons in which True is not 1."""
    if isinstance(value, dict):
        return {key: typed(member) for key, member in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return ("boolean", value) if isinstance(value, bool) else value


def _selects(selector, found, version):
    metadata = found.get("metadata", {})
    namespace = None if version == "v1" else selector.get("namespace")
    if (selector["apiVersion"], selector["kind"]) != (found["apiVersion"], found["kind"]):
        return False
    if "matchName" in selector:
        return (selector["matchName"], namespace or None) == (metadata["name"], metadata.get("namespace"))
    labels = selector.get("matchLabels", {}).get("labels", {})
    in_namespace = not namespace or namespace == metadata.get("namespace")
    return in_namespace and labels.items() <= metadata.get("labels", {}).items()


def _encoded(details):
    return {name: b64(value) for name, value in details.items()}


def _readiness(entry):
    return {"READY_TRUE": True, "READY_FALSE": False}.get(entry.get("ready"))


def _pruned(desired):
    return {name: part for name, part in desired.items() if part}
