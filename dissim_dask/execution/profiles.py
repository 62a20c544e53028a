"""Profiles: TOML files that say what kind of cluster to start, and with which options."""

import os
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dissim_dask.errors import InputError, check_choice, check_count
from dissim_dask.types import Location

KINDS = ("local", "slurm", "pbs", "sge", "lsf")
"""Each is also the name of a profile that comes with the package."""


@dataclass(frozen=True)
class Profile:
    name: str
    kind: str
    options: dict[str, Any]
    """For ``LocalCluster``, or for one job of dask-jobqueue."""
    min_jobs: int = 1
    max_jobs: int = 10
    connect_timeout: int = 300
    """Seconds that a running job may go without a connected worker."""
    idle_timeout: int = 60
    """Seconds after which jobs beyond the demand are given back."""
    driver: dict[str, Any] = field(default_factory=dict)
    """Options that differ for a submitted command that starts its own workers."""

    def rejects(self, error: BaseException) -> InputError:
        """The error for options that Dask doesn't accept."""
        return InputError(f"the profile {self.name} can't be used: {str(error).split('__init__() ')[-1]}")


def profile_text(name: str) -> str:
    """One of the profiles that come with the package."""
    check_choice("the profile", name, KINDS)
    installed = Path(__file__).with_name("profile_files")
    folder = installed if installed.is_dir() else Path(__file__).parents[2] / "deploy" / "profiles"
    return (folder / f"{name}.toml").read_text()


def load_profile(where: Location) -> Profile:
    name = os.fspath(where)
    path = Path(name).expanduser()
    if name not in KINDS and not path.is_file():
        raise InputError(f"{name!r} is neither a profile's file nor one of the profiles {', '.join(KINDS)}")
    try:
        options = tomllib.loads(profile_text(name) if name in KINDS else path.read_text())
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the profile {name} is not valid TOML: {error}") from None
    kind = options.pop("kind", None)
    check_choice(f"kind in the profile {name}", kind, KINDS)
    for key in options.keys() & {"security", "protocol"}:
        raise InputError(f"the profile {name} can't set {key}: its cluster always uses TLS with temporary keys")
    for key in ("driver", "scheduler_options"):
        if not isinstance(options.get(key, {}), dict):
            raise InputError(f"{key} in the profile {name} must be a table, such as [{key}]")
    ours = () if kind == "local" else ("min_jobs", "max_jobs", "connect_timeout", "idle_timeout", "driver")
    profile = Profile(name, kind, options, **{key: options.pop(key) for key in ours if key in options})
    for key in ("max_jobs", "connect_timeout", "idle_timeout"):
        check_count(f"{key} in the profile {name}", getattr(profile, key))
    check_count(f"min_jobs in the profile {name}", profile.min_jobs, 0, profile.max_jobs)
    for key in options.keys() & {"cores", "processes", "n_workers", "threads_per_worker"}:
        check_count(f"{key} in the profile {name}", options[key])
    if kind != "local" and "n_workers" in options:
        raise InputError(f"the profile {name} can't set n_workers; set min_jobs and max_jobs")
    return profile
