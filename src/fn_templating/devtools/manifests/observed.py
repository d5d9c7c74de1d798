"""Sorting observed resources by the XR that composed them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from fn_templating.data.kube.identity import group_kind
from fn_templating.data.nested import at
from fn_templating.devtools.manifests import compositions
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Identity, Object, identity

# This maps the unversioned identity of a composed XR to its resources, which are by key.
ByOwner = dict[Identity, dict[str, Object]]


def unversioned(thing: Object) -> Identity:
    """Give an object's identity with only the group in place of its apiVersion, so that versions compare equal."""
    return identity(thing)._replace(api_version=group_kind(thing)[0])


def sorted_by_owner(observed: Iterable[Document], xr: Object | None) -> tuple[dict[str, Object], ByOwner]:
    """Split observed resources into the XR's own, by key, and those that another of them controls.

    The XR itself is skipped. The output of render starts with the XR, and can be given back as observed.
    """
    documents = [one for one in observed if xr is None or identity(one.data) != identity(xr)]
    present = {unversioned(one.data) for one in documents}
    groups: dict[Identity | None, list[Document]] = defaultdict(list)
    for one in documents:
        groups[next((owner for owner in _controllers(one.data) if owner in present), None)].append(one)
    own = compositions.by_key(groups.pop(None, ()))
    return own, {owner: compositions.by_key(group) for owner, group in groups.items() if owner}


def _controllers(thing: Object) -> Iterator[Identity]:
    """Give each identity that an object's controller could have.

    An owner reference names no namespace, so the owner is either in the object's own or is cluster-scoped.
    """
    references = at(thing, "metadata", "ownerReferences")
    for reference in references if isinstance(references, list) else ():
        if at(reference, "controller"):
            group, kind = group_kind({name: str(reference.get(name)) for name in ("apiVersion", "kind")})
            for namespace in (identity(thing).namespace, ""):
                yield Identity(group, kind, namespace, str(reference.get("name")))
