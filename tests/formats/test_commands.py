"""Files on the command line, and the public data sets."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dissim_dask import InputError, open_matrix, read_objects


def test_import_and_export(cli, saved, tmp_path):
    saved("a;b;0,75\na;c;0,5\n", "pairs.csv")
    saved("id,site,soil\nc,gut,x\nb,gut,y\na,palm,y\n", "sites.csv")
    assert "--fill" in cli.fails("import", "pairs.csv", "d.zarr")
    reading = ["--fill", 0, "--similarity", "one-minus", "--labels", "sites.csv", "--label-column", "site"]
    assert cli.json("import", "pairs.csv", "d.zarr", *reading)["complete"]
    assert open_matrix(tmp_path / "d.zarr").labels.tolist() == ["palm", "gut", "gut"]
    assert "exists" in cli.fails("export", "d.zarr", "pairs.csv")
    assert cli.json("export", "d.zarr", "out/d.tsv")["format"] == "square"
    assert (tmp_path / "out/d.tsv").read_text() == "\ta\tb\tc\na\t0\t0.25\t0.5\nb\t0.25\t0\t1\nc\t0.5\t1\t0\n"


def test_a_second_table_is_matched_to_the_first_by_name(cli, saved, tmp_path):
    saved("plot,kind,x,y,age,notes\n1,oak,0,0,50,old\n2,ash,3,0,60,new\n", "known.csv")
    saved("y,x\n4,0\n", "new.csv")
    reading = ["--labels", "kind", "--id-column", "plot", "--drop", "age"]
    result = cli.run("compute", "known.csv", "d.zarr", "--against", "new.csv", *reading)
    assert "not used: 'notes'" in result.stderr
    D = open_matrix(tmp_path / "d.zarr")
    assert (D.ids.tolist(), D.labels.tolist(), D.to_numpy().tolist()) == (["1", "2"], ["oak", "ash"], [[4], [5]])


@pytest.mark.parametrize(
    ("name", "n"),
    [("eurodist.tsv", 21), ("protein.npz", 213), ("catcortex.npy", 65), ("morse.npz", 36), ("amazon_column.dist", 98)],
)
def test_public_matrices(real_data, name, n):
    assert open_matrix(real_data / name).shape == (n, n)
    with pytest.raises(InputError, match="looks like a matrix"):
        read_objects(real_data / name)


def test_the_two_mothur_files_agree(real_data):
    column, phylip = (open_matrix(real_data / f"amazon_{kind}.dist") for kind in ("column", "phylip"))
    assert_array_equal(column.ids, phylip.ids)
    assert_allclose(column, phylip, atol=1e-7)


def test_public_label_files(real_data):
    D = open_matrix(real_data / "moving_pictures_dm.tsv", real_data / "moving_pictures_mf.tsv", label_column="BodySite")
    assert dict(zip(D.ids, D.labels))["L1S8"] == "gut"
    D = open_matrix(real_data / "catcortex.npy", real_data / "catcortex-labels.npy")
    assert_array_equal(D.labels, np.load(real_data / "catcortex-labels.npy"))


@pytest.mark.parametrize(
    ("name", "n", "classes"),
    [("nist_digits.npz", 10_000, 10), ("pendigits-orig.tes", 3498, 10), ("mpeg7_partB.zip", 1400, 70)],
)
def test_public_objects(real_data, name, n, classes):
    found = read_objects(real_data / name)
    assert (len(found.objects), len(set(found.labels))) == (n, classes)
    with pytest.raises(InputError, match="dissim compute"):
        open_matrix(real_data / name)
