import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import shapely
from pyproj import Geod, Proj
from scipy import ndimage

from edge_agent.dataset import Dataset
from edge_agent.errors import TrackwayError
from edge_agent.geo import EARTH_RADIUS_M
from edge_agent.mining.method import NotApplicableError
from edge_agent.mining.ranges.isopleth import Isopleth
from edge_agent.mining.ranges.outline import polygons
from edge_agent.mining.ranges.plane import Plane
from edge_agent.mining.ranges.surface import TILE, Surface
from tests.edge_agent.mining.adehabitat import reference
from tests.edge_agent.mining.passages import dataset, mine
from tests.edge_agent.mining.walks import (
    DAY_S,
    HOME,
    HOUR_S,
    opened,
    thinned,
    track,
    tracked,
    wander,
)
from tests.oracles import ranges as oracle
from tests.oracles.stopovers import dense


def uneven_walk(seed, size=40):
    rng = np.random.default_rng(seed)
    time_s = np.cumsum(
        rng.choice([600, 1800, 3600, 9000, 30_000], size, p=[0.3, 0.3, 0.2, 0.1, 0.1])
    )
    error_m = rng.choice([10, 30, 80], size).astype(float)
    noise_m = rng.normal(size=(size, 2)) * error_m[:, None]
    return time_s, wander(rng, time_s, rng.choice([0.3, 3, 30])) + noise_m, error_m


def surface_of(table):
    return table.arrays["raster"][0]()


def drawn_area_m2(shape):
    drawn = shapely.geometry.shape(shape)
    assert drawn.is_valid
    sphere = Geod(a=EARTH_RADIUS_M, f=0)
    return sphere.geometry_area_perimeter(drawn.segmentize(0.5))[0]  # negative if wound wrongly


@pytest.mark.parametrize("seed", range(12))
def test_ranges_match_the_definition(seed):
    time_s, xy_m, error_m = uneven_walk(seed)
    data = tracked(track("A", time_s, xy_m, accuracy_m=error_m))
    found = mine("ranges", data, isopleth=[0.5, 0.95], max_gap="3h")
    motion_m2_s = oracle.motion_variance(time_s, xy_m, error_m, 3 * HOUR_S)
    assert found["motion_variance"] == pytest.approx([motion_m2_s] * 2, rel=0.002)

    surface = surface_of(found)
    cells, corner_m = dense(surface)

    def by_definition(split):
        east_m, north_m = (
            edge_m + (np.arange(size * split) + 0.5) * surface.cell_m / split
            for edge_m, size in zip(corner_m, cells.shape[::-1], strict=True)
        )
        return oracle.distribution(time_s, xy_m, error_m, motion_m2_s, 3 * HOUR_S, east_m, north_m)

    assert np.abs(cells - by_definition(1)).sum() / 2 < 0.015
    finer = by_definition(2)
    true_m2 = [oracle.isopleth(finer, p).sum() * surface.cell_m**2 / 4 for p in (0.5, 0.95)]
    assert found["area_m2"] == pytest.approx(true_m2, rel=0.02)


@pytest.mark.parametrize("filled", [0.05, 0.3, 0.45, 0.6, 0.8, 1])
def test_each_patch_is_one_valid_polygon_round_just_its_cells(filled):
    """Scattered cells have holes, islands in holes, and corners that touch."""
    inside = np.random.default_rng(0).random((TILE, 2 * TILE)) < filled
    tiles = np.float32(np.hsplit(inside / inside.sum(), 2))
    surface = Surface(Plane(*HOME), 10, np.array([[-TILE, -TILE], [-TILE, 0]]), tiles)
    shapes = polygons(Isopleth.of(surface, 0.999))
    labels, count = ndimage.label(inside, np.ones((3, 3)))
    north_m, east_m = (np.indices(inside.shape) - TILE + 0.5) * 10
    assert len(shapes) == count
    assert shapely.multipolygons(shapes).is_valid
    for label, shape in enumerate(shapes, start=1):
        np.testing.assert_array_equal(shapely.contains_xy(shape, east_m, north_m), labels == label)


def assert_agrees_with_adehabitat(name, fixes):
    expected = json.loads(reference.FIGURES.read_text())[name]
    settings = {"error": reference.ERROR_M, "cell": reference.CELL_M, "isopleth": [0.5, 0.95]}
    found = mine("ranges", tracked(fixes), **settings)
    assert found[0]["motion_variance"] == pytest.approx(expected["motion_variance"], rel=0.002)
    assert found["area_m2"] == pytest.approx(expected["areas_m2"], rel=0.02)


