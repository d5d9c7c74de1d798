"""Lints the templates of one unit."""

import re
from collections.abc import Iterator, Mapping

from fn_templating.devtools.lint import slips, tags
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.jinja_reader import JinjaReader
from fn_templating.devtools.lint.jinja_syntax import Parsed, check_compiles, parse_jinja
from fn_templating.devtools.lint.layout import Layout
from fn_templating.devtools.lint.output import OutputChecks
from fn_templating.devtools.lint.passages import Tagged
from fn_templating.devtools.lint.placement import Placement
from fn_templating.devtools.lint.rules import Rule, Severity
from fn_templating.devtools.lint.sources import Joined, Source
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import Fault
from fn_templating.templates.files import check_size, is_import_only
from fn_templating.templates.jinja.parse import Delimiters
from fn_templating.templates.program import GoOptions

# A file that file_text() reads is no template, and may have any braces in it.
_READ_AS_TEXT = re.compile(r"""\bfile_text\(\s*["']([^"']+)""")


# What the units of one run have parsed, so that a library is parsed and compiled once for all its users.
Parses = dict[tuple[Source, Delimiters], Parsed | None]


def lint_templates(unit: Unit, findings: Findings, parses: Parses) -> None:
    sources = [*unit.files.values(), *unit.libraries.values()]
    is_whole = False
    try:
        check_size(sum(len(source.text) for source in sources))
        is_whole = bool(sources) and (
            _lint_go(unit, findings) if unit.is_go else _lint_jinja(unit, findings, parses)
        )
    except Fault as fault:
        findings.add_fault(Rule.SYNTAX, sources[0], 0, fault)
    except RecursionError:
        findings.add(Rule.SYNTAX, sources[0], 0, "a template is nested deeper than the limit")
    if not is_whole or unit.missing_import is not Severity.ERROR:
        unit.keys.add_unknown()


class _ParsedFiles(Mapping[str, Parsed | None]):
    """Parses a file when it is first asked for. A mistake in a library counts only once something uses it."""

    def __init__(self, sources: dict[str, Source], unit: Unit, findings: Findings, parses: Parses) -> None:
        self._sources, self._delimiters, self._findings = sources, unit.delimiters, findings
        self.parsed: dict[str, Parsed | None] = {}
        self._parses = parses

    def __getitem__(self, name: str) -> Parsed | None:
        if name not in self.parsed:
            if (key := (self._sources[name], self._delimiters)) not in self._parses:
                self._parses[key] = parse_jinja(*key, self._findings)
            self.parsed[name] = self._parses[key]
        return self.parsed[name]

    def __contains__(self, name: object) -> bool:
        return name in self._sources

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


def _lint_jinja(unit: Unit, findings: Findings, parses: Parses) -> bool:
    """Lint a unit's Jinja files, and say whether all that were used are free of syntax errors."""
    sources = unit.libraries | unit.files
    for name in {name for source in sources.values() for name in _READ_AS_TEXT.findall(source.text)}:
        if name in unit.libraries or is_import_only(name):
            sources.pop(name, None)
    checked = set(parses.values())
    files = _ParsedFiles(sources, unit, findings, parses)
    flow, passages = JinjaReader(files, unit, findings).read()
    OutputChecks(Placement(Layout(passages.all, is_go=False)), flow, unit, findings).check()
    for parsed in filter(None, files.parsed.values()):
        if parsed in checked:
            continue
        slips.check_yaml_as_text(parsed, findings)
        if parsed.is_valid:
            check_compiles(parsed, unit.delimiters, findings)
    return all(parsed and parsed.is_valid for parsed in files.parsed.values())


def _lint_go(unit: Unit, findings: Findings) -> bool:
    """Lint a unit's Go templates as one text, and say whether a tree could be made of it."""
    # Slow to import, and Jinja users need none of it.
    from fn_templating.devtools.lint.go_reader import GoReader
    from fn_templating.devtools.lint.go_syntax import parse_go

    options, parts = GoOptions(unit.delimiters.left, unit.delimiters.right), list(unit.files.values())
    if unit.is_fragment:
        names = sorted(set(re.findall(r"\$\w+", parts[0].text)))
        parts.insert(
            0,
            Source(parts[0].file, "".join(f"{options.left}{name} := list{options.right}" for name in names)),
        )
    source = Joined(parts)
    found = tags.go_tags(source.text, options.left, options.right)
    template = parse_go(source, found, options, findings, is_fragment=unit.is_fragment)
    if template:
        flow, passages = GoReader(template, Tagged(source, found), unit, findings).read()
        OutputChecks(Placement(Layout(passages.all, is_go=True)), flow, unit, findings).check()
    return template is not None
