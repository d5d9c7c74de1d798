"""The arguments of the render command. render.py parses them, and rendering.py acts on them."""

import re
from dataclasses import dataclass
from pathlib import Path

# This matches quoted text, an escape, or a semicolon that is at the end or before another KEY=.
_PIECE = re.compile(
    r"""(?<![^\s=\[{,:])(?:"(?:\\.|[^"\\])*"|'[^']*')|\\.|(?P<end>;(?=[\w./-]+=|$))""", re.DOTALL
)


def split_pairs(text: str) -> list[str]:
    """Split `k=1;j=2` into two pairs, as Crossplane's CLI does.

    A semicolon is ordinary text if it is escaped or quoted, or if no `KEY=` follows it.
    """
    ends = [piece.start() for piece in _PIECE.finditer(text) if piece["end"]]
    pairs = [text[start + 1 : end] for start, end in zip([-1, *ends], [*ends, len(text)], strict=True)]
    return [re.sub(r"\\(;)|(\\.)", r"\1\2", pair) for pair in pairs if pair] or [text]


@dataclass(frozen=True)
class RenderOptions:
    """The arguments of the render command, with a field for each flag."""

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
