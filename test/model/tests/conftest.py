import os
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

import pytest

from measure import turnguard

SERVE = Path(__file__).parent.parent / "serve.sh"
NOT_INSTALLED = 2


@pytest.fixture(scope="session")
def binary(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return turnguard.build(tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="session")
def llama(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """The real server's base URL."""
    port = turnguard.free_port()
    log = tmp_path_factory.mktemp("llama") / "log"
    with (
        log.open("wb") as output,
        subprocess.Popen([SERVE, "--port", str(port)], stdout=output, stderr=output) as server,
    ):
        try:
            while server.poll() is None and not healthy(port):
                time.sleep(0.2)
            if server.returncode == NOT_INSTALLED and not os.environ.get("CI"):
                pytest.skip(log.read_text())
            assert server.returncode is None, log.read_text()
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def healthy(port: int) -> bool:
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=60):
            return True
    except OSError:
        return False
