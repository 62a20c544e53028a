"""Binary images: placing them on a canvas, their contours, and their distance transforms."""

import numpy as np

from dissim_dask.kernels.jit import kernel
from dissim_dask.types import Array


@kernel
def fit_box(image: Array, canvas: Array) -> None:
    """Crop to the true pixels, scale the long side to the square canvas, and centre.

    Enlarging takes the nearest pixel. Shrinking keeps a pixel if any that it covers is true, so no stroke vanishes.
    """
    top, left, bottom, right = image.shape[0], image.shape[1], 0, 0
    for y in range(image.shape[0]):
        for x in range(image.shape[1]):
            if image[y, x]:
                top, left, bottom, right = min(top, y), min(left, x), y + 1, max(right, x + 1)
    side, height, width = len(canvas), bottom - top, right - left
    scale = side / max(height, width)
    rows, columns = max(1, round(height * scale)), max(1, round(width * scale))
    box = canvas[(side - rows) // 2 :, (side - columns) // 2 :]
    if scale >= 1:
        sources = left + (2 * np.arange(columns) + 1) * width // (2 * columns)
        for y in range(rows):
            line = image[top + (2 * y + 1) * height // (2 * rows)]
            for x in range(columns):
                box[y, x] = line[sources[x]]
    else:
        for y in range(height):
            for x in range(width):
                if image[top + y, left + x]:
                    box[(2 * y + 1) * rows // (2 * height), (2 * x + 1) * columns // (2 * width)] = True


def contours(masks: Array) -> Array:
    """The true pixels with a false pixel, or the image's edge, directly above, below or beside them."""
    inner = masks[:, :-2, 1:-1] & masks[:, 2:, 1:-1] & masks[:, 1:-1, :-2] & masks[:, 1:-1, 2:]
    edge = masks.copy()
    edge[:, 1:-1, 1:-1] &= ~inner
    return edge


@kernel
def distance_transform(mask: Array, out: Array) -> None:
    """The exact Euclidean distance from each pixel to the nearest true one, in linear time.

    The first stage finds vertical distances. The second takes, along each row, the lower envelope of the parabolas
    that they define (Felzenszwalb and Huttenlocher, 2012), comparing crossings as fractions to avoid division.
    """
    height, width = mask.shape
    far = height + width
    vertical = np.empty((height, width), np.int32)
    for y in range(height):
        for x in range(width):
            vertical[y, x] = 0 if mask[y, x] else (vertical[y - 1, x] + 1 if y else far)
    for y in range(height - 2, -1, -1):
        for x in range(width):
            vertical[y, x] = min(vertical[y, x], vertical[y + 1, x] + 1)
    apex, level = np.empty(width, np.int64), np.empty(width, np.int64)
    for y in range(height):
        k = 0
        for x in range(width):
            if vertical[y, x] < far:
                new = np.int64(vertical[y, x]) ** 2 + x * x
                while k > 1 and (new - level[k - 1]) * (apex[k - 1] - apex[k - 2]) <= (level[k - 1] - level[k - 2]) * (
                    x - apex[k - 1]
                ):
                    k -= 1
                apex[k], level[k] = x, new
                k += 1
        m = 0
        for x in range(width):
            while m + 1 < k and level[m + 1] - level[m] <= 2 * x * (apex[m + 1] - apex[m]):
                m += 1
            out[y, x] = level[m] + x * (x - 2 * apex[m])
        for x in range(width):
            out[y, x] = np.sqrt(out[y, x])
