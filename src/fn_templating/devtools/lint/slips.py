"""Finds slips of layout, which give valid YAML that is not what the author meant."""

import re

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.layout import KEPT_FOR_LATER, Layout
from fn_templating.devtools.lint.passages import Tagged, Use
from fn_templating.devtools.lint.placement import Document, Placement, Spot
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.tags import Tag
from fn_templating.devtools.manifests.stray_keys import stray_keys

_ENDS_IN_TO_YAML = re.compile(r"(?:.*\|\s*to_yaml(?:\(\s*\))?|to_yaml\([^|]*\))(?:\s*\|\s*trim)?", re.DOTALL)
_BARE_KEY = re.compile(r"[^#]*:\s*(?:#.*)?")
_NO_CONTENT = re.compile(r"\s*(?:#.*|\{[%#].*[%#]\}\s*)?")
# The members of these maps are text, so a string is what is wanted there.
_TEXT_MAPS = ("data", "stringData", "annotations")


def check_top_level_keys(document: Document, layout: Layout, findings: Findings) -> None:
    api_version, kind = document.literal("apiVersion"), document.literal("kind")
    if api_version and kind and not api_version.startswith("meta."):
        keys = [key for key in document.top if isinstance(key, str)]
        for key, fault in stray_keys(api_version, kind, keys):
            findings.add_fault(Rule.STRAY_KEY, *layout.origin(document.top[key].position), fault)


def check_yaml_as_text(text: Tagged, findings: Findings) -> None:
    """Report a `to_yaml` that stands alone under a key, where it gives a string and not a map or a list.

    This is for Jinja only. In Go, as in Helm, the text is read as YAML again.
    """
    suspects = {
        tag.start for tag in text.tags if tag.kind == "print" and _ENDS_IN_TO_YAML.fullmatch(tag.code)
    }
    if not suspects:
        return
    bodies = [
        text.body(tag.start, Use.UNUSED)
        for tag in text.tags
        if tag.opens_block and tag.word in KEPT_FOR_LATER
    ]
    layout = Layout([text.whole(Use.RENDERED), *bodies], is_go=False)
    for piece, spot in Placement(layout).prints():
        tag = piece.tag
        if tag is None or tag.start not in suspects or any(step in _TEXT_MAPS for step in spot.path[-2:-1]):
            continue
        if _is_alone_under_a_key(layout, tag, spot):
            message = "to_yaml gives a string, so the key above gets text and not a map or a list"
            hint = "print the value without to_yaml; if you do want text, put the tag on the key's line"
            findings.add(Rule.YAML_AS_TEXT, text.source, tag.code_start, message, hint)


def _is_alone_under_a_key(layout: Layout, tag: Tag, spot: Spot) -> bool:
    keys = [entry for entry in spot.document.entries if layout.origin(entry.position)[1] < tag.start]
    if not keys or keys[-1].path != spot.path:
        return False
    source, offset = layout.origin(keys[-1].position)
    key_line, *lines = source.text[offset : tag.start].split("\n")
    lines.append(source.text[tag.end :].partition("\n")[0])
    is_alone = len(lines) > 1 and all(map(_NO_CONTENT.fullmatch, lines))
    return is_alone and _BARE_KEY.fullmatch(key_line) is not None
