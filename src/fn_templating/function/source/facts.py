"""What the function asks Crossplane for its own use: schemas, and the steps that follow this one.

Each question costs a call, so callers ask only when the answer can change the response. Templates see no answer.
"""

import re
import time
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.kube.schemas import PRESERVES_UNKNOWN, status_schema
from fn_templating.data.nested import at
from fn_templating.data.values.data import to_json_text
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import type_of
from fn_templating.function.request import Request
from fn_templating.function.source.requirements import MOST_ROUNDS, Selector, write_selector

# A question's key spells the question out, so an answer is enough to ask it again.
_PREFIX = "templating.fn.crossplane.io/fact "
_SCHEMA, _XRD, _REVISION = "schema", "CompositeResourceDefinition", "CompositionRevision"
# Never asked for. A simulator, which has no revisions, gives the pipeline under this key.
PIPELINE_KEY = f"{_PREFIX}pipeline"

_CROSSPLANE_API = "apiextensions.crossplane.io/v1"
_PATCH_AND_TRANSFORM = "pt.fn.crossplane.io/"
# Functions that change neither the XR's status nor a resource's fields.
_BYSTANDERS = re.compile("auto-ready|environment-configs|extra-resources|sequencer")
# How long a schema is believed. Arbitrary: an upgrade seldom changes what is read of it.
_SCHEMA_SECONDS = 600
# Stands for each field that Crossplane adds to an XR's spec. They all refuse a null, and the deepest map among them
# is crossplane.compositionSelector.matchLabels.
_CROSSPLANES_FIELD = {
    "type": "object",
    "additionalProperties": {"type": "object", "additionalProperties": {"type": "object"}},
}


class LaterSteps(NamedTuple):
    """What is known of the steps that follow this one in the pipeline."""

    # Whether this function runs again, and so can look at the final state itself.
    has_ours: bool = False
    # Whether some function follows that could do anything.
    has_unknown: bool = False
    # The inputs of function-patch-and-transform, which names all that it changes.
    patches: str = ""
    # Whether a function ran before this step that could have copied the XR's data into the environment.
    follows_unknown: bool = False
    # The names of the steps that follow.
    names: tuple[str, ...] = ()
    # Whether the pipeline was read, and this step found in it.
    is_known: bool = False
    # Whether this is certainly the last step of ours. If two steps have one input, neither this nor has_ours is true.
    is_our_last: bool = False

    def may_change(self, name: str) -> bool:
        return self.has_unknown or name in self.patches


