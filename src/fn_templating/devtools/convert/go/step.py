"""Converts the input of a GoTemplate step to that of a Template."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fn_templating import limits
from fn_templating.data.nested import at
from fn_templating.data.yaml import dump
from fn_templating.devtools.convert.go.request import ANSWERS_KEY
from fn_templating.devtools.convert.go.surroundings import surroundings_of
from fn_templating.devtools.convert.go.template import Converted, Setting, convert_template
from fn_templating.devtools.convert.steps import Refusal, Remark, Rewrite, Step
from fn_templating.devtools.convert.yaml_nodes import child
from fn_templating.errors import Fault, Location
from fn_templating.function.input import API_VERSION
from fn_templating.function.source.folder import read_folder
from fn_templating.templates.files import LINES_BETWEEN, joined, normalised, with_last_line_ended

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


class _Source(NamedTuple):
    """One template's text, and where it starts."""

    name: str
    text: str
    start: Location
    # False for a quoted or folded scalar, whose lines are not those of the file.
    has_lines: bool = True


def convert_step(step: Step) -> Rewrite | Refusal:
    field_name, sources = _sources(step)
    setting = _setting(step)
    if step.is_idiomatic and (around := surroundings_of(step, [source.text for source in sources])):
        setting = replace(setting, surroundings=replace(around, has_other_documents=len(sources) > 1))
    groups = [[source] for source in sources]
    results = [convert_template(source.text, setting) for source in sources]
    if len(sources) > 1 and not all(map(_stands_alone, results)):
        # They share variables or definitions, so they must become one template.
        field_name, groups = "template", [sources]
        results = [convert_template(joined(source.text for source in sources), setting)]
    remarks = [
        Remark(_place(group, finding.line), finding.message, finding.is_refusal)
        for group, result in zip(groups, results, strict=True)
        for finding in result.findings
    ]
    if refusals := [remark for remark in remarks if remark.is_refusal]:
        return Refusal(refusals)
    if "missingkey=error" in (step.input.get("options") or ()):
        message = "printing an absent field is still an error, but testing one no longer is"
        remarks.append(Remark(step.document.location("input", "options"), message))
    texts = [_ended(result.text, group[-1].text) for group, result in zip(groups, results, strict=True)]
    return Rewrite(
        input=_new_input(step.input, _inline(field_name, sources, texts)),
        keys=[key for result in results for key in result.keys],
        notes=remarks,
        composed=[one for result in results for one in result.composed],
    )


def _has_delimiters(given: dict[str, Any]) -> bool:
    return all(
        isinstance(mark, str) and mark for mark in (at(given, "delims", "left"), at(given, "delims", "right"))
    )


def _setting(step: Step) -> Setting:
    later = dump([one.data for one in step.later_steps])
    setting = Setting(
        xr_kind=step.xr_kind,
        xr_schema=step.xr_schema,
        earlier_keys=step.earlier_keys,
        shares_lookups=ANSWERS_KEY in later or "getExtraResourcesFromContext" in later,
    )
    if _has_delimiters(step.input):
        return replace(setting, left=step.input["delims"]["left"], right=step.input["delims"]["right"])
    return setting


def _inline(field_name: str, sources: list[_Source], texts: list[str]) -> dict[str, Any]:
    by_name = dict(zip((source.name for source in sources), texts, strict=False))
    return {field_name: {"template": texts[0], "templates": texts, "files": by_name}[field_name]}


def _new_input(given: dict[str, Any], inline: dict[str, Any]) -> dict[str, Any]:
    wanted = {
        name: value for name, value in given.items() if name in _KEPT_FIELDS and value not in ("", None)
    }
    wanted |= {"apiVersion": API_VERSION, "kind": "Template", "inline": inline}
    if "source" in wanted:
        wanted["source"] = "Inline"
    if not _has_delimiters(given):
        wanted.pop("delims", None)
    return wanted


def _sources(step: Step) -> tuple[str, list[_Source]]:
    """Return the step's templates, and the field of `inline` that they go into."""
    given, inline = step.input, child(step.input_node, "inline")
    source = given.get("source") or ("FileSystem" if given.get("fileSystem") and not inline else "Inline")
    if source == "FileSystem":
        return "files", _folder(str(at(given, "fileSystem", "dirPath") or ""), step.template_roots)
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
            Location(step.file, one.start_mark.line + 1 + (one.style in ("|", ">"))),
            one.style == "|",
        )
        for text, one in zip(texts, scalars, strict=True)
    ]


def _folder(folder: str, roots: Sequence[Path]) -> list[_Source]:
    if not roots:
        raise Fault(
            f"the templates are in the folder {folder} of the function's pod",
            hint="give --template-root, a folder that stands for /templates, and they are put inline",
        )
    inner = PurePosixPath(folder)
    inner = inner.relative_to("/templates") if inner.is_relative_to("/templates") else inner
    files = limits.Budget(limits.Limits()).run(lambda: with_last_line_ended(read_folder(str(inner), roots)))
    if not files:
        raise Fault(f"the folder {folder} has no templates")
    # Jinja does not render a file whose name starts with an underscore, and Go does.
    names = [name.replace("/_", "/").lstrip("_") for name, _ in files]
    if names != sorted(set(names)):  # Without the underscores, two are the same or their order changes.
        names = [f"{number:03}-{name}" for number, name in enumerate(names)]
    return [
        _Source(new_name, normalised(text), Location(str(inner / name), 1))
        for new_name, (name, text) in zip(names, files, strict=True)
    ]


def _ended(text: str, source: str) -> str:
    """Drop blank lines from the end of the Jinja text, and a line break that only the layout added."""
    text = re.sub(r"\n\s*\Z", "\n", text)
    return text[:-1] if text.endswith(("%}\n", "#}\n")) and not source.endswith("\n") else text


def _stands_alone(result: Converted) -> bool:
    """Whether a template was converted without needing, or being needed by, the step's other templates."""
    return " lookup(" not in result.text and not any(
        finding.is_refusal or finding.is_unused_template for finding in result.findings
    )


def _place(sources: list[_Source], line: int) -> Location:
    """Return the place in a file of a line that is counted through the joined templates."""
    for source in sources:
        length = source.text.count("\n") + 1 + LINES_BETWEEN
        if line <= length:
            break
        line -= length
    return source.start._replace(line=source.start.line + (line - 1) * source.has_lines)
