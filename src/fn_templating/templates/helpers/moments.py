"""Points in time as Go has them: nanoseconds, any year, and a zone."""

import datetime
import re
import time
from typing import NamedTuple

from fn_templating.errors import Fault
from fn_templating.templates.helpers.durations import SECOND

DAY_SECONDS = 86_400
# The calendar repeats every 400 years, which lets datetime serve years outside its own range.
_CYCLE_DAYS = 146_097
_CYCLE_SECONDS = _CYCLE_DAYS * DAY_SECONDS
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_ZONE_NAME = re.compile(r"[\w+-]{1,40}(?:/[\w+-]{1,40}){0,3}", re.ASCII)


class Clock(NamedTuple):
    """What a calendar and a clock show."""

    year: int
    month: int
    day: int
    hour: int
    minute: int
    second: int
    weekday: int  # Sunday is 0.
    year_day: int


class Moment(NamedTuple):
    """A point in time, and the zone in which it is shown."""

    nanoseconds: int  # Since 1970 began in UTC.
    offset: int = 0  # Seconds east of UTC.
    zone: str = "UTC"  # An abbreviation, or empty.

    @property
    def unix(self) -> int:
        return self.nanoseconds // SECOND

    @property
    def clock(self) -> Clock:
        cycles, seconds = divmod(self.unix + self.offset, _CYCLE_SECONDS)
        shown = (_EPOCH + datetime.timedelta(seconds=seconds)).timetuple()
        return Clock(shown[0] + 400 * cycles, *shown[1:6], (shown.tm_wday + 1) % 7, shown.tm_yday)

    def plus(self, nanoseconds: int) -> "Moment":
        return self._replace(nanoseconds=self.nanoseconds + nanoseconds)

    def in_zone(self, name: str) -> "Moment":
        """The same moment in a zone of the IANA database. The local zone is always UTC."""
        if name in ("", "UTC", "Local"):
            return Moment(self.nanoseconds)
        import zoneinfo

        try:
            zone = zoneinfo.ZoneInfo(name if _ZONE_NAME.fullmatch(name) else "")
        except (LookupError, ValueError, OSError) as error:
            raise Fault("unknown time zone", hint="a zone looks like Europe/Berlin") from error
        seconds = max(self.unix, -_CYCLE_SECONDS)
        if seconds > 2 * _CYCLE_SECONDS:
            seconds = _CYCLE_SECONDS + seconds % _CYCLE_SECONDS
        local = (_EPOCH + datetime.timedelta(seconds=seconds)).astimezone(zone)
        offset = local.utcoffset() or datetime.timedelta()
        return Moment(self.nanoseconds, int(offset.total_seconds()), local.tzname() or "")


def now() -> Moment:
    return Moment(time.time_ns())


def days_since_1970(year: int, month: int, day: int) -> int:
    """Count the days from 1 January 1970 to a date. A month or day that is out of range carries over, as in Go."""
    years, month = divmod(month - 1, 12)
    cycles, year = divmod(year + years - 2000, 400)
    first = datetime.date(2000 + year, month + 1, 1)
    return (first - _EPOCH.date()).days + cycles * _CYCLE_DAYS + day - 1
