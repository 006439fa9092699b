"""`service`, and the units. systemctl and launchctl are stand-ins that note their arguments."""

import os
import plistlib
import shutil
import subprocess

import httpx
import pytest

from harness.daemon import BINARY, server_table
from harness.processes import ROOT, is_listening, wait_for

AWKWARD = "a \"b\" 'c' $HOME `d` \\ %h\nPATH=é"
SYSTEMD = ["--manager", "systemd"]
LAUNCHD = ["--manager", "launchd"]

needs_systemd = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="no systemd")


@pytest.fixture
def manager_log(user):
    for name in ("systemctl", "launchctl"):
        program = user.home / name
        program.write_text(f'#!/bin/sh\necho {name} "$@" >>"$HOME/log"\nexit "${{EXIT:-0}}"\n')
        program.chmod(0o755)
    user.env["PATH"] = f"{user.home}:{user.env['PATH']}"
    return user.home / "log"


def variable_in(file, name):
    command = ["/bin/sh", "-c", f'. "$0"; printf %s "${name}"', file]
    return subprocess.check_output(command, env={}, text=True)


def assert_verifies(unit, runtime, *options):
    env = {"PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": str(runtime), "HOME": str(runtime)}
    command = ["systemd-analyze", *options, "verify", unit]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert unit.name not in result.stderr


def test_install_keeps_the_variables_private_and_uninstall_undoes_it(user, manager_log):
    unit = user.home / ".config/systemd/user/ollama-mcpd.service"
    variables = user.config_file.with_name("environment")
    user.config_file.write_text(server_table("a", "a", "${TOKEN}", "${LATER}"))
    user.env |= {"TOKEN": AWKWARD, "UNRELATED": "1"}

    assert "LATER is not set" in user.run("service", "install", *SYSTEMD).stderr
    assert manager_log.read_text().endswith("systemctl --user enable --now ollama-mcpd.service\n")
    assert variables.stat().st_mode & 0o777 == 0o600
    assert variable_in(variables, "PATH") == user.env["PATH"]
    assert "UNRELATED" not in variables.read_text()
    assert f"EnvironmentFile=-{variables}\n" in unit.read_text()

    del user.env["TOKEN"]
    user.env["LATER"] = "now"
    assert user.run("service", "install", *SYSTEMD).stderr == ""
    assert (variable_in(variables, "TOKEN"), variable_in(variables, "LATER")) == (AWKWARD, "now")

    user.run("service", "uninstall", *SYSTEMD)
    assert manager_log.read_text().endswith("systemctl --user disable --now ollama-mcpd.service\n")
    assert (unit.exists(), variables.exists(), user.config_file.exists()) == (False, False, True)
    assert "not installed" in user.run("service", "uninstall", *SYSTEMD).stdout


def test_install_stops_at_a_bad_config_and_reports_a_failed_start(user, manager_log):
    user.config_file.write_text("lisen = 1")
    user.run("service", "install", *SYSTEMD, code=1)
    assert not manager_log.exists()
    user.config_file.unlink()
    user.env["EXIT"] = "1"
    error = user.run("service", "install", *SYSTEMD, code=1).stderr
    assert "not running" in error
    assert "Where systemd does not run" in error


def test_the_launchd_agent_parses_and_its_command_serves(user, manager_log):
    config = user.home / "R&D <é> {log}.toml"
    config.write_text("api_keys = ['${KEY}']")
    user.env["KEY"] = "the $key"
    user.run("service", "install", *LAUNCHD, "--config", config, "--listen", user.listen)
    file = user.home / "Library/LaunchAgents/ollama-mcpd.plist"
    assert manager_log.read_text() == f"launchctl bootstrap gui/{os.getuid()} {file}\n"
    assert "the $key" not in file.read_text()

    agent = plistlib.loads(file.read_bytes())
    with subprocess.Popen(agent["ProgramArguments"], env={"HOME": str(user.home)}) as daemon:
        try:
            wait_for(lambda: is_listening(int(user.listen.split(":")[1])), "the agent")
            headers = {"Authorization": "Bearer the $key"}
            status = httpx.get(f"http://{user.listen}/mcpd/status", headers=headers, timeout=60)
            assert status.json()["config_file"] == str(config)
        finally:
            daemon.terminate()


@needs_systemd
def test_the_installed_unit_verifies(user, tmp_path):
    config = user.home / 'my 100% "$own" config.toml'
    config.touch()
    user.run("service", "install", *SYSTEMD, "--files-only", "--config", config)
    unit = user.home / ".config/systemd/user/ollama-mcpd.service"
    assert r'/my 100%% \"$$own\" config.toml"' in unit.read_text()
    assert_verifies(unit, tmp_path, "--user")


@needs_systemd
@pytest.mark.parametrize(("folder", "scope"), [("systemd", "--system"), ("systemd/user", "--user")])
def test_the_shipped_units_verify(tmp_path, folder, scope):
    unit = tmp_path / "ollama-mcpd.service"
    shipped = (ROOT / folder / unit.name).read_text()
    unit.write_text(shipped.replace("ExecStart=ollama-mcpd", f'ExecStart="{BINARY}"'))
    assert_verifies(unit, tmp_path, scope)
