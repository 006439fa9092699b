"""The daemon under test."""

import json
import os
import re
import subprocess

import httpx

from .processes import BUILD, wait_for

BINARY = BUILD / "ollama-mcpd"


def server_table(name, command, *args, **keys):
    """A [servers.NAME] table. Strings, numbers and lists read the same in JSON and TOML."""
    keys = {"command": str(command), "args": [str(arg) for arg in args], **keys}
    return f"[servers.{name}]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in keys.items())


class Daemon:
    """Runs with its own config and state folders under `home`, on a free port."""

    def __init__(self, home, ollama_url, config=None, env=None, args=(), listen="127.0.0.1:0"):
        self.config_file = home / "config/ollama-mcpd/config.toml"
        self.state = home / "state/ollama-mcpd"
        self.log_file = home / "daemon.log"
        self.config_file.parent.mkdir(parents=True, exist_ok=True)
        if config is not None:
            self.config_file.write_text(config)
        self.env = {
            **os.environ,
            "XDG_CONFIG_HOME": str(home / "config"),
            "XDG_STATE_HOME": str(home / "state"),
            "OLLAMA_URL": ollama_url,
            "LOG_LEVEL": "debug",
            **(env or {}),
        }
        self.command = [BINARY, "serve", "--listen", listen, *args]
        self.start()

    def start(self):
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(
                self.command, env=self.env, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.port = int(wait_for(self._announced_port, "the daemon to listen")[1])
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def _announced_port(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"listening on http://\S+:(\d+)", self.log())

    def log(self):
        return self.log_file.read_text(errors="replace")

    def chat(self, model, messages, headers=None, **fields):
        """The whole reply of /api/chat. `messages` may be the user's text alone."""
        if isinstance(messages, str):
            messages = [{"role": "user", "content": messages}]
        body = {"model": model, "messages": messages, "stream": False, **fields}
        response = self.http.post("/api/chat", json=body, headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    def stop(self):
        """A sanitizer's finding, a leak included, shows as a bad exit code."""
        self.http.close()
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log()[-6000:]

    def kill(self):
        self.http.close()
        self.process.kill()
        self.process.wait()