_later_steps: Cache[tuple[str, str], LaterSteps] = Cache(limits.MIB // 2)
_schemas: Cache[tuple[str, bool, int], bytes] = Cache(4 * limits.MIB)


def schema_period() -> int:
    """Part of the key of whatever is remembered of a schema, so that it expires."""
    return int(time.monotonic() // _SCHEMA_SECONDS)


class Facts:
    """Asks Crossplane the function's own questions, and holds the answers that have come.

    A method whose question has no answer yet gives None, and makes `is_pending` true. The response then asks the
    question, and does its best without the answer.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._answers: dict[str, list[bytes]] = {}
        self._pending: set[str] = set()
        # Crossplane allows few rounds, and the template's own lookups come first.
        self.may_ask = True
        # How many rounds the step may have used without noting them.
        self.rounds_before = 0
        message = request.message
        if message.extra_resources:
            for key in [key for key in message.extra_resources if key.startswith(_PREFIX)]:
                self._answers[key] = [item.resource for item in message.extra_resources[key].items]
                del message.extra_resources[key]
        if message.required_schemas:
            for key in [key for key in message.required_schemas if key.startswith(_PREFIX)]:
                self._answers[key] = [message.required_schemas[key].openapi_v3]
                del message.required_schemas[key]

    def share_answers(self, other: "Facts") -> None:
        """Use the answers of another run. They were taken out of the request, so a copy of it lacks them."""
        self._answers = other._answers

    @property
    def is_simulated(self) -> bool:
        return PIPELINE_KEY in self._answers

    @property
    def may_remember(self) -> bool:
        """Whether calls may share what they learn. A simulator can give the same XR another schema on each run."""
        return self._request.is_stored and not self.is_simulated

    @property
    def is_pending(self) -> bool:
        return bool(self._pending)

    @property
    def rounds(self) -> int:
        return at(self._request.own_entry, "rounds") or self.rounds_before

    def _asked_before(self) -> list[str]:
        return at(self._request.own_entry, "facts") or []

    def _ask(self, *words: object) -> list[RequestMap] | None:
        """Give the answer to a question, or else None. It is then asked, unless that was tried or no round is left."""
        key = _PREFIX + " ".join(map(str, words))
        if key in self._answers:
            return [RequestMap(wire) for wire in self._answers[key] if wire]
        if self.may_ask and self.rounds < MOST_ROUNDS and key not in self._asked_before():
            self._pending.add(key)
        return None

    def asked(self) -> list[str]:
        """The keys to ask for. They include all earlier ones, since any change makes Crossplane call once more."""
        return sorted({*self._answers, *self._pending, *self._asked_before()} - {PIPELINE_KEY})

    def write(self, response: Message) -> None:
        for key in self.asked() if self._answers or self._pending or self._request.own_entry else ():
            what, _, which = key.removeprefix(_PREFIX).partition(" ")
            if what == _SCHEMA:
                wanted = response.requirements.schemas[key]
                wanted.api_version, _, wanted.kind = which.partition(" ")
            else:
                # Every version answers this field, and none answers it ahead of the question.
                selector = Selector(_CROSSPLANE_API, what, None, which or None)
                write_selector(response.requirements.extra_resources[key], selector)

    @property
    def has_schemas(self) -> bool:
        return self._request.can(fnv1.CAPABILITY_REQUIRED_SCHEMAS)

    def schema_of(self, api_version: str, kind: str) -> RequestMap | None:
        """A composed kind's schema, if it can be had."""
        key = f"{api_version} {kind}", self.has_schemas, schema_period()
        wire = _schemas.get(key) if self.may_remember else None
        if wire is None:
            wire = (
                self._published_schema(api_version, kind)
                if self.has_schemas
                else self._xr_schema(api_version, kind)
            )
            if wire is not None and self.may_remember:
                _schemas.put(key, wire, 200 + len(wire))
        return RequestMap(wire) if wire else None

    def _published_schema(self, api_version: str, kind: str) -> bytes | None:
        found = self._ask(_SCHEMA, api_version, kind)
        return found[0].wire if found else None

    def _xr_schema(self, api_version: str, kind: str) -> bytes | None:
        """The schema that an XRD gives this kind, or empty bytes if none does.

        Before v2.2 that is the only source. To read one CRD, Crossplane would keep a copy of them all.
        """
        group, _, version = api_version.partition("/")
        answer = self._ask(_XRD, _xrd_name(group, kind)) if self._request.is_stored else None
        if answer is None:
            return None
        spec = at(_declared(_among(answer, group, kind), version), "properties", "spec")
        if not isinstance(spec, dict) or at(spec, PRESERVES_UNKNOWN):
            return b""
        spec = {**spec, "additionalProperties": _CROSSPLANES_FIELD}
        return encode_struct({"type": "object", "required": ["spec"], "properties": {"spec": spec}})

    def status_schema(self) -> Any:
        """The schema of the XR's status. It is None while lookups are under way, since they may yet change the
        status.
        """
        api_version, kind = type_of(self._request.xr)
        if not api_version or not kind or not self.may_ask:
            return None
        if self.has_schemas:
            found = self._ask(_SCHEMA, api_version, kind)
            return at(found[0], "properties", "status") if found else None
        group, _, version = api_version.partition("/")
        declared = _declared(self._xrd(group, kind), version)
        return None if declared is None else status_schema(at(declared, "properties", "status"))

    def _xrd(self, group: str, kind: str) -> RequestMap | None:
        """Find the XR's own XRD. If the guess at its name fails, all are listed."""
        answer = self._ask(_XRD, _xrd_name(group, kind))
        if answer is None:
            return None
        return _among(answer, group, kind) or _among(self._ask(_XRD) or [], group, kind)

    def later_steps(self) -> LaterSteps:
        """Find out what follows this step. If the pipeline cannot be read, this step is taken for the last."""
        request = self._request
        if self.is_simulated:
            return _after(request, RequestMap(self._answers[PIPELINE_KEY][0]))
        if (name := request.revision_name) is None:
            return LaterSteps()
        # A revision's pipeline never changes, and its name holds a hash of it.
        key = name, request.input_digest
        later = _later_steps.get(key) if request.is_stored else None
        if later is None and (found := self._ask(_REVISION, name)):
            later = _after(request, found[0])
            _later_steps.put(key, later, 500 + 100 * len(later.names) + len(later.patches))
        return later or LaterSteps()


def _xrd_name(group: str, kind: str) -> str:
    """Guess an XRD's name. It has the kind's plural, which no request gives."""
    return f"{_plural(kind.lower())}.{group}"


def _among(xrds: list[RequestMap], group: str, kind: str) -> RequestMap | None:
    for xrd in xrds:
        if (at(xrd, "spec", "group"), at(xrd, "spec", "names", "kind")) == (group, kind):
            return xrd
    return None


def _declared(xrd: RequestMap | None, version: str) -> Any:
    """The schema that an XRD declares for a version, or None if it has no such version."""
    versions = at(xrd, "spec", "versions")
    for one in versions if isinstance(versions, list) else ():
        if at(one, "name") == version:
            return at(one, "schema", "openAPIV3Schema") or {}
    return None


def _plural(word: str) -> str:
    if re.search("[^aeiou]y$", word):
        return f"{word[:-1]}ies"
    return f"{word}es" if word.endswith(("s", "x", "z", "ch", "sh")) else f"{word}s"


def _after(request: Request, revision: RequestMap) -> LaterSteps:
    """Read from a Composition revision what follows this step.

    A request does not name its step, so it is found by its input. If several steps have that input, the answer holds
    whichever of them this is.
    """
    steps, given = at(revision, "spec", "pipeline") or [], RequestMap(request.message.input)
    functions = [str(at(step, "functionRef", "name")) for step in steps]
    alike = [position for position, step in enumerate(steps) if given == (at(step, "input") or {})]
    # Many functions take no input, as a Go step with a default source does.
    own = [position for position in alike if given or not _BYSTANDERS.search(functions[position])]
    if not own:
        return LaterSteps()
    later = LaterSteps(
        is_known=True,
        is_our_last=functions[own[0]] not in functions[own[0] + 1 :],
        names=tuple(str(at(step, "step")) for step in steps[own[0] + 1 :]),
        has_ours=all(functions[position] in functions[own[-1] + 1 :] for position in own),
        follows_unknown=any(
            one != functions[own[0]] and not _BYSTANDERS.search(one) for one in functions[: own[-1]]
        ),
    )
    for step, function in zip(steps[own[0] + 1 :], functions[own[0] + 1 :], strict=True):
        if function == functions[own[0]]:
            continue
        if str(at(step, "input", "apiVersion")).startswith(_PATCH_AND_TRANSFORM):
            later = later._replace(patches=later.patches + to_json_text(step["input"]))
        elif not _BYSTANDERS.search(function):
            later = later._replace(has_unknown=True)
    return later
