"""Each way to install runs a tool chat against real Ollama. Not part of the usual run:

    scripts/package && scripts/test tests/e2e/check_packages.py

It needs Debian and root: it installs and removes the .deb, and hides the checkout and the conda
environments in a mount namespace. scripts/run takes the default ports, and the last commit.
"""

import contextlib
import os
import re
import ssl
import subprocess
import sys
import tarfile
from pathlib import Path

import httpx
import pexpect
import pytest

from harness import scripted_model
from harness.processes import ROOT, is_listening, wait_for
from harness.scripted_ollama import Recorder

PACKAGES = ROOT / "build/release/packages"
ENVIRONMENTS = Path(sys.prefix).parent
HIDE = 'mount -t tmpfs none "$1" && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
WITHOUT_BUILD = ["unshare", "-m", "sh", "-c", HIDE, "sh", ENVIRONMENTS, ROOT]
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"


@pytest.fixture
def model(ollama):
    return ollama.model({"@time": scripted_model.call("get_time", timezone="Asia/Tokyo")})


@pytest.fixture
def https(ollama, tmp_path):
    """Real Ollama behind https, with its certificate in cert.pem."""
    key, certificate = tmp_path / "key.pem", tmp_path / "cert.pem"
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=ollama"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    front = Recorder(ollama.url)
    plain = front.server.get_request

    def get_request():
        connection, peer = plain()
        return context.wrap_socket(connection, server_side=True), peer

    front.server.get_request = get_request
    yield front.url.replace("http", "https")
    front.stop()


@contextlib.contextmanager
def serving(command, home, env, until):
    """Gives the output once it matches `until`."""
    log = home / "log"
    with log.open("w") as output:
        process = subprocess.Popen(command, env=env, cwd=home, stdout=output, stderr=output)

    def announced():
        assert process.poll() is None, log.read_text()
        return re.search(until, log.read_text())

    try:
        yield wait_for(announced, "the daemon", seconds=3600)
    finally:
        process.terminate()
        assert process.wait(60) == 0, log.read_text()


def assert_calls_the_clock(url, model):
    body = {"model": model, "stream": False, "messages": [{"role": "user", "content": "@time"}]}
    reply = httpx.post(f"{url}/api/chat", json=body, timeout=300).json()
    assert reply["message"]["content"].endswith("It is sunny in Paris."), reply
    spans = httpx.get(f"{url}/mcpd/status").json()["turns"]["recent"][0]["spans"]
    assert ("clock", "done") in [(span["server"], span["outcome"]) for span in spans]


def assert_works_without_the_build(program, home, https, model):
    # The certificate goes where the system keeps its own.
    trust = 'mount --bind cert.pem /etc/ssl/certs/ca-certificates.crt && exec "$@"'
    command = [*WITHOUT_BUILD, "sh", "-c", trust, "sh", program, "serve", "--listen", "127.0.0.1:0"]
    env = {"HOME": str(home), "PATH": SYSTEM_PATH, "OLLAMA_URL": https}
    with serving(command, home, env, r"listening on (\S+)\n") as announcement:
        assert_calls_the_clock(announcement[1], model)
        chat = [*WITHOUT_BUILD, program, "chat", "--listen", announcement[1].split("//")[1]]
        terminal = pexpect.spawn(chat[0], list(map(str, chat[1:])), env=env | {"TERM": "xterm"})
        with terminal:
            terminal.expect_exact(">>> ", timeout=120)
            assert b"termcap" not in terminal.before


def test_the_tarball(tmp_path, https, model):
    with tarfile.open(next(PACKAGES.glob("*.tar.gz"))) as tarball:
        assert not [name for name in tarball.getnames() if "libicu" in name]
        tarball.extractall(tmp_path / "any where", filter="data")
    program = next(tmp_path.glob("any where/*/bin/ollama-mcpd"))
    assert_works_without_the_build(program, tmp_path, https, model)


def test_each_bundled_library_comes_with_its_licence():
    with tarfile.open(next(PACKAGES.glob("*.tar.gz"))) as tarball:
        names = "\n".join(member.name for member in tarball if member.isfile())
    licensed = set(re.findall(r"/licences/([^/\n]+)/", names))
    packages = {"crypto": "openssl", "ssl": "openssl", "stdc++": "libstdcxx"}
    bundled = set(re.findall(r"/lib/ollama-mcpd/lib([^._]+)", names)) - {"sqlite3"}  # public domain
    assert "boost" in bundled
    for name in bundled:
        assert {name, f"lib{name}", packages.get(name)} & licensed, name


def test_the_deb(tmp_path, https, model):
    subprocess.run(["dpkg", "--install", next(PACKAGES.glob("*.deb"))], check=True)
    try:
        assert_works_without_the_build("ollama-mcpd", tmp_path, https, model)
        assert "MCP servers" in subprocess.check_output(["man", "ollama-mcpd"], text=True)
        subprocess.run(["systemd-analyze", "verify", "ollama-mcpd.service"], check=True)
    finally:
        subprocess.run(["dpkg", "--purge", "ollama-mcpd"], check=True)


def test_scripts_run_in_a_clone(tmp_path, ollama, model):
    assert not is_listening(11434), "stop the Ollama on the default port first"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone"], check=True)
    env = os.environ | {
        "CCACHE_BASEDIR": str(tmp_path / "clone"),
        "OLLAMA_MODELS": ollama.env["HOME"] + "/.ollama/models",
        "XDG_CONFIG_HOME": str(tmp_path),
        "XDG_STATE_HOME": str(tmp_path),
    }
    with serving(["clone/scripts/run"], tmp_path, env, r"  (curl .*)\n") as line:
        assert "Hello from the script." in subprocess.check_output(line[1], shell=True, text=True)
        assert_calls_the_clock("http://127.0.0.1:11435", model)
    assert not is_listening(11434)
