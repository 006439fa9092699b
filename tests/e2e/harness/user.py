"""Someone who runs commands, with a home folder of their own."""

import json
import os
import subprocess

from .daemon import BINARY
from .processes import free_port


class User:
    def __init__(self, home):
        self.home = home
        self.config_file = home / ".config/ollama-mcpd/config.toml"
        self.config_file.parent.mkdir(parents=True)
        self.env = {"HOME": str(home), "PATH": os.environ["PATH"]}
        # No command is to find the daemon or the Ollama of whoever runs the tests.
        self.listen = f"127.0.0.1:{free_port()}"
        self.env["OLLAMA_URL"] = f"http://127.0.0.1:{free_port()}"

    def run(self, *args, code=0):
        if args and args[0] in ("status", "tools", "doctor", "serve"):
            args = (*args, "--listen", self.listen)
        result = subprocess.run(
            [BINARY, *args],
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == code, result.stdout + result.stderr
        assert "Sanitizer" not in result.stderr, result.stderr
        assert "\x1b" not in result.stdout + result.stderr
        return result

    def json(self, *args, code=0):
        return json.loads(self.run(*args, "--json", code=code).stdout)

    def share(self, daemon):
        """Takes on the daemon's config, state and address."""
        self.env = daemon.env | {"LOG_LEVEL": "info"}
        self.listen = f"127.0.0.1:{daemon.port}"
