"""The manual's examples run as printed: each page's in order, in an empty folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Blocks marked ``python`` or ``console`` run. Those marked ``sh`` need a cluster or data of the reader's own."""
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(), re.M | re.S)


def script(page):
    parts = ["import subprocess"]
    for kind, text in examples(page):
        commands = re.findall(r"^\$ (.*)", text.replace("\\\n", ""), re.M)
        parts += [text] if kind == "python" else [f"subprocess.run({c!r}, shell=True, check=True)" for c in commands]
    return "\n".join(parts)


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_without_warnings(page, tmp_path):
    (tmp_path / "example.py").write_text(script(page))
    (tmp_path / "jobs").symlink_to(ROOT / "jobs")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
