"""What the render command was asked for: render.py reads it from the arguments, and rendering.py acts on it."""

import re
from dataclasses import dataclass
from pathlib import Path

# A piece of an argument: quoted text, an escape, or a semicolon that ends it or that another KEY= follows.
_PIECE = re.compile(
    r"""(?<![^\s=\[{,:])(?:"(?:\\.|[^"\\])*"|'[^']*')|\\.|(?P<end>;(?=[\w./-]+=|$))""", re.DOTALL
)


def split_pairs(text: str) -> list[str]:
    """`k=1;j=2` is two pairs, as in Crossplane's CLI. A semicolon that is escaped, quoted or before no key is text."""
    ends = [piece.start() for piece in _PIECE.finditer(text) if piece["end"]]
    pairs = [text[start + 1 : end] for start, end in zip([-1, *ends], [*ends, len(text)], strict=True)]
    return [re.sub(r"\\(;)|(\\.)", r"\1\2", pair) for pair in pairs if pair] or [text]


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

    @property
    def draws(self) -> bool:
        return self.graph or self.mermaid
