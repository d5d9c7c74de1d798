"""Checks that the resource keys which templates name are keys that their pipeline can compose.

A template names a key when it reads `resources.db`, or lists `db` in an `after` annotation. Keys are patterns here,
in which HOLE stands for any text. A key that is HOLE alone means that lint cannot tell what it is.
"""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from fn_templating.data.kube.identity import CONNECTION_KEY, MANIFEST, derived_key, short_form
from fn_templating.data.nested import at
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.kinds import Kinds
from fn_templating.devtools.lint.placement import ANNOTATIONS, Document
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.schema import Path, Schema, slip_of, spelling
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.manifests.compositions import Step
from fn_templating.errors import abridged, did_you_mean
from fn_templating.templates.documents import annotations
from fn_templating.templates.outline.lines import HOLE
from fn_templating.templates.outline.patterns import may_be_equal

_LIVE_MANIFEST = ("status", "atProvider", "manifest")
_COMPOSES_NOTHING = re.compile("auto-ready|environment-configs|extra-resources|sequencer|status-transformer")
_MOST_LISTED = 8


class Mention(NamedTuple):
    """A place where a template names a key, or a field of the resource that has that key."""

    key: str
    path: Path
    source: Source
    offset: int
    is_go: bool
    # Whether the template cannot do without it.
    is_needed: bool
    # This is false in code that is shared, or may never run. Only a likely typo is reported there.
    is_sure: bool = True


def names_in(document: Document, annotation: str) -> Iterator[tuple[str, int]]:
    """Yield each name in an annotation, with its position. The annotation may be a list, or a string with commas."""
    for path in ((*ANNOTATIONS, annotation), (*ANNOTATIONS, annotation, 0)):
        for text, position in document.scalars.get(path, ()):
            yield from (
                (name[0], position + name.start()) for name in re.finditer(r"[^,\s][^,]*(?<!\s)", text)
            )


def keys_of(document: Document, *, is_go: bool) -> list[str]:
    """Give the keys that a composed resource's document may have, from its name annotation or else its identity."""
    for annotation in (annotations.GO_NAME,) if is_go else annotations.NAMES:
        if scalars := document.scalars.get((*ANNOTATIONS, annotation)):
            return [text or HOLE for text, _ in scalars]
    ways = [ANNOTATIONS[:length] for length in range(len(ANNOTATIONS) + 1)]
    if any(way in document.open_maps or way in document.scalars for way in ways) or any(
        entry.path[:-1] in ways
        and (not isinstance(entry.path[-1], str) or entry.path[-1] in annotations.NAMES)
        for entry in document.entries
    ):
        return [HOLE]
    api_version, kind = document.text("apiVersion") or HOLE, document.text("kind")
    if is_go or kind is None:
        return []
    if HOLE in api_version:
        api_version, kind = "v1", kind + HOLE
    # A name or a namespace may be left out, by a condition or for having no value.
    name, prefix, namespace = (
        document.text("metadata", one) for one in ("name", "generateName", "namespace")
    )
    identities = (
        {"apiVersion": api_version, "kind": kind, "metadata": {"name": one, "namespace": other}}
        for one in (name, prefix)
        for other in {namespace, None}
    )
    return sorted(set(map(derived_key, identities)))


