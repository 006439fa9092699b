import contextlib

import pytest

from harness.daemon import Daemon
from harness.pool import Pool, obey
from harness.real_ollama import RealOllama
from harness.scripted_ollama import Recorder, ScriptedOllama
from harness.user import User


@pytest.fixture(scope="session")
def ollama(tmp_path_factory):
    instance = RealOllama(tmp_path_factory.mktemp("ollama"))
    yield instance
    instance.stop()


@pytest.fixture
def recorder(ollama):
    """Real Ollama behind an address that records what it is sent."""
    instance = Recorder(ollama.url)
    yield instance
    instance.stop()


@pytest.fixture
def scripted():
    instance = ScriptedOllama()
    yield instance
    instance.stop()


@pytest.fixture
def start_daemon(tmp_path_factory):
    """start_daemon(upstream or its URL, config, ...). Each daemon must stop cleanly at the end."""

    def finish(daemon):
        print(daemon.log()[-8000:])
        if daemon.process.returncode is None:
            daemon.stop()

    with contextlib.ExitStack() as cleanup:

        def start(upstream, config=None, **options):
            url = upstream if isinstance(upstream, str) else upstream.url
            daemon = Daemon(tmp_path_factory.mktemp("home"), url, config, **options)
            cleanup.callback(finish, daemon)
            return daemon

        yield start


@pytest.fixture
def notes(tmp_path):
    """A folder for the filesystem server, holding note.txt."""
    folder = tmp_path.resolve() / "notes"
    folder.mkdir()
    (folder / "note.txt").write_text("The door code is 4711.")
    return folder


@pytest.fixture
def start_pool(start_daemon, scripted):
    """start_pool(config, NAME...): a daemon whose model obeys, once the named servers are ready."""
    scripted.script = obey

    def start(config, *ready, **options):
        pool = Pool(start_daemon(scripted, config, **options))
        for name in ready:
            pool.until(name, "ready")
        return pool

    return start


@pytest.fixture
def user(tmp_path):
    return User(tmp_path.resolve() / "home")
