import gzip

import pytest


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file of a given name, exactly as given, and returns its path."""

    def save(content, name="data.csv"):
        path, raw = tmp_path / name, content.encode() if isinstance(content, str) else content
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(raw) if name.endswith(".gz") else raw)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    """Writes an xlsx file from the rows of each sheet."""

    def save(**sheets):
        import openpyxl

        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save
