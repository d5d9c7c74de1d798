"""Templates in a folder, such as a mounted ConfigMap. It is read on every call, so updates apply at once."""

import os
from collections.abc import Iterator, Sequence

from fn_templating import limits
from fn_templating.errors import Fault
from fn_templating.templates.files import File, check_size


class MissingFolder(Fault):
    """The folder that the input names is under no template root."""


def read_folder(folder: str, roots: Sequence[os.PathLike[str]], *, as_in_go: bool = False) -> list[File]:
    """A relative folder counts from the first root that has it.

    With as_in_go it may be a single file, and counts from / first, which is where function-go-templating runs.
    """
    if "\0" in folder:
        raise Fault("a folder's name cannot hold a NUL character")
    allowed = tuple(os.path.join(os.path.realpath(root), "") for root in roots)
    starts = ("/", *allowed) if as_in_go else allowed
    candidates = [os.path.realpath(os.path.join(start, folder)) for start in starts]
    inside = [path for path in candidates if _is_inside(path, allowed)]
    if not inside:
        raise Fault(
            f"the folder {folder} is outside the template root",
            hint=f"--template-root is {', '.join(map(str, roots))}",
        )
    top = next((path for path in inside if os.path.isdir(path) or (as_in_go and os.path.isfile(path))), None)
    if top is None:
        raise MissingFolder(f"there is no folder {folder}")
    files, size = [], 0
    try:
        for name, path in (
            _walk(top, "", allowed, 0) if os.path.isdir(top) else [(os.path.basename(top), top)]
        ):
            with open(path, "rb") as file:
                check_size(size := size + os.fstat(file.fileno()).st_size)
                files.append(File(name, file.read().decode()))
    except OSError as error:
        raise Fault(f"cannot read the folder {folder}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise Fault(f"{name} in the folder {folder} is not UTF-8 text") from None
    return files


def _is_inside(path: str, allowed: tuple[str, ...]) -> bool:
    return os.path.join(path, "").startswith(allowed)


def _walk(folder: str, prefix: str, allowed: tuple[str, ...], depth: int) -> Iterator[tuple[str, str]]:
    """The name and the path of each file."""
    limits.check_depth(depth)
    with os.scandir(folder) as listing:
        entries = sorted(
            (entry for entry in listing if not entry.name.startswith(".")), key=lambda entry: entry.name
        )
    for entry in entries:
        name = prefix + entry.name
        # A mounted ConfigMap's files are all links, into a dot folder beside them.
        if entry.is_symlink() and not os.path.realpath(entry.path, strict=True).startswith(allowed):
            raise Fault(f"{name} is a link to outside the template root", hint="see --template-root")
        if entry.is_dir():
            yield from _walk(entry.path, name + "/", allowed, depth + 1)
        elif entry.is_file():
            yield name, entry.path
