"""Groups in which every two members have a running episode.

Episodes are taken in order of start. Each group is found from the one of its episodes that comes
last, whose start is the group's own: the other members are among those who then have a running
episode with both of that pair. They are added one at a time, as in the Bron-Kerbosch search for
cliques, and the group's end draws nearer as they join.

A group is left out if someone else was with all its members for nearly as long: from within
`max_break` of its start to within `max_break` of its end, and for `min_duration` in all. Such a
subject serves as the search's pivot. No group made only of those it keeps company with can be
wanted, which is how a herd is found without visiting its subsets.

One who joins a crowd starts an episode with everyone at once. One pivot then serves for all those
episodes, and only the last is searched from.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, product
from operator import attrgetter
from typing import NamedTuple

from edge_agent.mining.groups.episodes import Episode, Group, TooManyGroupsError


class _Links(dict[int, Episode]):
    """One subject's first episode in sight with each partner.

    Only one of no length can be followed so closely that the pair's next is in sight as well.
    """

    def __init__(self) -> None:
        self.later: dict[int, list[Episode]] = {}
        self.ends_s: list[float] = []  # a heap

    def add(self, partner: int, episode: Episode) -> None:
        heapq.heappush(self.ends_s, episode.end_s)
        if self.setdefault(partner, episode) is not episode:
            self.later.setdefault(partner, []).append(episode)

    def drop(self, partner: int) -> None:
        """Episodes go in order of their ends."""
        heapq.heappop(self.ends_s)
        del self[partner]
        if later := self.later.get(partner):
            self[partner] = later.pop(0)


Links = defaultdict[int, _Links]

# The search may run this far ahead of an allowance that grows with the input. A unit of work is
# one outsider weighed against one group, and takes some microseconds.
_SPARE_WORK = 1_000_000
_WORK_AN_EPISODE = 1000
_WORK_A_STEP = 4


def cliques(episodes: list[Episode], min_duration_s: float, all_subsets: bool) -> list[Group]:
    """`episodes` are in order of start, and each lasts `min_duration_s`."""
    groups: list[Group] = []
    work_left = _SPARE_WORK
    for starting, links in _sweep(episodes, min_duration_s):
        work_left = min(work_left + _WORK_AN_EPISODE * len(starting), _SPARE_WORK)
        for root in starting if all_subsets else _worth_searching(starting, links):
            for step, wanted in _Search(root, links, min_duration_s, all_subsets).steps():
                if wanted:
                    groups.append(Group(root.start_s, step.end_s, tuple(sorted(step.members))))
                work_left -= _WORK_A_STEP + len(step.bonds)
                if work_left < 0:
                    raise TooManyGroupsError
    return groups


def _sweep(episodes: list[Episode], min_duration_s: float) -> Iterator[tuple[list[Episode], Links]]:
    """The episodes of each start, with all that run on long enough and have begun or soon will."""
    links: Links = defaultdict(_Links)
    coming = sorted(((each.start_s - each.max_break_s, each) for each in episodes), reverse=True)
    ending: list[tuple[float, Episode]] = []
    for start_s, starting in groupby(episodes, attrgetter("start_s")):
        while coming and coming[-1][0] <= start_s:
            _, each = coming.pop()
            links[each.a].add(each.b, each)
            links[each.b].add(each.a, each)
            heapq.heappush(ending, (each.end_s, each))
        while ending[0][0] - start_s < min_duration_s:
            _, each = heapq.heappop(ending)
            links[each.a].drop(each.b)
            links[each.b].drop(each.a)
        yield list(starting), links


def _worth_searching(starting: list[Episode], links: Links) -> list[Episode]:
    """Of episodes that start together, all but those whose groups are sure to be outdone."""
    last = {subject: each for each in starting for subject in (each.a, each.b)}
    followed = {each for root in starting for each in (root.a, root.b) if last[each] is not root}
    settled = {subject for subject in followed if _partner_is_pivot(subject, last[subject], links)}
    return [
        root
        for root in starting
        if not any(each in settled and last[each] is not root for each in (root.a, root.b))
    ]


def _partner_is_pivot(subject: int, episode: Episode, links: Links) -> bool:
    """Whether the other of an episode is with all the subject's companions for nearly as long."""
    partner = episode.a + episode.b - subject
    theirs = links[partner]
    return all(
        (link := theirs.get(other))
        and link.start_s <= episode.start_s
        and link.end_s + link.max_break_s >= min(own.end_s, episode.end_s)
        for other, own in links[subject].items()
        if other != partner and own.start_s <= episode.start_s
    )


class _Bond(NamedTuple):
    """What an outsider's episodes with all the members have in common."""

    start_s: float
    end_s: float
    near_end_s: float  # the latest end of a group that this one is within `max_break` of
    may_join: bool  # else its groups are found elsewhere, and it can only rule this one out

    def narrowed(self, link: Episode, root: Episode) -> "_Bond":
        return _Bond(
            max(self.start_s, link.start_s),
            min(self.end_s, link.end_s),
            min(self.near_end_s, link.end_s + link.max_break_s),
            self.may_join and link < root,
        )


