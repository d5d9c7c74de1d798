"""Finds the mistakes that `render` reports too, because they cannot be seen in its output."""

from collections.abc import Iterator

from fn_templating.devtools.lint.findings import Findings
from fn_templating.devtools.lint.passages import Tagged
from fn_templating.devtools.lint.slips import check_yaml_as_text
from fn_templating.devtools.lint.sources import Source
from fn_templating.devtools.lint.tags import jinja_tags
from fn_templating.devtools.simulator.pipeline import Run
from fn_templating.errors import Fault, Location
from fn_templating.function import input as model
from fn_templating.templates.jinja.parse import Delimiters


def slips_in(run: Run) -> Iterator[Fault]:
    """Yield each misplaced `to_yaml` in the Jinja templates of the steps that composed something."""
    for step, sources in {id(step): (step, sources) for step, sources in run.origins.values()}.values():
        suspects = [Source(name, text) for name, text in sources.items() if "to_yaml" in text]
        given = model.validate(step.input or {})[0] if suspects else None
        if not isinstance(given, model.Template):
            continue
        delimiters, findings = Delimiters(**vars(given.delims)) if given.delims else Delimiters(), Findings()
        for source in suspects:
            check_yaml_as_text(Tagged(source, jinja_tags(source.text, delimiters)), findings)
        for finding in findings.in_order():
            place = Location(finding.place.file, finding.place.line)
            yield Fault(finding.message, hint=finding.hint, at=step.place_in_file(place, sources) or place)
