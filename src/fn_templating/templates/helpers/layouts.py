"""Go's time layouts, which show how Mon Jan 2 15:04:05 MST 2006 would be written."""

import re

from fn_templating.errors import Fault, LimitFault
from fn_templating.templates.helpers.durations import SECOND
from fn_templating.templates.helpers.moments import DAY_SECONDS, Clock, Moment, days_since_1970

RFC3339 = "2006-01-02T15:04:05.999999999Z07:00"
MONTHS = "January February March April May June July August September October November December".split()
WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]

_LONGEST_LAYOUT = 4096
_ELEMENT = re.compile(
    r"(January|Jan(?![a-z])|Monday|Mon(?![a-z])|MST|0[1-6]|002|15|2006|_2(?!006)|__2|[1-5]|PM|pm"
    r"|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0++|9++)(?![0-9]))"
)
# For each numeric element of a layout: the field that it stands for, its format for writing, and its pattern for
# reading.
_NUMBERS = {
    "2006": ("year", "04", r"\d{4}"),
    "06": ("short_year", "02", r"\d\d"),
    "01": ("month", "02", r"\d\d"),
    "1": ("month", "", r"\d\d?"),
    "02": ("day", "02", r"\d\d"),
    "_2": ("day", "2", r" ?\d\d?"),
    "2": ("day", "", r"\d\d?"),
    "002": ("year_day", "03", r"\d{3}"),
    "__2": ("year_day", "3", r" {0,2}\d{1,3}"),
    "15": ("hour", "02", r"\d\d?"),
    "03": ("half_day_hour", "02", r"\d\d"),
    "3": ("half_day_hour", "", r"\d\d?"),
    "04": ("minute", "02", r"\d\d"),
    "4": ("minute", "", r"\d\d?"),
    "05": ("second", "02", r"\d\d"),
    "5": ("second", "", r"\d\d?"),
}
_NAMES = {
    "January": MONTHS,
    "Jan": [name[:3] for name in MONTHS],
    "Monday": WEEKDAYS,
    "Mon": [name[:3] for name in WEEKDAYS],
}
_ZONE = r"UTC|ChST|MeST|GMT(?:[-+](?:2[0-3]|[01]?\d)(?!\d))?|[-+]0*(?:2[0-3]|1?\d)(?!\d)|(?:WITA|[A-Z]{3,4}T|[A-Z]{3})(?![A-Z])"  # noqa: E501
_HIGHEST = {"month": 12, "hour": 23, "half_day_hour": 12, "minute": 59, "second": 59}


def _pieces(layout: str) -> list[str]:
    """Split a layout into a list that alternates between literal text and elements such as `2006`."""
    if len(layout) > _LONGEST_LAYOUT:
        raise LimitFault(f"a time layout passes the limit of {_LONGEST_LAYOUT} characters")
    return _ELEMENT.split(layout)


def write(moment: Moment, layout: str) -> str:
    pieces, clock = _pieces(layout), moment.clock
    pieces[1::2] = (_written(element, moment, clock) for element in pieces[1::2])
    return "".join(pieces)


