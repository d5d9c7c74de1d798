"""However CRDs are saved, listing them gives the definitions that parsing them does."""

import json

import pytest
import yaml

from fn_templating.devtools.manifests.crd_files import ListedCrd
from fn_templating.devtools.manifests.definitions import Definitions, read_definitions
from fn_templating.errors import Fault
from tests.devtools.kit import API, crd, documents, fields

KINDS = ("Net", "Disk", "Queue")
# Text that looks like the lines which are searched for.
DECOY = {"annotations": {"a": "spec:\n  group: decoy\n  names:\n    kind: Decoy\n---\n- a\n"}}
SHARED = fields(kind={"type": "string"})
CRDS = [crd(kind, spec=fields(**{kind: SHARED})) | {"metadata": DECOY} for kind in KINDS]
SEPARATE = json.loads(json.dumps(CRDS))
OTHER = {"apiVersion": "v1", "kind": "Namespace"}


def listed(items):
    return {"apiVersion": "v1", "kind": "List", "items": items}


SAVED = {
    "a stream": yaml.safe_dump_all(SEPARATE, explicit_start=True),
    "among others": "# Generated.\n---\n" + yaml.safe_dump_all([OTHER, *SEPARATE, OTHER]) + "---\n",
    "unsorted and wide": yaml.safe_dump_all(SEPARATE, sort_keys=False, indent=4),
    "from Windows": "\ufeff" + yaml.safe_dump_all(SEPARATE).replace("\n", "\r\n"),
    "kubectl's list": yaml.safe_dump(listed(SEPARATE)),
    "a list with anchors": yaml.safe_dump(listed(CRDS)),
    "a list in JSON": json.dumps(listed(CRDS)),
}
PARSED = {
    "in flow style": yaml.safe_dump_all(SEPARATE, default_flow_style=True),
    "a bare list": yaml.safe_dump(CRDS),
}


@pytest.mark.parametrize("name", SAVED | PARSED)
def test_each_kind_is_found(tmp_path, name):
    (file := tmp_path / "crds.yaml").write_bytes((SAVED | PARSED)[name].encode())
    found, parsed = read_definitions(file), Definitions(documents(*CRDS))
    assert [isinstance(one, ListedCrd) for one in found] == [name in SAVED] * len(KINDS)
    assert [Definitions(found).schema(API, kind) for kind in KINDS] == [
        parsed.schema(API, kind) for kind in KINDS
    ]


def test_a_fault_counts_only_in_a_crd_that_is_used_and_cites_its_line(tmp_path):
    text = yaml.safe_dump_all([crd("Net"), crd("Disk", spec={"type": "text"})])
    (file := tmp_path / "crds.yaml").write_text(text)
    definitions = Definitions(read_definitions(file))
    assert definitions.schema(API, "Net")
    with pytest.raises(Fault, match="type must be one of") as caught:
        definitions.schema(API, "Disk")
    assert text.split("\n")[caught.value.location.line - 1].strip() == "type: text"
