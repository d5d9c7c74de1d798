"""Giving each document the key that it lives under, so that nothing collides and a rename recreates nothing.

Crossplane knows a composed resource only by its key, and deletes one whose key is no longer desired. So a document's
*name*, which the template gives it, may differ from its *key*. Suppose that a Database lives under `db`, and its
document is changed to say:

    templating.fn.crossplane.io/name: primary
    templating.fn.crossplane.io/previous-name: db

Nothing is observed under `primary`, and no document gives `db` any longer. So the document *adopts* the live object:
it is sent under the key `db`, and `resources.primary` reads that. A new XR has no `db`, and uses `primary`.

A document also adopts a dropped object of its own kind, namespace and name, or one that lives under the key that it
would derive. Two documents with one key, or with a claim to one object, are a fault.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from fn_templating.data.kube.identity import (
    ShortForms,
    derived_key,
    group_kind,
    identity_parts,
    kind_text,
    short_form,
)
from fn_templating.data.nested import at
from fn_templating.data.values.absent import Wait
from fn_templating.data.wire.search import type_of
from fn_templating.errors import Fault
from fn_templating.function.desired.draft import Resource
from fn_templating.function.desired.grouping import name_in
from fn_templating.function.scope.observed import Given
from fn_templating.templates.documents import annotations


class Keys:
    """Every key of the pipeline so far, and the names by which a template may mean one."""

    def __init__(self, given: Given) -> None:
        self.given = given
        self._observed = given.observed.objects
        self._earlier = given.request.message.desired.resources
        self.own: dict[str, Resource] = {}
        # Keys of connection Secrets, which are composed without a document of their own.
        self.secrets: set[str] = set()
        self._adopted = dict(given.earlier.adopted)

    def assign(self, resources: list[Resource], *, repeats_allowed: bool = False) -> None:
        """Give each resource its key.

        Two documents with one key are a fault. With `repeats_allowed`, the second is dropped instead if it equals
        the first.
        """
        for resource in resources:
            if resource.merge is not None and (self._earlier or self.given.earlier.waiting):
                resource.key = self._earlier_key(resource.name)
            first = self.own.setdefault(resource.key, resource)
            if first is not resource and not (repeats_allowed and _are_equal(first, resource)):
                raise self._collision(first, resource)
        if self._observed and not self.own.keys() <= self._observed.keys():
            self._adopt()

    def _earlier_key(self, name: str) -> str:
        if self.is_earlier(name) or name in self._observed:
            return name
        return self._adopted.get(name) or name

    def _collision(self, first: Resource, second: Resource) -> Fault:
        place, is_derived = (
            self.given.locate(first.document.lineno),
            name_in(first.document.directives) is None,
        )
        again = " (in a loop)" if first.document.lineno == second.document.lineno else ""
        return Fault(
            f"two documents have the key '{first.key}': this one, and the one at {place}{again}",
            hint=f"give each a {'metadata.name or a ' if is_derived else 'different '}{annotations.NAME} annotation",
            lineno=second.document.lineno,
        )

    def is_earlier(self, key: str) -> bool:
        """Whether a document of an earlier step composes key, even if it waits."""
        notes = self.given.earlier
        return (key in self._earlier and key not in notes.kept) or notes.left_out(key)

    def is_composed(self, key: str) -> bool:
        return key in self.own or key in self.secrets or self.is_earlier(key)

    def composed(self) -> Iterator[str]:
        yield from (*self.own, *self.secrets)
        yield from (
            key
            for key in (*sorted(self._earlier), *self.given.earlier.waiting)
            if key not in self.own and self.is_earlier(key)
        )

    def names(self) -> dict[str, str]:
        """Map the name that each document gives to the key that it lives under."""
        old_keys = set(self._adopted.values())
        return {key: key for key in self.composed() if key not in old_keys} | self._adopted

    def name_of(self, key: str) -> str:
        """The name that a document gives the resource which lives under `key`."""
        return next((name for name, old in self._adopted.items() if old == key), key)

    @property
    def adopted(self) -> dict[str, str]:
        return self._adopted

    def resolve(self, name: str) -> str:
        """The key that a template means by `name`. An exact key wins, and a name that fits nothing is returned as it
        is.
        """
        if name in self._adopted:
            return self._adopted[name]
        if name in self._observed or self.is_composed(name):
            return name
        return self._short_forms.only_match(name) or name

    def resolved(self, waits: Iterable[Wait]) -> tuple[Wait, ...]:
        """The waits with whole keys in place of names, so that each reads the same before and after its resource
        exists.
        """
        return tuple(
            dict.fromkeys(w if w.key is None else Wait(w.awaits, self.resolve(w.key), w.path) for w in waits)
        )

    @cached_property
    def _short_forms(self) -> ShortForms:
        forms = ShortForms(self._observed.items())
        for name, key in self.names().items():
            forms.add(self.short_form(name, key), key)
        return forms

    def short_form(self, name: str, key: str) -> str | None:
        return short_form(
            name, self.own[key].body if key in self.own else self.given.request.desired.get(key)
        )

    def _adopt(self) -> None:
        """Move each new document to the key of the dropped live object that it stands for, if there is one."""
        for resource in self.own.values():
            for old in resource.previous_names if resource.key not in self._observed else ():
                if old in self._observed and old in self.own and old != resource.key:
                    raise Fault(
                        f"'{resource.name}' lives under its previous name '{old}', so no other document can have that",
                        lineno=self.own[old].document.lineno,
                    )
        dropped = {key: thing for key, thing in self._observed.items() if not self.is_composed(key)}
        if not dropped:
            return
        new = [r for key, r in self.own.items() if key not in self._observed and not self.is_earlier(key)]
        by_identity = {
            self._identity(thing): key for key, thing in dropped.items() if at(thing, "metadata", "name")
        }
        # From the surest sign to the weakest, so that previous-name can settle a dispute.
        for candidates in (
            lambda resource: resource.previous_names,
            lambda resource: [by_identity.get(self._identity(resource.body))],
            _derived_candidate,
        ):
            claims: dict[str, Resource] = {}
            for resource in new:
                fits = (
                    k
                    for k in candidates(resource)
                    if k in dropped and group_kind(dropped[k]) == group_kind(resource.body)
                )
                key = next(fits, None) if resource.key == resource.name else None
                if key is not None and (rival := claims.setdefault(key, resource)) is not resource:
                    raise self._dispute(key, rival, resource)
            for key, resource in claims.items():
                del dropped[key], self.own[resource.name]
                resource.is_guessed = candidates is _derived_candidate
                self.own[key], self._adopted[resource.name], resource.key = resource, key, key

    def _identity(self, thing: Any) -> tuple[Any, ...] | None:
        if not _has_identity(thing):
            return None
        # Crossplane puts everything that a namespaced XR composes in the XR's namespace.
        namespace = self.given.request.namespace or at(thing, "metadata", "namespace") or None
        return *group_kind(thing), namespace, at(thing, "metadata", "name")

    def _dispute(self, key: str, first: Resource, second: Resource) -> Fault:
        return Fault(
            f"'{second.name}' and '{first.name}' ({self.given.locate(first.document.lineno)}) "
            f"could both be the live object under the key '{key}'",
            hint=f"annotate the right one with {annotations.PREVIOUS_NAME}: {key}",
            lineno=second.document.lineno,
        )


def _derived_candidate(resource: Resource) -> list[str]:
    return (
        [derived_key(resource.body)] if _has_identity(resource.body) and not resource.previous_names else []
    )


def _are_equal(first: Resource, second: Resource) -> bool:
    return bool(first.body == second.body and first.ready == second.ready)


def _has_identity(thing: Any) -> bool:
    return all(isinstance(part, str | int | None) for part in identity_parts(thing))


def check_kind(resource: Resource, live: Any) -> None:
    """Refuse another kind under a live key. Crossplane would create it, and forget the old object without deleting
    it.
    """
    body = resource.body
    if (body.get("apiVersion"), body.get("kind")) == type_of(live):
        return
    if group_kind(body) != group_kind(live):
        raise Fault(
            f"'{resource.key}' is a live {kind_text(live)}, and making it a {kind_text(body)} would orphan that",
            hint="give the new resource a new key",
            lineno=resource.document.lineno,
        )
