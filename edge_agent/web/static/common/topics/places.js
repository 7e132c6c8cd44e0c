// Stays, the places that they gather in, and each place's rhythm.

/* global atlas, chosenRows, circle, coordinates, counted, descending, dotted, duration,
   faintTracksLayer, greatest, item, landmarksLayer, local, localSpan, note, number, openFinding,
   outlined, resultSection, ring, roughly, scanChart, seconds, section, shapesOf, shortList, solid,
   spot, stage, stationsLayer, subjectColour, subjectKey, sum, swatch, weekChart */
/* exported busiestArea, lasted, mainPlacesLayer, placeFinding, placeList, placeName, placesTopic,
   staysLayer */

const placesTopic = {
  title: "Places",
  focus: busiestArea,
  layers: [landmarksLayer, faintTracksLayer, staysLayer, placesLayer, stationsLayer],
  panel: () => [
    busiestWeek(),
    resultSection("Places", "places", placeList),
    atlas.results.periods?.refusal && section("Rhythms", note(atlas.results.periods.refusal)),
    resultSection("Longest stays", "stays", (rows) => stayList(descending(rows, lasted))),
  ],
};

/** Round the places that hold most of the stays. */
function busiestArea() {
  const places = atlas.stations.length ? [] : descending(chosenRows("places"), (p) => p.stays);
  let wanted = 0.6 * sum(places, (place) => place.stays);
  const busiest = places.filter((place) => (wanted -= place.stays) + place.stays > 0);
  return busiest.length > 2 ? L.latLngBounds(busiest.map(spot)) : null;
}

function lasted(row) {
  return row.toS - row.fromS;
}

function placeName(place) {
  return dotted(place.subject, ownName(place));
}

function ownName(place) {
  return place.station ?? `place ${place.place}`;
}

function isOf(place) {
  return (row) => row.subject === place.subject && row.place === place.place;
}

function periodsOf(place) {
  return (atlas.results.periods?.rows ?? []).filter(isOf(place));
}

function rhythmName({ period_h: hours }) {
  return { 24: "daily", 168: "weekly" }[hours] ?? `every ${roughly(hours)} h`;
}

function staysLayer() {
  const styles = (subject) => ({ radius: 2.5, ...solid(subjectColour(subject), 0.6) });
  const draw = (stay) => (stay.station ? null : circle(stay, styles(stay.subject)));
  const tip = (stay) => dotted(stay.subject, `stayed ${duration(lasted(stay))}`);
  const shapes = shapesOf(chosenRows("stays"), draw, tip, stayFinding);
  return { name: "Stays", key: swatch("muted", "speck"), meaning: subjectKey(), shapes };
}

function placesLayer(most = Infinity) {
  const places = descending(chosenRows("places"), (place) => place.dwell_s).slice(0, most);
  const longestS = places[0]?.dwell_s;
  const widestPx = Math.min(22, stage.map.getSize().x / 30);
  const draw = (place) => {
    const radius = Math.max(4, widestPx * Math.sqrt(place.dwell_s / longestS || 0));
    return circle(place, { radius, ...outlined(subjectColour(place.subject), 0.14) });
  };
  const shapes = shapesOf(places, draw, placeName, placeFinding);
  const meaning = `area shows time there, up to ${duration(longestS ?? 0)}`;
  return { name: "Places", key: swatch("muted", "bubble"), meaning, shapes };
}

/** Where there are no stations, these give a map its bearings. */
function mainPlacesLayer() {
  return { ...placesLayer(atlas.stations.length ? 0 : 30), name: "Main places" };
}

function busiestWeek() {
  const [place] = descending(chosenRows("places"), (each) => each.stays);
  const habit = place && atlas.habits.find(isOf(place));
  return habit && section(`A week of ${place.subject} at ${ownName(place)}`, weekParts(habit));
}

function weekParts(habit) {
  return [note("Share of observed time there, by local hour."), weekChart(habit.week_percent)];
}

function placeList(places) {
  const most = greatest(places, (place) => place.stays);
  const line = (place) => {
    const [period] = periodsOf(place);
    return item({
      mark: swatch(subjectColour(place.subject)),
      title: placeName(place),
      detail: dotted(duration(place.dwell_s), period && `${rhythmName(period)}, ${period.phases}`),
      value: counted(place.stays, "stay"),
      share: place.stays / most,
      onclick: () => openFinding(placeFinding(place)),
    });
  };
  return shortList(
    descending(places, (place) => place.stays),
    line,
  );
}

function placeFinding(place) {
  const [habit, periods] = [atlas.habits.find(isOf(place)), periodsOf(place)];
  const starts = new Set(habit?.stay_starts_s);
  const isHere = (stay) =>
    place.station ? stay.station === place.station : starts.has(stay.fromS);
  const stays = chosenRows("stays").filter(
    (stay) => stay.subject === place.subject && isHere(stay),
  );
  const due = periods.find((period) => period.next_visit)?.next_visit;
  return {
    title: placeName(place),
    subtitle: "Place",
    facts: {
      Stays: number(place.stays),
      "Time there": duration(place.dwell_s),
      Position: coordinates(place),
      "Next due": due && local(seconds(due)),
    },
    body: [
      habit && section("Its week", weekParts(habit)),
      section("Periods", periods.map(periodItem), scanParts(habit, periods)),
      stays.length > 0 && section("Its stays", stayList(stays)),
    ],
    marks: () => [ring(place)],
  };
}

function periodItem(period) {
  const value = `score ${period.score.toFixed(2)}, p = ${period.p_value}`;
  return item({ title: `Every ${roughly(period.period_h)} h`, detail: period.phases, value });
}

function scanParts(habit, periods) {
  if (!habit)
    return note("Only the most used places have pictures. `--subject` narrows the input.");
  if (!habit.scan) return note("There is too little data to seek a period.");
  const chart = scanChart(
    habit.scan,
    periods.map((period) => period.period_h),
  );
  return [!periods.length && note("No period stands out from chance."), chart];
}

function stayList(stays) {
  const line = (stay) =>
    item({
      mark: swatch(subjectColour(stay.subject)),
      title: dotted(stay.subject, stay.station),
      detail: localSpan(stay.fromS, stay.toS),
      value: duration(lasted(stay)),
      onclick: () => openFinding(stayFinding(stay)),
    });
  return shortList(stays, line);
}

function stayFinding(stay) {
  return {
    title: dotted(stay.subject, stay.station),
    subtitle: `Stay, ${localSpan(stay.fromS, stay.toS)}`,
    facts: {
      Lasted: duration(lasted(stay)) + (stay.ongoing ? " or more" : ""),
      "Longest silence": stay.longest_gap_s !== null && duration(stay.longest_gap_s),
      Position: coordinates(stay),
    },
    records: { subjects: [stay.subject], fromS: stay.fromS, toS: stay.toS },
    marks: () => [ring(stay)],
  };
}
