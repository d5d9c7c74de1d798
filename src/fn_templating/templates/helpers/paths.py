"""Paths

These work on text with slashes, and never look at a file.
"""

import posixpath

from fn_templating.templates.helpers.arguments import table


def basename(path: str) -> str:
    """The last part of a path.

    {{ "projects/a/topics/events" | basename }} -> "events"
    """
    return path.rstrip("/").rpartition("/")[2] or ("/" if path else ".")


def dirname(path: str) -> str:
    """A path without its last part.

    {{ "/etc/app/config.yaml" | dirname }} -> "/etc/app"
    """
    return clean_path(path[: path.rfind("/") + 1])


def extension(path: str) -> str:
    """The last part of a path from its last dot on.

    {{ "backup.tar.gz" | extension }} -> ".gz"
    """
    _, dot, ending = path.rpartition("/")[2].rpartition(".")
    return dot and dot + ending


def clean_path(path: str) -> str:
    """The shortest path that means the same.

    {{ "a//b/../c/" | clean_path }} -> "a/c"
    """
    # normpath stops at a NUL in some Python versions, and keeps two leading slashes.
    cleaned = posixpath.normpath(path.replace("\0", "\ud800")).replace("\ud800", "\0")
    return cleaned[1:] if cleaned.startswith("//") else cleaned


HELPERS = table(basename, dirname, extension, clean_path)
