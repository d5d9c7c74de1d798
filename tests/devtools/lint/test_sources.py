"""A finding is at its place in the file, however the template is embedded and the file is saved."""

import json
import textwrap

import pytest
import yaml

from tests.devtools.lint.kit import check, composition, with_input

TEMPLATE = 'a: "é 日本 😀" it\'s \\ {{ 1 | »nope }}\n\n\tb: {{ ».x }}\n'
PLAIN = composition(TEMPLATE)
DATA = yaml.safe_load(PLAIN)


def dumped(**options):
    """PyYAML escapes the mark unless it allows Unicode, and must not break a line after it."""
    return yaml.safe_dump(DATA, **options).replace("\\xBB", "»")


SAVED = {
    "crlf.yaml": PLAIN.replace("\n", "\r\n"),
    "bom.yaml": "\ufeff" + PLAIN,
    "blank.yaml": f"---\n# é\u2028\n---\n\n---\n{PLAIN}---\n",
    "list.yaml": "apiVersion: v1\nitems:\n- " + textwrap.indent(PLAIN, "  ")[2:] + "kind: List\n",
    "header.yaml": PLAIN.replace("template: |", "template: &t |2+  # {{ note }}"),
    "folded.yaml": PLAIN.replace("template: |", "template: >-"),
    "double.yaml": dumped(default_style='"', width=30),
    "single.yaml": with_input("inline:\n  template: 'it''s \"\n    {{ 1 | »nope }}\n\n    ''{{ ».x }}'"),
    "plain.yaml": with_input("inline:\n  template: a {{ 1 | »nope }}\n    b {{ ».x }}"),
    "pretty.json": json.dumps(DATA, indent=2, ensure_ascii=False),
    "escaped.json": json.dumps({"note": "😀😀"} | DATA).replace("\\u00bb", "»"),
}


@pytest.mark.parametrize("name", SAVED)
def test_findings_are_at_their_place_however_the_file_is_saved(tmp_path, name):
    check(tmp_path, {name: SAVED[name]}, "unknown-helper syntax", paths=[name])
