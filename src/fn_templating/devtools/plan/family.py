"""Reading an XR and all that it has composed, at every depth, as Crossplane would observe them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.objects import (
    CLAIM_LABELS,
    KEY_ANNOTATION,
    Identity,
    Object,
    connection_secret,
    identity,
    machinery,
)
from fn_templating.devtools.manifests.observed import ByOwner, unversioned
from fn_templating.devtools.plan.source import Source, controller_of
from fn_templating.devtools.simulator.nesting import path_of
from fn_templating.errors import Fault


@dataclass
class Family:
    """An XR and its resources. `own` has them by key, and `below` has the resources of the XRs among them."""

    xr: Object
    own: Mapping[str, Object]
    below: ByOwner
    # The connection Secrets of the XR and of its resources.
    secrets: list[Object] = field(default_factory=list)
    # The connection Secrets that a dump lacks, although the cluster may have them.
    lacking_secrets: list[Identity] = field(default_factory=list)

    def walk(self) -> Iterator[tuple[str, str, Object]]:
        """Give each resource, after the path of its owner and its own path. An owner comes before what it owns."""
        pending, below = [("", self.own)], dict(self.below)
        for owner, resources in pending:
            for key, thing in resources.items():
                yield owner, path_of(owner, key), thing
                if below and (more := below.pop(unversioned(thing), None)):
                    pending.append((path_of(owner, key), more))


def is_composite(thing: Object) -> bool:
    return any(machinery(thing, name) for name in ("compositionRef", "resourceRefs"))


def read_family(source: Source, xr: Object) -> Family:
    family = Family(xr, resources_of(source, xr), {})
    members = [xr, *family.own.values()]
    for thing in members:
        if (
            thing is not xr
            and unversioned(thing) not in family.below
            and (found := resources_of(source, thing))
        ):
            family.below[unversioned(thing)] = found
            members += found.values()
        if named := connection_secret(thing):
            if secret := source.get(named):
                family.secrets.append(secret)
            elif not source.can_tell_absence():
                family.lacking_secrets.append(named)
    return family


def resources_of(source: Source, xr: Object) -> dict[str, Object]:
    """Give the resources that the XR refers to, by key. Like Crossplane, skip any that something else controls."""
    references, uid = machinery(xr, "resourceRefs"), at(xr, "metadata", "uid")
    if isinstance(references, list):
        found = [source.get(referred_to(one, xr), is_expected=True) for one in references if at(one, "name")]
    else:
        found = list(source.controlled_by(xr))
    resources = {}
    for thing in filter(None, found):
        if uid and at(controller_of(thing), "uid") not in (None, "", uid):
            continue
        if not (key := at(thing, "metadata", "annotations", KEY_ANNOTATION)):
            raise Fault(f"{identity(thing)} has no {KEY_ANNOTATION} annotation")
        resources[key] = thing
    return resources


def parent_of(xr: Object) -> Identity | None:
    """Name the XR that composed this object, if one did."""
    owner = controller_of(xr)
    return referred_to(owner, xr) if owner and at(xr, "metadata", "annotations", KEY_ANNOTATION) else None


def referred_to(reference: Object, holder: Object) -> Identity:
    """Name the object that a reference points to. It is in the holder's namespace, if the holder has one."""
    namespace = identity(holder).namespace or reference.get("namespace") or ""
    return Identity(
        *map(str, (reference.get("apiVersion"), reference.get("kind"), namespace, reference.get("name")))
    )


def controlled_from_outside(things: list[Object]) -> list[Object]:
    """Give the objects whose controller is not in the list."""
    present = {(one["kind"], identity(one).name) for one in things}
    owners = map(controller_of, things)
    return [
        t
        for t, o in zip(things, owners, strict=True)
        if (str(at(o, "kind")), str(at(o, "name"))) not in present
    ]


def is_foreign(thing: Object, xr: Object) -> bool:
    """Whether another XR controls the object. It compares names, since an XR in a file seldom has its live UID."""
    named, owner = identity(xr), controller_of(thing)
    if named.namespace and identity(thing).namespace not in ("", named.namespace):
        return True
    claim = {label: at(xr, "spec", "claimRef", name) for name, label in CLAIM_LABELS.items()}
    if all(value and at(thing, "metadata", "labels", label) == value for label, value in claim.items()):
        return False
    return owner is not None and (owner.get("kind"), owner.get("name")) != (named.kind, named.name)
