"""Set DISSIM_SCREENSHOT to a file's absolute path to keep a picture of the page."""

import os
import re
import subprocess
import tempfile
from urllib.request import ProxyHandler, build_opener

import pytest

import dissim_dask as dissim
from dissim_dask.execution.watch import publish_curves
from tests.cluster.support import until

pytestmark = pytest.mark.cluster
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --window-size=1180,720 --virtual-time-budget=2500"


def chromium(url, action="--dump-dom"):
    """The page after its script has refreshed it twice."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*FLAGS.split(), f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        return subprocess.run(["chromium", *flags, action, url], capture_output=True, text=True, timeout=120).stdout


def fetch(url):
    return build_opener(ProxyHandler({})).open(url).read().decode()


def area(page, letter):
    return sum(map(int, re.findall(rf'<rect class="{letter}"[^>]* width="(\d+)"', page)))


def page_of(driver):
    return next(found[0] for line in driver.stderr if (found := re.search(r"http://\S+", line)))


def test_tile_map_fills_in(work, two_workers):
    work.allow(0)
    driver = work.start("--on", two_workers)
    url = page_of(driver)
    assert until(lambda: area(fetch(url), "w")) == 36
    while area(fetch(url), "d") < 6:
        work.advance(32)
        fetch(url.replace("dissim", "status"))
        assert work.calls() < 2200
    page = chromium(url)
    assert area(page, "d") >= 6 and area(page, "w") > 0 and area(page, "d") + area(page, "w") == 36
    assert re.search(r"pairs per second</dt><dd>[1-9]", page) and re.search(r"time left</dt><dd>\d+:\d\d", page)
    assert "store tiles" in page and '<span id="ended" hidden' in page


@pytest.mark.parametrize("work", ["sweep"], indirect=True)
def test_running_sweep_shows_its_curves(work, two_workers):
    work.allow(0)
    driver = work.start("--on", two_workers, "--set", "axes.repeat=200")
    url = page_of(driver)
    until(lambda: work.advance(50) or "<polyline" in fetch(url))
    page = chromium(url)
    assert "skewness" in page and "sample_size" in page and "dimensionality 2" in page and "<polyline" in page


def test_labels_stay_text(two_workers):
    label = "<script>document.title = 'run'</script><img src=x>"
    with dissim.connect(two_workers) as client:
        publish_curves(label, {label: {label: ([1, 2, 3], [1, float("nan"), 2])}, "empty": {"none": ([], [])}})
        page = chromium(client.dashboard_link.replace("status", "dissim"))
    assert "<title>dissim</title>" in page and "&lt;img src=x&gt;" in page and page.count("<circle") == 2
    assert "<img" not in re.sub(r'aria-label="[^"]*"', "", page)
