import json

from edge_agent.site import Site
from edge_agent.site.assigning import Wish, assign
from edge_agent.site.forgetting import forget
from edge_agent.web.lookups import LOOKUPS_FILE, Lookups


def logged(folder):
    lines = (folder / LOOKUPS_FILE).read_text().splitlines()
    return [json.loads(line)["subject"] for line in lines]


def test_a_forgotten_name_and_tag_stay_out_of_the_log_until_they_are_given_again(tmp_path):
    with Site.create(tmp_path / "site", durable=False) as site:
        lookups, asked = Lookups(site.path), ["Ann", "c0ffee", "Bob", None]
        assign(site, [Wish("C0FFEE", "Ann")])
        lookups.note("desk", "findings", asked)
        forget(site, "Ann", 0)
        lookups.note("desk", "records", asked)
        assign(site, [Wish("AA", "Ann")])
        lookups.note("desk", "whereabouts", ["Ann"])
    assert logged(site.path) == ["", "", "Bob", None] * 2 + ["Ann"]


def test_the_log_keeps_its_newest_looks_and_stops_growing(tmp_path, monkeypatch):
    monkeypatch.setattr("edge_agent.web.lookups._KEPT_BYTES", 1000)
    lookups, names = Lookups(tmp_path), [f"bike-{number}" for number in range(100)]
    for name in names:
        lookups.note("desk", "findings", [name])
        assert (tmp_path / LOOKUPS_FILE).stat().st_size <= 2000
    kept = logged(tmp_path)
    assert kept == names[-max(len(kept), 10) :]
