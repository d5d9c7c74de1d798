import json

import pytest

from fn_templating.devtools.manifests.files import read_objects
from fn_templating.errors import Fault

ONE = {
    "apiVersion": "v1",
    "kind": "ConfigMap",
    "metadata": {"name": "a"},
    "data": {"k": "né 😀\n\\ud83d\\ude00\n"},
}
CLEAN = (
    "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  k: |\n    né 😀\n    \\ud83d\\ude00\n"
)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", CLEAN),
        ("a.yaml", CLEAN.replace("\n", "\r\n")),
        ("a.yaml", "\ufeff" + CLEAN),
        ("a.yaml", f"---\n---\n# only a comment\n---\n{CLEAN}---\n\n"),
        ("a.json", json.dumps(ONE)),
        ("a.json", "\ufeff" + json.dumps(ONE, indent="\t", ensure_ascii=False)),
        ("a.json", json.dumps([ONE])),
        ("a.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": [ONE], "metadata": {}})),
        ("a.yaml", f"{{apiVersion: v1, kind: ConfigMapList, items: []}}\n---\n{CLEAN}"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [found.data for found in read_objects(tmp_path / name)] == [ONE]


def test_a_folder_gives_its_own_yaml_and_json_files_in_name_order(tmp_path):
    (tmp_path / "below").mkdir()
    for name in ("b.yml", "a.yaml", "c.json", "notes.md", ".hidden.yaml", "below/d.yaml"):
        (tmp_path / name).write_text(json.dumps({"apiVersion": "v1", "kind": name}))
    assert [found.kind for found in read_objects(tmp_path)] == ["a.yaml", "b.yml", "c.json"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a: 1\nb: [\nc: }\n", "a.yaml:3: invalid YAML"),
        (b"a: 1\nb: caf\xe9\n", "a.yaml:2: this is not UTF-8"),
        ("a: 1".encode("utf-16"), "a.yaml:1: this is not UTF-8"),
        (b"a:\n\tb: 1\n", "(hint: indent with spaces, not tabs)"),
        ("a:\xa01\nb: 2\n".encode(), "(hint: there is a no-break space"),
        (b"just words", "a.yaml:1: expected a Kubernetes object, found a string"),
        (b"# note\napiVersion: v1\n", "a.yaml:2: this is not a Kubernetes object: it has no kind"),
        (b"apiVersion: v1\nkind: A\nmetadata: []\n", "a.yaml:3: metadata must be a map, not a list"),
        (
            b"apiVersion: v1\nkind: A\nmetadata:\n  labels:\n    v: 2\n",
            "a.yaml:5: metadata.labels.v must be a string, not a number (hint: quote it)",
        ),
        (b"[" * 300 + b"]" * 300, "a.yaml: a value is nested deeper than the limit"),
    ],
)
def test_a_wrong_file_is_refused_with_its_line_and_the_cause(tmp_path, content, message):
    (tmp_path / "a.yaml").write_bytes(content)
    with pytest.raises(Fault) as caught:
        read_objects(tmp_path / "a.yaml")
    assert message in str(caught.value)


def test_a_missing_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(Fault, match=r"cannot read .*gone\.yaml: No such file"):
        read_objects(tmp_path / "gone.yaml")
    with pytest.raises(Fault, match=r"has no \.yaml, \.yml or \.json file"):
        read_objects(tmp_path)
