"""For tests that need a process of their own."""

import os
import shutil
import sys

import pytest

LASO = [sys.executable, "-c", "from laso.cli import main; main()"]
PATIENCE = 120  # seconds after which a process counts as hung


def unprivileged(command):
    """The command, bound by file permissions even if the tests run as root."""
    if os.geteuid():
        return command
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is not installed")
    return ["setpriv", "--bounding-set=-all", "--inh-caps=-all", *command]


def imported(errors):
    """The modules that a process with PYTHONPROFILEIMPORTTIME set has listed."""
    return {line.split("|")[-1].strip() for line in errors.splitlines()}
