"""What the files of one run yield, gathered as it comes and sorted at the end."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from edge_agent.formats.account import Account, Reading
from edge_agent.observations import Fixes, Station, Visits
from edge_agent.piles import Named, Pile


@dataclass
class Haul:
    account: Account = field(default_factory=Account)
    _fixes: Pile = field(default_factory=Fixes.pile)
    _visits: Pile = field(default_factory=Visits.pile)
    _stations: dict[str, Station] = field(default_factory=dict)

    def expect(self, rows: int) -> None:
        self._fixes.expect(rows)
        self._visits.expect(rows)

    def add_fixes(
        self,
        subject: Named,
        time_s: ArrayLike,
        lat: ArrayLike,
        lon: ArrayLike,
        accuracy_m: ArrayLike = np.nan,
        tolerance_m: ArrayLike = 0,
    ) -> None:
        given = dict(zip(Fixes.COLUMNS, (time_s, lat, lon, accuracy_m, tolerance_m), strict=True))
        self._fixes.add({"subject": subject, **given})

    def add_visits(
        self,
        subject: Named,
        station: Named,
        enter_s: ArrayLike,
        leave_s: ArrayLike,
        reads: ArrayLike,
    ) -> None:
        """A visit that leaves at NaN is a lone read."""
        given = {"enter_s": enter_s, "leave_s": leave_s, "reads": reads}
        self._visits.add({"subject": subject, "station": station, **given})

    def add_stations(self, stations: Mapping[str, Station]) -> None:
        """The first position given for a station stands."""
        self._stations = {**stations, **self._stations}

    def has_placed(self, station: str) -> bool:
        return station in self._stations

    def sorted(self) -> Reading:
        """The account is still open: the caller closes it, and then writes the notes."""
        fixes, visits = Fixes.of_pile(self._fixes), Visits.of_pile(self._visits)
        stations = dict.fromkeys(visits.station_names, Station()) | self._stations
        return Reading(fixes, visits, stations, account=self.account)
