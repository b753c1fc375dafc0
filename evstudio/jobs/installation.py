"""What depends on how evstudio was installed: by pip, or as the stand-alone bundle."""

import os
import sys
from typing import TypedDict

BUNDLED: bool = getattr(sys, "frozen", False)

RUN_MODULE = ["-P", "-m"]
"""Python's options, which the bundle's program understands too."""


class Child(TypedDict):
    args: list[str]
    env: dict[str, str]


def child(module: str, *arguments: str, **variables: str) -> Child:
    """Arguments for `subprocess` that run one of our modules, with the imports of this process."""
    search_path = {} if BUNDLED else {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    return Child(
        args=[sys.executable, *RUN_MODULE, module, *arguments],
        env=os.environ | search_path | variables,
    )


def missing_extra(need: str, extra: str) -> str:
    """`need`, such as "Networks need PyTorch", and how to get it."""
    if BUNDLED:
        return (
            f"{need}, which the stand-alone bundle leaves out. "
            f'For this, install evstudio from its source folder: pip install ".[{extra}]"'
        )
    return f'{need}: pip install "evstudio[{extra}]"'
