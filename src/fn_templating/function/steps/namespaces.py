"""Keeping a namespaced XR, or a claim, from choosing which other namespace is read.

Crossplane may read every Secret in the cluster, so `lookup(..., namespace=xr.spec.namespace)` would let one tenant
read another's. When a step asks for another namespace, it runs again with other words in the XR. If it then asks for
a namespace that the author did not write either, the XR chose it. If it never gets to the lookup, that proves nothing.
The namespace is then renamed wherever it is spelt, in the template too, and the lookup must follow.
"""

import fnmatch
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.cache import Cache
from fn_templating.data.nested import at
from fn_templating.data.wire.decode import RequestMap
from fn_templating.data.wire.encode import encode_struct
from fn_templating.errors import Fault
from fn_templating.function.input import Input, parse_input
from fn_templating.function.request import ENVIRONMENT_KEY, Request
from fn_templating.function.response.names import leaves
from fn_templating.function.response.own_words import WORD, OwnWords
from fn_templating.function.source.requirements import Selector
from fn_templating.function.steps import stand_ins
from fn_templating.function.steps.call import Call
from fn_templating.function.steps.run import run_again
from fn_templating.function.steps.tenant_data import (
    Change,
    authors_context,
    compositions_namespace,
    tenants_text,
    with_all_data,
    with_tenant_data,
)

# Where a template has a word as text, rather than as the name of a helper or a field, or as part of an API group.
_AS_TEXT = r"""(^|["'`-]|:\s+)({})(?![^\W_]|\.\w)"""

# Digests of what was found to be the author's choice, so that only the first call for a version of an XR pays.
_approved: Cache[bytes, bool] = Cache(limits.MIB)
_APPROVAL_BYTES = 200


class ForeignNamespace(Fault):
    """The XR chose another namespace to read. The message quotes nothing from the request, so it is never redacted."""


class _Place(NamedTuple):
    """One lookup in another namespace."""

    lineno: int
    kind: str
    # Empty for a search of every namespace.
    namespace: str


def check_namespaces(step: Input, call: Call) -> None:
    """Raise ForeignNamespace if the XR chose a namespace that the step asks for, and that the input does not list."""
    asked = {
        (selector, lineno)
        for selector, lineno in call.requirements.in_other_namespaces
        if not any(fnmatch.fnmatchcase(selector.namespace or "", one) for one in step.lookup_namespaces)
    }
    if not asked or _approved.get(digest := _digest(call, asked)):
        return
    if call.is_environment_suspect:
        call.request.written_environment |= _copied_into_environment(call.request, asked)
    probe = _Probe({selector.namespace or "" for selector, _ in asked}, step, call)
    if chosen := probe.chosen_by_the_xr() or probe.unproven():
        raise ForeignNamespace(
            "the namespace to look in comes from the XR's data, and is not the XR's own",
            hint="so may what an earlier step wrote, or a composed resource holds; "
            "if whoever writes the XR may read there, list it under lookupNamespaces in the input",
            lineno=min(chosen).lineno,
        )
    _approved.put(digest, True, _APPROVAL_BYTES)


def _copied_into_environment(request: Request, asked: set[tuple[Selector, int]]) -> set[str]:
    """The keys of the environment that hold a word of one of the namespaces, where the XR's data has that word too."""
    environment = request.context.get(ENVIRONMENT_KEY)
    if not isinstance(environment, dict):
        return set()
    in_xr = _lower_words_in(tenants_text(request))
    shared = in_xr & _lower_words_in([selector.namespace for selector, _ in asked])
    return {key for key, value in environment.items() if not shared.isdisjoint(_lower_words_in(value))}


def _digest(call: Call, asked: set[tuple[Selector, int]]) -> bytes:
    """A digest of all that the verdict depends on."""
    request, metadata = call.request, at(call.request.xr, "metadata")
    # The same XR comes as other bytes each time, since Go encodes maps in any order.
    version = [at(metadata, name) for name in ("uid", "resourceVersion")]
    parts = (
        version if all(version) else encode_struct(request.xr),
        request.input_digest,
        call.is_environment_suspect,
        sorted(map(repr, asked)),
    )
    return hashlib.sha256(repr((*parts, call.program and call.program.digest)).encode()).digest()


def _places_in(call: Call) -> Counter[_Place]:
    asked = call.requirements.in_other_namespaces
    return Counter(_Place(lineno, selector.kind, selector.namespace or "") for selector, lineno in asked)


