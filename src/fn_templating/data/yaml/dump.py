"""Writes JSON-like data as YAML that Kubernetes and PyYAML both read back unchanged."""

import re
from typing import Any

import yaml

from fn_templating.data.values.data import plain
from fn_templating.data.yaml import scalars

_NO_FOLDING = 2**30
_OTHER_LINE_BREAKS = re.compile("[\r\x85\u2028\u2029]")
# These find text that GitHub Actions, Azure Pipelines or TeamCity would obey as a command if it appeared in a log.
_HASH_COMMAND = r"#(?=#\w*\[)"
_CI_COMMAND = re.compile(rf"^[^\S\n]*+::|{_HASH_COMMAND}", re.MULTILINE)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML quotes what its own rules would retype; this adds what Kubernetes' rules would.
    quoted = not isinstance(scalars.resolve(text), str) or _OTHER_LINE_BREAKS.search(text)
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if quoted else "|" if "\n" in text else None
    )


_Dumper.add_representer(str, _represent_text)


class _LogDumper(_Dumper):
    """A dumper that also puts double quotes around any string that holds a command for a CI runner."""


def _represent_logged_text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    if _CI_COMMAND.search(text):
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"')
    return _represent_text(dumper, text)


_LogDumper.add_representer(str, _represent_logged_text)


def dump(value: object, *, sort_keys: bool = True, for_log: bool = False) -> str:
    """Write one YAML document, ending in a line break.

    With `for_log`, strings are quoted and escaped so that a CI runner takes none of them for a command.
    """
    dumper = _LogDumper if for_log else _Dumper
    text = yaml.dump(plain(value), Dumper=dumper, allow_unicode=True, sort_keys=sort_keys, width=_NO_FOLDING)
    if for_log:
        text = re.sub(_HASH_COMMAND, r"\\x23", text)  # It is inside double quotes by now.
    return text[:-4] if text.endswith("\n...\n") else text
