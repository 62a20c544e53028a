"""Images, point sets, outlines and sequences, beyond the contract."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, spatial

import dissim_dask as dissim
from dissim_dask.measures.curves import outline, resample
from dissim_dask.measures.images import distance_transform, fit_box
from tests.measures import definitions
from tests.measures.definitions import table

BOTH = ["hausdorff", "modified_hausdorff"]


def matrix(*objects, **options):
    return dissim.pairwise(*objects, **options).to_numpy()


def blobs(rng, n, side=24):
    return ndimage.gaussian_filter(rng.normal(size=(n, side, side)), (0, 2, 2)) > 0


def polygon(rng, corners=9):
    angles = np.sort(rng.uniform(0, 2 * np.pi, corners))
    return np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.5, 1.5, (corners, 1))


def moved(points, angle=0.7):
    return 3 * points @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] + [40, -7]


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (31, 45)])
@pytest.mark.parametrize("density", [0, 0.02, 0.5])
def test_distance_transform_is_exact(rng, shape, density):
    mask, out = rng.random(shape) < density, np.empty(shape)
    mask.flat[rng.integers(mask.size)] = True
    distance_transform(mask, out)
    assert_array_equal(out, ndimage.distance_transform_edt(~mask))


@pytest.mark.parametrize("name", BOTH)
def test_contours_are_what_erosion_removes(rng, name):
    images = blobs(rng, 6)
    edges = [image & ~ndimage.binary_erosion(image) for image in images]
    assert_allclose(matrix(images, measure=name, points="contour"), table(getattr(definitions, name), edges), rtol=1e-5)


def test_box_alignment_ignores_place_and_scale(rng):
    image = blobs(rng, 1, 10)[0]
    copies = [image, np.pad(image, ((7, 1), (0, 20))), np.kron(image, np.ones((3, 3), bool)), ~image]
    D = matrix(copies, measure="modified_hausdorff", align="box", size=60)
    assert not D[:3, :3].any() and D[0, 3] > 0


def test_box_is_centred_and_keeps_thin_strokes():
    image, canvas = np.zeros((100, 100), bool), np.zeros((10, 10), bool)
    image[3, :], image[3:23, 0] = True, True
    fit_box(image, canvas)
    assert canvas[4].all() and canvas[5, 0] and canvas.sum() == 11


@pytest.mark.parametrize("name", BOTH)
def test_large_images_and_large_point_sets(rng, name):
    images = [rng.random(shape) < 0.001 for shape in ((600, 500), (300, 520), (100, 100))]
    assert_allclose(matrix(images, measure=name, tile=2), table(getattr(definitions, name), images), rtol=1e-6)
    cloud, few = rng.normal(size=(20_000, 3)), [rng.normal(size=(size, 3)) for size in (1, 30)]
    assert_allclose(matrix([cloud], few, name), table(getattr(definitions, name), [cloud], few), rtol=1e-6)


def test_points_far_from_the_origin_keep_their_differences():
    assert matrix([[[1e9, 0.0]], [[1e9 + 1, 0.0]]], measure="hausdorff")[0, 1] == 1


def test_binary_images_of_any_type_and_thresholds_agree(rng):
    images = blobs(rng, 4)
    expected = matrix(images, measure="hausdorff")
    stained = images * np.uint8(235) + rng.integers(20, size=images.shape, dtype=np.uint8)
    assert_array_equal(matrix(stained, measure="hausdorff"), expected)
    assert_array_equal(matrix(images * 1, measure="hausdorff"), expected)
    assert_array_equal(matrix(images + rng.random(images.shape) / 3, measure="hausdorff", threshold=0.5), expected)
    assert_array_equal(matrix([np.argwhere(image) for image in images], measure="hausdorff"), expected)


def test_outline_is_the_largest_blob_without_its_holes():
    from skimage.measure import find_contours

    image = np.zeros((12, 16), bool)
    image[1:9, 2:8] = image[6:11, 7:11] = True
    expected = find_contours(image[::-1], 0.5)[0][:, ::-1]
    image[3:5, 4:6], image[0, 14] = False, True
    assert set(map(tuple, outline(image))) == set(map(tuple, expected))


def test_resampling_takes_equal_steps():
    samples = resample(np.array([[1.0, 1], [4, 1], [4, 1], [4, 2]]), 4)
    assert_allclose(samples, [[0, 0], [1, 0], [2, 0], [3, 0], [3, 1]])


def test_procrustes_with_reflection_is_scipys(rng):
    shapes = rng.normal(size=(6, 11, 2))
    expected = table(lambda a, b: spatial.procrustes(a, b)[2] ** 0.5, shapes)
    assert_allclose(matrix(shapes, measure="procrustes", reflection=True, dtype="float64"), expected, 1e-10, 1e-14)


@pytest.mark.parametrize("points", [3, 7, 12, 64])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_closed_procrustes_for_any_length_and_closeness(rng, points, dtype):
    shapes = rng.normal(size=(points, 2)) + np.logspace(-4, 0, 6)[:, None, None] * rng.normal(size=(6, points, 2))
    shapes = [np.roll(shape, turn, axis=0) for turn, shape in enumerate([*shapes, shapes[2, ::-1] * [1, -1] + 1])]
    D = matrix(shapes, measure="procrustes", closed=True, reflection=True, dtype=dtype)
    expected = table(definitions.procrustes, shapes, closed=True, reflection=True)
    assert_allclose(D, expected, rtol=1e-5 if dtype == "float32" else 1e-10, atol=1e-14)


def test_closed_curves_ignore_pose_start_and_direction(rng):
    shape = polygon(rng)
    curves = [shape, moved(np.roll(shape, 4, axis=0)), shape[::-1], shape * [1, -1], polygon(rng, 12)]
    D = matrix(curves, measure="procrustes", closed=True)
    assert D[:3, :3].max() < 1e-6 and D[0, 3:].min() > 0.05
    assert matrix(curves, measure="procrustes", closed=True, reflection=True)[0, 3] < 1e-6
    D = matrix([shape, moved(np.roll(shape, 4, axis=0), 0), shape[::-1], curves[4]], measure="vector_edit", cyclic=True)
    assert D[:3, :3].max() < 1e-6 and D[0, 3] > 1


def test_open_curves_are_resampled(rng):
    curve = polygon(rng)
    finer = np.insert(curve, 3, (curve[2] + curve[3]) / 2, axis=0)
    D = matrix([curve, moved(finer), curve[::-1]], measure="procrustes")
    assert D[0, 1] < 1e-6 and D[0, 2] > 0.05


def test_images_are_compared_by_outline():
    y, x = np.mgrid[-30:30, -30:30]
    ellipse = (x / 25) ** 2 + (y / 12) ** 2 < 1
    D = matrix([ellipse, np.pad(ellipse.T, 9), np.hypot(x, y) < 20], measure="procrustes")
    assert D[0, 1] < 0.02 and D[0, 2] > 0.2


def test_long_sequences_stay_accurate_in_float32(rng):
    codes = [rng.integers(8, size=size) for size in (3, 150, 160)]
    assert_allclose(matrix(codes, measure="vector_edit"), table(definitions.vector_edit, codes), rtol=1e-5)
    series = [(1e4 + rng.normal(size=size)).astype(np.float32) for size in (2, 30, 270)]
    assert_allclose(matrix(series[:2], series, "dtw"), table(definitions.dtw, series[:2], series), rtol=1e-5)


def test_chain_codes_as_text_meet_curves():
    corner = [[0, 0], [1, 0], [1, 1]]
    assert_allclose(matrix([corner], ["0022", "002", ""], "vector_edit", step=0.5), [[0, 1, 4]], atol=1e-7)


def test_tokens_are_compared_by_value():
    assert_array_equal(matrix([[-1, 97, "to"]], [[-2, "a", "to"], [-1, 97], ""], "levenshtein"), [[2, 1, 3]])


SQUARE, DOT = np.ones((5, 5), bool), np.array([[1.0, 2.0]])


@pytest.mark.parametrize(
    ("objects", "options", "message"),
    [
        ([SQUARE, ~SQUARE], {}, "empty images: 'b'"),
        ([DOT, DOT[:0]], {}, "are empty: 'b'"),
        ([SQUARE * 1, np.arange(25).reshape(5, 5)], {}, "grey levels.*threshold.*: 'b'"),
        (np.ones((2, 9)), {}, "needs images"),
        ([DOT, np.ones((2, 3))], {}, "one number of coordinates"),
        ([DOT, DOT], {"points": "contour"}, "apply to images"),
        ([DOT, DOT], {"Y": [SQUARE]}, "can't compare images with lists of points"),
        ([SQUARE, SQUARE], {"size": 9}, "give both or neither"),
        ([np.eye(2), np.ones((3, 2))], {"measure": "procrustes"}, "in one place: 'b'"),
        ([np.eye(3), np.eye(3)], {"measure": "procrustes"}, "plane curves"),
        ([np.eye(2), np.eye(3)[:, :2]], {"measure": "procrustes", "resample": False}, "equally many"),
        (["012", "09"], {"measure": "vector_edit"}, "chain codes from 0 to 7: 'b'"),
        ([[1, 2], []], {"measure": "dtw"}, "are empty: 'b'"),
        ([[1, 2], [1]], {"measure": "dtw", "window": -1}, "window must be"),
        (["a", 3.5], {"measure": "levenshtein"}, "neither strings.*: 'b'"),
    ],
)
def test_refusals(objects, options, message):
    with pytest.raises(dissim.InputError, match=message):
        dissim.pairwise(objects, ids=["a", "b"], **{"measure": "hausdorff"} | options)


def test_real_digits_pen_strokes_and_silhouettes(real_data):
    digits = np.load(real_data / "nist_digits.npz")["images"][::1500]
    edges = [image & ~ndimage.binary_erosion(image) for image in digits]
    D = matrix(digits, measure="modified_hausdorff", points="contour")
    assert_allclose(D, table(definitions.modified_hausdorff, edges), rtol=1e-5)
    for file, name, most in (("pendigits-orig.tes", "vector_edit", 0.01), ("mpeg7_partB.zip", "procrustes", 0.06)):
        found = dissim.read_objects(real_data / file)
        D = matrix(found.objects, measure=name)
        np.fill_diagonal(D, np.inf)
        assert np.mean(np.asarray(found.labels)[D.argmin(axis=1)] != found.labels) < most
