"""Mining on a schedule, and the file that keeps its results."""

import math
import sqlite3
import subprocess
import sys

import pytest

import trackway
from edge_agent.alerts.orders import watch
from edge_agent.children import mining_child
from edge_agent.dataset import Dataset
from edge_agent.mining.method import load_method
from edge_agent.results import rounds
from edge_agent.results.kept import EVERYONE, Kept
from edge_agent.results.rounds import mine_round
from edge_agent.site import Site
from edge_agent.site.assigning import Wish, assign, end
from edge_agent.site.forgetting import forget
from edge_agent.store.source import open_site
from tests.edge_agent.alerts.post import DAY_S, HOUR_S, TAG, alarm, fix_at, visit
from tests.rig import wait_for

OTHER = "11223344"


def _commute(post, tag):
    post.wait(DAY_S)
    for place, reader in enumerate(post.racks):
        stood_s = 0 if place == 1 else HOUR_S
        ago_s = 2 * HOUR_S - 180 * place - (HOUR_S if place == 2 else 0)
        post.send(reader, [visit(reader, ago_s, stood_s, tag=tag)])


@pytest.fixture
def post(new_post):
    post = new_post()
    assign(post.site, [Wish(OTHER, "zebra")])
    post.racks = post.readers(A=0, B=1000, C=2000)
    for tag in [TAG, OTHER] * 4:
        _commute(post, tag)
    return post


def _kept(post, method, subject=None):
    with Kept(post.path) as kept:
        table = kept.table(method, subject)
    return table and list(table)


def test_only_subjects_with_news_are_mined_again_and_the_results_are_the_methods_own(post):
    assert mine_round(post.site, post.clock) == ["bike", "zebra"]
    assert mine_round(post.site, post.clock) == []
    _commute(post, TAG)
    assert mine_round(post.site, post.clock) == ["bike"]
    end(post.site, OTHER, post.clock.now_s - 2 * DAY_S)
    assert "zebra" in mine_round(post.site, post.clock)

    data = Dataset.of(open_site(post.path))
    for name, options in (("places", {}), ("routes", {}), ("graph", {"pooled": True})):
        method = load_method(name)
        expected = list(method.run(data, method.options.parse(options)))
        assert expected
        assert _kept(post, name, EVERYONE if options else None) == expected
    own = data.only(["bike"], -math.inf, math.inf)
    assert _kept(post, "places", "bike") == list(
        load_method("places").run(own, load_method("places").options())
    )


def test_a_round_with_nothing_to_tell_does_not_need_the_stores_lock(post):
    with post.site.store.writing(), Site(post.path) as site:
        assert mine_round(site, post.clock) == ["bike", "zebra"]


def test_a_stolen_bikes_alert_says_where_it_may_go(post):
    mine_round(post.site, post.clock)
    watch(post.site, "bike", clock=post.clock)
    b = post.racks[1]
    post.send(b, [alarm(b)])
    assert post.messages("stolen")[0]["text"].endswith("Likely next: C (100%, in 3min).")


@pytest.mark.parametrize("content", [b"", b"not a database" * 100])
def test_a_damaged_file_is_empty_and_is_made_again(post, content):
    (post.path / "results.db").write_bytes(content)
    assert _kept(post, "places") is None
    mine_round(post.site, post.clock)
    assert _kept(post, "places")


def test_a_subject_forgotten_during_a_round_is_not_put_back(post, monkeypatch):
    own_results = rounds._own_results

    def forgetting_meanwhile(*args):
        rows = list(own_results(*args))
        forget(post.site, "zebra", post.clock.now_s)
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(rounds, "_own_results", forgetting_meanwhile)
        with pytest.raises(sqlite3.OperationalError):
            mine_round(post.site, post.clock)
    assert mine_round(post.site, post.clock) == ["bike"]
    assert not any(b"zebra" in path.read_bytes() for path in post.path.glob("*.db*"))


def test_the_schedule_mines_in_a_process_of_its_own(post):
    miner = mining_child(post.path, 0.01)
    miner.start()
    try:
        wait_for(lambda: _kept(post, "graph", EVERYONE))
    finally:
        miner.stop()


def test_the_agent_does_not_import_the_mining():
    script = "import sys, edge_agent.agent; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = ("edge_agent.mining", "scipy", "pyarrow", "shapely")
    assert "edge_agent.alerts.sentry" in modules
    assert not [name for name in modules if name.startswith(heavy)]


def test_a_kept_stopover_has_its_outline(new_post):
    post = new_post("wildlife")
    collar = post.add("collar", "tracker", target="doe")
    for hour in range(90):
        post.wait(HOUR_S)
        post.send(collar, [fix_at(post.clock.now_s, hour // 30 * 20_000 + hour * 37 % 300)])
    mine_round(post.site, post.clock)
    with Kept(post.path) as kept:
        shapes = kept.table("stopovers", "doe")["shape"]
    assert shapes == trackway.stopovers(post.path)["shape"]
    assert shapes[0]["coordinates"]
