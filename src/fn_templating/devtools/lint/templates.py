"""Lints the templates of one unit."""

import re

from fn_templating.devtools.lint import slips, tags
from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.jinja_reader import JinjaReader
from fn_templating.devtools.lint.jinja_syntax import check_compiles, parse_jinja
from fn_templating.devtools.lint.output import Output
from fn_templating.devtools.lint.placement import Placement
from fn_templating.devtools.lint.rules import Rule
from fn_templating.devtools.lint.sources import Joined
from fn_templating.devtools.lint.unit import Unit
from fn_templating.errors import Fault
from fn_templating.templates.files import check_size, is_import_only
from fn_templating.templates.program import GoOptions

# A file that file_text() reads is no template, and may have any braces in it.
_READ_AS_TEXT = re.compile(r"""\bfile_text\(\s*["']([^"']+)""")


def lint_templates(unit: Unit, findings: Findings) -> None:
    sources = [*unit.files.values(), *unit.libraries.values()]
    if not sources:
        return
    try:
        check_size(sum(len(source.text) for source in sources))
        (_lint_go if unit.is_go else _lint_jinja)(unit, findings)
    except Fault as fault:
        findings.add_fault(Rule.SYNTAX, sources[0], 0, fault)
    except RecursionError:
        findings.add(Rule.SYNTAX, sources[0], 0, "a template is nested deeper than the limit")


def _lint_jinja(unit: Unit, findings: Findings) -> None:
    sources = unit.libraries | unit.files
    for name in {name for source in sources.values() for name in _READ_AS_TEXT.findall(source.text)}:
        if name in unit.libraries or is_import_only(name):
            sources.pop(name, None)
    files = {name: parse_jinja(source, unit.delimiters, findings) for name, source in sources.items()}
    for name, parsed in files.items():
        if parsed is not None:
            flow = JinjaReader(name, files, unit, findings).read()
            placement = Placement(parsed.source.text, parsed.tags)
            Output(parsed.source, placement, flow, unit, findings).check()
            slips.check_top_level_keys(parsed.source, placement, findings)
            slips.check_yaml_as_text(parsed.source, parsed.tags, placement, findings)
            if parsed.is_valid:
                check_compiles(parsed, unit.delimiters, findings)


def _lint_go(unit: Unit, findings: Findings) -> None:
    # Slow to import, and Jinja users need none of it.
    from fn_templating.devtools.lint.go_reader import GoReader
    from fn_templating.devtools.lint.go_syntax import parse_go

    source = Joined(list(unit.files.values()))
    options = GoOptions(unit.delimiters.left, unit.delimiters.right)
    found = tags.go_tags(source.text, options.left, options.right)
    if template := parse_go(source, found, options, findings):
        flow = GoReader(template, source, unit, findings).read()
        placement = Placement(source.text, found)
        Output(source, placement, flow, unit, findings).check()
        slips.check_top_level_keys(source, placement, findings)
