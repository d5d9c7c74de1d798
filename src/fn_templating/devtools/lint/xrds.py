"""Decides which XRD a Composition means, among those that were given and those that were found.

Examples in different folders often share a kind, so the XRD that was found nearest to a Composition is its own.
"""

import os
from pathlib import Path

from fn_templating.devtools.manifests.definitions import Definition, Definitions
from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.manifests.objects import Object


class Xrds:
    """The XRDs of one run. One that was given with `--xrd` wins over any that was found among the files."""

    def __init__(self, found: list[Document], given: list[Document]) -> None:
        self._given = given
        self._of_given = Definitions(given)
        self._found = [(xrd, Definitions([xrd])) for xrd in found]

    def nearest(self, composition: Document, xr: Object) -> Definition | None:
        """Give the XRD for a Composition's XR. The result is None if there is none, or if the nearest ones disagree."""
        if given := self._of_given.of(xr):
            return given
        folder = Path(composition.file).resolve().parent
        by_nearness: dict[int, list[Definition]] = {}
        for definition in self._rivals(xr):
            shared = Path(os.path.commonpath((folder, Path(definition.source.file).resolve().parent)))
            by_nearness.setdefault(len(shared.parts), []).append(definition)
        return _agreed(by_nearness[max(by_nearness)]) if by_nearness else None

    def undisputed(self) -> list[Document]:
        """Give the XRDs to check composed XRs against, without those that disagree about a kind.

        The given ones come last, and so win.
        """

        def type_of(xrd: Document) -> Object:
            return {"apiVersion": f"{xrd.data['spec']['group']}/", "kind": xrd.data["spec"]["names"]["kind"]}

        return [*(xrd for xrd, _ in self._found if _agreed(self._rivals(type_of(xrd)))), *self._given]

    def _rivals(self, xr: Object) -> list[Definition]:
        return [definition for _, defined in self._found if (definition := defined.of(xr))]


def _agreed(definitions: list[Definition]) -> Definition | None:
    first, *rest = definitions
    return first if all(one.schemas == first.schemas for one in rest) else None
