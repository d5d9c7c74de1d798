"""Deciding which of the causes that a trace followed are really unsettled.

A trace marks every source that might be unsettled, because some can be judged only from the finished documents.
Say a template reads `resources.cache`, and nothing observes that key. If an `if resources.db is ready` hides the
document of `cache`, then `cache` is unsettled for as long as `db` is. If no document could give it, it is no
source at all, and nothing is held for it.

So `Scales` starts from the sources that are unsettled for a reason of their own, and adds what follows from them
until nothing more does.
"""

import enum
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from itertools import chain
from typing import Any, NamedTuple

from fn_templating.data.nested import at
from fn_templating.data.values.absent import Awaits, Path, Wait
from fn_templating.data.values.data import deep_merge
from fn_templating.data.wire.search import type_of
from fn_templating.function.desired.grouping import GroupedDocuments
from fn_templating.function.desired.keys import Keys
from fn_templating.function.desired.last_applied import status_is_managed
from fn_templating.function.desired.outages import hidden as hidden_documents
from fn_templating.function.desired.outages import overlays, sources
from fn_templating.function.desired.outages.fields import Mode, mode_of, with_choices
from fn_templating.function.notes import UncertainField
from fn_templating.function.scope.doubts import EARLIER_STEPS, HIDDEN_RESOURCES, REQUIREMENTS, Unsettled
from fn_templating.templates.documents.annotations import EXTRA_RESOURCES
from fn_templating.templates.documents.document import Document
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import matches, overlap
from fn_templating.templates.tracing.doubt import CERTAIN, Doubt, Level, at_level, causes_of, union
from fn_templating.templates.tracing.reach import DocumentReach, Field, Hidden, Landing, Reach

NOTHING_REACHED = Reach({}, [])


class Weight(enum.IntEnum):
    """How much a cause counts. Anything but SETTLED holds what is live, and AWAITED also makes things wait."""

    SETTLED = 0
    # It protects what is live, but nothing waits for it, since it may never settle by itself.
    QUIET = 1
    AWAITED = 2


class _Verdict(NamedTuple):
    weight: Weight
    # Whether even a value that is there may be a stand-in, or out of date.
    is_stand_in: bool = False


_SETTLED, _QUIET, _AWAITED = map(_Verdict, Weight)


class Holds(NamedTuple):
    """What was uncertain in a rendering. Every cause in it is unsettled."""

    # By the number of the document.
    documents: Mapping[int, DocumentReach] = {}
    hidden: Sequence[Hidden] = ()
    # Doubt that could not be followed, and so holds everything.
    everything: Doubt = CERTAIN
    # The causes that a new resource waits for, and that keep the XR from being ready.
    awaited: Collection[Wait] = ()
    # Paths in these start below `status`, and below `data`.
    status: Sequence[Field] = ()
    connection_details: Sequence[Field] = ()
    # By the key of each connection Secret that this step gives or may add to.
    connection_secrets: Mapping[str, Sequence[Field]] = {}
    context: Sequence[Field] = ()
    uncertain_status: Sequence[UncertainField] = ()
    uncertain_context: Sequence[UncertainField] = ()
    suppositions: Sequence["Supposition"] = ()
    # The resources that are not ready only by a `ready` annotation that was left out.
    unready: Collection[str] = ()

    @property
    def reached(self) -> set[int]:
        """The numbers of the documents that have something uncertain."""
        return {number for number, found in self.documents.items() if found.fields}

    def omits_from(self, number: int) -> bool:
        """Whether a branch that did not run could add to this document."""
        found = self.documents.get(number)
        return found is not None and any(one.landing is Landing.SKIPPED for one in found.fields)

    @property
    def over_every_deletion(self) -> Doubt:
        """Any later function may hide documents by an uncertain Context."""
        return union((self.everything, *(one.doubt for one in self.context)))

    def awaited_in(self, doubt: Doubt, *levels: Level) -> tuple[Wait, ...]:
        return in_order(cause for cause in causes_of(doubt, *levels) if cause in self.awaited)


class Supposition(NamedTuple):
    """What would be held if sources that only a later step can judge were unsettled too."""

    causes: frozenset[Wait]
    # Whether it supposes that even the values that they have are stand-ins.
    is_stand_in: bool
    holds: Holds


NOTHING_HELD = Holds()


def in_order(causes: Iterable[Wait]) -> tuple[Wait, ...]:
    """The causes, sorted, since a message must read the same on every pass."""
    return tuple(sorted(set(causes), key=str))


