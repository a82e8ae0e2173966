"""What a sweep and its trials, which may run in other processes, agree on."""

import os
import uuid
from pathlib import Path

from claimlab.storage import remove, write_text

_VISITED = ".hydra/trials"
# The environment variable that tells a trial which sweep it is part of.
SWEEP_NAME = "CLAIMLAB_SWEEP"


def new_sweep_name() -> str:
    return f"sweep{uuid.uuid4().hex}"


def visit(sweep: Path, trial: str) -> Path:
    """A trial's folder, noted as part of this sweep. Other sweeps may use the same folder, even meanwhile."""
    write_text(sweep / _VISITED / os.environ[SWEEP_NAME] / trial, "")
    return sweep / trial


def collect_visited(sweep: Path, name: str) -> list[Path]:
    trials = [sweep / trial.name for trial in sorted((sweep / _VISITED / name).glob("[!.]*"))]
    remove(sweep / _VISITED / name)
    return trials
