"""Writes a new project."""

from pathlib import Path

from fn_templating.devtools.manifests.files import files_below, read_text, write_text
from fn_templating.devtools.starter.json_schemas import schema_texts
from fn_templating.errors import Fault

_FILES = Path(__file__).parent / "files"
# The comments at the top of the project file and of the scenario point editors here.
_SCHEMA_FOLDER = ".schemas"


def create(folder: Path) -> list[Path]:
    """Write a new project into a folder, and list the files that were written."""
    texts = {folder / file.relative_to(_FILES): read_text(file) for file in files_below(_FILES, ("",))}
    texts |= {folder / _SCHEMA_FOLDER / name: text for name, text in schema_texts().items()}
    for file in texts:
        if file.exists():
            raise Fault(f"{file} exists already, so nothing was written", hint="give a new folder")
    for file, text in texts.items():
        write_text(file, text)
    return list(texts)
