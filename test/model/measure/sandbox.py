"""Runs commands that a model wrote, where they can change one folder and reach no network."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

SECONDS = 20
MAX_OUTPUT = 1000

# Names and dates are fixed so that a command prints the same in every run, commit ids included.
ENVIRONMENT = {
    "PATH": "/usr/bin:/bin",
    "HOME": "/tmp",
    "TIME_STYLE": "+Jan  1 12:00",
    "PYTHONDONTWRITEBYTECODE": "1",
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "init.defaultBranch",
    "GIT_CONFIG_VALUE_0": "main",
    **{
        f"GIT_{who}_{key}": value
        for who in ("AUTHOR", "COMMITTER")
        for key, value in {"NAME": "User", "EMAIL": "user@home.example", "DATE": "2026-01-01T12:00:00Z"}.items()
    },
}
LIMITS = "ulimit -f 10000 -v 2000000"


@dataclass(frozen=True)
class Result:
    status: int
    output: str


def run(folder: Path, command: str, *arguments: str, stdin: str = "") -> Result:
    """Runs command in bash, with arguments as $1 and on. The folder is its /work."""
    bwrap = ["bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session", "--clearenv"]
    for system in ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"):
        bwrap += ["--ro-bind-try", system, system]
    for name, value in ENVIRONMENT.items():
        bwrap += ["--setenv", name, value]
    bwrap += ["--dev", "/dev", "--size", "10000000", "--tmpfs", "/tmp", "--bind", str(folder), "/work"]
    shell = ["/bin/bash", "-c", f'{LIMITS}; exec bash -c "$@"', "-", command, "bash", *arguments]
    # Output goes to a file, where the limit on size applies to it too.
    with tempfile.TemporaryFile() as output:
        try:
            status = subprocess.run(
                [*bwrap, "--chdir", "/work", *shell],
                input=stdin.encode(),
                stdout=output,
                stderr=output,
                timeout=SECONDS,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            return Result(124, "Timed out.")
        output.seek(0)
        return Result(status, output.read(MAX_OUTPUT).decode(errors="replace").strip())
