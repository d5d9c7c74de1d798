"""What convert says: its notes, and how the two versions compare. What is alike is said once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from fn_templating.cli import terminal
from fn_templating.devtools.convert.steps import Remark
from fn_templating.errors import Fault, abridged

if TYPE_CHECKING:
    from fn_templating.devtools.convert.differences import Difference
    from fn_templating.devtools.convert.survey import Verdict
    from fn_templating.devtools.convert.verify import Comparison

# These numbers are arbitrary. They keep a report to about a screen or two.
_MOST_LINES = 5
_MOST_NAMES = 3
_MOST_GROUPS = 20
_WIDEST_LINE = 100


def show_remarks(remarks: Iterable[Remark], sources: Mapping[str, str], *, is_whole: bool) -> None:
    """Show each note once with the lines that it is about, and then each error. `sources` has text by file name."""
    ordered = sorted(set(remarks))
    notes: dict[tuple[str, str], list[int]] = defaultdict(list)
    for remark in ordered:
        if not remark.is_refusal:
            notes[remark.place.file, remark.message].append(remark.place.line)
    lines = {file: dict(enumerate(text.split("\n"), 1)) for file, text in sources.items()}
    for (file, message), numbers in notes.items():
        many = f" ({len(numbers)} lines)" * (len(numbers) > 1)
        terminal.note(f"{terminal.style(f'{file}:{numbers[0]}:', bold=True)} {message}{many}")
        if many:
            _show_lines(numbers, lines.get(file, {}), len(numbers) if is_whole else _MOST_LINES)
    if any(len(numbers) > _MOST_LINES for numbers in notes.values()):
        terminal.note("--verify shows which of these matter for your XRs, and --xrd settles some", "hint")
    for remark in ordered:
        if remark.is_refusal:
            terminal.show_fault(Fault(remark.message, at=remark.place))


def _show_lines(numbers: Sequence[int], lines: Mapping[int, str], most: int) -> None:
    """Lines that read the same need one decision, so they are shown once."""
    alike: dict[str | int, list[int]] = defaultdict(list)
    for number in numbers:
        alike[lines.get(number, "").strip() or number].append(number)
    groups = list(alike.values())
    for first, *others in groups[:most]:
        also = f"  (also {', '.join(abridged(list(map(str, others)), most))})" if others else ""
        text = lines.get(first, "").strip()[:_WIDEST_LINE]
        terminal.say(f"  {first:>{len(str(numbers[-1]))}} | {text}{also}", err=True)
    if left := sum(map(len, groups[most:])):
        terminal.say(f"  and {left} more, which --all-notes lists", err=True)


def show_verdicts(verdicts: Sequence["Verdict"]) -> None:
    """Show all about one XR, or a summary of several."""
    first, *others = verdicts
    if others:
        _show_summary(verdicts)
    elif first.fault:
        raise first.fault
    else:
        for comparison in first.comparisons:
            _show_comparison(comparison, first.label)


def _show_comparison(comparison: "Comparison", label: str) -> None:
    phase, differences, fault = comparison.phase, comparison.differences, comparison.fault
    verdict = terminal.count(len(differences), "difference") if differences else "the same"
    verdict = f"not compared, as {fault}" if fault and not differences else verdict
    colour = "red" if differences or fault else "green"
    terminal.say(f"{phase[0].upper()}{phase[1:]}: {terminal.style(verdict, fg=colour)}")
    for difference in differences:
        terminal.say(f"  {terminal.style(difference.where, bold=True)}")
        terminal.say(_both_values(difference, label, "    "))
    for where in comparison.unstable:
        terminal.say(f"  {where} changes on every run, so it is not compared")
    for name in comparison.waiting:
        terminal.say(f"  {name} waits, so it is compared once the resources are ready")


def _both_values(difference: "Difference", label: str, indent: str) -> str:
    lines = f"- {label + ':':6} {difference.original}", f"+ Jinja: {difference.converted}"
    return terminal.coloured_diff(lines, indent)


class _Groups:
    """Things that several XRs have in common. The first XR's words stand for all."""

    def __init__(self) -> None:
        self._words: dict[str, tuple[str, str]] = {}
        self._xrs: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, verdict: "Verdict", title: str, detail: str = "") -> None:
        # Keys and messages often hold the XR's own name.
        key = re.sub(rf"\b{re.escape(verdict.xr.name)}\b", "*", title)
        self._words.setdefault(key, (title, detail))
        self._xrs[key][str(verdict.xr)] = None

    def show(self) -> None:
        """Show the most widespread first."""
        keys = sorted(self._xrs, key=lambda key: -len(self._xrs[key]))
        for key in keys[:_MOST_GROUPS]:
            (title, detail), xrs = self._words[key], list(self._xrs[key])
            terminal.say(f"{terminal.style(title, bold=True)}, in {terminal.count(len(xrs), 'XR')}")
            terminal.say(f"{detail}    {', '.join(abridged(xrs, _MOST_NAMES))}\n")
        if len(keys) > _MOST_GROUPS:
            terminal.say(f"{len(keys) - _MOST_GROUPS} more are not shown. Verify fewer XRs to see them.\n")


def _show_summary(verdicts: Sequence["Verdict"]) -> None:
    faults, lost, changed, unstable = _Groups(), _Groups(), _Groups(), _Groups()
    for verdict in verdicts:
        for fault in verdict.faults:
            faults.add(verdict, f"not compared: {fault}")
        for comparison in verdict.comparisons:
            for one in comparison.differences:
                groups = lost if one.is_loss else changed
                groups.add(verdict, one.where, _both_values(one, verdict.label, "  ") + "\n")
            for where in comparison.unstable:
                unstable.add(verdict, f"{where} changes on every run, so it is not compared")
    for groups in (faults, lost, changed, unstable):
        groups.show()
    different = sum(one.differs for one in verdicts)
    failed = sum(bool(one.faults) and not one.differs for one in verdicts)
    counts = {"the same": len(verdicts) - different - failed, "different": different, "not compared": failed}
    totals = ", ".join(f"{number} {words}" for words, number in counts.items() if number)
    terminal.say(f"Verified {len(verdicts)} XRs: {totals}.")
