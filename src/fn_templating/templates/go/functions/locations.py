"""sprig's paths and URLs. The functions that start with os are the same as the others, as on Linux."""

from typing import Any

from fn_templating.errors import Fault
from fn_templating.templates.go.functions.table import table
from fn_templating.templates.helpers import paths, urls


def is_abs(path: str) -> bool:
    return path.startswith("/")


def url_parse(url: str) -> dict[str, Any]:
    parts = urls.url_parse(url)
    del parts["port"]
    return parts


def url_join(parts: dict[str, Any]) -> str:
    for name in urls.PARTS:
        if not isinstance(parts.get(name, ""), str):
            raise Fault(f"the {name} of a URL must be a string")
    return urls.url_join(parts)


_PATHS = table(is_abs, base=paths.basename, dir=paths.dirname, clean=paths.clean_path, ext=paths.extension)

FUNCTIONS = (
    table(url_parse, url_join)
    | _PATHS
    | {f"os{name[0].upper()}{name[1:]}": one for name, one in _PATHS.items()}
)
