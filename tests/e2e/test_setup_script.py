"""The download of micromamba, from a local mirror, for a machine with no package manager."""

import functools
import hashlib
import os
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.processes import ROOT

PROGRAM = b"#!/bin/sh\necho I am micromamba\n"
TOOLS = ["chmod", "curl", "cut", "dirname", "mkdir", "mv", "rm", "sha256sum", "shasum", "uname"]


class Mirror(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return os.path.join(self.directory, "checksum" if path.endswith(".sha256") else "program")


@pytest.fixture
def mirror(tmp_path):
    (tmp_path / "program").write_bytes(PROGRAM)
    (tmp_path / "checksum").write_text(hashlib.sha256(PROGRAM).hexdigest())
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Mirror, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


def run_package_manager(home, mirror):
    tools = home / "bin"
    if not tools.exists():
        tools.mkdir()
        for path in filter(None, map(shutil.which, TOOLS)):
            (tools / os.path.basename(path)).symlink_to(path)
    script = 'set -euo pipefail; . "$0"; manager=$(package_manager); "$manager"'
    return subprocess.run(
        [shutil.which("bash"), "-c", script, ROOT / "scripts/environments.sh"],
        env={"HOME": str(home), "PATH": str(tools), "MCPD_MICROMAMBA_RELEASES": mirror},
        capture_output=True,
        text=True,
    )


def test_micromamba_is_downloaded_once(tmp_path, mirror):
    assert run_package_manager(tmp_path, mirror).stdout == "I am micromamba\n"
    (tmp_path / "program").unlink()
    assert run_package_manager(tmp_path, mirror).stdout == "I am micromamba\n"


@pytest.mark.parametrize("damage", ["program", "checksum"])
def test_a_damaged_download_is_neither_run_nor_kept(tmp_path, mirror, damage):
    (tmp_path / damage).write_bytes(PROGRAM + b"\n" if damage == "program" else b"")
    result = run_package_manager(tmp_path, mirror)
    assert (result.returncode, result.stdout) == (1, "")
    assert "does not match its checksum" in result.stderr
    assert list(tmp_path.rglob("micromamba*")) == []