class Keys:
    """The keys of one pipeline. Each step adds those that it composes and mentions, and then `check` compares them."""

    def __init__(self, kinds: Kinds) -> None:
        self.kinds = kinds
        self.mentions: list[Mention] = []
        # The documents that have each key. None stands for one that lint has not seen.
        self._documents: dict[str, list[Document | None]] = {}

    def add(self, key: str, document: Document | None = None) -> None:
        for name in filter(None, (key, short_form(key, None))):
            self._documents.setdefault(name, []).append(document)

    def add_unknown(self) -> None:
        """Note that the pipeline may compose keys that lint cannot see."""
        self.add(HOLE)

    def add_step(self, step: Step) -> None:
        """Add the keys that a step of another function may compose."""
        resources = at(step.input, "resources")
        if at(step.input, "kind") == "Resources" and isinstance(resources, list):
            for resource in resources:
                self.add(str(at(resource, "name")))
        elif not _COMPOSES_NOTHING.search(step.function):
            self.add_unknown()
            # Its program most likely spells out the keys that it gives.
            for word in re.findall(r"[\w./-]+", json.dumps(step.input).replace("\\n", " ")):
                self._documents.setdefault(word, [None])

    @cached_property
    def _patterns(self) -> list[str]:
        return [key for key in self._documents if HOLE in key and key.strip(HOLE)]

    @cached_property
    def _has_unknown(self) -> bool:
        return any(not key.strip(HOLE) for key in self._documents)

    def _fitting(self, key: str) -> list[Document | None]:
        """Find the documents whose key may be this one."""
        if HOLE not in key and key in self._documents:
            return self._documents[key]
        others = self._patterns if HOLE not in key else (one for one in self._documents if one.strip(HOLE))
        return [document for one in others if may_be_equal(key, one) for document in self._documents[one]]

    def check(self, findings: Findings) -> None:
        fitting = {key: self._fitting(key) for key in {mention.key for mention in self.mentions}}
        said = set()
        # One mistake is one finding, at the place where it matters most.
        for mention in sorted(self.mentions, key=lambda one: not one.is_needed):
            if (mention.key, mention.path) in said:
                continue
            said.add((mention.key, mention.path))
            if mention.path:
                self._check_field(mention, fitting[mention.key], findings)
            elif not fitting[mention.key] and mention.key != CONNECTION_KEY:
                self._check_key(mention, findings)

    def _check_key(self, mention: Mention, findings: Findings) -> None:
        key, known = mention.key.replace(HOLE, "*"), [one.replace(HOLE, "*") for one in self._documents]
        is_slip = slip_of(key, known) is not None
        if is_slip or (mention.is_sure and not self._has_unknown):
            listed = ", ".join(abridged(known, _MOST_LISTED))
            hint = did_you_mean(key, known) or (f"the keys are {listed}" if known else None)
            message = f"no document {'spells' if self._has_unknown else 'has'} the key '{key}'"
            severity = Severity.WARNING if self._has_unknown else _severity(mention, is_slip=is_slip)
            findings.add(Rule.UNKNOWN_KEY, mention.source, mention.offset, message, hint, severity)

    def _check_field(self, mention: Mention, documents: list[Document | None], findings: Findings) -> None:
        if self._has_unknown and mention.key not in self._documents:
            return
        places = [self._schema_at(one, mention.path) if one else (Schema(), ()) for one in documents]
        if not places or any(schema.of(path) is not None for schema, path in places):
            return
        schema, path = max(places, key=lambda place: len(place[0].first_undeclared(place[1])))
        is_slip = schema.is_slip(path)
        # A field further up that is not declared has a mention of its own.
        if schema.first_undeclared(path) == path and (mention.is_sure or is_slip):
            message = f"{schema.kind} does not declare {spelling(path)}, so it is always absent"
            hint, severity = schema.hint_for(path), _severity(mention, is_slip=is_slip)
            findings.add(Rule.UNKNOWN_FIELD, mention.source, mention.offset, message, hint, severity)

    def _schema_at(self, document: Document, path: Path) -> tuple[Schema, Path]:
        """An Object of provider-kubernetes reports the live state of its manifest in its own status."""
        for root in (_LIVE_MANIFEST, MANIFEST):
            if path[: len(root)] == root and (schema := self.kinds.of(document, MANIFEST)).is_known:
                return schema, path[len(root) :]
        return self.kinds.of(document), path


def _severity(mention: Mention, *, is_slip: bool) -> Severity:
    """Only a typo, or a read that a Jinja template cannot do without, is an error.

    A template can work with a read that is always absent: in a condition, under a default, or anywhere in Go.
    """
    is_error = mention.is_sure and (is_slip or (mention.is_needed and not mention.is_go))
    return Severity.ERROR if is_error else Severity.WARNING
