"""Asking Crossplane for objects. It answers by calling again, until the same things are asked twice."""

import hashlib
import json
from collections.abc import Callable
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import type_of
from fn_templating.errors import Fault
from fn_templating.function.request import Request

# Crossplane gives up after six calls.
MOST_ROUNDS = 5
_SOURCE_HINT = (
    "the ConfigMap source took one of them: declare it under the step's requirements.requiredResources"
)


class Selector(NamedTuple):
    """The objects to ask for: those of one kind, by name or by labels."""

    api_version: str
    kind: str
    namespace: str | None
    name: str | None = None
    labels: tuple[tuple[str, str], ...] = ()

    @property
    def key(self) -> str:
        """The key to ask under. Each selector has its own, since Crossplane may answer an older question under a
        reused key.
        """
        return f"{self.kind.lower()}-{hashlib.sha256(json.dumps(self).encode()).hexdigest()[:16]}"

    def matches(self, thing: RequestMap) -> bool:
        metadata = at(thing, "metadata")
        return (
            type_of(thing) == (self.api_version, self.kind)
            and at(metadata, "namespace") == self.namespace
            and self.name in (None, at(metadata, "name"))
            and all(at(metadata, "labels", label) == value for label, value in self.labels)
        )

    def __str__(self) -> str:
        if self.name is not None:
            return (
                f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"
            )
        labels = ",".join(f"{label}={value}" for label, value in self.labels)
        return f"{self.kind} with {labels}" + (f" in {self.namespace}" if self.namespace else "")


class Requirements:
    """What one call asks Crossplane for, and what Crossplane has answered so far."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._selectors: dict[str, Selector] = {}
        self.source_took_a_round = False
        self.unanswered: dict[str, Selector] = {}
        # What the template asks for outside the namespace of the XR or its claim, each with its lineno or 0.
        self.in_other_namespaces: set[tuple[Selector, int]] = set()

    def note_namespace(self, selector: Selector, lineno: Callable[[], int | None] = int) -> None:
        """Note a selector that reaches outside the XR's namespace, so that the choice of it can be checked.

        Labels with no namespace search everywhere. A name with no namespace finds only a cluster-scoped object.
        """
        if self._request.tenant_namespace not in (None, selector.namespace) and (
            selector.namespace or not selector.name
        ):
            self.in_other_namespaces.add((selector, lineno() or 0))

    def selectors(self) -> list[Selector]:
        return list(self._selectors.values())

    def answers(self) -> list[bytes]:
        fields = self._request.message.extra_resources, self._request.message.required_resources
        return [item.resource for field in fields for answer in field.values() for item in answer.items]

    def _is_asked_the_old_way(self, selector: Selector) -> bool:
        """Whether to ask in `extra_resources`, which is the only field that Crossplane v1 reads.

        A name in a namespace is never asked for there, since v1 would ignore the namespace and answer "not found".
        """
        needs_v2 = selector.name is not None and selector.namespace is not None
        return not needs_v2 and not self._request.can(fnv1.CAPABILITY_REQUIRED_RESOURCES)

    def _asked_before(self) -> Any:
        return at(self._request.own_entry, "asked") or {}

    def _every(self) -> dict[str, Selector]:
        """This call's selectors and the last call's. Asking for less would cost a call, and apply a Context twice."""
        if self._request.own_entry is None:
            return self._selectors
        return {
            key: Selector(*json.loads(text)) for key, text in self._asked_before().items()
        } | self._selectors

    def fetch(self, selector: Selector) -> list[bytes] | None:
        """The matching objects by namespace and name, or None if Crossplane has not answered yet."""
        key = selector.key
        self._selectors[key] = selector
        message = self._request.message
        answers = message.required_resources if key in message.required_resources else message.extra_resources
        if key not in answers:
            if key in self._asked_before():
                raise _never_answered(selector)
            self.unanswered[key] = selector
            return None
        found = []
        for item in answers[key].items:
            metadata = at(RequestMap(item.resource), "metadata")
            namespace = at(metadata, "namespace") or ""
            # v1 and older CLIs search every namespace.
            if selector.namespace in (None, namespace) or not namespace:
                found.append((namespace, at(metadata, "name") or "", item.resource))
        return [wire for _, _, wire in sorted(found)]

    def declared(self, selector: Selector) -> list[bytes]:
        """The matching objects that the step's own `requirements` brought, with no need to ask."""
        answers, found = self._request.message.required_resources, {}
        if selector.key in answers or selector.key in self._asked_before():
            return []
        for key in answers:
            for item in answers[key].items:
                if selector.matches(thing := RequestMap(item.resource)):
                    found[at(thing, "metadata", "name")] = item.resource
        return [found[name] for name in sorted(found)]

    @property
    def will_be_answered(self) -> bool:
        """Whether Crossplane is known to call again, and so to throw away a response that asks for something new."""
        request = self._request
        # Only the controller of v2 writes this field.
        is_v2 = at(request.xr, "spec", "crossplane", "compositionRevisionRef") is not None
        return is_v2 or request.can(fnv1.CAPABILITY_REQUIRED_RESOURCES)

    def note_for_next_call(self) -> dict[str, Any]:
        rounds = (at(self._request.own_entry, "rounds") or 0) + 1
        if rounds > MOST_ROUNDS:
            raise Fault(
                f"lookups that depend on each other pass Crossplane's limit of {MOST_ROUNDS} rounds",
                hint=_SOURCE_HINT if self.source_took_a_round else None,
            )
        return {
            "asked": {key: json.dumps(selector) for key, selector in self._every().items()},
            "rounds": rounds,
        }

    def write(self, response: Message) -> None:
        """Put every selector in the response. With none the field stays unset, since an empty one costs another
        call.
        """
        for key, selector in self._every().items():
            asked = response.requirements
            wanted = (asked.extra_resources if self._is_asked_the_old_way(selector) else asked.resources)[key]
            write_selector(wanted, selector)


def _never_answered(selector: Selector) -> Fault:
    hint = "it needs to be v1.15 or later"
    if selector.name and selector.namespace:
        hint = "Crossplane v1 cannot fetch a namespaced object by name: select it by labels"
    return Fault(f"Crossplane did not answer the request for {selector}", hint=hint)


def write_selector(message: Message, selector: Selector) -> None:
    message.api_version, message.kind = selector.api_version, selector.kind
    if selector.namespace:
        message.namespace = selector.namespace
    if selector.name:
        message.match_name = selector.name
    else:
        message.match_labels.SetInParent()
        message.match_labels.labels.update(selector.labels)
