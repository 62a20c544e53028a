"""The cells of one sheet of a workbook: xlsx, xls or ods."""

import re
import zipfile
from functools import partial
from pathlib import Path

from dissim_dask.errors import InputError
from dissim_dask.formats import names
from dissim_dask.formats.cells import Rows
from dissim_dask.formats.options import Options
from dissim_dask.formats.streams import open_seekable, open_zip

MAX_CELLS = 50_000_000
"""Of the rectangle round a sheet's cells, which its reader allocates whole."""


def read_sheet(path: Path, options: Options) -> Rows:
    """The sheet that ``options`` names, or else the only visible one that holds a table."""
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with open_seekable(path) as stream:
        if zipfile.is_zipfile(stream):
            _check_size(path)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if options.sheet is not None:
        sheet = load(book.sheet_names[names.find(options.sheet, book.sheet_names, "sheet", path)])
    else:
        visible = [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
        sheets = [each for each in map(load, visible) if each.height]
        tables = [each for each in sheets if each.height > 1 and each.width > 1] or sheets
        if not tables:
            raise InputError(f"{path} is empty")
        if len(tables) > 1:
            raise InputError(f"{path} has the sheets {names.listed([t.name for t in tables])}; choose one with --sheet")
        sheet = tables[0]
    rows = ([_text(value) for value in row] for row in sheet.to_python())
    numbered = enumerate(rows, 1 + (sheet.start or (0, 0))[0])
    return Rows.of((number, row) for number, row in numbered if not row[0].startswith("#q2:"))


def _text(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _check_size(path: Path) -> None:
    with open_zip(path) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as member:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
                width = sum(26**i * (letter - 64) for i, letter in enumerate(corner[1][::-1])) if corner else 0
                if corner and width * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"a sheet of {path} reaches cell {(corner[1] + corner[2]).decode()}, past the limit of "
                        f"{MAX_CELLS:,} cells; delete the unused rows and columns, or save it as CSV"
                    )
