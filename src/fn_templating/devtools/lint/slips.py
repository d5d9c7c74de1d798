"""Slips of layout, which give valid YAML that is not what the author meant."""

import re

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.placement import Placement, Spot
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.tags import Tag
from fn_templating.devtools.manifests.stray_keys import stray_keys

_ENDS_IN_TO_YAML = re.compile(r"(?:.*\|\s*to_yaml(?:\(\s*\))?|to_yaml\([^|]*\))(?:\s*\|\s*trim)?", re.DOTALL)
_BARE_KEY = re.compile(r"[^#]*:\s*(?:#.*)?")
_NO_CONTENT = re.compile(r"\s*(?:#.*|\{[%#].*[%#]\}\s*)?")
# The members of these maps are text, so a string is what is wanted there.
_TEXT_MAPS = ("data", "stringData", "annotations")


def check_top_level_keys(source: Source, placement: Placement, findings: Findings) -> None:
    for document in placement.documents:
        api_version, kind = document.literal("apiVersion"), document.literal("kind")
        if api_version and kind and not api_version.startswith("meta."):
            keys = [key for key in document.top if isinstance(key, str)]
            for key, fault in stray_keys(api_version, kind, keys):
                findings.add_fault(Rule.STRAY_KEY, source, document.top[key].offset, fault)


def check_yaml_as_text(source: Source, tags: list[Tag], placement: Placement, findings: Findings) -> None:
    """For Jinja only. In Go, as in Helm, the text is read as YAML again."""
    for tag in tags:
        if tag.kind != "print" or not _ENDS_IN_TO_YAML.fullmatch(tag.code):
            continue
        spot = placement.spot(tag.start)
        if spot is None or any(step in _TEXT_MAPS for step in spot.path[-2:-1]):
            continue
        if _is_alone_under_a_key(source.text, tag, spot):
            message = "to_yaml gives a string, so the key above gets text and not a map or a list"
            hint = "print the value without to_yaml; if you do want text, put the tag on the key's line"
            findings.add(Rule.YAML_AS_TEXT, source, tag.code_start, message, hint)


def _is_alone_under_a_key(text: str, tag: Tag, spot: Spot) -> bool:
    keys = [entry for entry in spot.document.entries if entry.offset < tag.start]
    if not keys or keys[-1].path != spot.path:
        return False
    key_line, *lines = text[keys[-1].offset : tag.start].split("\n")
    lines.append(text[tag.end :].partition("\n")[0])
    is_alone = len(lines) > 1 and all(map(_NO_CONTENT.fullmatch, lines))
    return is_alone and _BARE_KEY.fullmatch(key_line) is not None
