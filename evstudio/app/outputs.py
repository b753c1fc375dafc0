"""Checking a command's outputs before any work is spent on them."""

from pathlib import Path

from evstudio.jobs.errors import InputError
from evstudio.recordings.dataset import is_part_of
from evstudio.recordings.safe_files import check_output


def check_result(out: Path, overwrite: bool, *inputs: Path) -> None:
    """Even `overwrite` replaces none of the inputs: no file, and no recording or its labels."""
    if any(is_part_of(out, given) for given in inputs):
        raise InputError(f"{out} is one of the inputs: choose another name.")
    check_output(out, overwrite)


def check_plot(plot: Path, overwrite: bool, *inputs: Path) -> None:
    from evstudio.analysis.characterization.figure_files import SUFFIXES

    if plot.suffix.lower() not in SUFFIXES:
        raise InputError(f"--plot must end in one of {', '.join(SUFFIXES)}.")
    check_result(plot, overwrite, *inputs)
