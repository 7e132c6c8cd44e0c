"""How people spell one date, or one time of day."""

import math
import re
from datetime import UTC, datetime
from functools import lru_cache

from edge_agent.units import DAY_S, HOUR_S, MINUTE_S

# The orders in which a date of three numbers may come.
ORDERS = {"day first": "dmy", "month first": "mdy", "year first": "ymd"}

# The order of a date that shows it, by its words: a full Year, a month's name or a number.
_UNMISTAKABLE = {"Ynn": "ymd", "Ymn": "ymd", "nmY": "dmy", "nmn": "dmy", "mnY": "mdy", "mnn": "mdy"}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_CLOCK = re.compile(
    r"(\d\d?)[:.h]?(\d\d)(?:[:.]?(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(z|utc|gmt)?\s*(?:([-+])(\d\d?):?(\d\d)?)?"
)


@lru_cache(maxsize=1 << 15)  # the files of a folder, and the pieces of a file, share their dates
def midnights_s(date: str) -> tuple[float, ...]:
    """When the date begins in each of the `ORDERS`, or NaN. Some dates show their own order."""
    date = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _WEEKDAY.sub("", date.lower()))
    words = re.findall(r"\d+|[a-z]{3,}", date)
    if len(words) != 3 or re.match(r"\d\d?:", date):  # the latter is a time of day
        return (math.nan,) * len(ORDERS)
    shape = "".join("m" if word.isalpha() else "Y" if len(word) > 2 else "n" for word in words)
    return tuple(_midnight_s(words, _UNMISTAKABLE.get(shape, each)) for each in ORDERS.values())


def _midnight_s(words: list[str], order: str) -> float:
    year, month, day = (words[order.index(part)] for part in "ymd")
    if len(year) not in (2, 4) or len(day) > 2 or (len(month) > 2 and month.isdigit()):
        return math.nan
    try:
        century = 0 if len(year) == 4 else 1900 if int(year) > 68 else 2000  # as strptime has it
        nth = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
        return datetime(century + int(year), nth, int(day), tzinfo=UTC).timestamp()
    except ValueError:
        return math.nan


def order_of(time_format: str) -> str | None:
    first = re.search(r"%([dmy])", time_format)
    return first and dict(zip("dmy", ORDERS, strict=True))[first[1]]


def order_in_heading(name: str) -> str | None:
    """As in `Date (dd/mm/yyyy)`."""
    spelt = re.search(r"(dd|mm|yy)[\W_]?(mm|dd)[\W_]?(yy|dd)", name.lower())
    return spelt and order_of("%" + spelt[1][0])


@lru_cache(maxsize=1 << 17)
def clock_s(clock: str) -> tuple[float, bool]:
    """Seconds after midnight, or NaN, and whether a zone has made that midnight UTC's."""
    padded = re.sub(r":(\d)(?!\d)", r":0\1", clock.lower())  # home-made loggers print 9:5:3
    if not (match := _CLOCK.fullmatch(padded.zfill(6) if padded.isdigit() else padded)):
        return math.nan, False
    hour, minute, second = int(match[1]), int(match[2]), float((match[3] or "0").replace(",", "."))
    half, utc, sign, zone_hours, zone_minutes = match.group(4, 5, 6, 7, 8)
    if half:
        hour = hour % 12 + 12 * (half == "p") if hour <= 12 else 99
    since_midnight_s = hour * HOUR_S + minute * MINUTE_S + second
    offset_s = int(zone_hours or 0) * HOUR_S + int(zone_minutes or 0) * MINUTE_S
    if minute > 59 or second >= 61 or since_midnight_s > DAY_S or offset_s > 14 * HOUR_S:
        return math.nan, False
    return since_midnight_s + (offset_s if sign == "-" else -offset_s), bool(utc or sign)


@lru_cache(maxsize=1 << 16)
def duration_s(text: str) -> float:
    """Read `1:02:03.4` or `02:03.4`, or give NaN."""
    if not (match := re.fullmatch(r"(?:(\d+):)?(\d\d?):(\d\d(?:\.\d+)?)", text)):
        return math.nan
    return int(match[1] or 0) * HOUR_S + int(match[2]) * MINUTE_S + float(match[3])


def formatted_s(time: str, time_format: str) -> tuple[float, bool]:
    """The time by a strptime format, or NaN, and whether it names its zone."""
    try:
        moment = datetime.strptime(time, time_format)
    except (ValueError, re.error):
        return math.nan, False
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), moment.tzinfo is not None
