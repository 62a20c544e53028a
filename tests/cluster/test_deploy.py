import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.cluster.support import contents, free_port, server, until
from tests.conftest import ROOT

pytestmark = pytest.mark.cluster
MANIFESTS = ROOT / "deploy" / "kubernetes"
BIN = Path(sys.executable).parent


def make_keys(folder):
    """With the command that the docs give."""
    command = re.search(r"^openssl req .*", (ROOT / "docs" / "clusters.md").read_text(), re.MULTILINE)[0]
    subprocess.run(shlex.split(command), cwd=folder, check=True, capture_output=True)


@pytest.fixture
def kubectl(tmp_path):
    """A client of a real API server that knows the Dask operator's resources."""
    if not (shutil.which("kube-apiserver") and "DISSIM_TEST_OPERATOR" in os.environ):
        pytest.skip("needs kube-apiserver, etcd, kubectl and the operator's definitions, as tests/cluster/run installs")
    make_keys(tmp_path)
    (tmp_path / "tokens").write_text("dummy,tester,1,system:masters\n")
    port, data_port, peer = free_port(), free_port(), f"http://127.0.0.1:{free_port()}"
    data = f"http://127.0.0.1:{data_port}"
    etcd = f"etcd --listen-client-urls {data} --advertise-client-urls {data} --listen-peer-urls {peer}"
    api = (
        f"kube-apiserver --etcd-servers {data} --bind-address 127.0.0.1 --secure-port {port} --cert-dir certs "
        "--advertise-address 127.0.0.1 --endpoint-reconciler-type none --token-auth-file tokens "
        "--service-account-key-file tls.key --service-account-signing-key-file tls.key --service-account-issuer tests"
    )
    client = f"kubectl --kubeconfig {os.devnull} --cache-dir cache --server https://127.0.0.1:{port} --token dummy"

    def call(*args, text=None):
        command = [*client.split(), "--certificate-authority", "certs/apiserver.crt", *args]
        return subprocess.run(command, input=text, cwd=tmp_path, capture_output=True, text=True)

    with server(*etcd.split(), port=data_port, cwd=tmp_path), server(*api.split(), port=port, cwd=tmp_path):
        until(lambda: call("get", "namespace", "default").returncode == 0)
        created = call("create", "-f", next(Path(os.environ["DISSIM_TEST_OPERATOR"]).rglob("crds")))
        assert created.returncode == 0, created.stderr
        until(lambda: call("get", "daskjobs").returncode == 0)
        yield call


def test_api_server_accepts_the_manifests_and_would_catch_mistakes(kubectl):
    check = ["create", "--dry-run=server", "--validate=strict", "-f"]
    accepted = kubectl(*check, MANIFESTS)
    assert accepted.returncode == 0 and accepted.stdout.count("created") == 4, accepted.stderr
    job = (MANIFESTS / "job.yaml").read_text()
    assert "volumeMonts" in kubectl(*check, "-", text=job.replace("volumeMounts", "volumeMonts")).stderr
    assert "replicas" in kubectl(*check, "-", text=job.replace("replicas: 8", "replicas: many")).stderr


def test_commands_of_the_manifests_run_on_loopback(cli, rng):
    make_keys(cli.folder)
    np.save(cli.folder / "objects.npy", rng.random((700, 3)))
    cli("compute", "objects.npy", "threads.zarr")
    port, text = free_port(), (MANIFESTS / "job.yaml").read_text()
    here = {"/tls/": f"{cli.folder}/", "$(DASK_SCHEDULER_ADDRESS)": f"'tls://127.0.0.1:{port}'", ":8787": ":0"}
    for old, new in (here | {"$(DASK_WORKER_NAME)": "one"}).items():
        text = text.replace(old, new)
    settings, job = yaml.safe_load_all(text)
    pods = job["spec"]["cluster"]["spec"] | {"job": job["spec"]["job"]}
    command = {name: pod["spec"]["containers"][0]["command"] for name, pod in pods.items()}
    options = {"cwd": cli.folder, "env": os.environ | settings["data"] | {"PATH": f"{BIN}:{os.environ['PATH']}"}}
    with ExitStack() as stack:
        stack.enter_context(server(*command["scheduler"], "--host", "127.0.0.1", "--port", port, port=port, **options))
        stack.enter_context(server(*command["worker"], "--host", "127.0.0.1", **options))
        subprocess.run(command["job"], check=True, timeout=200, **options)
    assert contents(cli.folder / "matrix.zarr") == contents(cli.folder / "threads.zarr")

    shutil.rmtree(cli.folder / "matrix.zarr")
    part = yaml.safe_load((MANIFESTS / "parts.yaml").read_text())["spec"]["template"]["spec"]["containers"][0]
    options["env"]["JOB_COMPLETION_INDEX"] = "0"
    subprocess.run(part["command"], check=True, timeout=200, **options)
    assert 0 < cli.json("info", "matrix.zarr")["tiles_done"] < 4


def test_install_as_the_dockerfile_does(cli, rng, slurm):
    """The files that it copies, installed on its version of Python, give named profiles and clusters with TLS."""
    dockerfile = (ROOT / "deploy" / "Dockerfile").read_text()
    python = shutil.which("python" + re.search(r"FROM python:([\d.]+)", dockerfile)[1])
    if not python:
        pytest.skip("needs the Dockerfile's version of Python")
    for *sources, target in map(str.split, re.findall(r"^COPY (.*)", dockerfile, re.MULTILINE)):
        (cli.folder / target[1:]).parent.mkdir(parents=True, exist_ok=True)
        (cli.folder / "source").mkdir(exist_ok=True)
        subprocess.run(["cp", "-r", *sources, cli.folder / target[1:]], cwd=ROOT, check=True)
    subprocess.run([python, "-m", "venv", "env"], cwd=cli.folder, check=True)
    subprocess.run(["env/bin/pip", "install", "-q", "--no-compile", "./source"], cwd=cli.folder, check=True)
    shutil.rmtree(cli.folder / "source")
    np.save(cli.folder / "objects.npy", rng.random((2000, 3)))

    def installed(*words):
        done = subprocess.run(["env/bin/dissim", *words], cwd=cli.folder, capture_output=True, text=True, timeout=200)
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        return done.stdout

    assert "#SBATCH" in installed("submit", "slurm", "--dry-run", "--", "verify", "cluster.zarr")
    installed("compute", "objects.npy", "cluster.zarr", "--on", "local")
    installed("compute", "objects.npy", "slurm.zarr", "--on", slurm.profile())
    installed("compute", "objects.npy", "threads.zarr")
    subprocess.run(["env/bin/python", Path(__file__).with_name("hang_up.py")], cwd=cli.folder, check=True, timeout=200)
    assert (
        contents(cli.folder / "cluster.zarr")
        == contents(cli.folder / "slurm.zarr")
        == contents(cli.folder / "threads.zarr")
    )
    shutil.rmtree(cli.folder / "env")
