"""The files of a step's templates, as names and text, wherever they came from."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from fn_templating import limits
from fn_templating.errors import LimitFault

INLINE_NAME = "template"
# What function-go-templating puts between the files that it joins into one template.
SEPARATOR = "\n---\n"
LINES_BETWEEN = SEPARATOR.count("\n") - 1
# The header of a block scalar that keeps the blank lines at its end.
_KEEPS_BLANK_LINES = re.compile(r"[|>]\d?\+")


class File(NamedTuple):
    """One template file. Imports and messages refer to it by its name."""

    name: str
    text: str


class Files(NamedTuple):
    """All the files of one step: those of its own source, and those of its libraries."""

    # These render in this order, except for those whose names make them import-only.
    main: tuple[File, ...]
    libraries: tuple[File, ...] = ()


def is_import_only(name: str) -> bool:
    return any(part.startswith("_") for part in name.split("/"))


def check_size(size: int) -> None:
    most = limits.budget().limits.template_bytes
    if size > most:
        raise LimitFault(f"the templates together pass the size limit of {limits.size_text(most)}")


def digest(files: Iterable[File]) -> str:
    """Hash the files. The result is what `sha256sum * | sha256sum` prints in a folder of them, in the C locale."""
    listing = "".join(
        f"{hashlib.sha256(text.encode()).hexdigest()}  {name}\n" for name, text in sorted(files)
    )
    return hashlib.sha256(listing.encode()).hexdigest()


def joined(texts: Iterable[str]) -> str:
    """Join Go files into one template, so that a define or a variable of one file is visible in the next."""
    return SEPARATOR.join(texts)


def with_last_line_ended(files: list[File]) -> list[File]:
    """Add the line break that function-go-templating puts after the last Go file of a folder.

    That line break becomes part of a block scalar that ends the file. Where it cannot matter the file stays as it
    is, which keeps built and converted templates tidy.
    """
    if not files or (files[-1].text.endswith("\n") and not _KEEPS_BLANK_LINES.search(files[-1].text)):
        return files
    return [*files[:-1], File(files[-1].name, files[-1].text + "\n")]


def normalised(text: str) -> str:
    """Remove a byte order mark, and turn every line break into a Unix one."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
