"""A file of Compositions, with each GoTemplate step rewritten as a Template."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import yaml

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.yaml import dump
from fn_templating.devtools.convert.documents import ANY_KEY, Key
from fn_templating.devtools.convert.edits import Edits, child, pairs, write_input
from fn_templating.devtools.convert.request import ANSWERS_KEY
from fn_templating.devtools.convert.template import Converted, Setting, convert_template
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document, objects_in, parse_documents
from fn_templating.errors import Fault, Location
from fn_templating.function.input import API_VERSION
from fn_templating.function.source.folder import read_folder
from fn_templating.templates.files import LINES_BETWEEN, joined, normalised
from fn_templating.templates.jinja.parse import Delimiters, parse

_BOM = "\ufeff"
_KEPT_FIELDS = (
    "apiVersion",
    "kind",
    "metadata",
    "source",
    "inline",
    "delims",
    "ttl",
    "readiness",
    "outages",
    "lookupNamespaces",
)
_COMPOSE_NOTHING = re.compile(r"environment-?configs|extra-?resources|auto-?ready|sequencer")
_PIPELINES = (("spec", "pipeline"), ("spec", "operationTemplate", "spec", "pipeline"))


class Remark(NamedTuple):
    place: Location
    message: str
    is_refusal: bool = False


class Options(NamedTuple):
    function_name: str | None = None
    template_roots: Sequence[Path] = ()
    definitions: Definitions | None = None


class _Source(NamedTuple):
    name: str
    text: str
    start: Location
    # False for a quoted or folded scalar, whose lines are not those of the file.
    has_lines: bool = True


@dataclass
class Conversion:
    text: str
    steps: int = 0
    remarks: list[Remark] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return not any(remark.is_refusal for remark in self.remarks)


def convert_file(text: str, file: str, options: Options) -> Conversion:
    """A step that cannot be converted stays as it is."""
    body = text.removeprefix(_BOM)
    objects = list(objects_in(parse_documents(body, file)))
    owners = [
        (thing, path) for thing in objects for path in _PIPELINES if isinstance(at(thing.data, *path), list)
    ]
    if not owners:
        raise Fault(f"{file} has no Composition with a pipeline")
    # JSON's escapes for emoji are no YAML; these stand-ins are as long.
    masked = re.sub(r"\\u[dD][89a-fA-F]\w\w", r"\\u0020", body)
    roots = [root for root in yaml.compose_all(masked, yaml.CSafeLoader) if root is not None]
    mappings = {node.start_mark.index: node for root in roots for node in _mappings(root)}
    converter = _Converter(file, options, Edits(body))
    for owner, path in owners:
        count = len(at(owner.data, *path))
        steps = [owner.part(*path, position) for position in range(count)]
        converter.pipeline(owner, [s for s in steps if isinstance(s.data, dict)], mappings)
    converted = converter.edits.result()
    converter.check(converted)
    return Conversion(text[: len(text) - len(body)] + converted, len(converter.inputs), converter.remarks)


def _mappings(root: yaml.Node) -> Iterator[yaml.MappingNode]:
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen and isinstance(node, yaml.CollectionNode):
            seen.add(id(node))
            pending += [value for _, value in pairs(node)] or node.value
            if child(node, "input") is not None:
                yield node  # type: ignore[misc]


def _is_go(given: Any) -> bool:
    return bool(at(given, "kind") == "GoTemplate")


def _keys_of(step: Any) -> list[Key]:
    """The keys that a step which is not converted may compose."""
    if _COMPOSE_NOTHING.search(f"{at(step, 'input', 'apiVersion')} {at(step, 'functionRef', 'name')}"):
        return []
    listed = at(step, "input", "resources")
    if at(step, "input", "kind") == "Resources" and isinstance(listed, list | None):
        return [Key(str(at(resource, "name")), True) for resource in listed or ()]
    return [ANY_KEY]


class _Converter:
    def __init__(self, file: str, options: Options, edits: Edits) -> None:
        self._file, self._options, self.edits = file, options, edits
        self.remarks: list[Remark] = []
        self.inputs: list[tuple[Location, Any]] = []

    def pipeline(self, owner: Document, steps: list[Document], mappings: dict[int, Any]) -> None:
        reference, definitions = at(owner.data, "spec", "compositeTypeRef"), self._options.definitions
        api_version, kind = str(at(reference, "apiVersion")), str(at(reference, "kind"))
        setting = Setting(
            xr_kind=kind, xr_schema=definitions.schema(api_version, kind) if definitions else None
        )
        keys: list[Key] = []
        for position, step in enumerate(steps):
            found = None
            if _is_go(step.data.get("input")):
                later = dump([one.data for one in steps[position + 1 :]])
                shares = ANSWERS_KEY in later or "getExtraResourcesFromContext" in later
                try:
                    node = self._node_of(step, mappings)
                    found = self._step(
                        step, node, replace(setting, earlier_keys=tuple(keys), shares_lookups=shares)
                    )
                except Fault as fault:
                    self.remarks.append(Remark(fault.location or step.location("input"), _said(fault), True))
            keys += _keys_of(step.data) if found is None else found

    def _node_of(self, step: Document, mappings: dict[int, Any]) -> Any:
        start = step.node.start_mark
        for node in mappings.values():
            if (node.start_mark.line, node.start_mark.column) == (start.line, start.column):  # type: ignore[union-attr]
                given = child(node, "input")
                if child(given, "<<") is None and child(child(given, "inline"), "<<") is None:
                    return node
        raise Fault("a step that is put together with << cannot be edited in place")

    def _step(self, step: Document, node: Any, setting: Setting) -> list[Key] | None:
        given = step.data["input"]
        left, right = at(given, "delims", "left"), at(given, "delims", "right")
        has_delims = isinstance(left, str) and isinstance(right, str) and bool(left and right)
        if has_delims:
            setting = replace(setting, left=left, right=right)
        field_name, sources = self._sources(step, child(node, "input", "inline"))
        results = [convert_template(source.text, setting) for source in sources]
        groups = [[source] for source in sources]
        if len(sources) > 1 and not all(map(_stands_alone, results)):
            # They share variables or definitions, as one template.
            field_name, groups = "template", [sources]
            results = [convert_template(joined(source.text for source in sources), setting)]
        remarks = [
            Remark(_place(group, finding.line), finding.message, finding.is_refusal)
            for group, result in zip(groups, results, strict=True)
            for finding in result.findings
        ]
        if refusals := [remark for remark in remarks if remark.is_refusal]:
            self.remarks += refusals
            return None
        texts = [_ended(result.text, group[-1].text) for group, result in zip(groups, results, strict=True)]
        for text in texts:
            _check_syntax(text, setting)
        by_name = dict(zip((source.name for source in sources), texts, strict=False))
        inline = {field_name: {"template": texts[0], "templates": texts, "files": by_name}[field_name]}
        wanted = {
            name: value for name, value in given.items() if name in _KEPT_FIELDS and value not in ("", None)
        }
        wanted |= {"apiVersion": API_VERSION, "kind": "Template", "inline": inline}
        wanted |= {"source": "Inline"} if "source" in wanted else {}
        if not has_delims:
            wanted.pop("delims", None)
        write_input(self.edits, child(node, "input"), given, wanted)
        self.inputs.append((step.location("input"), wanted))
        self.remarks += remarks
        if "missingkey=error" in (given.get("options") or ()):
            message = "printing an absent field is still an error, but testing one no longer is"
            self.remarks.append(Remark(step.location("input", "options"), message))
        self._rename(step, child(node, "functionRef", "name"))
        return [key for result in results for key in result.keys]

    def _sources(self, step: Document, inline: Any) -> tuple[str, list[_Source]]:
        given = step.data["input"]
        source = given.get("source") or ("FileSystem" if given.get("fileSystem") and not inline else "Inline")
        if source == "FileSystem":
            return "files", self._folder(str(at(given, "fileSystem", "dirPath") or ""))
        if source != "Inline" or (given.get("environment") and not inline):
            raise Fault(
                "the template is in the pipeline's environment, not in this file",
                hint="paste it into inline.template, convert that, and move the result back",
            )
        name = "template" if at(given, "inline", "template") else "templates"
        texts, found = at(given, "inline", name), child(inline, name)
        texts, scalars = ([texts], [found]) if name == "template" else (texts, getattr(found, "value", []))
        if not texts or not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise Fault("the step has no inline.template or inline.templates")
        return name, [
            _Source(
                "",
                normalised(text),
                Location(self._file, one.start_mark.line + 1 + (one.style in ("|", ">"))),
                one.style == "|",
            )
            for text, one in zip(texts, scalars, strict=True)
        ]

    def _folder(self, folder: str) -> list[_Source]:
        roots = self._options.template_roots
        if not roots:
            raise Fault(
                f"the templates are in the folder {folder} of the function's pod",
                hint="give --template-root, a folder that stands for /templates, and they are put inline",
            )
        inner = PurePosixPath(folder)
        inner = inner.relative_to("/templates") if inner.is_relative_to("/templates") else inner
        with limits.Budget(limits.Limits()):
            files = read_folder(str(inner), roots)
        if not files:
            raise Fault(f"the folder {folder} has no templates")
        return [
            _Source(name.replace("/_", "/").lstrip("_"), normalised(text), Location(str(inner / name), 1))
            for name, text in files
        ]

    def _rename(self, step: Document, node: Any) -> None:
        if node is not None and self._options.function_name:
            self.edits.set_word(node, self._options.function_name)
        elif "go-templating" in str(at(step.data, "functionRef", "name")):
            message = "this must name the Function that runs fn-templating; --function-name sets it"
            self.remarks.append(Remark(step.location("functionRef", "name"), message))

    def check(self, converted: str) -> None:
        """Anchors and aliases can make an edit land elsewhere than it was meant to."""
        try:
            things = [thing.data for thing in objects_in(parse_documents(converted, self._file))]
        except Fault:
            things = []
        found = [
            at(step, "input") for thing in things for path in _PIPELINES for step in at(thing, *path) or ()
        ]
        for place, wanted in self.inputs:
            if wanted not in found:
                raise Fault("this step cannot be edited in place", hint="write it without aliases", at=place)


def _ended(text: str, source: str) -> str:
    text = re.sub(r"\n\s*\Z", "\n", text)
    return text[:-1] if text.endswith(("%}\n", "#}\n")) and not source.endswith("\n") else text


def _said(fault: Fault) -> str:
    return str(Fault(fault.message, hint=fault.hint))


def _stands_alone(result: Converted) -> bool:
    return " lookup(" not in result.text and not any(
        finding.is_refusal or finding.is_unused_template for finding in result.findings
    )


def _place(sources: list[_Source], line: int) -> Location:
    for source in sources:
        length = source.text.count("\n") + 1 + LINES_BETWEEN
        if line <= length:
            break
        line -= length
    return source.start._replace(line=source.start.line + (line - 1) * source.has_lines)


def _check_syntax(text: str, setting: Setting) -> None:
    try:
        with limits.Budget(limits.Limits(seconds=60)):
            parse(text, Delimiters(left=setting.left, right=setting.right))
    except Fault as fault:
        raise Fault(f"the Jinja for this step would not be valid: {fault.message}") from None
