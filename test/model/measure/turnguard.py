"""Builds and runs the proxy."""

import json
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .world import SetupError

ROOT = Path(__file__).parents[3]
ENFORCING = Path(__file__).parent.parent / "enforcing.yaml"


def build(folder: Path) -> Path:
    binary = folder.resolve() / "turnguard"
    subprocess.run(["go", "build", "-o", binary, "./cmd/turnguard"], cwd=ROOT, check=True)
    return binary


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def await_port(process: subprocess.Popen[bytes], port: int) -> bool:
    """Waits until the process listens, or has ended."""
    while process.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return True
        time.sleep(0.02)
    return False


@contextmanager
def serve(binary: Path, config: Path | None, upstream: str, events: list[dict[str, Any]]) -> Iterator[str]:
    """Runs a new turnguard, which knows of no earlier run, and yields its origin. At the end it fills events."""
    port = free_port()
    command = [str(binary), "serve", "--listen", f"127.0.0.1:{port}", "--upstream", upstream]
    if config:
        command += ["--config", str(config)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("TURNGUARD_", "OTEL_"))}
    with (
        tempfile.TemporaryFile() as audit,
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=audit, stderr=log, env=environment) as process,
    ):
        try:
            if not await_port(process, port):
                log.seek(0)
                raise SetupError(f"turnguard did not start: {log.read().decode().strip()}")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
        process.wait()
        audit.seek(0)
        events.extend(json.loads(line) for line in audit)
