"""The change that is planned."""

from collections.abc import Collection
from dataclasses import dataclass, field

from fn_templating.devtools.manifests.files import Document, expect
from fn_templating.devtools.manifests.objects import Object
from fn_templating.devtools.manifests.project import Project
from fn_templating.function.settings import Settings


@dataclass
class Change:
    """What is about to be applied, and what is needed to run it."""

    # Compositions, with any XRDs that lie among them.
    documents: list[Document]
    project: Project = field(default_factory=Project)
    # Objects that functions look up, which take the place of the live ones.
    objects: list[Object] = field(default_factory=list)
    settings: Settings = field(default_factory=Settings)
    skipped_steps: Collection[str] = ()

    @property
    def compositions(self) -> list[Document]:
        return [one for one in self.documents if one.kind == "Composition"]

    @property
    def kinds(self) -> list[tuple[str, str]]:
        """The API version and kind of each type of XR that the Compositions are for."""
        path = "spec", "compositeTypeRef"
        found = {
            (
                expect(one, str, *path, "apiVersion", required=True),
                expect(one, str, *path, "kind", required=True),
            )
            for one in self.compositions
        }
        return sorted(found)
