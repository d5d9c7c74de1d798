"""Comparing the damage that outages did with what a scenario lists under followsOutages."""

from collections.abc import Iterator, Mapping

from fn_templating.devtools.manifests.files import Document
from fn_templating.devtools.scenarios.damage import Damage
from fn_templating.devtools.scenarios.outages import Trial
from fn_templating.errors import Fault, and_more

_FIELD = "followsOutages"
_MOST_OUTAGES_NAMED = 4


def unexpected(trial: Trial, follows: Mapping[str, list[str] | None], scenario: Document) -> Iterator[Fault]:
    """Give a fault for damage that is not listed, and for each listed entry that no outage changed.

    `follows` maps a key to the paths that are meant to change, or to None for the whole resource.
    """
    meant = [(key, path) for key, paths in follows.items() for path in paths or [""]]
    for damage, outages in trial.damage.items():
        if not any(_covers(key, path, damage) for key, path in meant):
            fault = Fault(f"{damage.key} {damage.what}", at=trial.settled.run.place_of(damage.key))
            fault.add_note(f"when {'; when '.join(outages[:_MOST_OUTAGES_NAMED])}{_more(outages)}")
            yield fault
    for key, path in meant:
        if not any(_covers(key, path, damage) for damage in trial.damage):
            message = f"{_FIELD}: no outage changes {f'{path} of ' if path else ''}{key}"
            yield scenario.fault(message, _FIELD, key, hint="to follow one, read its source with `current`")


def _covers(key: str, path: str, damage: Damage) -> bool:
    return key == damage.key and (not path or damage.is_under(path))


def _more(outages: list[str]) -> str:
    return "".join(f"; {more}" for more in and_more(len(outages), _MOST_OUTAGES_NAMED))