class Scales:
    """Gives each cause in one rendering its weight, and then the `Holds` that are left."""

    def __init__(
        self,
        documents: GroupedDocuments,
        keys: Keys,
        unsettled: Unsettled,
        reach: Reach = NOTHING_REACHED,
        optional_lookups: Collection[str] = (),
        supposed: Mapping[Wait, _Verdict] = {},
    ) -> None:
        self._supposed = supposed
        self._documents, self._keys, self._given = documents, keys, keys.given
        self._unsettled, self._reach = unsettled, reach
        self._optional_lookups = optional_lookups
        earlier = keys.given.earlier
        self._hidden_keys = {
            key: Weight.AWAITED if waits else Weight.QUIET for key, waits in earlier.hidden.items()
        }
        self._uncertain_status = set(earlier.uncertain_status)
        self._requirements = _SETTLED
        self._unready = {key for key in unsettled.unjudged if self._may_be_annotated(key)}
        self._verdicts: dict[Wait, _Verdict] = {}
        self._status_is_weighed = False
        self._xr_kind = type_of(keys.given.request.xr)[1]
        while reach is not NOTHING_REACHED and self._follow():
            pass

    def _may_be_annotated(self, key: str) -> bool:
        """Whether a branch that did not run has its `ready` annotation, which then says that it is not ready."""
        resource = self._keys.own.get(key)
        reached = resource and self._reach.documents.get(resource.document.number)
        fields = [*reached.fields] if reached else []
        for hidden in self._reach.hidden:
            fields += hidden_documents.fields_of(hidden) if self._keys.name_of(key) in hidden.keys else ()
        return any(one.path in hidden_documents.READY_ANNOTATIONS for one in fields)

    def _follow(self) -> bool:
        """Add what follows from the verdicts so far, and say whether there was anything to add."""
        hidden_keys = dict(self._hidden_keys)
        for hidden in self._reach.hidden:
            if hidden_documents.composes(hidden, self._given.request.xr) and (
                weight := self._heaviest(hidden.doubt)
            ):
                for pattern in hidden_documents.key_patterns(hidden):
                    hidden_keys[pattern] = max(weight, hidden_keys.get(pattern, weight))
        status = self._uncertain_status.union(self._uncertain(self._status_fields()))
        if self._meta_fields(hidden_documents.CONDITION_KINDS, "conditions"):
            status.add(UncertainField(("conditions",), is_stand_in=True, is_awaited=False))
        requirements = _combined(self._uncertain(self._meta_fields(("ExtraResources",), "requirements")))
        found = (hidden_keys, status, requirements)
        if found == (self._hidden_keys, self._uncertain_status, self._requirements):
            return False
        self._hidden_keys, self._uncertain_status, self._requirements = found
        self._verdicts = {}
        return True

    def holds(self) -> Holds:
        reach = self._reach
        status = self._status_fields()
        # A field that is out of date holds only what is weighed from here on. If it held the status too, it could
        # keep itself there for ever.
        self._status_is_weighed = True
        self._verdicts |= {
            cause: self._judged(cause)
            for cause in self._verdicts
            if cause.awaits is Awaits.STATUS and cause not in self._supposed
        }
        # The documents of a loop are mostly alike.
        weighed = {found: self._weighed_document(found) for found in dict.fromkeys(reach.documents.values())}
        documents = {number: weighed[found] for number, found in reach.documents.items()}
        hidden = [one._replace(doubt=doubt) for one in reach.hidden if (doubt := self._weighed(one.doubt))]
        everything = self._weighed(reach.everything)
        context = self._meta_fields(("Context",), "data", self._given.request.context)
        details, secrets = self._connection_fields(hidden)
        uncertain_context = self._uncertain(context)
        if self._requirements.weight:
            is_awaited = self._requirements.weight is Weight.AWAITED
            uncertain_context.append(
                UncertainField((EXTRA_RESOURCES,), self._requirements.is_stand_in, is_awaited)
            )
        awaited = {
            self._whole(cause)
            for cause, verdict in self._verdicts.items()
            if verdict.weight is Weight.AWAITED
        }
        return Holds(
            documents,
            hidden,
            everything,
            awaited,
            status,
            details,
            secrets,
            context,
            sorted(self._uncertain_status),
            uncertain_context,
            [*self._suppositions()],
            self._unready,
        )

    def _suppositions(self) -> Iterator[Supposition]:
        """What would be held if a later step found that a key, or a field of the status, is unsettled."""
        observed = self._given.observed.objects
        if self._supposed or not (
            observed or self._given.request.message.observed.composite.connection_details
        ):
            return
        verdicts = {self._whole(cause): verdict for cause, verdict in self._verdicts.items()}
        keys = {
            cause
            for cause, verdict in verdicts.items()
            if not verdict.weight
            and (
                cause == HIDDEN_RESOURCES or (cause.awaits is Awaits.READINESS and cause.key not in observed)
            )
        }
        fields = {
            cause
            for cause, verdict in verdicts.items()
            if cause.awaits is Awaits.STATUS and not verdict.is_stand_in and self._is_undecided(cause.path)
        }
        for causes, is_stand_in in ((keys, False), (fields, False), (fields, True)):
            if causes:
                supposed = dict.fromkeys(causes, _Verdict(Weight.QUIET, is_stand_in))
                given = self._documents, self._keys, self._unsettled, self._reach, self._optional_lookups
                yield Supposition(frozenset(causes), is_stand_in, Scales(*given, supposed).holds())

    def _status_fields(self) -> list[Field]:
        base = sources.earlier_status(self._given.request)
        return self._written(self._documents.statuses, (self._xr_kind or "",), "status", base)

    def _connection_fields(self, hidden: list[Hidden]) -> tuple[list[Field], dict[str, Sequence[Field]]]:
        """The uncertain connection details, and the same as fields of each Secret that they go to."""
        request, kinds = self._given.request, hidden_documents.CONNECTION_KINDS
        earlier = {
            key: body
            for key, body in request.desired.items()
            if key in self._keys.secrets
            or any(hidden_documents.could_give_connection_secret(one, key, body) for one in hidden)
        }

        def under(name: str, given: Any) -> list[Field]:
            base = reduce(deep_merge, (at(body, name) or {} for body in earlier.values()), given)
            return with_choices(self._meta_fields(kinds, name, base))

        data = under("data", dict(request.message.desired.composite.connection_details))
        in_secret = [one._replace(path=("data", *one.path)) for one in data]
        in_secret += (one._replace(path=("metadata", *one.path)) for one in under("metadata", {}))
        return data, dict.fromkeys(sorted({*self._keys.secrets, *earlier}), in_secret)

    def _meta_fields(self, kinds: tuple[str, ...], key: str, base: Any = None) -> list[Field]:
        documents = [one for one in self._documents.metas if one.body["kind"] in kinds]
        return self._written(documents, kinds, key, base)

    def _written(self, documents: list[Document], kinds: tuple[str, ...], key: str, base: Any) -> list[Field]:
        """The uncertain fields under key, in these documents and in hidden ones of the same kinds.

        base is what earlier steps wrote, which the documents are merged over.
        """
        reached = self._reach.documents
        every = (reached[one.number].fields if one.number in reached else () for one in documents)
        own = [self._weighed_fields(hidden_documents.under(fields, key)) for fields in every]
        fields, unknown = [*chain(*own)], list[Field]()
        for hidden in self._reach.hidden:
            given = self._weighed_fields(hidden_documents.fields_as(hidden, kinds, key))
            (fields if hidden.kinds else unknown).extend(given)
        if fields:
            layers = [(at(one.body, key), found) for one, found in zip(documents, own, strict=True)]
            fields += [*overlays.showing_through_layers(base, layers, fields)]
            if key != "status":  # That is a report, in which a branch that ran has the last word.
                passes = [(at(one.body, key), self._from_passes(one, key)) for one in documents]
                fields += (*overlays.covering_layers(base, layers), *overlays.covering_layers(base, passes))
        if lost := self._weighed(self._reach.everything):
            as_choice = at_level(Level.CHOICE, causes_of(lost))
            unknown += Field((HOLE,), Landing.MAYBE, lost), Field((), Landing.VALUE, as_choice)
        return [*fields, *unknown]

    def _from_passes(self, document: Document, key: str) -> list[Field]:
        found = self._reach.documents.get(document.number, DocumentReach())
        return self._weighed_fields(hidden_documents.under(found.from_passes, key))

    def _uncertain(self, fields: list[Field]) -> list[UncertainField]:
        found = []
        for one in fields:
            keys = tuple(step if isinstance(step, str) else HOLE for step in one.path)
            is_choice = one.landing is not Landing.MAYBE and bool(
                causes_of(one.doubt, Level.GIVEN, Level.CHOICE, Level.MISSING)
            )
            is_stand_in = (
                is_choice or mode_of(one) is Mode.LINES or (one.landing is Landing.MAYBE and one.is_replaced)
            )
            found.append(UncertainField(keys, is_stand_in, self._heaviest(one.doubt) is Weight.AWAITED))
        return sorted(set(found))

    def _weighed_document(self, found: DocumentReach) -> DocumentReach:
        return DocumentReach(
            tuple(self._weighed_fields(found.fields)),
            self._weighed(found.identity),
            tuple(self._weighed_fields(found.from_passes)),
            found.loops,
        )

    def _weighed_fields(self, fields: Iterable[Field]) -> list[Field]:
        return [one._replace(doubt=doubt) for one in fields if (doubt := self._weighed(one.doubt))]

    def _weighed(self, doubt: Doubt) -> Doubt:
        """The doubt without its settled causes. Where a source may hold a stand-in, what was read is a choice."""
        found = []
        for level, cause in doubt:
            weight, is_stand_in = self._verdict(cause)
            if weight:
                found.append((max(level, Level.CHOICE) if is_stand_in else level, self._whole(cause)))
        return frozenset(found)

    def _heaviest(self, doubt: Doubt) -> Weight:
        return max((self.weight(cause) for _, cause in doubt), default=Weight.SETTLED)

    def _whole(self, cause: Wait) -> Wait:
        """The cause with the full key of its resource, where the template used a short one."""
        return self._keys.resolved([cause])[0]

    def weight(self, cause: Wait) -> Weight:
        return self._verdict(cause).weight

    def _verdict(self, cause: Wait) -> _Verdict:
        if cause not in self._verdicts:
            whole = self._whole(cause)
            self._verdicts[cause] = self._supposed.get(whole) or self._judged(whole)
        return self._verdicts[cause]

    def _judged(self, cause: Wait) -> _Verdict:
        earlier = self._given.earlier
        match cause.awaits:
            case Awaits.CONNECTION if sources.lacks_connection_details(cause.subject, self._given):
                return _AWAITED
            case Awaits.READINESS | Awaits.CONNECTION:
                return _Verdict(self._of_resource(cause.subject))
            case Awaits.LOOKUP:
                return _SETTLED if cause.subject in self._optional_lookups else _AWAITED
            case Awaits.STATUS:
                return self._of_status(cause.path)
            case Awaits.CONTEXT:
                return _combined(one for one in earlier.uncertain_context if overlap(one.path, cause.path))
            case Awaits.CREATION:
                is_hidden = earlier.is_held_back(cause.subject) or earlier.hiding(cause.subject)
                is_missing = is_hidden or earlier.awaits_desired((cause.subject,))
                return _SETTLED if not is_missing else _AWAITED if earlier.waiting else _QUIET
        if cause == EARLIER_STEPS:
            return _QUIET
        if cause == HIDDEN_RESOURCES:
            weights = [w for key, w in self._hidden_keys.items() if key not in self._given.observed.objects]
            return _Verdict(max([*weights, Weight(sources.has_lost_a_resource(self._given))]))
        return self._requirements if cause == REQUIREMENTS else _AWAITED

    def _of_resource(self, key: str) -> Weight:
        if key in self._unsettled.resources or key in self._unsettled.unobserved:
            return Weight.QUIET if sources.may_never_settle(key, self._keys) else Weight.AWAITED
        if key in self._given.observed.objects:
            return Weight.AWAITED if key in self._unready else Weight.SETTLED
        weights = [weight for pattern, weight in self._hidden_keys.items() if matches(pattern, key)]
        return max([*weights, Weight(sources.has_lost_a_resource(self._given))])

    def _of_status(self, path: Path) -> _Verdict:
        request = self._given.request
        if sources.changes_status(self._written_status, request, path):
            return _Verdict(Weight.AWAITED, is_stand_in=True)
        verdict = _combined(one for one in self._uncertain_status if overlap(one.path, path))
        if not verdict.weight and self._status_is_weighed and self._is_out_of_date(path):
            return _Verdict(Weight.QUIET, is_stand_in=True)
        if verdict.weight or request.xr_is_ready:
            return verdict
        is_absent = sources.status_at(at(request.xr, "status"), path) is None
        is_later = status_is_managed(request.xr) and sources.is_unwritten(self._written_status, request, path)
        return _QUIET if is_absent or path[:1] in ((), ("conditions",)) or is_later else _SETTLED

    def _is_out_of_date(self, path: Path) -> bool:
        """Whether this pass removes the field, or reverses a condition in it, as when an outage has just ended."""
        if path[:1] in ((), ("conditions",)):
            return sources.reverses_a_condition(self._documents, self._given)
        return sources.removes_status(self._written_status, self._given, path)

    @cached_property
    def _written_status(self) -> Any:
        return sources.written_status(self._documents, self._given.request)

    def _is_undecided(self, path: Path) -> bool:
        """Whether a later step may write this field of the status, or the one that it was made from."""
        relayed = self._given.earlier.relayed_status
        is_relayed = any(overlap(field, path) for field in relayed)
        return is_relayed or sources.may_be_written_later(self._written_status, self._given, path)


def _combined(fields: Iterable[UncertainField]) -> _Verdict:
    found = list(fields)
    weight = max(
        (Weight.AWAITED if one.is_awaited else Weight.QUIET for one in found), default=Weight.SETTLED
    )
    return _Verdict(weight, any(one.is_stand_in for one in found))
