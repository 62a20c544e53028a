import os
import re
import socket
import sys
import threading
from contextlib import suppress

import boto3
import pytest

from tests.cluster.support import PAIRS, free_port, server, until

pytestmark = pytest.mark.cluster
both_kinds = pytest.mark.parametrize("work", ["matrix", "sweep"], indirect=True)
KEY, SECRET, URL = "DUMMYKEYID0123456789", "dummy-secret-0123456789", "s3://bucket/out"


class Link:
    """Relays connections to the server, or drops them. The server keeps its objects in memory, so it must stay up."""

    def __init__(self, target):
        self.target, self.up, self.dropped = target, True, 0
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.target))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._relay, args=ends, daemon=True).start()

    def _relay(self, source, sink):
        with source, suppress(OSError):
            while (data := source.recv(1 << 16)) and self.up:
                sink.sendall(data)
            self.dropped += not self.up
            sink.shutdown(socket.SHUT_RDWR)


class Bucket:
    def __init__(self, port):
        self.link = Link(port)
        self.client = boto3.client("s3", endpoint_url=f"http://127.0.0.1:{port}")
        self.client.create_bucket(Bucket="bucket")

    def contents(self, prefix="out/"):
        keys = [entry["Key"] for entry in self.client.list_objects_v2(Bucket="bucket", Prefix=prefix)["Contents"]]
        return {
            key.removeprefix(prefix): self.client.get_object(Bucket="bucket", Key=key)["Body"].read() for key in keys
        }

    def result(self, work):
        return self.contents("out/results.zarr/" if work.kind == "sweep" else "out/")


@pytest.fixture
def bucket(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") or name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # With keys no client looks for instance metadata, and one that did would find a closed port on loopback.
    settings = {"ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET, "DEFAULT_REGION": "us-east-1"}
    settings |= {"EC2_METADATA_DISABLED": "true", "METADATA_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    port = free_port()
    with server(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port, port=port):
        bucket = Bucket(port)
        with bucket.link.listener as listener:
            monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{listener.getsockname()[1]}")
            yield bucket


def assert_no_credentials(*texts):
    assert not any(word in str(text) for text in texts for word in (KEY, SECRET))


@both_kinds
def test_run_waits_out_an_outage(work, bucket, two_workers, undisturbed):
    work.allow(0)
    driver = work.start("--on", two_workers, "--performance-report", "report.html", out=URL)
    work.advance(600)
    bucket.link.up = False
    work.allow(10**6)
    until(lambda: bucket.link.dropped > 14)
    bucket.link.up = True
    log = work.finish(driver)
    assert bucket.result(work) == undisturbed(work.kind)
    assert_no_credentials(log, bucket.contents(), (work.folder / "report.html").read_text())


def test_long_outage_is_an_error_and_the_run_resumes(work, bucket, undisturbed, monkeypatch):
    monkeypatch.setenv("DISSIM_RETRY_SECONDS", "1")
    work.allow(0)
    driver = work.start(out=URL)
    work.advance(1200)
    bucket.link.up = False
    work.allow(10**6)
    _, errors = driver.communicate(timeout=120)
    assert (
        driver.returncode == 1
        and re.search(f"Error: can't (read|write to) {URL}", errors)
        and "Traceback" not in errors
    )
    assert_no_credentials(errors)
    bucket.link.up = True
    done, calls = work.cli.json("info", URL)["tiles_done"], work.calls()
    work.finish(work.start(out=URL))
    assert done > 50 and work.calls() - calls == PAIRS - 16 * done
    assert bucket.result(work) == undisturbed("matrix")
    assert work.cli.json("verify", URL)["intact"]


def test_missing_bucket(work, bucket):
    assert "NoSuchBucket" in work.cli.fails(*work.command("s3://absent/out"))


def test_credentials_in_a_url_are_refused_unseen(work, bucket, monkeypatch):
    in_store = work.cli.fails(*work.command(f"s3://{KEY}:{SECRET}@bucket/out"))
    monkeypatch.setenv("AWS_ENDPOINT_URL", os.environ["AWS_ENDPOINT_URL"].replace("//", f"//{KEY}:{SECRET}@"))
    in_endpoint = work.cli.fails(*work.command(URL))
    assert "credentials" in in_store and "credentials" in in_endpoint
    assert_no_credentials(in_store, in_endpoint)
