"""Templates in a folder, such as a mounted ConfigMap. It is read on every call, so updates apply at once.

The kubelet writes each version of a volume to a new folder, such as `..2026_01_01`, points the link `..data` at it,
mends the links beside that one, and deletes the old folder. So files are read from the version's own folder, and
read again if `..data` has moved by the end.
"""

import os
import re
from collections.abc import Iterator, Sequence

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.templates.files import File, check_size, with_last_line_ended

_CURRENT = "..data"
_find_version = re.compile(r".*/\.\.[^/]+(?=/|$)").match
# The kubelet updates a volume about once a minute, so a second try is nearly always the last.
_MOST_TRIES = 10

Roots = Sequence[os.PathLike[str]]


class MissingFolder(Fault):
    """The folder that the input names is under no template root."""


def read_folder(folder: str, roots: Roots, *, as_in_go: bool = False) -> list[File]:
    """A relative folder counts from the first root that has it.

    With as_in_go it may be a single file, and counts from / first, which is where function-go-templating runs.
    """
    return read_folders([folder], roots, as_in_go=as_in_go)[folder]


def read_folders(folders: Sequence[str], roots: Roots, *, as_in_go: bool = False) -> dict[str, list[File]]:
    """The files of each folder, with one version of each volume among them all."""
    for _ in range(_MOST_TRIES):
        reader = _Reader(roots, as_in_go)
        try:
            found = {folder: reader.read(folder) for folder in folders}
        except Fault:
            if reader.is_current():
                raise
        else:
            if reader.is_current():
                return found
    raise Fault(f"{', '.join(folders)} changed each time that it was read")


class _Reader:
    """One try at reading, which remembers the version of each volume that it saw."""

    def __init__(self, roots: Roots, as_in_go: bool) -> None:
        self._roots, self._as_in_go = roots, as_in_go
        self._versions: set[str] = set()
        self._allowed = tuple(os.path.join(self._resolved(root), "") for root in roots)

    def is_current(self) -> bool:
        for volume, name in map(os.path.split, self._versions):
            link = os.path.join(volume, _CURRENT)
            if os.path.islink(link) and os.path.basename(os.readlink(link)) != name:
                return False
        return True

    def read(self, folder: str) -> list[File]:
        top = self._find(folder)
        files, size = [], 0
        try:
            for name, path in (
                self._walk(top, "", 0) if os.path.isdir(top) else [(os.path.basename(top), top)]
            ):
                with open(path, "rb") as file:
                    check_size(size := size + os.fstat(file.fileno()).st_size)
                    files.append(File(name, file.read().decode()))
        except OSError as error:
            raise Fault(f"cannot read the folder {folder}: {error.strerror}") from None
        except UnicodeDecodeError:
            raise Fault(f"{name} in the folder {folder} is not UTF-8 text") from None
        return with_last_line_ended(files) if self._as_in_go else files

    def _find(self, folder: str) -> str:
        if "\0" in folder:
            raise Fault("a folder's name cannot hold a NUL character")
        starts = ("/", *self._allowed) if self._as_in_go else self._allowed
        candidates = [self._resolved(os.path.join(start, folder)) for start in starts]
        inside = [path for path in candidates if os.path.join(path, "").startswith(self._allowed)]
        if not inside:
            raise Fault(
                f"the folder {folder} is outside the template root",
                hint=f"--template-root is {', '.join(map(str, self._roots))}",
            )
        for path in inside:
            if os.path.isdir(path) or (self._as_in_go and os.path.isfile(path)):
                return path
        raise MissingFolder(f"there is no folder {folder}")

    def _resolved(self, path: str | os.PathLike[str]) -> str:
        real = os.path.realpath(path)
        if version := _find_version(real):
            self._versions.add(version[0])
        return real

    def _walk(self, folder: str, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
        """The name and the path of each file."""
        limits.check_depth(depth)
        for entry in self._entries(folder):
            name, path = prefix + entry.name, entry.path
            if entry.is_symlink():
                path = self._followed(path, name)
            if entry.is_dir():
                if os.path.join(folder, "").startswith(os.path.join(path, "")):
                    raise Fault(f"{name} is a link to a folder that it is in")
                yield from self._walk(path, name + "/", depth + 1)
            elif entry.is_file():
                yield name, path

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        """In a volume, those of its version stand in for the links, which may still be those of the last one."""
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if _CURRENT in entries and entries[_CURRENT].is_symlink():
            version = self._followed(entries[_CURRENT].path, _CURRENT)
            entries = {name: entry for name, entry in entries.items() if not _is_link_to_current(entry)}
            with os.scandir(version) as listing:
                entries = {entry.name: entry for entry in listing} | entries
        return [entries[name] for name in sorted(entries) if not name.startswith(".")]

    def _followed(self, link: str, name: str) -> str:
        path = self._resolved(link)
        os.stat(path)  # A link that leads nowhere is an error, rather than a file that is left out.
        if not path.startswith(self._allowed):
            raise Fault(f"{name} is a link to outside the template root", hint="see --template-root")
        return path


def _is_link_to_current(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_symlink() and os.readlink(entry.path) == f"{_CURRENT}/{entry.name}"
    except FileNotFoundError:  # The kubelet has just removed it.
        return True
