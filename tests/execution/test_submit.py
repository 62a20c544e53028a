import json
import subprocess
import sys

import pytest

from dissim_dask.errors import InputError
from dissim_dask.execution.profiles import load_profile, profile_text
from dissim_dask.execution.queues import SYSTEMS, Queue, parse_listing

AWKWARD = ["it's a $(touch hacked) `touch hacked`; *.npy", 'x"\n#SBATCH -p a\n#$ -q a\n#BSUB -q a\r\n#PBS -q a é\\%s']


@pytest.mark.parametrize("kind", SYSTEMS)
def test_script_hands_over_every_argument_unchanged(cli, kind):
    """The profile's Python prints what it is given."""
    cli.folder /= "a 'b' $c"
    cli.folder.mkdir()
    echo = f"{sys.executable} -c 'import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[3:]]))'"
    (cli.folder / "site.toml").write_text(f"python = {json.dumps(echo)}\n" + profile_text(kind))
    script = cli("submit", "site.toml", "--array", 4, "--dry-run", "--", "compute", *AWKWARD)
    assert not any(line.endswith((" -p a", " -q a")) for line in script.splitlines())
    assert "1-4" in script
    printed = subprocess.check_output(["/bin/bash", "-c", script], cwd="/", env={SYSTEMS[kind].index: "3"})
    assert json.loads(printed) == [str(cli.folder), "compute", "--part", "3/4", *AWKWARD]
    assert [path.name for path in cli.folder.iterdir()] == ["site.toml"]


def test_printed_profile_can_be_used(cli):
    (cli.folder / "site.toml").write_text(cli("profile", "slurm"))
    assert load_profile(cli.folder / "site.toml").options == load_profile("slurm").options


def test_driver_table_applies_to_a_command_that_starts_workers(cli):
    command = ["submit", "slurm", "--dry-run", "--", "dissim", "verify", "store"]
    assert "--cpus-per-task=8" in cli(*command)
    assert "--cpus-per-task=2" in cli(*command, "--on", "slurm")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("local -- verify a", "no batch system"),
        ("slurm -- compoot a b", "must be one of"),
        ("slurm -- compute a b --tiles 3", "No such option"),
        ("slurm --array 2 -- verify a", "can't be split"),
        ("slurm --array 2 -- compute a b --part 1/2", "its own --part"),
        ("slurm -- compute a s3://key:hidden@bucket/b", "credentials"),
    ],
)
def test_mistakes_show_before_the_queue(cli, words, message):
    errors = cli.fails("submit", "--dry-run", *words.split())
    assert message in errors and "hidden" not in errors


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind = slurm", "not valid TOML"),
        ("cores = 2", "kind in the profile"),
        ("kind = 'slurm'", "cores and memory"),
        ("kind = 'slurm'\nmax_jobs = 2\nmin_jobs = 3", "min_jobs"),
        ("kind = 'slurm'\ncores = 0", "cores"),
        ("kind = 'slurm'\nsecurity = false", "always uses TLS"),
        ("kind = 'slurm'\ncores = 1\nmemory = 'lots'", "lots"),
        ("kind = 'slurm'\ncores = 1\nmemory = '1GB'\nqueu = 'a'", "queu"),
        ("kind = 'slurm'\njob_script_prologue = 'module load a'", "list of strings"),
        ("kind = 'slurm'\nlog_directory = 'a b'", "log_directory"),
    ],
)
def test_bad_profile(tmp_path, text, message):
    (tmp_path / "site.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        Queue(load_profile(tmp_path / "site.toml"))


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (
            "pbs",
            "Job ID Username\n---\n7.head me workq dissim 99 1 8 15gb 04:00 R 00:01\n8.head me workq dissim -- Q --",
        ),
        ("sge", "job-ID prior name\n---\n  7 0.5 dissim me r 01/02 all.q\n  8 0.0 dissim me qw 01/02\n  9 0 d me Eqw"),
        ("lsf", "JOBID USER STAT\n7 me RUN normal head node dissim\n8 me PEND normal head - dissim\n9 me EXIT normal"),
    ],
)
def test_listings(kind, text):
    assert parse_listing(SYSTEMS[kind], text) == {"7": True, "8": False}


def test_a_key_is_never_taken_for_a_jobs_log(tmp_path):
    (tmp_path / "site.toml").write_text(f"log_directory = '{tmp_path}'\n" + profile_text("slurm"))
    queue = Queue(load_profile(str(tmp_path / "site.toml")))
    (tmp_path / ".tls-key-xv3m").write_text("PRIVATE KEY")
    assert queue.log("3") == ""
    (tmp_path / "3.server.OU").write_text("out of memory")
    assert queue.log("3").endswith("out of memory")
