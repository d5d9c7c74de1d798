"""Folders of templates, and the check that a build of them renders as they do."""

from pathlib import Path

from fn_templating.devtools.manifests.files import parse_documents
from tests.devtools import kit

FOLDERS = {"fileSystem": {"dirPath": "app"}, "libraries": [{"fileSystem": {"dirPath": "lib"}}]}
GO_FOLDER = {
    "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
    "kind": "GoTemplate",
    "source": "FileSystem",
    "fileSystem": {"dirPath": "/templates/app"},
}


def save(folder, files):
    """Byte for byte."""
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


def built(folder, templates, source=FOLDERS):
    """The text of the build, once it is seen to render as its source does with no folder in reach."""
    save(folder / "source/templates", {"lib/.keep": "", **templates})
    given = source if isinstance(source, str) else kit.composition(kit.step(source))
    composition = kit.write(folder, "source/composition.yaml", given)
    result = kit.run("build", composition)
    assert result.exit_code == 0, result.output
    text = result.stdout_bytes.decode()
    save(folder, {"built.yaml": text})
    xr = kit.write(folder, "xr.yaml", kit.XR)
    before, after = (kit.run("render", xr, file) for file in (composition, folder / "built.yaml"))
    assert before.exit_code == 0, before.output
    assert after.stdout_bytes == before.stdout_bytes, after.output
    assert kit.run("build", folder / "built.yaml").stdout_bytes.decode() == text
    return text


def input_of(text):
    return parse_documents(text, "built.yaml")[0].data["spec"]["pipeline"][0]["input"]
