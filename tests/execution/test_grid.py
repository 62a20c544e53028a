from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from dissim_dask.execution.grid import Grid, default_tile, share
from dissim_dask.execution.watch import ABSENT, TileMap


@st.composite
def grids(draw):
    tile, symmetric = draw(st.integers(1, 50)), draw(st.booleans())
    height, width = draw(st.integers(1, 120 * tile)), draw(st.integers(1, 120 * tile))
    return Grid((height, height if symmetric else width), tile, symmetric)


@given(grids(), st.integers(1, 40))
def test_groups_cover_each_tile_and_pair_once(grid, parts):
    groups, (rows, columns) = grid.groups(parts), grid.counts
    wanted = [(i, j) for i in range(rows) for j in range(columns) if i <= j or not grid.symmetric]
    assert Counter(tile for group in groups for tile in group) == Counter(wanted)
    assert sum(map(grid.pairs, groups)) == grid.pairs()
    assert ABSENT not in "".join(TileMap(groups).rows())


@given(grids())
def test_bands_cover_each_object_once(grid):
    for axis, size in enumerate(grid.shape):
        bands = [grid.band(axis, i) for i in range(grid.counts[axis])]
        assert [position for band in bands for position in range(band.start, band.stop)] == list(range(size))
        assert all(0 < band.stop - band.start <= grid.tile for band in bands)


@given(st.lists(st.integers(0, 1000), min_size=1, max_size=200), st.integers(1, 20))
def test_parts_share_everything_once_and_evenly(weights, parts):
    shares = [share(weights, (part, parts)) for part in range(1, parts + 1)]
    assert sorted(position for each in shares for position in each) == list(range(len(weights)))
    loads = [sum(weights[position] for position in each) for each in shares]
    assert max(loads) - min(loads) <= max(weights)


@given(st.integers(1, 10**7), st.booleans())
def test_tasks_are_bounded_at_any_size(n, costly):
    grid = Grid((n, n), default_tile(n, 8 if costly else None), symmetric=True)
    groups = grid.groups()
    assert len(groups) <= 4656
    assert sum(map(grid.pairs, groups)) == n * (n - 1) // 2


def test_plan_for_a_million_objects():
    grid = Grid((10**6, 10**6), default_tile(10**6), symmetric=True)
    assert grid.counts[0] * grid.counts[1] < 100_000
    assert 3000 < len(grid.groups()) <= 4656
    weights = list(map(grid.pairs, grid.groups(parts=100)))
    for part in (1, 50, 100):
        assert abs(sum(weights[position] for position in share(weights, (part, 100))) * 100 / grid.pairs() - 1) < 0.02
