"""Writing the result of a build, as one stream or as a folder of files.

The first line of a built file names its source. So a build overwrites only its own output, and can tell a file whose
source is gone from one that another build made.
"""

import os
from pathlib import Path
from typing import NamedTuple

from fn_templating.devtools.build.run import Built
from fn_templating.devtools.manifests.files import files_below, read_text, write_text
from fn_templating.devtools.manifests.project import BUILT_MARK, source_of_built
from fn_templating.errors import Fault


def as_stream(built: list[Built]) -> str:
    first, *others = (one.text for one in built)
    return first + "".join(text if text.startswith("---") else f"---\n{text}" for text in others)


class Changes(NamedTuple):
    """The writes and removals that would bring an output folder up to date."""

    texts: dict[Path, str]
    # Files of an earlier build, whose source is gone.
    leftovers: list[Path]

    def apply(self) -> None:
        for file, text in self.texts.items():
            write_text(file, text)
        for file in self.leftovers:
            try:
                file.unlink()
            except OSError as error:
                raise Fault(f"cannot remove {file}: {error.strerror}") from error


def changes(built: list[Built], folder: Path) -> Changes:
    by_file: dict[Path, Built] = {}
    texts = {}
    folders = dict.fromkeys(read for one in built for read in one.folders)
    for one in built:
        file = folder / one.name
        if inside := next((f for f in folders if file.resolve().is_relative_to(f.resolve())), None):
            hint = "choose a folder for built files alone"
            raise Fault(f"{file} would become one of the templates in {inside}", hint=hint)
        rival = by_file[file].source if file in by_file else _source_of(file)
        if rival is None and file.exists():
            hint = "choose a folder for built files alone, or remove this file"
            raise Fault(f"{file} is not the output of a build, so it is not overwritten", hint=hint)
        if rival and rival.exists() and not rival.samefile(one.source):
            hint = "give a folder that holds them both"
            raise Fault(f"{rival} and {one.source} would both be written to {file}", hint=hint)
        by_file[file] = one
        source = Path(os.path.relpath(one.source.resolve(), file.parent.resolve())).as_posix()
        text = f"{BUILT_MARK}{source}\n{one.text}"
        if not file.exists() or read_text(file) != text:
            texts[file] = text
    others = {file: _source_of(file) for file in files_below(folder) if file not in by_file}
    return Changes(texts, [file for file, source in others.items() if source and not source.exists()])


def _source_of(file: Path) -> Path | None:
    return source_of_built(file, read_text(file)) if file.exists() else None
