"""Groups: the subjects that kept together, from the episodes of each pair."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.mining.folding import folded_visits
from edge_agent.mining.groups.chains import chains
from edge_agent.mining.groups.cliques import cliques
from edge_agent.mining.groups.companions import companion_episodes
from edge_agent.mining.groups.episodes import Episode, Group, TooManyGroupsError
from edge_agent.mining.groups.halts import in_stopovers
from edge_agent.mining.groups.meetings import (
    MeetingRules,
    convoys,
    meeting_episodes,
    meeting_places,
)
from edge_agent.mining.groups.options import GroupOptions
from edge_agent.mining.groups.outlook import Outlook, outlook
from edge_agent.mining.groups.positions import mean_positions
from edge_agent.mining.method import Method
from edge_agent.mining.ranges.distribution import tracks
from edge_agent.notes import Notes
from edge_agent.observations import Observations, Visits
from edge_agent.table import LAT, LON, STATION, Cell, Column, Table
from edge_agent.units import format_duration, format_length

COLUMNS = (
    Column("members", Cell.LIST, "The subjects that kept together."),
    Column("size", Cell.COUNT, "How many they are."),
    Column("start", Cell.TIME, "From when all of them were together."),
    Column("end", Cell.TIME, "Until when."),
    LAT,
    LON,
    STATION,
    Column("stations", Cell.NUMBER, "How many they passed together.", decimals=0, optional=True),
)


def groups(data: Dataset, options: GroupOptions, notes: Notes) -> Table:
    """Which subjects kept together, and when.

    Two subjects are seen together when a fix of each is within --distance and --within of the
    other, or when one station hears both. Sightings no more than --max-break apart make an
    episode. A group is a set in which every two have an episode running for --min-duration, and is
    left out if a larger group was together for nearly the same time. Groups of tracks count only
    while most of their members are in a stopover, unless you give --anywhere. A crowd too loose
    for its groups to be listed comes out whole, as with --chain.
    """
    parts = list(data.map(notes, _survey, options))
    outlooks = [each for own, _ in parts for each in own]
    visits = Visits.merge([own for _, own in parts])
    del parts
    tables = []
    if len(outlooks) > 1:
        tables += _from_fixes(data, outlooks, options, notes)
    if len(visits.subjects) > 1:
        tables += _from_visits(data, visits, options, notes)
    if max(len(outlooks), len(visits.subjects)) < 2:
        notes.say("A group takes two subjects with fixes, or two with visits. The input has fewer.")
    return Table.concat(COLUMNS, tables)


def _survey(
    batch: Observations, notes: Notes, options: GroupOptions
) -> tuple[list[Outlook], Visits]:
    outlooks = [outlook(each, options, notes) for each in tracks(batch.fixes, options, notes)]
    return outlooks, folded_visits(batch, notes, keep_spikes=options.keep_spikes)


def _from_fixes(
    data: Dataset, outlooks: list[Outlook], options: GroupOptions, notes: Notes
) -> list[Table]:
    shortest_s = options.tracked_duration_s
    episodes = companion_episodes(data, outlooks, options)
    found, options = _grouped(episodes, shortest_s, options, notes, "tracks")
    if not found:
        notes.say(
            f"No two tracks kept within --distance {format_length(options.distance_m)} for "
            f"--min-duration {format_duration(shortest_s)}."
        )
        return []
    if not options.anywhere and not (found := in_stopovers(found, outlooks, data, options, notes)):
        notes.say("Some tracks kept together, but never in a stopover. --anywhere lists them.")
        return []
    subjects = [each.subject for each in outlooks]
    return [_table(found, subjects, mean_positions(found, subjects, data, options))]


def _from_visits(data: Dataset, visits: Visits, options: GroupOptions, notes: Notes) -> list[Table]:
    rules = MeetingRules.of(options)
    within, max_break = format_duration(rules.within_s), format_duration(rules.max_break_s)
    shortest = format_duration(rules.min_duration_s)
    notes.say(
        f"At readers, used --within {within}, --max-break {max_break}, --min-duration {shortest}."
    )
    episodes = meeting_episodes(visits, rules, data.spread, data.batch_rows)
    found, options = _grouped(episodes, rules.min_duration_s, options, notes, "tags")
    if not found:
        notes.say(f"No two tags were heard together for --min-duration {shortest}.")
        return []
    if not options.chain:
        # Riders who park at a busy rack would else be left out for the larger crowd there.
        rides = convoys(episodes, visits, rules.within_s)
        riders, _ = _grouped(rides, rules.min_duration_s, options, notes, "convoys")
        found = sorted({*found, *riders})
    places = meeting_places(found, visits, data.stations, rules.within_s)
    return [_table(found, visits.subjects, places)]


def _grouped(
    episodes: list[Episode], min_duration_s: float, options: GroupOptions, notes: Notes, who: str
) -> tuple[list[Group], GroupOptions]:
    """The groups, and the options that give them: those given, or else with --chain."""
    if options.chain:
        return sorted(chains(episodes, min_duration_s)), options
    with suppress(TooManyGroupsError):
        return sorted(cliques(episodes, min_duration_s, options.all_subsets)), options
    if options.all_subsets:
        raise TrackwayError(f"These {who} form too many groups to list. Leave out --all-subsets.")
    try:
        found = sorted(chains(episodes, min_duration_s, patient=False))
    except TooManyGroupsError:
        raise TrackwayError(
            f"These {who} mingle in too many groups to list. Ask for closer company with --within, "
            "--distance or --min-duration, or give --chain, which may take minutes."
        ) from None
    notes.say(
        f"Used --chain for the {who}, which form too many overlapping groups to list. Each row "
        "holds all who were linked through others, until one of them came or went."
    )
    return found, replace(options, chain=True)


def _table(found: list[Group], subjects: Sequence[str], places: Mapping[str, Any]) -> Table:
    cells = {
        "members": [[subjects[member] for member in each.members] for each in found],
        "size": [len(each.members) for each in found],
        "start": [each.start_s for each in found],
        "end": [each.end_s for each in found],
    }
    return Table.of(COLUMNS, {**cells, **places})


METHOD = Method(GroupOptions, COLUMNS, groups)
