"""Writing the verdicts of `test` as JUnit XML, which CI servers can display."""

import re
from collections.abc import Callable
from xml.etree import ElementTree

import click

from fn_templating.cli import terminal
from fn_templating.devtools.scenarios.runner import FileVerdict, Verdict

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(files: list[FileVerdict], explain: Callable[[Verdict], str]) -> str:
    """Give a report that has a suite for each file and a case for each scenario."""
    root = ElementTree.Element(
        "testsuites", _totals([verdict for file in files for verdict in file.verdicts])
    )
    for file in files:
        suite = ElementTree.SubElement(root, "testsuite", _totals(file.verdicts), name=str(file.file))
        for verdict in file.verdicts:
            names = {"name": verdict.name, "classname": str(file.file), "file": str(file.file)}
            case = ElementTree.SubElement(suite, "testcase", names, time=f"{verdict.seconds:.3f}")
            if verdict.failures:
                with terminal.redacting(verdict.redacted):
                    message = terminal.printable(str(verdict.failures[0].fault))
                    failure = ElementTree.SubElement(case, "failure", message=message)
                    failure.text = click.unstyle(terminal.printable(explain(verdict)))
    ElementTree.indent(root)
    text = _NOT_IN_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _totals(verdicts: list[Verdict]) -> dict[str, str]:
    return {
        "tests": str(len(verdicts)),
        "failures": str(sum(bool(verdict.failures) for verdict in verdicts)),
        "time": f"{sum(verdict.seconds for verdict in verdicts):.3f}",
    }
