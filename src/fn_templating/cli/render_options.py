"""What the render command was asked for: render.py reads it from the arguments, and rendering.py acts on it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class RenderOptions:
    files: tuple[Path, ...]
    observed_resources: tuple[Path, ...]
    required_resources: tuple[Path, ...]
    required_schemas: tuple[Path, ...]
    function_credentials: tuple[Path, ...]
    watched_resource: Path | None
    context_files: dict[str, str]
    context_values: dict[str, str]
    xrd: Path | None
    compositions: tuple[Path, ...]
    crds: tuple[Path, ...]
    template_root: tuple[Path, ...]
    function_annotations: dict[str, str]
    skip_step: tuple[str, ...]
    skip_unavailable: bool
    timeout: float
    include_function_results: bool
    include_context: bool
    include_full_xr: bool
    simulate: bool
    yaml: bool
    graph: bool
    mermaid: bool
    diff: bool
