"""Dates and times

A time is RFC 3339 text, as Kubernetes writes it, or a number of seconds since 1970. A layout shows how
`Mon Jan 2 15:04:05 MST 2006` would be written, as in Go and Helm.
"""

from typing import Any

from fn_templating.errors import Fault
from fn_templating.templates.helpers import durations, layouts, moments
from fn_templating.templates.helpers.arguments import table


def _moment(time: object) -> moments.Moment:
    if not isinstance(time, str):
        return moments.Moment(durations.nanoseconds_of(time))
    try:
        return layouts.read(time, layouts.RFC3339)
    except Fault as fault:
        fault.hint = "a time looks like 2024-05-01T12:00:00Z; to_date reads other layouts"
        raise


def _go_layout(layout: str) -> str:
    if any(code in layout for code in ("%Y", "%y", "%m", "%d", "%H", "%F", "%s")):
        raise Fault("a layout has no % codes", hint="write the date 2006-01-02 15:04:05 as you want yours")
    return layout


def now() -> str:
    """The present time, in UTC, to the second.

    It changes on every reconcile, and so does any resource that holds it.

        {{ now() | length }} -> 20
    """
    return layouts.write(moments.now(), "2006-01-02T15:04:05Z07:00")


def date(time: Any, layout: str = layouts.RFC3339, zone: str = "UTC") -> str:
    """Write a time in a layout and a zone.

    {{ "2024-05-01T22:30:00Z" | date("2 Jan 2006") }} -> "1 May 2024"
    {{ 0 | date(zone="Asia/Tokyo") }} -> "1970-01-01T09:00:00+09:00"
    """
    return layouts.write(_moment(time).in_zone(zone), _go_layout(layout))


def to_date(text: str, layout: str = "2006-01-02") -> str:
    """Read a time that is written in a layout; with no zone, it is in UTC.

    {{ "01/05/2024" | to_date("02/01/2006") }} -> "2024-05-01T00:00:00Z"
    """
    return layouts.write(layouts.read(text, _go_layout(layout)), layouts.RFC3339)


def date_add(time: Any, duration: Any) -> str:
    """Move a time by a duration, or by seconds.

    {{ "2024-05-01T00:00:00Z" | date_add("-36h") }} -> "2024-04-29T12:00:00Z"
    """
    return layouts.write(_moment(time).plus(durations.nanoseconds_of(duration)), layouts.RFC3339)


def unix_time(time: Any) -> int:
    """The whole seconds from the start of 1970 to a time.

    {{ "2024-05-01T00:00:00Z" | unix_time }} -> 1714521600
    """
    return _moment(time).unix


HELPERS = table(now, date, to_date, date_add, unix_time)
UNSTABLE = {"now"}
