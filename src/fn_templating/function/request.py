"""One request, as every stage reads it."""

import hashlib
from functools import cached_property
from typing import Any

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.nested import at
from fn_templating.data.values.data import to_json_text
from fn_templating.data.wire.decode import Origin, RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.data.wire.search import condition_status, differing_keys, may_mention
from fn_templating.function.notes import CONTEXT_KEY, NO_NOTES, SECRET_CONTEXT, WRITTEN_ENVIRONMENT, Notes
from fn_templating.function.seal import opened

ENVIRONMENT_KEY = "apiextensions.crossplane.io/environment"
CLAIM_NAMESPACE = "crossplane.io/claim-namespace"

_UNDO_KEY = "templating.fn.crossplane.io/undo"

_XR, _CONTEXT = Origin("xr"), Origin("context")
_digests: Cache[bytes, str] = Cache(limits.MIB)


class Request:
    """A request, with the XR and the context ready to read, and with our own notes taken out of the context."""

    def __init__(self, message: Message, as_observed: Message = None) -> None:
        """A step that runs again gets a changed copy of the request as `message`.

        `as_observed` is then the observed state of the real request, which is needed to decrypt the notes.
        """
        self.message = message
        self._as_observed = as_observed
        # An Operation's request has no XR.
        xr_wire = message.observed.composite.resource
        self.is_operation = not xr_wire
        self.xr = RequestMap(xr_wire, _XR)
        self.xr_for_templates = self.xr
        self.context = RequestMap(message.context, _CONTEXT)
        # What earlier steps noted, as they wrote it, and what this step noted on its previous call.
        self.earlier_entries: list[Any] = []
        self.own_entry: Any = None
        # The names in earlier notes that are secret.
        self.secret_names: list[str] = []
        # The fields of the context that steps of ours computed from secrets.
        self.secret_context: set[tuple[str, ...]] = set()
        # The keys of the environment that steps of ours set, for an XR that has a tenant.
        self.written_environment: set[str] = set()

    def read_notes(self) -> Notes:
        """Take our notes out of the context, and return those of the last step before this one.

        When Crossplane calls a step again with answers, it gives the step its own last context. So the last entry
        may be this step's own, and is then put in `own_entry`.
        """
        entries = self.context.peek(CONTEXT_KEY) if self.message.context else None
        if entries is None:
            return NO_NOTES
        if _UNDO_KEY in self.context:
            self._undo()
        rest = {key: value for key, value in self.context.items() if key != CONTEXT_KEY}
        self.context = RequestMap(encode_struct(rest), _CONTEXT)
        self.earlier_entries = list(entries) if isinstance(entries, list) else [entries]
        for entry in self.earlier_entries:
            self.secret_context.update(map(tuple, at(entry, SECRET_CONTEXT) or ()))
            self.written_environment.update(at(entry, WRITTEN_ENVIRONMENT) or ())
        observed = self.message.observed if self._as_observed is None else self._as_observed
        if self.earlier_entries and at(self.earlier_entries[-1], "step") == self.step_id:
            self.own_entry = opened(self.earlier_entries.pop(), observed)
        if not self.earlier_entries:
            return NO_NOTES
        last = opened(self.earlier_entries[-1], observed)
        self.secret_names += at(last, "secretNames") or ()
        return Notes.from_data(last)

    def with_undo(self, changed: dict[str, Any]) -> dict[str, Any]:
        """Add to a changed context what it takes to undo the changes. A response that asks a question needs this.

        If Crossplane calls again, it gives that context back, and the template must not find it changed already. But
        a caller that does not call again passes the context on, so the changes cannot simply be left out.
        """
        encoded = RequestMap(encode_struct(changed))
        replaced = {key: self.context[key] for key in differing_keys(self.context, encoded)}
        added = sorted(key for key in changed if key not in self.context)
        return {**changed, _UNDO_KEY: {"step": self.step_id, "replaced": replaced, "added": added}}

    def _undo(self) -> None:
        """Undo this step's changes to the context. The message is changed too, since later runs start from it."""
        context = {**self.context}
        undo = context.pop(_UNDO_KEY)
        if at(undo, "step") == self.step_id:
            context = {key: value for key, value in context.items() if key not in undo["added"]}
            context.update(undo["replaced"].items())
        self.message.context = encode_struct(context)
        self.context = RequestMap(self.message.context, _CONTEXT)

    @property
    def input_digest(self) -> str:
        """A digest of the input's content rather than its bytes, since its keys can come in any order."""
        wire = self.message.input
        if (digest := _digests.get(wire)) is None:
            digest = hashlib.sha256(to_json_text(RequestMap(wire)).encode()).hexdigest()
            _digests.put(wire, digest, 200 + len(wire))
        return digest

    @property
    def step_id(self) -> str:
        """A name that is the same on each call of one step. No request names its step, so it is made from the input."""
        return f"{self.input_digest[:16]}-{len(self.message.desired.resources)}"

    @property
    def follows_a_step(self) -> bool:
        desired = self.message.desired
        return bool(desired.resources or desired.composite.resource or self.context or self.earlier_entries)

    @cached_property
    def desired(self) -> dict[str, RequestMap]:
        entries = self.message.desired.resources
        return {key: RequestMap(entries[key].resource) for key in sorted(entries)}

    @property
    def namespace(self) -> str | None:
        namespace = at(self.xr, "metadata", "namespace")
        return namespace if namespace and isinstance(namespace, str) else None

    @property
    def tenant_namespace(self) -> str | None:
        """The namespace of whoever writes the XR's spec: the XR's own, or else that of its claim.

        An XR that another composes gets its spec from the same claim. Only a label says so.
        """
        namespace = (
            self.namespace
            or at(self.xr, "spec", "claimRef", "namespace")
            or at(self.xr, "metadata", "labels", CLAIM_NAMESPACE)
        )
        return namespace if namespace and isinstance(namespace, str) else None

    @property
    def is_legacy(self) -> bool:
        """Whether the XR is of Crossplane v1's style."""
        return self.namespace is None and at(self.xr, "spec", "crossplane") is None

    @property
    def is_stored(self) -> bool:
        """Whether the XR comes from an API server, rather than from a file."""
        return may_mention(self.xr, "resourceVersion") and bool(at(self.xr, "metadata", "resourceVersion"))

    @property
    def revision_name(self) -> str | None:
        if not may_mention(self.xr, "compositionRevisionRef"):
            return None
        machinery = at(self.xr, "spec", "crossplane") or at(self.xr, "spec")
        name = at(machinery, "compositionRevisionRef", "name")
        return name if name and isinstance(name, str) else None

    @cached_property
    def xr_is_ready(self) -> bool:
        return condition_status(self.xr, "Ready") == "True"

    def can(self, capability: int) -> bool:
        """Whether Crossplane lists a capability. Older versions list none, whatever they can do."""
        return capability in self.message.meta.capabilities
