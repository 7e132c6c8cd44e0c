"""Columns of arrays whose rows are sorted by subject and time, as fixes and visits both are."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from operator import itemgetter
from typing import Any, ClassVar, Self

import numpy as np

from edge_agent.ordering import Ints, Keys, Mask, put_in_order
from edge_agent.piles import Columns, Named, Part, Pile, is_constant


@dataclass(frozen=True, eq=False)
class SortedRows:
    COLUMNS: ClassVar[dict[str, type]]  # the first is the time that orders a subject's rows

    subjects: tuple[str, ...]  # sorted, and each has a row
    bounds: Ints  # subject i has the rows bounds[i]:bounds[i + 1]

    def __len__(self) -> int:
        return int(self.bounds[-1])

    @classmethod
    def pile(cls, parts: Iterable[Part] = ()) -> Pile:
        """A part has `COLUMNS` and `subject`."""
        pile = Pile(cls.COLUMNS | {"subject": np.int32})
        for part in parts:
            pile.add(part)
        return pile

    @classmethod
    def of_pile(cls, pile: Pile) -> Self:
        """Sort the rows and drop the repeats. That uses up the pile."""
        names, columns = pile.emptied()
        bounds = put_in_order(columns, len(names["subject"]), cls._tie_keys)
        return cls(*_grouping(names["subject"], bounds), **cls._with_names(columns, names))

    @classmethod
    def merge(cls, parts: Iterable[Self]) -> Self:
        """Parts that come one at a time are let go one at a time."""
        filled = filter(len, parts)
        if len(first := list(islice(filled, 2))) == 1:
            return first[0]
        return cls.of_pile(cls.pile(part.as_part() for part in chain(first, filled)))

    def as_part(self) -> Part:
        return {"subject": Named(self.subjects, self.subject_index()), **self.columns()}

    def columns(self) -> Columns:
        return {name: getattr(self, name) for name in self.COLUMNS}

    def subject_index(self) -> Ints:
        """For each row, its subject's place in `subjects`."""
        return np.repeat(np.arange(len(self.subjects)), np.diff(self.bounds))

    def sizes(self) -> dict[str, int]:
        return dict(zip(self.subjects, np.diff(self.bounds).tolist(), strict=True))

    def by_subject(self) -> Iterator[tuple[str, Self]]:
        """Each subject with a view of its own rows."""
        for index, subject in enumerate(self.subjects):
            yield subject, self._run(index, index + 1)

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        dropped = np.flatnonzero(~keep)
        subjects, bounds = _grouping(self.subjects, self.bounds - dropped.searchsorted(self.bounds))
        return self._with(
            subjects, bounds, lambda c: c[: bounds[-1]] if is_constant(c) else c[keep]
        )

    def of(self, subjects: Sequence[str]) -> Self:
        """The rows of these subjects, as a view where they are neighbours."""
        if not len(self):
            return self
        first = bisect_left(self.subjects, min(subjects, default=""))
        if self.subjects[first : (stop := first + len(subjects))] == tuple(subjects):
            return self._run(first, stop)
        spots = ((bisect_left(self.subjects, name), name) for name in set(subjects))
        found = sorted(at for at, name in spots if self.subjects[at : at + 1] == (name,))
        if not found:
            return self._run(0, 0)
        run = self._run(found[0], found[-1] + 1)
        if len(run.subjects) == len(found):
            return run
        wanted = np.isin(np.arange(found[0], found[-1] + 1), found)
        return run.where(np.repeat(wanted, np.diff(run.bounds)))

    def _run(self, first: int, stop: int) -> Self:
        bounds = self.bounds[first : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        return self._with(self.subjects[first:stop], bounds - bounds[0], itemgetter(rows))

    def _with(self, subjects: tuple[str, ...], bounds: Ints, cut: Callable[[Any], Any]) -> Self:
        columns = {name: cut(each) for name, each in self.columns().items()}
        return replace(self, subjects=subjects, bounds=bounds, **columns)

    @staticmethod
    def _with_names(columns: Columns, names: Mapping[str, tuple[str, ...]]) -> dict[str, Any]:
        """The fields after `bounds`, given the names that the columns of text count into."""
        return columns

    @staticmethod
    def _tie_keys(tied: Columns) -> tuple[Keys, Keys]:
        """For rows of one subject and time: what tells them apart, and which repeat to keep."""
        raise NotImplementedError


def _grouping(subjects: Sequence[str], bounds: Ints) -> tuple[tuple[str, ...], Ints]:
    """Leave out the subjects that have no rows."""
    if (filled := np.diff(bounds) > 0).all():
        return tuple(subjects), bounds
    return tuple(compress(subjects, filled.tolist())), np.append(0, bounds[1:][filled])
