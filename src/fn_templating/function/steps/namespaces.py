"""Keeping a namespaced XR from choosing which other namespace is read.

Crossplane may read every Secret in the cluster, so `lookup(..., namespace=xr.spec.namespace)` would let one tenant
read another's. When a step asks for another namespace, it runs again with other words in the XR. If it then asks for
a namespace that the author did not write either, the XR chose it.
"""

import fnmatch
import hashlib
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.nested import at
from fn_templating.data.wire import messages
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.data.wire.messages import Message
from fn_templating.errors import Fault
from fn_templating.function.input import Input
from fn_templating.function.response.names import leaves
from fn_templating.function.response.own_words import WORD, OwnWords
from fn_templating.function.source.requirements import Selector
from fn_templating.function.steps import stand_ins
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.run import run_again

# What the API server decides, rather than whoever writes the XR.
_FIXED = ("apiVersion", "kind")
_FIXED_METADATA = ("namespace", "uid", "resourceVersion", "managedFields")

# Digests of what was found to be the author's choice, so that only the first call for a version of an XR pays.
_approved: Cache[bytes, bool] = Cache(limits.MIB)
_APPROVAL_BYTES = 200


class ForeignNamespace(Fault):
    """Its message quotes nothing from the request."""


class _Place(NamedTuple):
    lineno: int
    kind: str
    # Empty for a search of every namespace.
    namespace: str


def check_namespaces(step: Input, call: Call) -> None:
    asked = {
        (selector, lineno)
        for selector, lineno in call.requirements.in_other_namespaces
        if not any(fnmatch.fnmatchcase(selector.namespace or "", one) for one in step.lookup_namespaces)
    }
    if not asked or _approved.get(digest := _digest(call, asked)):
        return
    if chosen := _Probe({selector.namespace or "" for selector, _ in asked}, step, call).chosen_by_the_xr():
        raise ForeignNamespace(
            "the namespace to look in comes from the XR's data, and is not the XR's own",
            hint="if whoever writes the XR may read there, list it under lookupNamespaces in the input",
            lineno=min(chosen).lineno,
        )
    _approved.put(digest, True, _APPROVAL_BYTES)


def _digest(call: Call, asked: set[tuple[Selector, int]]) -> bytes:
    request, metadata = call.request, at(call.request.xr, "metadata")
    # The same XR comes as other bytes each time, since Go encodes maps in any order.
    version = [at(metadata, name) for name in ("uid", "resourceVersion")]
    parts = (
        version if all(version) else encode_struct(request.xr),
        request.input_digest,
        sorted(map(repr, asked)),
    )
    return hashlib.sha256(repr((*parts, call.program and call.program.digest)).encode()).digest()


def _places_in(call: Call) -> Counter[_Place]:
    asked = call.requirements.in_other_namespaces
    return Counter(_Place(lineno, selector.kind, selector.namespace or "") for selector, lineno in asked)


class _Probe:
    def __init__(self, namespaces: set[str], step: Input, call: Call) -> None:
        self._namespaces, self._step, self._call = namespaces, step, call
        self._letters = {"".join(WORD.findall(namespace.lower())) for namespace in namespaces} - {""}
        self._written = call.redactor.own_words.words | _words_in(call.request.message.input)
        self._known = self._written | _words_in(call.request.message.context)

    def chosen_by_the_xr(self) -> list[_Place]:
        lost, chosen = self._try(lambda word: word in self._known and not self._is_part(word))
        if chosen or not lost:
            return chosen
        # The template did not get as far. Changing only what looks like a namespace disturbs it less, but proves
        # less, so each word of the namespace must then be found outside the XR too.
        _, chosen = self._try(lambda word: not self._is_part(word))
        known = self._known | _words_in(*self._call.requirements.answers())
        return chosen or [place for place in lost if not known.issuperset(WORD.findall(place.namespace))]

    def _is_part(self, word: str) -> bool:
        return any(word.lower() in letters or letters in word.lower() for letters in self._letters)

    def _try(self, is_kept: Callable[[str], bool]) -> tuple[list[_Place], list[_Place]]:
        """What a changed XR no longer asks for, and of that, where it asks for a namespace that nobody wrote."""
        other, _ = run_again(self._step, self._request_with(is_kept), self._call.settings, self._call)
        before, after = _places_in(self._call), _places_in(other)
        lost = [place for place in before - after if place.namespace in self._namespaces]
        new = (place for place in after if place not in before)
        moved = {place.lineno for place in new if not self._written.issuperset(WORD.findall(place.namespace))}
        return lost, [place for place in lost if place.lineno in moved]

    def _request_with(self, is_kept: Callable[[str], bool]) -> Message:
        xr, request = self._call.request.xr, messages.Request()
        request.CopyFrom(self._call.request.message)
        fields = {
            k: v if k in _FIXED else self._changed(v, is_kept) for k, v in xr.items() if k != "metadata"
        }
        metadata = {
            k: v if k in _FIXED_METADATA else self._changed(v, is_kept) for k, v in xr["metadata"].items()
        }
        request.observed.composite.resource = encode_struct({**fields, "metadata": metadata})
        return request

    def _changed(self, value: Any, is_kept: Callable[[str], bool]) -> Any:
        if isinstance(value, dict):
            return {
                self._changed_key(key, is_kept): self._changed(one, is_kept) for key, one in value.items()
            }
        if isinstance(value, list):
            return [self._changed(item, is_kept) for item in value]
        if value in ("", None) and "" in self._namespaces:  # In Go, an empty namespace means all of them.
            return stand_ins.unlike("empty")
        if isinstance(value, str):
            return stand_ins.alike(value, is_kept)
        return int(stand_ins.unlike(str(value))) if type(value) is int and self._is_in_name(value) else value

    def _is_in_name(self, number: int) -> bool:
        return number >= 0 and any(str(number) in namespace for namespace in self._namespaces)

    def _changed_key(self, key: str, is_kept: Callable[[str], bool]) -> str:
        """The template reads fields by the names that it spells, but it may also loop over a map of namespaces."""
        is_field = self._known.issuperset(WORD.findall(key)) and key.lower() not in self._namespaces
        return key if is_field else stand_ins.alike(key, is_kept)


def _words_in(*structs: bytes) -> frozenset[str]:
    return OwnWords(leaves(list(map(RequestMap, structs)))).words
