"""Make fixes or visits of a table's rows, whoever exported it."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from edge_agent.errors import TrackwayError
from edge_agent.formats import names, spellings
from edge_agent.formats.account import Sieve
from edge_agent.formats.accuracy import read_accuracy_m
from edge_agent.formats.cells import Cells, matches
from edge_agent.formats.coordinates import position_roles, read_positions
from edge_agent.formats.dates import DateReader, dates_in
from edge_agent.formats.haul import Haul
from edge_agent.formats.options import ReadOptions
from edge_agent.formats.positions import (
    Ids,
    Positions,
    is_in_two_places,
    place_stations,
    sift_positions,
)
from edge_agent.formats.sheet import Sheet
from edge_agent.formats.times import TimeReader, is_clock_alone
from edge_agent.geo import Floats
from edge_agent.piles import Named

_FALSE = dict.fromkeys(["FALSE", "F", "0", "NO", "NO FIX"], 1)
_LIKE_A_TAG = re.compile(r"(?i)tag|signal$|serial|card|plate|code$")


@dataclass
class Setting:
    """What all the pieces of a table share, so that they are read alike."""

    sheet: Sheet  # the first
    subject: str  # of rows that name none
    roles: names.Roles
    options: ReadOptions
    holds_reads: bool | None = None
    names_subjects: bool = False

    @cached_property
    def dates(self) -> DateReader:
        return DateReader(self.options.time_format, self.sheet.continental, self._all_dates)

    def _all_dates(self) -> list[str]:
        return sorted(
            {
                date
                for piece in self.sheet.pieces()
                for role, cells in piece.columns.items()
                if role in ("date", "time", "enter", "leave")
                if role == "date" or "date" not in piece.columns or not is_clock_alone(cells)
                for date in dates_in(cells)
            }
        )


@dataclass
class Rows:
    setting: Setting
    columns: dict[str, Cells]  # those that turn out to have no use are removed
    sieve: Sieve

    def read(self, haul: Haul) -> None:
        if "visible" in self.columns:
            hidden = self.columns["visible"].look_up(_FALSE) == 1
            self.sieve.leave_out(hidden, "marked as not visible")
        if "valid" in self.columns:
            self.sieve.leave_out(self.columns["valid"].look_up(_FALSE) == 1, "marked as not valid")
        positions = None
        if roles := position_roles(self.columns):
            positions = read_positions(self.columns, self.sieve, self.setting.options)
            self._forget(*{"lat", "lon", "x", "y"}.difference(roles))
        stations = self.columns["station"].ids(self.sieve) if "station" in self.columns else None
        if positions and stations and self.setting.holds_reads is None:
            self.setting.holds_reads = self._are_reads(stations, positions)
        if positions and not (stations and self.setting.holds_reads):
            self._read_fixes(positions, haul)
        else:
            assert stations
            self._read_visits(stations, positions, haul)

    def _are_reads(self, stations: Ids, positions: Positions) -> bool:
        """A GPS export may name its study site or logger too, but then the positions move."""
        column = self.columns["station"]
        if not any(stations[0]):
            return False
        if self._is_chosen("station") or names.is_among(column.name, names.CERTAIN_STATION):
            return True
        lat = positions[0][~np.isnan(positions[0])]
        if len(np.unique(lat)) <= max(len(stations[0]), len(lat) // 10):
            return True
        if "subject" not in self.columns and len(stations[0]) > 1:
            raise TrackwayError(
                f"{self.sieve.name}: {column.name!r} may name the subjects. If it does, add "
                f"--column 'subject={column.name}', and if not, --column station=."
            )
        return False

    def _read_fixes(self, positions: Positions, haul: Haul) -> None:
        self._forget("station", "leave", "duration", "reads")
        lat, lon = positions
        sift_positions(self.sieve, lat, lon)
        accuracy_m = read_accuracy_m(self.columns, self.sieve)
        time_s = self._times_s()
        subjects, index = self._subjects(time_s)
        index, *kept = self._kept(index, time_s, lat, lon, accuracy_m, self._tolerance_m())
        if "subject" not in self.columns and is_in_two_places(*kept[:3]):
            self._ask_for_subjects("has fixes that are far apart at nearly the same time")
        haul.add_fixes(Named(subjects, index), *kept)

    def _tolerance_m(self) -> Floats:
        if "tolerance" not in self.columns:
            return np.array(0.0)
        return np.fmax(self.columns["tolerance"].numbers(self.sieve), 0)

    def _ask_for_subjects(self, sign: str) -> None:
        if not self._is_chosen("subject", ""):
            raise TrackwayError(
                f"{self.sieve.name} {sign}, so it seems to hold several subjects. Name their "
                "column with --column subject=NAME, or add --column subject= if there is just one."
            )

    def _read_visits(self, stations: Ids, positions: Positions | None, haul: Haul) -> None:
        self._forget("accuracy", "hdop", "argos_class", "tolerance")
        enter_s, leave_s = self._times_s(), np.array(np.nan)
        if "leave" in self.columns:
            leave_s = self._time_reader().read(self.columns["leave"])
            self.sieve.reject(leave_s < enter_s, "it leaves before it enters")
        elif "duration" in self.columns:
            durations, places = self.columns["duration"].distinct
            lasted_s = np.array([*map(spellings.duration_s, durations)]).take(places)
            leave_s = np.fmax(enter_s, np.round(enter_s + lasted_s, 3))
        reads = np.array(1.0)
        if "reads" in self.columns:
            reads = np.fmin(np.fmax(reads, self.columns["reads"].numbers(self.sieve)), 2**31 - 1)
        subjects, index = self._subjects(enter_s)
        if "subject" not in self.columns and len(index):
            for name in filter(_LIKE_A_TAG.search, self._spare_headings()):
                self._ask_for_subjects(f"has a column {name!r}")
        self._reject_unnamed(stations, "station")
        index, station, *kept = self._kept(index, stations[1], enter_s, leave_s, reads)
        haul.add_visits(Named(subjects, index), self._heard_at(stations[0], station), *kept)
        if positions:
            is_new = np.array([not haul.has_placed(name) for name in stations[0]], bool)
            keep = self.sieve.keep & is_new.take(stations[1])
            haul.add_stations(place_stations(stations, positions, keep))

    def _heard_at(self, station_names: list[str], station: np.ndarray) -> Named:
        """Leave out the stations that only rejected rows name."""
        if self.sieve.keep.all():
            return Named(station_names, station)
        heard = np.bincount(station, minlength=len(station_names)) > 0
        return Named(list(compress(station_names, heard)), (heard.cumsum() - 1).take(station))

    def _spare_headings(self) -> list[str]:
        used = {cells.name for cells in self.columns.values()}
        return [name for name in map(str.strip, self.setting.sheet.header) if name not in used]

    def _time_reader(self) -> TimeReader:
        sheet = self.setting.sheet
        return TimeReader(
            self.sieve,
            self.setting.options,
            self.setting.dates,
            utc=sheet.fixed or any(names.key(name) == "locationlat" for name in sheet.header),
            zones=self.columns.get("zone"),
        )

    def _times_s(self) -> Floats:
        time, date = self.columns.get("time"), self.columns.get("date")
        reader = self._time_reader()
        time_s = reader.read(time, date) if time is not None else reader.read(self.columns["date"])
        self.sieve.reject(np.isnan(time_s), "it has no time")
        if time is None and not matches(self.columns["date"].text, r":|\d{5}[.,]|\d{9}").any():
            self._refuse_repeated_dates(time_s[self.sieve.keep])
        return time_s

    def _refuse_repeated_dates(self, time_s: Floats) -> None:
        """With its column of clock times overlooked, a day's rows would pass for repeats."""
        if len(np.unique(time_s)) < len(time_s):
            name = self.columns["date"].name
            raise TrackwayError(
                f"{self.sieve.name}: {name!r} has dates but no times of day. Name their column "
                f"with --column time=NAME, or add --column 'time={name}' if there is none."
            )

    def _subjects(self, time_s: Floats) -> Ids:
        setting = self.setting
        if (column := self.columns.get("subject")) is not None:
            # Beside a column of tags, NA means an animal that is not known. Alone it is a name.
            is_alone = len(setting.roles.match(setting.sheet.header).get("subject", ())) < 2
            ids = column.ids(self.sieve, literal=is_alone and not column.unnamed.all())
            setting.names_subjects = (
                setting.names_subjects
                or setting.sheet.fixed
                or (any(ids[0]) and not self._labels_the_rows(column, ids, time_s))
            )
            if setting.names_subjects:
                self._reject_unnamed(ids, "subject")
                return ids
        self._forget("subject")
        self.sieve.account.assume(
            "A table without a column of subjects was read as one subject, named after the file; "
            "--column subject=NAME changes that."
        )
        return [setting.subject], np.zeros(len(time_s), np.int32)

    def _labels_the_rows(self, column: Cells, ids: Ids, time_s: Floats) -> bool:
        """Whether a column headed `id` or `name` is that of each fix, as GIS programs add."""
        vague = names.key(column.name) in ("id", "name") and not self._is_chosen("subject")
        if not vague or "station" in self.columns:
            return False
        named = self.sieve.keep & ~column.unnamed
        index, time_s, last_s = ids[1][named], time_s[named], np.empty(len(ids[0]))
        last_s[index] = time_s
        return np.array_equal(last_s[index], time_s) and self.sieve.keep.sum() > 3

    def _is_chosen(self, role: str, name: str | None = None) -> bool:
        """Whether `--column` gave the role this name, or else the one that it has here."""
        chosen = self.setting.roles.chosen.get(role)
        wanted = self.columns[role].name if name is None else name
        return chosen is not None and chosen.casefold() == wanted.casefold()

    def _reject_unnamed(self, ids: Ids, role: str) -> None:
        if "" in ids[0]:
            self.sieve.reject(np.equal(ids[0], "")[ids[1]], f"it has no {role}")

    def _kept(self, *columns: np.ndarray) -> list[np.ndarray]:
        """The rows that passed. A single value stands for its whole column."""
        keep = self.sieve.keep
        return [each[keep] if each.ndim and not keep.all() else each for each in columns]

    def _forget(self, *roles: str) -> None:
        for role in roles:
            self.columns.pop(role, None)