def test_a_synthetic_track_agrees_with_adehabitat():
    assert_agrees_with_adehabitat("synthetic", reference.synthetic())


def test_a_buffalo_agrees_with_adehabitat(real_data):
    assert_agrees_with_adehabitat("buffalo", reference.buffalo(real_data))


def assert_thinning_keeps_the_range(fixes):
    few = thinned(fixes)
    assert len(few) < len(fixes) / 4
    whole_m2, thinned_m2 = (mine("ranges", tracked(each))[0]["area_m2"] for each in (fixes, few))
    assert thinned_m2 == pytest.approx(whole_m2, rel=0.1)
    untold = tracked(replace(few, tolerance_m=np.zeros_like(few.tolerance_m)))
    assert mine("ranges", untold)[0]["area_m2"] > 1.2 * whole_m2


def test_a_ride_thinned_by_the_firmware_keeps_its_range():
    rng = np.random.default_rng(0)
    velocity_m_s = np.repeat(rng.normal(0, 4, (400, 2)) * (rng.random((400, 1)) < 0.6), 45, axis=0)
    xy_m = np.cumsum(velocity_m_s, axis=0) + rng.normal(0, 1.5, velocity_m_s.shape)
    assert_thinning_keeps_the_range(track("bike", np.arange(len(xy_m)), xy_m))


def test_a_phone_track_thinned_by_the_firmware_keeps_its_range(real_data):
    assert_thinning_keeps_the_range(opened(real_data / "geolife", subject="000").load().fixes)


@pytest.mark.parametrize("origin", [(0, 0), (-17, 180), (65, -179.99), (90, 0), (-89.99, 100)])
def test_a_range_is_the_same_anywhere_on_earth(origin):
    rng = np.random.default_rng(3)
    time_s, turn = np.arange(200) * HOUR_S, np.linspace(0, 2 * np.pi, 200)
    ring_m = 3000 * np.column_stack([np.cos(turn), np.sin(turn)]) + rng.normal(0, 100, (200, 2))
    here, there = (mine("ranges", tracked(track("A", time_s, ring_m, at))) for at in (HOME, origin))
    assert there["area_m2"] == pytest.approx(here["area_m2"], rel=0.005)
    (shape,) = there.arrays["shape"]
    assert drawn_area_m2(shape) == pytest.approx(there[0]["area_m2"], rel=0.02)
    drawn, fixes = shapely.geometry.shape(shape), track("A", time_s, ring_m, origin)
    assert shapely.contains_xy(drawn, fixes.lon, fixes.lat).mean() > 0.95
    assert not shapely.intersects_xy(drawn, origin[1], origin[0])
    assert np.abs(shapely.get_coordinates(drawn)).max() <= 180


def test_the_range_of_a_subject_at_the_pole_covers_it():
    found = mine(
        "ranges",
        tracked(track("A", np.arange(9) * 60, np.zeros((9, 2)), (90, 0))),
        error="1km",
        cell="100m",
    )
    assert drawn_area_m2(found.arrays["shape"][0]) == pytest.approx(found[0]["area_m2"], rel=0.05)


def test_a_migration_has_true_areas_and_holds_only_what_it_touched():
    time_s, xy_m, _ = uneven_walk(1, size=300)
    winter, summer = track("A", time_s, xy_m), track("A", time_s + 200 * DAY_S, xy_m, (72, -20))
    one, both = (mine("ranges", tracked(*each)) for each in ([winter], [winter, summer]))
    assert both[0]["area_m2"] == pytest.approx(2 * one[0]["area_m2"], rel=0.01)
    surface = surface_of(both)
    assert surface.tiles.size < np.prod(surface.bounds()[2:]) / 1000


def test_a_long_flight_coarsens_the_default_cell_and_refuses_a_fine_one():
    time_s = np.arange(10_000)
    xy_m = np.outer(np.maximum(time_s - 6000, 0), [250, 0])
    data = tracked(track("A", time_s, xy_m))
    found = mine("ranges", data, isopleth=0.9)
    assert 7.1 < surface_of(found).cell_m < 30
    assert shapely.geometry.shape(found.arrays["shape"][0]).bounds[2] > 18
    with pytest.raises(TrackwayError, match="Give a larger --cell"):
        mine("ranges", data, cell="1m", error="1km")


