"""What we write reads back exactly, here and in other programs, and never replaces a file unasked."""

import csv

import numpy as np
import pandas
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import squareform

import dissim_dask as dissim
from dissim_dask import InputError, export_matrix, open_matrix, read_labels
from dissim_dask.formats.output import write_table

IDS = ["001", "1", "1.10", "1.1", "NA"]
AWKWARD = ["=1+1", 'a,"b"\tc', "# d", "id", "吊 é\nf"]
NAMED = [
    ("m.tsv", None),
    ("m.csv.gz", None),
    ("m.csv", "long"),
    ("m.tsv.xz", "long"),
    ("m.parquet", None),
    ("m.parquet", "square"),
]
PHYLIP = [("m.phy", None), ("m.dist.bz2", "phylip-lower")]


@pytest.fixture
def values(rng):
    return squareform(rng.random(10) * 10.0 ** rng.integers(-12, 12, 10))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("name", "layout"), [*NAMED, *PHYLIP, ("m.npy", None), ("m.npy.gz", "square")])
def test_values_and_ids_come_back_exactly(tmp_path, values, name, layout, dtype):
    export_matrix(dissim.as_matrix(values.astype(dtype), IDS), tmp_path / name, layout)
    D = open_matrix(tmp_path / name)
    assert_array_equal(D.to_numpy().astype(dtype), values.astype(dtype))
    assert "npy" in name or D.ids.tolist() == IDS


@pytest.mark.parametrize("ids", [AWKWARD, None, list("-?ijd")])
@pytest.mark.parametrize(("name", "layout"), NAMED)
def test_any_ids_and_asymmetry_come_back(tmp_path, rng, name, layout, ids):
    D = dissim.as_matrix(rng.random((5, 5)) + 1 - np.eye(5), ids)
    export_matrix(D, tmp_path / name, layout)
    back = open_matrix(tmp_path / name)
    assert (back.ids.tolist(), back.to_numpy().tolist()) == (D.ids.tolist(), D.to_numpy().tolist())


@pytest.mark.parametrize(("name", "layout"), NAMED)
def test_rectangular_matrices_come_back(tmp_path, name, layout):
    for columns in (["p", "q", "r"], None):
        D = dissim.pairwise([[0], [1]], [[3], [5], [9]], ids=columns and ["a", "b"], column_ids=columns)
        export_matrix(D, tmp_path / name, layout, overwrite=True)
        back = open_matrix(tmp_path / name, format="rectangular")
        assert (back.column_ids.tolist(), back.to_numpy().tolist()) == (D.column_ids.tolist(), [[3, 5, 9], [2, 4, 8]])


@pytest.mark.parametrize(("name", "layout"), [*NAMED[:1], *NAMED[2:3], *NAMED[4:], *PHYLIP[:1], ("m.npy", None)])
def test_a_matrix_of_many_pieces_and_blocks(tmp_path, rng, name, layout):
    values = squareform(rng.random(700 * 699 // 2))
    export_matrix(values, tmp_path / name, layout)
    assert_array_equal(open_matrix(tmp_path / name), values)


@pytest.mark.filterwarnings("ignore")
def test_other_programs_read_ours_and_we_read_theirs(tmp_path, values):
    import skbio

    D = dissim.as_matrix(values, IDS)
    for name, layout, theirs in [
        ("m.tsv", None, "lsmat"),
        ("m.phy", None, "phylip_dm"),
        ("l.phy", "phylip-lower", None),
    ]:
        export_matrix(D, tmp_path / name, layout)
        read = skbio.DistanceMatrix.read(tmp_path / name, format=theirs)
        assert (list(read.ids), read.data.tolist()) == (IDS, values.tolist())
        read.write(str(tmp_path / "theirs"), format=theirs or "phylip_dm")
        back = open_matrix(tmp_path / "theirs")
        assert (back.ids.tolist(), back.to_numpy().tolist()) == (IDS, values.tolist())
    export_matrix(D, tmp_path / "m.npy")
    assert_array_equal(np.load(tmp_path / "m.npy"), squareform(values))
    export_matrix(D, tmp_path / "m.parquet")
    assert_array_equal(pandas.read_parquet(tmp_path / "m.parquet").dissimilarity, squareform(values))


@pytest.mark.parametrize(
    ("D", "name", "layout", "message"),
    [
        ([[0, 1], [7, 0]], "m.npy", None, "asymmetric"),
        ([[0, 1], [1, 2]], "m.phy", "phylip-lower", "'1' to '1' isn't zero"),
        ([[0, 1, 2]], "m.phy", None, "same objects on both axes"),
        ([[0, np.nan], [1, 0]], "m.tsv", None, "'0' to '1' is NaN"),
        (dissim.as_matrix([1], ["a b", "a_b"]), "m.phy", None, "underscores.*'a_b'"),
        ([1], "m.docx", None, "suffix"),
        ([1], "m.npy", "long", "'condensed', 'square'; got 'long'"),
    ],
)
def test_what_a_format_would_lose_is_refused_and_leaves_no_file(tmp_path, D, name, layout, message):
    with pytest.raises(InputError, match=message):
        export_matrix(D, tmp_path / name, layout)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("write", "frame"), [(export_matrix, [[0, 1], [1, 0]]), (write_table, {"x": np.ones(2)})])
def test_a_file_is_replaced_only_on_request(saved, write, frame):
    path = saved("mine")
    with pytest.raises(InputError, match="exists, and is left as it is"):
        write(frame, path)
    assert path.read_text() == "mine"
    write(frame, path, overwrite=True)
    assert path.read_text() != "mine"


@pytest.mark.parametrize("name", ["t.csv", "t.tsv.gz", "t.parquet"])
def test_tables_come_back(tmp_path, name):
    labels = dict(zip([*IDS, *AWKWARD], ["@x", "'=y"] * 5))
    write_table({"id": np.array([*labels], object), "label": np.array([*labels.values()])}, tmp_path / name)
    assert read_labels(tmp_path / name) == labels


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    columns = {"=name": np.array(["=A1", "+x", "-3", "@b"]), "value": np.array([-1.5, 2, 3, 4])}
    write_table(columns, tmp_path / "t.csv")
    export_matrix(dissim.as_matrix([1], ["=A1", "b"]), tmp_path / "m.csv")
    table, matrix = (list(csv.reader((tmp_path / name).read_text().splitlines())) for name in ("t.csv", "m.csv"))
    assert [row[0] for row in table] == ["'=name", "'=A1", "'+x", "-3", "'@b"]
    assert table[1][1] == "-1.5"
    assert matrix == [["", "'=A1", "b"], ["'=A1", "0", "1"], ["b", "1", "0"]]
