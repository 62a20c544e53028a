"""Images, FASTA, lines of text and pen trajectories."""

import io
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from dissim_dask import InputError, read_objects

SHAPE = np.array([[0, 1, 1], [0, 1, 0]], bool)


def png(pixels, kind="PNG"):
    Image.fromarray(pixels).save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def test_a_folder_gives_labels_from_its_folders(saved, tmp_path):
    for name in ("cat/10.png", "cat/2.PNG", "dog/2.png", "dog/.thumbnail.png"):
        saved(png(SHAPE), name)
    saved("not an image", "cat/notes.txt")
    found = read_objects(tmp_path)
    assert (found.ids.tolist(), found.labels.tolist()) == (["cat/2", "cat/10", "dog/2"], ["cat", "cat", "dog"])
    assert_array_equal(found.objects, [SHAPE] * 3)
    assert_array_equal(read_objects(tmp_path, invert=True).objects[0], ~SHAPE)


def test_an_archive_gives_labels_from_its_names_or_a_file(saved, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("set/apple-1.png", png(SHAPE))
        archive.writestr("set/pear_2.gif", png(SHAPE.T.astype("u1") * 255, "GIF"))
        archive.writestr("__MACOSX/set/._apple-1.png", b"fork")
    found = read_objects(tmp_path / "a.zip")
    assert [image.tolist() for image in found.objects] == [SHAPE.tolist(), SHAPE.T.tolist()]
    assert found.labels.tolist() == ["apple", "pear"]
    labels = saved("file,class\npear_2.gif,y\napple-1.png,x\n")
    assert read_objects(tmp_path / "a.zip", labels).labels.tolist() == ["x", "y"]


@pytest.mark.parametrize(
    "pixels",
    [
        SHAPE.astype("u1"),
        SHAPE.astype("u2") * 65535,
        np.dstack([SHAPE.astype("u1") * 200] * 3),
        np.dstack([np.zeros((2, 3, 3), "u1"), SHAPE.astype("u1") * 255]),
    ],
    ids=["zero and one", "16 bits", "colour", "black on transparent"],
)
def test_every_kind_of_silhouette_gives_the_same_mask(saved, pixels):
    objects = read_objects(saved(png(pixels), "a.png")).objects
    assert objects.dtype == bool
    assert_array_equal(objects, [SHAPE])


def test_grey_images_keep_their_shades(saved):
    grey = np.array([[0, 100, 250]], "u1")
    assert_array_equal(read_objects(saved(png(grey), "a.png")).objects, [grey])


def test_images_that_cant_be_read(saved, tmp_path):
    saved("text", "notes.txt")
    with pytest.raises(InputError, match="holds no images"):
        read_objects(tmp_path)
    saved(png(SHAPE)[:20], "cut.png")
    with pytest.raises(InputError, match=r"cut\.png"):
        read_objects(tmp_path)
    Image.new("1", (9000, 9000)).save(tmp_path / "cut.png")
    with pytest.raises(InputError, match="9000 x 9000 pixels, past the limit"):
        read_objects(tmp_path)


@pytest.mark.parametrize("name", ["a.fasta", "a.txt.gz"])
def test_fasta(saved, name):
    found = read_objects(saved("\ufeff; old\r\n>001 first\r\nACg\r\n\r\nt \r\n>NA\r\nGG", name))
    assert (found.objects, found.ids.tolist()) == (["ACGT", "GG"], ["001", "NA"])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("kitten\r\n\r\nsitting down, quietly\r\n", {}, ["kitten", "sitting down, quietly"]),
        ("0123\n7654\n", {}, ["0123", "7654"]),
        ("12\n34\n", {"format": "lines"}, ["12", "34"]),
    ],
)
def test_lines(saved, text, options, expected):
    assert read_objects(saved(text, "words.txt"), **options).objects == expected


PEN = """.HIERARCHY DIGIT
.SEGMENT DIGIT 0-1 ? "4"
.COMMENT 4 1 1
.PEN_DOWN
 1 2
 3 4
.PEN_UP
.PEN_DOWN
 5 6
.PEN_UP
.SEGMENT DIGIT 2 ? "1"
.PEN_DOWN
 7 8
 9 10
.PEN_UP
"""


def test_pen_strokes_are_joined_into_their_segments(saved):
    found = read_objects(saved(PEN, "digits.tra"))
    assert [curve.tolist() for curve in found.objects] == [[[1, 2], [3, 4], [5, 6]], [[7, 8], [9, 10]]]
    assert found.labels.tolist() == ["4", "1"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (">a\nAC\n>a\nGT\n", "line 3: the id 'a' repeats"),
        ("ACGT\n>a\nGT\n", "line 1: a FASTA record starts with >"),
        (PEN.replace(" 3 4", " 3"), "line 6: '3' is not a point"),
        (PEN.replace("DIGIT 2", "DIGIT 2-3"), "line 11: the segment"),
    ],
)
def test_faults_in_sequences_have_their_line(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_objects(saved(text, "a.dat"))
