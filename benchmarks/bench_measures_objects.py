"""Measures of shapes and sequences, and the user's own, beside the usual way to get each."""

from functools import partial

import numba
import numpy as np
from scipy import ndimage, spatial

import dissim_dask as dissim
from benchmarks.bench_measures import CORES, against, ours
from benchmarks.harness import benchmark, best, installed, real, vectors
from dissim_dask.measures.curves import as_loop, directions, outline, resample
from dissim_dask.measures.images import fit_box


def by_sample(function, objects, n=None, pairs=300):
    """Seconds that one core would take for all pairs of n objects, from a random few."""
    chosen, n = np.random.default_rng(0).integers(len(objects), size=(pairs, 2)), n or len(objects)
    return best(lambda: [function(objects[i], objects[j]) for i, j in chosen], 2) / pairs * n * (n - 1) / 2


def boxed(images, side):
    canvases = np.zeros((len(images), side, side), bool)
    for image, canvas in zip(images, canvases):
        fit_box(image, canvas)
    return canvases


def edges(images):
    return [image & ~ndimage.binary_erosion(image) for image in images]


def walks(n, least, most, dimensions, dtype=np.float64):
    rng = np.random.default_rng(0)
    return [rng.normal(size=(size, dimensions)).cumsum(axis=0).astype(dtype) for size in rng.integers(least, most, n)]


@benchmark
def hausdorff_images():
    from skimage.metrics import hausdorff_distance

    digits, peer = np.load(real("nist_digits.npz"))["images"], "scikit-image, credited with all cores"
    small, modified = boxed(digits[::2], 28), partial(hausdorff_distance, method="modified")
    for name, function in (("modified_hausdorff", modified), ("hausdorff", hausdorff_distance)):
        theirs = {peer: by_sample(function, small) / CORES}
        yield against(f"{name}, 5000 images of 28 x 28", ours(small, None, name), theirs, 1000)
    seconds = ours(digits, None, "modified_hausdorff", points="contour", align="box")
    theirs = {peer: by_sample(modified, edges(boxed(digits[::50], 128)), len(digits)) / CORES}
    yield against("modified_hausdorff, 10,000 NIST contours at 128 x 128", seconds, theirs, 1000)
    shapes = [image > 127 for image in dissim.read_objects(real("mpeg7_partB.zip")).objects[::4]]
    theirs = {peer: by_sample(modified, edges(shapes), pairs=50) / CORES}
    seconds = ours(shapes, None, "modified_hausdorff", points="contour")
    yield against("modified_hausdorff, 350 MPEG-7 contours of up to a megapixel", seconds, theirs)


@benchmark
def hausdorff_sets():
    def both_ways(a, b):
        return max(spatial.distance.directed_hausdorff(a, b)[0], spatial.distance.directed_hausdorff(b, a)[0])

    for n, least, most, dimensions in ((1000, 50, 150, 2), (100, 500, 1500, 3), (12, 10_000, 20_000, 3)):
        sets = walks(n, least, most, dimensions, np.float32)
        theirs = {"SciPy": by_sample(both_ways, sets, pairs=30)}
        yield against(f"hausdorff, {n} sets of {least} to {most} points", ours(sets, None, "hausdorff"), theirs)


@benchmark
def procrustes():
    images = dissim.read_objects(real("mpeg7_partB.zip")).objects
    contours = np.array([resample(as_loop(outline(image > image.max() / 2)), 64)[:-1] for image in images])
    theirs = {"a loop over SciPy, one start": by_sample(spatial.procrustes, contours)}
    for closed, starts in ((False, "one start"), (True, "all 64 starts")):
        seconds = ours(contours, None, "procrustes", closed=closed, reflection=not closed)
        yield against(f"procrustes, 1400 MPEG-7 contours, {starts}", seconds, theirs, 200)
    yield against("procrustes, 1400 MPEG-7 images, traced too", ours(images, None, "procrustes"), theirs)


@numba.njit(parallel=True, fastmath=True)
def scalar_edits(steps, starts):
    n = len(starts) - 1
    out = np.zeros((n, n), np.float32)
    for k in numba.prange(n):
        i, row = k // 2 if k % 2 else n - 1 - k // 2, np.empty(len(steps), np.float32)
        for j in range(i):
            length = starts[j + 1] - starts[j]
            for c in range(length + 1):
                row[c] = c
            for r in range(starts[i], starts[i + 1]):
                diagonal, row[0] = row[0], row[0] + 1
                for c in range(length):
                    x, y = steps[r, 0] - steps[starts[j] + c, 0], steps[r, 1] - steps[starts[j] + c, 1]
                    least = min(diagonal + np.sqrt(x * x + y * y), min(row[c], row[c + 1]) + np.float32(1))
                    diagonal, row[c + 1] = row[c + 1], least
            out[i, j] = out[j, i] = row[length]
    return out


@benchmark
def vector_edit():
    curves = dissim.read_objects(real("pendigits-orig.tes")).objects
    strings = [directions(np.array(curve, float), 0.1).astype(np.float32) for curve in curves]
    packed = np.concatenate(strings), np.cumsum([0, *map(len, strings)])
    scalar_edits(packed[0], packed[1][:2])
    theirs = {"a scalar Numba loop on all cores": best(lambda: scalar_edits(*packed), 1)}
    yield against("vector_edit, 3498 pen digits", ours(curves, None, "vector_edit"), theirs, 4)


@benchmark
def dtw():
    matrix = installed("dtaidistance.dtw").distance_matrix_fast
    for dtype, window in (("float32", None), ("float64", None), ("float64", 16)):
        series = [walk[:, 0] for walk in walks(600, 96, 161, 1, dtype)]
        doubles = [values.astype(float) for values in series]
        theirs = {"dtaidistance": best(partial(matrix, doubles, window=window and window + 1), 1)}
        work = f"dtw, {dtype}, 600 series of 96 to 160" + (f", window {window}" if window else "")
        yield against(work, ours(series, None, "dtw", window=window), theirs, 2 if window else 10)
    series = walks(400, 96, 161, 3)
    theirs = {"dtaidistance": best(partial(installed("dtaidistance.dtw_ndim").distance_matrix_fast, series), 1)}
    yield against("dtw, float64, 400 series of 96 to 160, three channels", ours(series, None, "dtw"), theirs, 10)


@benchmark
def levenshtein():
    from rapidfuzz.distance.Levenshtein import distance
    from rapidfuzz.process import cdist

    rng = np.random.default_rng(0)
    for n, least, most in ((6000, 4, 16), (3000, 20, 60), (1000, 200, 300), (200, 1000, 2000)):
        strings = ["".join(rng.choice(list("ACGT"), size)) for size in rng.integers(least, most, n)]
        theirs = {"rapidfuzz": best(partial(cdist, strings, strings, scorer=distance, workers=CORES))}
        work = f"levenshtein, {n} strings of {least} to {most}"
        yield against(work, ours(strings, None, "levenshtein"), theirs, 0.9)


def absolute_sum(a, b):
    total = 0.0
    for f in range(len(a)):
        total += abs(a[f] - b[f])
    return total


@benchmark
def own_functions():
    compiled = numba.njit(absolute_sum)
    for kind, function, n, target in (("Python", absolute_sum, 2000, 1), ("Numba", compiled, 3000, 2)):
        X = vectors(n, 32, np.float64)
        theirs = {"SciPy's pdist": best(partial(spatial.distance.pdist, X[:300], function), 1) * (n / 300) ** 2}
        yield against(f"a {kind} function, n = {n}", ours(X, None, function, symmetric=True), theirs, target)
