"""Finds the steps in a file of Compositions, has each converted, and writes the results into the file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.devtools.convert.go.step import convert_step
from fn_templating.devtools.convert.patches import legacy
from fn_templating.devtools.convert.patches import step as patches
from fn_templating.devtools.convert.steps import (
    ANY_KEY,
    Composed,
    Converter,
    Key,
    Refusal,
    Remark,
    Rewrite,
    Step,
)
from fn_templating.devtools.convert.yaml_nodes import child, pairs
from fn_templating.devtools.manifests.definitions import Definitions
from fn_templating.devtools.manifests.files import Document, objects_in, parse_documents
from fn_templating.devtools.manifests.folders import embedded_folder, embedded_input
from fn_templating.devtools.manifests.rewriting import comments_by_line, replaced, rewritten
from fn_templating.errors import Fault
from fn_templating.templates.jinja.parse import Delimiters, parse

CONVERTERS = (
    Converter(kind="GoTemplate", convert=convert_step),
    Converter(kind=legacy.KIND, convert=patches.convert_step),
)

_BOM = "\ufeff"
_COMPOSE_NOTHING = re.compile(r"environment-?configs|extra-?resources|auto-?ready|sequencer")
_PIPELINES = (("spec", "pipeline"), ("spec", "operationTemplate", "spec", "pipeline"))


class Options(NamedTuple):
    """What the command's options say."""

    function_name: str | None = None
    template_roots: Sequence[Path] = ()
    definitions: Definitions | None = None
    # The name that this function is taken to have, unless function_name is given.
    usual_function_name: str = "function-templating"
    idiomatic: bool = False


@dataclass
class Conversion:
    """The file's new text, how many steps were converted, and what the author must be told."""

    text: str
    steps: int = 0
    remarks: list[Remark] = field(default_factory=list)

    @property
    def is_complete(self) -> bool:
        return not any(remark.is_refusal for remark in self.remarks)


def convert_file(text: str, file: str, options: Options) -> Conversion:
    """Convert every step that has a converter. A step that cannot be converted stays as it is."""
    body = text.removeprefix(_BOM).replace("\r\n", "\n")
    documents = parse_documents(body, file)
    objects = list(objects_in(documents))
    owners = [
        (thing, path) for thing in objects for path in _PIPELINES if isinstance(at(thing.data, *path), list)
    ]
    old_style = list(filter(legacy.is_legacy, objects))
    owners = [(thing, path) for thing, path in owners if not legacy.is_legacy(thing)]
    if not (owners or old_style):
        raise Fault(f"{file} has no Composition with a pipeline or with resources")
    edited = _File(file, body, options)
    for owner, path in owners:
        count = len(at(owner.data, *path))
        steps = [owner.part(*path, position) for position in range(count)]
        edited.convert_pipeline(owner, [step for step in steps if isinstance(step.data, dict)])
    for thing in old_style:
        edited.convert_legacy(thing)
    if edited.changes:
        new = rewritten(body, documents, [replaced(one.data, edited.changes) for one in documents])
        text = _BOM * text.startswith(_BOM) + (new.replace("\n", "\r\n") if "\r\n" in text else new)
    return Conversion(text, len(edited.changes), edited.remarks)


def _converter_for(step: Document) -> Converter | None:
    # Other functions have an input of the kind Resources too.
    if at(step.data, "input", "kind") == legacy.KIND and not legacy.is_patching(step.data):
        return None
    return next((one for one in CONVERTERS if one.kind == at(step.data, "input", "kind")), None)


def _maps_with_input(root: yaml.Node) -> Iterator[yaml.MappingNode]:
    pending, seen = [root], set()
    while pending:
        node = pending.pop()
        if id(node) not in seen and isinstance(node, yaml.CollectionNode):
            seen.add(id(node))
            pending += [value for _, value in pairs(node)] or node.value
            if child(node, "input") is not None:
                yield node  # type: ignore[misc]


def _keys_of(step: Any) -> list[Key]:
    """Return the keys that a step which is not converted may compose."""
    if _COMPOSE_NOTHING.search(f"{at(step, 'input', 'apiVersion')} {at(step, 'functionRef', 'name')}"):
        return []
    listed = at(step, "input", "resources")
    if at(step, "input", "kind") == "Resources" and isinstance(listed, list | None):
        return [Key(str(at(resource, "name")), True) for resource in listed or ()]
    return [ANY_KEY]


