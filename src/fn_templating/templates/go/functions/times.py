"""sprig's date functions, and the methods of time.Time that templates call. The local zone is UTC."""

# ruff: noqa: N802  # Templates call methods by their Go names.

from typing import Any

from fn_templating.errors import Fault
from fn_templating.templates.go.functions.casts import HIGHEST, LOWEST, decimal_or_zero, wrapped
from fn_templating.templates.go.functions.structs import Struct, Unquoted
from fn_templating.templates.go.functions.table import forgiving, table
from fn_templating.templates.go.types import GoInt, type_of
from fn_templating.templates.helpers import durations, layouts, moments
from fn_templating.templates.helpers.durations import HOUR, MINUTE, SECOND
from fn_templating.templates.helpers.moments import DAY_SECONDS, Moment

_DAY = DAY_SECONDS * SECOND
ZERO = Moment(moments.days_since_1970(1, 1, 1) * _DAY)
_ROUND_UNITS = {"y": 365 * _DAY, "mo": 30 * _DAY, "d": _DAY, "h": HOUR, "m": MINUTE, "s": SECOND}


class Duration(int):
    """Go's time.Duration, which is a number of nanoseconds."""

    __slots__ = ()
    go_type = "time.Duration"

    def String(self) -> str:
        return durations.to_text(self)

    def Hours(self) -> float:
        return self / HOUR

    def Minutes(self) -> float:
        return self / MINUTE

    def Seconds(self) -> float:
        return self / SECOND


class Month(GoInt):
    """Go's time.Month, which is a number from 1 that prints as the month's name."""

    __slots__ = ()
    go_type = "time.Month"

    def String(self) -> str:
        return layouts.MONTHS[self - 1]


class Weekday(GoInt):
    """Go's time.Weekday, which is a number from 0 for Sunday that prints as the day's name."""

    __slots__ = ()
    go_type = "time.Weekday"

    def String(self) -> str:
        return layouts.WEEKDAYS[self]


class Time(Struct):
    """Go's time.Time, with the methods that templates can call on it."""

    go_type = "time.Time"

    def __init__(self, moment: Moment) -> None:
        self.moment = moment

    def json_data(self) -> Any:
        return self.Format(layouts.RFC3339)

    def yaml_data(self) -> Any:
        return Unquoted(self.Format(layouts.RFC3339))

    def String(self) -> str:
        return self.Format("2006-01-02 15:04:05.999999999 -0700 MST")

    def Format(self, layout: str) -> str:
        return layouts.write(self.moment, layout)

    def UTC(self) -> "Time":
        return Time(Moment(self.moment.nanoseconds))

    Local = UTC

    def Unix(self) -> int:
        return self.moment.unix

    def UnixMilli(self) -> int:
        return self.moment.nanoseconds // 10**6

    def UnixMicro(self) -> int:
        return self.moment.nanoseconds // 10**3

    def UnixNano(self) -> int:
        return wrapped(self.moment.nanoseconds)

    def Year(self) -> GoInt:
        return GoInt(self.moment.clock.year)

    def Month(self) -> Any:
        return Month(self.moment.clock.month)

    def Day(self) -> GoInt:
        return GoInt(self.moment.clock.day)

    def YearDay(self) -> GoInt:
        return GoInt(self.moment.clock.year_day)

    def Weekday(self) -> Any:
        return Weekday(self.moment.clock.weekday)

    def Hour(self) -> GoInt:
        return GoInt(self.moment.clock.hour)

    def Minute(self) -> GoInt:
        return GoInt(self.moment.clock.minute)

    def Second(self) -> GoInt:
        return GoInt(self.moment.clock.second)

    def Nanosecond(self) -> GoInt:
        return GoInt(self.moment.nanoseconds % SECOND)

    def IsZero(self) -> bool:
        return self.moment.nanoseconds == ZERO.nanoseconds

    def Before(self, other: "Time") -> bool:
        return self.Sub(other) < 0

    def After(self, other: "Time") -> bool:
        return self.Sub(other) > 0

    def Equal(self, other: "Time") -> bool:
        return self.Sub(other) == 0

    def Sub(self, other: "Time") -> Duration:
        return Duration(max(LOWEST, min(self.moment.nanoseconds - other.moment.nanoseconds, HIGHEST)))

    def Add(self, duration: Any) -> "Time":
        return Time(self.moment.plus(_nanoseconds(duration)))

    def Truncate(self, duration: Any) -> "Time":
        return self.Add(-((self.moment.nanoseconds - ZERO.nanoseconds) % max(_nanoseconds(duration), 1)))

    def AddDate(self, years: int, months: int, days: int) -> "Time":
        year, month, day, *_ = self.moment.clock
        target = moments.days_since_1970(year + years, month + months, day + days)
        return self.Add((target - moments.days_since_1970(year, month, day)) * _DAY)


def _nanoseconds(duration: Any) -> int:
    if isinstance(duration, bool) or not isinstance(duration, int):
        raise Fault(f"expected time.Duration; got {type_of(duration)}")
    return duration


def _moment(value: Any) -> Moment:
    """As in sprig, anything but a time or an integer stands for now."""
    if isinstance(value, Time):
        return value.moment
    return Moment(value * SECOND) if type(value) in (int, GoInt) else moments.now()


def now() -> Time:
    return Time(moments.now())


def date_in_zone(layout: str, time: Any, zone: str) -> str:
    moment = Moment(_moment(time).nanoseconds)
    return layouts.write(forgiving(moment, moment.in_zone, zone), layout)


def date(layout: str, time: Any) -> str:
    return date_in_zone(layout, time, "UTC")


def html_date_in_zone(time: Any, zone: str) -> str:
    return date_in_zone("2006-01-02", time, zone)


def html_date(time: Any) -> str:
    return html_date_in_zone(time, "UTC")


def must_date_modify(change: str, time: Time) -> Time:
    return time.Add(durations.parse(change))


def date_modify(change: str, time: Time) -> Time:
    return forgiving(time, must_date_modify, change, time)


def must_to_date(layout: str, text: str) -> Time:
    return Time(layouts.read(text, layout))


def to_date(layout: str, text: str) -> Time:
    return forgiving(Time(ZERO), must_to_date, layout, text)


def unix_epoch(time: Time) -> str:
    return str(time.moment.unix)


def ago(time: Any) -> str:
    since = now().Sub(Time(_moment(time)))
    rounded = (abs(since) + SECOND // 2) // SECOND * SECOND
    return durations.to_text(max(LOWEST, min(rounded if since > 0 else -rounded, HIGHEST)))


def duration(seconds: Any) -> str:
    # sprig takes an int64 but not an int, so a literal number gives 0s.
    count = decimal_or_zero(seconds) if isinstance(seconds, str) else seconds if type(seconds) is int else 0
    return durations.to_text(wrapped(count * SECOND))


def duration_round(value: Any) -> str:
    if isinstance(value, str):
        amount = forgiving(0, durations.parse, value)
    else:
        amount = now().Sub(value) if isinstance(value, Time) else value if type(value) is int else 0
    whole = (f"{abs(amount) // size}{unit}" for unit, size in _ROUND_UNITS.items() if abs(amount) > size)
    return next(whole, "0s")


FUNCTIONS = table(
    *(now, date, date_in_zone, html_date, html_date_in_zone, date_modify, must_date_modify),
    *(to_date, must_to_date, unix_epoch, ago, duration, duration_round),
    date_in_zone=date_in_zone,
    date_modify=date_modify,
    must_date_modify=must_date_modify,
)