class _Probe:
    """Runs a step on changed copies of its request, to learn who chose the namespaces that it asks for."""

    def __init__(self, namespaces: set[str], step: Input, call: Call) -> None:
        self._namespaces, self._step, self._call = namespaces, step, call
        self._letters = {"".join(WORD.findall(namespace.lower())) for namespace in namespaces} - {""}
        self._parts = _words_in(list(namespaces))
        authors_data = [RequestMap(call.request.message.input), authors_context(call.request)]
        self._known = call.redactor.own_words.words | _words_in(authors_data)
        self._in_xr = _words_in(call.request.xr)
        # What the step no longer asked for, once all the XR's words had changed.
        self._lost: list[_Place] = []

    def chosen_by_the_xr(self) -> list[_Place]:
        """The lookups that move to a namespace which nobody wrote, when the XR's words change."""
        change = self._change(lambda word: word in self._known and not self._is_part(word))
        self._lost, chosen = self._try(change, self._of_parts(self._is_part))
        return chosen or next(
            (moved for one in self._small_changes() if (moved := self._try(one, one)[1])), []
        )

    def _small_changes(self) -> Iterator[Change]:
        """Changes of one thing at a time. They disturb the template less, and reach what the first change kept."""
        shared = sorted(self._parts & self._in_xr)
        for word in shared:
            yield Change(key=self._of_parts(word.__eq__).text)
        if any(map(str.isdigit, "".join(self._namespaces))):
            yield Change(number=lambda number: number + 1)
        if self._lost:
            yield self._change(lambda word: not self._is_part(word))
            for word in shared:  # The template may insist on the other words, as on a prefix.
                yield self._of_parts(word.__eq__)

    def unproven(self) -> list[_Place]:
        """Of the lookups that the changed XR did not get to, those whose namespace the author did not spell."""
        if not self._lost:
            return []
        answers = list(map(RequestMap, self._call.requirements.answers()))
        request = self._call.request
        known = self._known | _words_in(
            [answers, request.tenant_namespace, compositions_namespace(request.xr)]
        )
        if unknown := [place for place in self._lost if not known.issuperset(WORD.findall(place.namespace))]:
            return unknown
        left = [place for place in self._lost if place.namespace]
        left = left and self._not_following(left, {place.namespace for place in left})
        # A namespace may be put together from words, and from numbers that the template counts.
        words = {word for place in left for word in WORD.findall(place.namespace) if not word.isdigit()}
        return self._not_following(left, words) if words else left

    def _not_following(self, places: list[_Place], names: Iterable[str]) -> list[_Place]:
        """Rename the names wherever they are spelt, and give the lookups whose namespace is not renamed with them."""
        pattern = re.compile(_AS_TEXT.format("|".join(map(re.escape, sorted(names, reverse=True)))))

        def renamed(text: str) -> str:
            return pattern.sub(lambda found: found[1] + stand_ins.alike(found[2], lambda _: False), text)

        call = self._call
        # A field that is named like the namespace may be read as `.name` or as `["name"]`, so it needs both names.
        change = Change(renamed, renamed, keeps_old_keys=True)
        request = with_all_data(call.request, change)
        after = _places_in(run_again(parse_input(request.input), request, call.settings, call, renamed)[0])
        return [place for place in places if place._replace(namespace=renamed(place.namespace)) not in after]

    def _is_part(self, word: str) -> bool:
        """Whether the word is part of one of the namespaces, or has one in it."""
        return any(word.lower() in letters or letters in word.lower() for letters in self._letters)

    def _try(self, change: Change, in_resources: Change) -> tuple[list[_Place], list[_Place]]:
        """Run the step with the tenant's data changed.

        Gives the lookups that it no longer makes, and those of them whose line now asks for an unknown namespace.
        """
        request = with_tenant_data(self._call.request, change, in_resources)
        other, _ = run_again(self._step, request, self._call.settings, self._call)
        before, after = _places_in(self._call), _places_in(other)
        lost = [place for place in before - after if place.namespace in self._namespaces]
        new = (place for place in after if place not in before)
        moved = {place.lineno for place in new if not self._known.issuperset(WORD.findall(place.namespace))}
        return lost, [place for place in lost if place.lineno in moved]

    @staticmethod
    def _of_parts(is_changed: Callable[[str], bool]) -> Change:
        """A change of some words in strings, which leaves keys and numbers alone."""
        return Change(lambda text: stand_ins.alike(text, lambda word: not is_changed(word)))

    def _change(self, is_kept: Callable[[str], bool]) -> Change:
        """A change of strings, keys and numbers, which leaves some words alone."""

        def text(given: str) -> str:
            if not given and "" in self._namespaces:  # In Go, an empty namespace means all of them.
                return stand_ins.unlike("empty")
            return stand_ins.alike(given, is_kept)

        def key(given: str) -> str:
            """The template reads fields by the names that it spells, but it may also loop over a map of namespaces."""
            is_field = self._known.issuperset(WORD.findall(given)) and given.lower() not in self._namespaces
            return given if is_field else stand_ins.alike(given, is_kept)

        def number(given: int) -> int:
            is_in_name = given >= 0 and any(str(given) in namespace for namespace in self._namespaces)
            return int(stand_ins.unlike(str(given))) if is_in_name else given

        return Change(text, key, number)


def _words_in(data: Any) -> frozenset[str]:
    return OwnWords(leaves(data)).words


def _lower_words_in(data: Any) -> set[str]:
    return set(map(str.lower, _words_in(data)))
