"""Finds the CRDs in files without parsing them, since a provider has thousands and a Composition uses a few.

A file is cut where its documents, or the items of its list, begin. A piece that is a CRD laid out as generators
and kubectl write it is only listed, by its group and kind. Any other piece is parsed at once.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from fn_templating.data.nested import at
from fn_templating.devtools.manifests.files import Document, objects_in, parse_documents, read_text
from fn_templating.errors import Fault

CRD = "CustomResourceDefinition"

_SEPARATOR = re.compile(r"\n(?=---\s)")
_ITEMS = re.compile(r"\nitems:\n(?=- )")
_ITEM = re.compile(r"\n(?=- )")
_AFTER_ITEMS = re.compile(r"\n(?=[^-\s#])")
# Kubernetes allows an object 256 KiB of annotations, which come before its spec.
_LONGEST_HEAD = 300_000
_NAME = r"""["']?([\w.-]+)["']? *\n"""
# The margin is that of a document's keys or an item's. Each run of lines stays inside the map that it starts in.
_HEAD = (
    r"(?=(?:.*\n)*?{margin}kind: CustomResourceDefinition *\n)(?:.*\n)*?{margin}spec:\n(?=( +))"
    rf"(?=(?:\1.*\n)*?\1group: {_NAME})(?:\1.*\n)*?\1names:\n(?=( +))(?:\3.*\n)*?\3kind: {_NAME}"
)
_DOCUMENT_HEAD = re.compile(_HEAD.format(margin=""))
_ITEM_HEAD = re.compile(_HEAD.format(margin="[- ] "))


class ListedCrd(NamedTuple):
    """A CRD that has been found in a file, and not parsed yet."""

    group: str
    kind: str
    file: Path
    text: str
    # The span of its YAML in the file's text, or its position among the items of a JSON list.
    where: slice | int

    def read(self) -> list[Document]:
        """Parse the CRD. The result may also have other objects, if they had to be parsed with it."""
        text, name = self.text, str(self.file)
        try:
            if isinstance(self.where, int):
                return _checked(json.dumps(json.loads(text)["items"][self.where]), name)
            return _checked(_alone(text, self.where), name)
        except Fault:  # An item may use an anchor of another. If the fault is real, this raises it again.
            return _checked(text, name)


def scan(file: Path) -> list[Document | ListedCrd]:
    """Give the documents of a file. Each CRD is a ListedCrd, if it can be found without parsing."""
    text = read_text(file)
    found = _in_json(text, file) if text.startswith("{") else _in_yaml(text, file)
    return found or list(parse_documents(text, str(file)))


def _checked(text: str, file: str) -> list[Document]:
    return list(objects_in(parse_documents(text, file)))


def _alone(text: str, span: slice) -> str:
    """Cut a piece out of the text, with blank lines in front so that its line numbers stay the same."""
    return "\n" * text.count("\n", 0, span.start) + text[span]


def _in_json(text: str, file: Path) -> list[Document | ListedCrd]:
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        return []
    items = data.get("items")
    things = enumerate(items) if isinstance(items, list) else [(slice(0, len(text)), data)]
    found: list[Document | ListedCrd] = []
    for where, thing in things:
        group, kind = at(thing, "spec", "group"), at(thing, "spec", "names", "kind")
        if at(thing, "kind") != CRD or not (isinstance(group, str) and isinstance(kind, str)):
            return []
        found.append(ListedCrd(group, kind, file, text, where))
    return found


def _in_yaml(text: str, file: Path) -> list[Document | ListedCrd]:
    pieces = [(span, _listed_in(text, span, file)) for span in _cut(text, _SEPARATOR, 0, len(text))]
    if not any(listed for _, listed in pieces):
        return []
    return [
        one for span, listed in pieces for one in listed or parse_documents(_alone(text, span), str(file))
    ]


def _listed_in(text: str, document: slice, file: Path) -> list[ListedCrd]:
    """List the CRDs in a document. The result is empty unless it is a CRD, or a list that has only CRDs."""
    if listed := _listed(text, document, _DOCUMENT_HEAD, file):
        return [listed]
    items = [_listed(text, item, _ITEM_HEAD, file) for item in _items(text, document)]
    return list(filter(None, items)) if all(items) else []


def _cut(text: str, before: re.Pattern[str], start: int, end: int) -> Iterator[slice]:
    cuts = (found.end() for found in before.finditer(text, start, end))
    return (slice(*span) for span in pairwise((start, *cuts, end)))


def _items(text: str, document: slice) -> Iterator[slice]:
    if found := _ITEMS.search(text, document.start, document.stop):
        after = _AFTER_ITEMS.search(text, found.end(), document.stop)
        yield from _cut(text, _ITEM, found.end(), after.end() if after else document.stop)


def _listed(text: str, span: slice, head: re.Pattern[str], file: Path) -> ListedCrd | None:
    # A large piece that is no CRD would otherwise be searched to its end, a line at a time.
    found = head.match(text, span.start, min(span.stop, span.start + _LONGEST_HEAD))
    return ListedCrd(found[2], found[4], file, text, span) if found else None
