// One subject: where it was last heard, where it may go next, and marking it stolen.

/* global ago, alertCard, button, change, coordinates, dotted, duration, html, item, local,
   localSpan, note, now, percent, seconds, section */
/* exported sightingName, subjectParts */

function sightingName(sighting) {
  return sighting.station ?? coordinates(sighting);
}

function subjectParts({ subject, watched, armed, sightings, next }) {
  const [last] = sightings;
  const order = (what) => () => change(what, { subject });
  const where = last && `Last ${last.station ? "heard" : "fixed"} at ${sightingName(last)}`;
  const when =
    last &&
    dotted(
      (last.age_s !== null || !last.leave) && ago(last.age_s),
      last.leave && local(seconds(last.leave)),
      last.ongoing && "still there then",
    );
  return [
    html("h2.title.first", {}, where ?? "Not heard yet"),
    note(when),
    watched &&
      html(
        "p.card.urgent",
        {},
        `${subject} is marked stolen. Every reader reports it on its first read.`,
      ),
    html(
      "div.actions.main",
      {},
      watched
        ? button("Mark as found", order("unwatch"))
        : button("Mark stolen", order("watch"), "danger"),
      armed ? button("Disarm", order("disarm")) : button("Arm", order("arm")),
    ),
    last?.station &&
      section(
        "Where it may go next",
        next.map(guessItem),
        !next.length && note("No trip from there has been mined yet."),
      ),
    now.status.alerts.filter((alert) => alert.subject === subject).map(alertCard),
    sightings.length > 1 && section("Before that", sightings.slice(1).map(sightingItem)),
  ];
}

function guessItem({ station, probability, travel_s: travelS }) {
  const detail = `usually ${duration(travelS)} away`;
  return item({ title: station, detail, value: percent(probability), share: probability });
}

function sightingItem(sighting) {
  const detail = sighting.enter && localSpan(seconds(sighting.enter), seconds(sighting.leave));
  return item({
    title: sightingName(sighting),
    detail,
    value: (sighting.age_s !== null || !detail) && ago(sighting.age_s),
  });
}
