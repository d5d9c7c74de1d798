"""What the operator decides, as opposed to the author of a Composition."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fn_templating.data.values.absent import Wait
from fn_templating.limits import Limits


def random_password(key: str, field_name: str, length: int, alphabet: str) -> str:
    return "".join(secrets.choice(alphabet) for _ in range(length))


def _ignore(wait: Wait) -> None:
    """Not a lambda, since the server pickles its settings for the workers."""


@dataclass(frozen=True)
class Settings:
    """The options that hold for every call. The server takes them from its flags."""

    template_roots: tuple[Path, ...] = (Path("/templates"),)
    limits: Limits = field(default_factory=Limits)
    ttl_seconds: float = 60
    # Whether the caller is Crossplane's controller. Any other may send the same XR again and again, and store nothing.
    serves_controller: bool = False
    # function-go-templating's --default-source and --default-options.
    default_source: Path | None = None
    default_options: tuple[str, ...] = ()
    # Tests of Compositions replace this, to get the same passwords on every run.
    new_password: Callable[[str, str, int, str], str] = random_password
    # Work out what each document depends on even without `usages: true`, for drawing the graph.
    trace_dependencies: bool = False
    # Told of each field that a Jinja template reads and a resource lacks, so that a simulation can name it.
    note_absent: Callable[[Wait], None] = _ignore