def test_a_kernel_narrower_than_a_cell_keeps_its_mass():
    time_s = np.append(np.arange(4), 100 + np.arange(10)) * HOUR_S
    xy_m = np.repeat([[0, 0], [20_500, 500]], [4, 10], axis=0)  # a cell's corner, and a middle
    surface = surface_of(mine("ranges", tracked(track("A", time_s, xy_m)), cell="1km"))
    cells, corner_m = dense(surface)
    assert cells[:, : int((10_000 - corner_m[0]) / 1000)].sum() == pytest.approx(3 / 12)
    assert cells.sum() == pytest.approx(1)


def test_the_raster_pickles_and_lies_where_its_crs_says():
    fixes = track("A", np.arange(9) * 60, np.zeros((9, 2)), (-33.4, 151.3))
    found = pickle.loads(pickle.dumps(mine("ranges", tracked(fixes), isopleth=[0.95, 0.5])))
    assert found["isopleth"] == [0.5, 0.95]
    assert found.arrays["raster"][1] is None
    surface = surface_of(found)
    cells, corner_m = dense(surface)
    centre = [(np.indices(cells.shape)[axis] * cells).sum() + 0.5 for axis in (1, 0)]
    centre_m = corner_m + np.multiply(centre, surface.cell_m)
    assert centre_m == pytest.approx(Proj(surface.crs)(151.3, -33.4), abs=0.1)


def test_errors_come_from_the_data_unless_given_and_vague_fixes_are_left_out():
    xy_m, accuracy_m = np.zeros((10, 2)), np.full(10, 250.0)
    xy_m[5], accuracy_m[5] = 9000, 1501
    data = tracked(track("A", np.arange(10) * HOUR_S, xy_m, accuracy_m=accuracy_m))
    stated, given = mine("ranges", data), mine("ranges", data, error="25m")
    assert stated[0]["area_m2"] == pytest.approx(100 * given[0]["area_m2"], rel=0.01)
    assert stated["motion_variance"] == [0]
    assert "Fixes left out as less accurate than --max-error: 1." in stated.notes


def test_subjects_with_too_few_fixes_are_accounted_for():
    data = tracked(track("one", [0], [[0, 0]]), track("two", [0, 600], [[0, 0], [300, 0]]))
    found = mine("ranges", data)
    assert not found
    assert "Subjects left out for want of two fixes within --max-gap: 1." in found.notes
    assert any("Give --motion-variance" in note for note in found.notes)
    assert mine("ranges", data, motion_variance=2)["subject"] == ["two"]
    assert mine("ranges", tracked()).notes == ("The input has no fixes.",)


def test_visits_alone_have_no_range_but_do_no_harm_beside_fixes():
    visits = dataset([("bike", "X", 0)])
    with pytest.raises(NotApplicableError, match="need GPS fixes"):
        mine("ranges", visits)
    assert mine("ranges", Dataset.of(visits, tracked(reference.synthetic())))["subject"] == [
        "walker"
    ]


@pytest.mark.parametrize("method", ["ranges", "stopovers"])
def test_results_do_not_depend_on_the_batches(method):
    data = tracked(*(track(f"{seed}", *uneven_walk(seed)[:2]) for seed in range(4)))
    whole, cut = (mine(method, replace(data, batch_rows=rows)) for rows in (1000, 1))
    assert list(whole) == list(cut) != []
    assert whole.notes == cut.notes


@pytest.mark.parametrize("isopleth", [0, 1, 95, "nan", "half"])
def test_an_isopleth_must_be_a_share(isopleth):
    with pytest.raises(TrackwayError, match=r"--isopleth: .* is not a share"):
        mine("ranges", tracked(), isopleth=isopleth)


def test_bursts_of_fixes_give_the_range_of_their_schedule():
    rng = np.random.default_rng(0)
    time_s = (np.arange(500)[:, None] * HOUR_S + np.arange(10)).ravel()
    xy_m = wander(rng, time_s, 10) + rng.normal(0, 3, (len(time_s), 2))
    bursts, single = (
        mine("ranges", tracked(track("A", time_s[::each], xy_m[::each])))[0] for each in (1, 10)
    )
    assert bursts["motion_variance"] == pytest.approx(10, rel=0.15)
    assert bursts["area_m2"] == pytest.approx(single["area_m2"], rel=0.02)


def test_a_range_wider_than_the_earth_is_left_out_and_explained():
    data = tracked(track("A", np.arange(3) * 20 * HOUR_S, np.zeros((3, 2))))
    found = mine("ranges", data, motion_variance=1e9)
    assert not len(found)
    assert "anywhere on Earth: 1" in found.notes[-1]