def _written(element: str, moment: Moment, clock: Clock) -> str:
    if element in _NUMBERS:
        field, form, _ = _NUMBERS[element]
        derived = {"short_year": abs(clock.year) % 100, "half_day_hour": clock.hour % 12 or 12}
        number = derived[field] if field in derived else getattr(clock, field)
        return "-" * (number < 0) + format(abs(number), form)
    if element in _NAMES:
        return _NAMES[element][clock.month - 1 if element[0] == "J" else clock.weekday]
    if element in ("PM", "pm"):
        return element if clock.hour >= 12 else {"PM": "AM", "pm": "am"}[element]
    if element == "MST":
        return moment.zone or _written("-0700", moment, clock)
    if element[0] in ".,":
        digits = f"{moment.nanoseconds % SECOND:09}"[: len(element) - 1]
        digits = digits.rstrip("0") if element[1] == "9" else digits
        return digits and element[0] + digits
    if element[0] == "Z" and not moment.offset:
        return "Z"
    seconds = abs(moment.offset)
    parts = (seconds // 3600, seconds // 60 % 60, seconds % 60)[: len(element.replace(":", "")) // 2]
    return ("-" if moment.offset <= -60 else "+") + (":" * (":" in element)).join(f"{n:02}" for n in parts)


class _Reader:
    """Reads a time from left to right, one piece of its layout at a time, and collects the fields that it finds."""

    def __init__(self, text: str) -> None:
        self.rest = text
        self.fields: dict[str, int] = {}
        self.zone: str | None = None

    def take(self, pattern: str) -> str:
        match = re.match(pattern, self.rest, re.ASCII)
        if not match:
            raise _mismatch()
        self.rest = self.rest[match.end() :]
        return match[0]

    def literal(self, text: str) -> None:
        self.take(r"(?: +|\Z)".join(map(re.escape, re.split(" +", text))))

    def fraction(self, pattern: str) -> None:
        if digits := self.take(pattern)[1:10]:
            self.fields["nanosecond"] = int(digits.ljust(9, "0"))

    def element(self, element: str, following: str) -> None:
        if element in _NUMBERS:
            field, _, pattern = _NUMBERS[element]
            number = int(self.take(pattern))
            if number > _HIGHEST.get(field, number) or (field == "month" and not number):
                raise _mismatch()
            if field == "short_year":
                field, number = "year", number + (1900 if number >= 69 else 2000)
            self.fields[field.removeprefix("half_day_")] = number
            if field == "second" and not following.startswith((".", ",")):
                self.fraction(r"(?:[.,]\d+)?")
        elif element in _NAMES:
            name = self.take("(?i)" + "|".join(_NAMES[element])).title()
            self.fields["month" if element[0] == "J" else "weekday"] = _NAMES[element].index(name) + 1
        elif element in ("PM", "pm"):
            self.fields["afternoon"] = self.take("[AP]M" if element == "PM" else "[ap]m") == element
        elif element == "MST":
            self.zone = self.take(_ZONE)
        elif element[0] in ".,":
            self.fraction(r"(?:[.,]\d+)?" if element[1] == "9" else rf"[.,]\d{{{len(element) - 1}}}")
        else:
            text = self.take("Z|" * (element[0] == "Z") + "[-+]" + re.sub(r"\d", r"\\d", element[1:]))
            digits = text[1:].replace(":", "").ljust(6, "0")
            hours, minutes, seconds = int(digits[:2]), int(digits[2:4]), int(digits[4:])
            if hours > 24 or max(minutes, seconds) > 60:
                raise _mismatch()
            self.fields["offset"] = (hours * 3600 + minutes * 60 + seconds) * (-1 if text[0] == "-" else 1)


def _mismatch() -> Fault:
    return Fault("this string is not a time in the expected layout")


def _days(fields: dict[str, int]) -> int:
    year = fields.get("year", 0)
    if "year_day" in fields:
        days = days_since_1970(year, 1, fields["year_day"])
    else:
        days = days_since_1970(year, fields.get("month", 1), fields.get("day", 1))
    clock = Moment(days * DAY_SECONDS * SECOND).clock
    if (year, fields.get("month", clock.month), fields.get("day", clock.day)) != clock[:3]:
        raise Fault("this date does not exist")
    return days


def read(text: str, layout: str) -> Moment:
    """Parse a time that is written in a layout. A time with no zone is in UTC."""
    pieces, reader = _pieces(layout), _Reader(text[: 2 * _LONGEST_LAYOUT])
    for index in range(1, len(pieces), 2):
        reader.literal(pieces[index - 1])
        reader.element(pieces[index], pieces[index + 2] if index + 2 < len(pieces) else "")
    reader.literal(pieces[-1])
    if reader.rest or len(text) > 2 * _LONGEST_LAYOUT:
        raise _mismatch()
    fields, zone = reader.fields, reader.zone
    hour = fields.get("hour", 0)
    if "afternoon" in fields and hour <= 12:
        hour = hour % 12 + 12 * fields["afternoon"]
    offset = 0 if zone == "UTC" else fields.get("offset", 0)
    seconds = (
        _days(fields) * DAY_SECONDS + hour * 3600 + fields.get("minute", 0) * 60 + fields.get("second", 0)
    )
    nanoseconds = (seconds - offset) * SECOND + fields.get("nanosecond", 0)
    if zone and zone.startswith("GMT") and "offset" not in fields:
        offset = int(zone[3:] or 0) * 3600  # Go shows the time in that zone, but reads it as UTC.
    return Moment(nanoseconds, offset, zone or ("" if offset else "UTC"))