class _File:
    """One file, with the changes and remarks that converting its steps has given so far."""

    def __init__(self, name: str, text: str, options: Options) -> None:
        self._name, self._options = name, options
        # JSON's escapes for emoji are not valid YAML. These stand-ins are as long, so positions stay the same.
        masked = re.sub(r"\\u[dD][89a-fA-F]\w\w", r"\\u0020", text)
        roots = [root for root in yaml.compose_all(masked, yaml.CSafeLoader) if root is not None]
        self._step_nodes = {node.start_mark.index: node for root in roots for node in _maps_with_input(root)}
        self._comments = comments_by_line(masked)
        self.remarks: list[Remark] = []
        # The new data of each converted step or spec, by the id() of the old.
        self.changes: dict[int, Any] = {}

    def _xr_of(self, owner: Document) -> tuple[str, Any]:
        """Return the kind of the Composition's XR, and its schema if that is known."""
        reference, definitions = at(owner.data, "spec", "compositeTypeRef"), self._options.definitions
        api_version, kind = str(at(reference, "apiVersion")), str(at(reference, "kind"))
        return kind, definitions.schema(api_version, kind) if definitions else None

    def convert_legacy(self, owner: Document) -> None:
        """Convert a Composition in `mode: Resources`."""
        written = owner.part("spec")
        spec = legacy.pipeline_spec(written.data)
        *selecting, last = spec["pipeline"]
        step = Step(
            self._name, replace(written, data=last), None, *self._xr_of(owner), (), (), (), (), self._comments
        )
        try:
            rewrite = self._accept(patches.convert_resources(step, written, is_legacy=True))
        except Fault as fault:
            self.remarks.append(Remark(written.location("resources"), _said(fault), True))
            return
        if rewrite is None:
            return
        message = "from now on a live field goes when its source does, and this mode left it in place"
        self.remarks.append(Remark(written.location("resources"), message))
        if selecting:
            message = "a new step selects the EnvironmentConfigs, so install function-environment-configs"
            self.remarks.append(Remark(written.location("environment"), message))
        self.changes[id(written.data)] = spec | {"pipeline": [*selecting, self._calling_ours(last, rewrite)]}

    def convert_pipeline(self, owner: Document, steps: list[Document]) -> None:
        kind, schema = self._xr_of(owner)
        keys: list[Key] = []
        composed: list[Composed] = []
        for position, written in enumerate(steps):
            rewrite, document = None, written
            if folder := embedded_folder(written):
                document = replace(
                    written, data=written.data | {"input": embedded_input(written, folder.name)}
                )
            if converter := _converter_for(document):
                try:
                    node = None if folder else self._node_of(document)
                    step = Step(
                        file=self._name,
                        document=document,
                        input_node=child(node, "input"),
                        xr_kind=kind,
                        xr_schema=schema,
                        earlier_keys=tuple(keys),
                        later_steps=steps[position + 1 :],
                        template_roots=[folder.parent] if folder else self._options.template_roots,
                        is_idiomatic=self._options.idiomatic,
                        composed_earlier=tuple(composed),
                        earlier_steps=steps[:position],
                        comments=self._comments,
                    )
                    if rewrite := self._accept(converter.convert(step)):
                        self.changes[id(written.data)] = (
                            self._calling_ours(written.data, rewrite)
                            if folder
                            else self._renamed(written) | {"input": rewrite.input}
                        )
                except Fault as fault:
                    self.remarks.append(
                        Remark(fault.location or document.location("input"), _said(fault), True)
                    )
            keys += rewrite.keys if rewrite else _keys_of(document.data)
            composed += rewrite.composed if rewrite else ()

    def _node_of(self, step: Document) -> Any:
        start = step.node.start_mark
        for node in self._step_nodes.values():
            if (node.start_mark.line, node.start_mark.column) == (start.line, start.column):  # type: ignore[union-attr]
                given = child(node, "input")
                if child(given, "<<") is None and child(child(given, "inline"), "<<") is None:
                    return node
        raise Fault("a step that is put together with << cannot be edited in place")

    def _accept(self, result: Rewrite | Refusal) -> Rewrite | None:
        if isinstance(result, Refusal):
            self.remarks += result.reasons
            return None
        _check_syntax(result.input)
        self.remarks += result.notes
        return result

    def _calling_ours(self, step: dict[str, Any], rewrite: Rewrite) -> dict[str, Any]:
        """Return a step that had no function which can run Jinja, changed to call this one."""
        name = self._options.function_name or self._options.usual_function_name
        return step | {"functionRef": {"name": name}, "input": rewrite.input}

    def _renamed(self, step: Document) -> dict[str, Any]:
        data: dict[str, Any] = step.data
        name = at(data, "functionRef", "name")
        if name is not None and self._options.function_name:
            return data | {"functionRef": data["functionRef"] | {"name": self._options.function_name}}
        if name not in (None, self._options.usual_function_name):
            message = "this must name the Function that runs fn-templating; --function-name sets it"
            self.remarks.append(Remark(step.location("functionRef", "name"), message))
        return data


def _said(fault: Fault) -> str:
    return str(Fault(fault.message, hint=fault.hint))


def _check_syntax(given: dict[str, Any]) -> None:
    """Refuse a new input if one of its templates is not valid Jinja."""
    (texts,) = given["inline"].values()
    texts = [texts] if isinstance(texts, str) else texts.values() if isinstance(texts, dict) else texts
    delimiters = Delimiters(
        left=at(given, "delims", "left") or "{{", right=at(given, "delims", "right") or "}}"
    )
    try:
        for text in texts:
            limits.Budget(limits.Limits(seconds=60)).run(partial(parse, text, delimiters))
    except Fault as fault:
        raise Fault(f"the Jinja for this step would not be valid: {fault.message}") from None