class _Step(NamedTuple):
    """A group that the search has reached."""

    members: tuple[int, ...]
    end_s: float
    bonds: dict[int, _Bond]
    sure_s: float  # every group grown from this one lasts till then


@dataclass(frozen=True)
class _Search:
    root: Episode
    links: Links
    min_duration_s: float
    all_subsets: bool

    def steps(self) -> Iterator[tuple[_Step, bool]]:
        """Each group visited, and whether it belongs in the answer."""
        start_s, end_s, a, b, _ = self.root
        others = dict.fromkeys(self.links[a].keys() & self.links[b].keys(), self._unbound)
        pair = _Step((a, b), end_s, self._bound_to(self._bound_to(others, a), b), start_s)
        pending = [iter([pair])]  # a stack: a herd may be deeper than Python can recurse
        while pending:
            if not (step := next(pending[-1], None)):
                pending.pop()
                continue
            yield step, self.all_subsets or not self._outdone(step)
            if step.bonds:
                pending.append(self._grown(step))

    @property
    def _unbound(self) -> _Bond:
        return _Bond(self.root.start_s, math.inf, math.inf, may_join=True)

    @property
    def _horizon_s(self) -> float:
        """A pivot comes within `max_break`, so it need not be known that groups last any longer."""
        return self.root.start_s + self.root.max_break_s + self.min_duration_s

    def _outdone(self, step: _Step) -> bool:
        return any(
            bond.near_end_s >= step.end_s
            and min(bond.end_s, step.end_s) - bond.start_s >= self.min_duration_s
            for bond in chain(step.bonds.values(), self._later_bonds(step))
        )

    def _later_bonds(self, step: _Step) -> Iterator[_Bond]:
        """Those of outsiders who have several episodes in sight with one member."""
        members = [self.links[each] for each in step.members]
        for other in step.bonds:
            if any(links.later.get(other) for links in members):
                bonds = [self._unbound]
                for links in members:
                    choices = product(bonds, [links[other], *links.later.get(other, [])])
                    bonds = [bond.narrowed(link, self.root) for bond, link in choices]
                    bonds = [bond for bond in bonds if bond.start_s <= bond.end_s]
                yield from bonds

    def _bound_to(self, bonds: dict[int, _Bond], member: int) -> dict[int, _Bond]:
        """The bonds that are left once `member` has joined."""
        links = self.links[member]
        return {
            other: bond.narrowed(link, self.root)
            for other, bond in bonds.items()
            if (link := links.get(other))
        }

    def _grown(self, step: _Step) -> Iterator[_Step]:
        """The groups with one member more, but for those that a pivot rules out."""
        members, end_s, bonds, sure_s = step
        ends_s = {other: min(bond.end_s, end_s) for other, bond in bonds.items() if bond.may_join}
        covered: set[int] = set()
        if ends_s and not self.all_subsets:
            covered = self._covered_by_best_pivot(bonds, ends_s, sure_s)
            # The surer bound is slow, so it is had only at the outset and where the search forks.
            if len(ends_s) - len(covered) > (len(members) > 2):
                sure_s = self._earliest_end_s(ends_s)
                covered = self._covered_by_best_pivot(bonds, ends_s, sure_s)
        for joiner in sorted(ends_s.keys() - covered, key=lambda each: (ends_s[each], each)):
            yield _Step((*members, joiner), ends_s[joiner], self._bound_to(bonds, joiner), sure_s)
            bonds[joiner] = bonds[joiner]._replace(may_join=False)

    def _earliest_end_s(self, ends_s: dict[int, float]) -> float:
        """Of any group that these joiners could make, or else the horizon."""
        bound_s = min(self._horizon_s, *ends_s.values())
        among = (
            link.end_s
            for one in ends_s
            if self.links[one].ends_s[0] < bound_s
            for other, link in self.links[one].items()
            if other in ends_s and link < self.root
        )
        return min(bound_s, min(among, default=math.inf))

    def _covered_by_best_pivot(
        self, bonds: dict[int, _Bond], ends_s: dict[int, float], sure_s: float
    ) -> set[int]:
        """The most joiners of whom any set, added to the group, is outdone by one same subject."""
        # The pivot must be there for `min_duration` that every such group shares. Any span that
        # ends by `sure_s` will do.
        by_s = max(self.root.start_s, sure_s - self.min_duration_s)
        best: set[int] = set()
        promising = sorted(bonds.items(), key=lambda each: (each[1].may_join, -each[1].end_s))
        for pivot, bond in promising:
            if bond.start_s > by_s or bond.end_s < sure_s:
                continue
            links = self.links[pivot]
            covered = {
                joiner
                for joiner, end_s in ends_s.items()
                if (link := links.get(joiner))
                and min(bond.near_end_s, link.end_s + link.max_break_s) >= end_s
                and link.start_s <= by_s
                and link.end_s >= sure_s
            }
            best = max(best, covered, key=len)
            if len(best) >= len(ends_s) - bond.may_join:
                break
        return best
