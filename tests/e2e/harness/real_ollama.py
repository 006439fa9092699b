"""A real Ollama with its own model folder."""

import hashlib
import os
import subprocess

import httpx

from . import scripted_model
from .processes import free_port, is_listening, wait_for


class RealOllama:
    def __init__(self, home):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.env = {
            **os.environ,
            "HOME": str(home),
            "OLLAMA_HOST": self.url,
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_MAX_LOADED_MODELS": "4",
        }
        with (home / "ollama.log").open("w") as log:
            self.process = subprocess.Popen(
                ["ollama", "serve"], env=self.env, stdout=log, stderr=log
            )
        wait_for(lambda: is_listening(port), "Ollama to listen")
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def model(self, scripts=None, name=None, **settings):
        """Creates a scripted model and returns its name. `settings` go to /api/create.

        It spends a token on every byte, so its context is larger than Ollama's default.
        """
        weights = scripted_model.gguf(scripted_model.SCRIPTS | (scripts or {}))
        digest = "sha256:" + hashlib.sha256(weights).hexdigest()
        self.http.post(f"/api/blobs/{digest}", content=weights).raise_for_status()
        name = name or "scripted-" + hashlib.sha256(f"{digest}{settings}".encode()).hexdigest()[:8]
        body = {
            "model": name,
            "files": {"scripted.gguf": digest},
            "template": scripted_model.TEMPLATE,
            "stream": False,
            **settings,
            "parameters": {"num_thread": 1, "num_ctx": 32768, **settings.get("parameters", {})},
        }
        self.http.post("/api/create", json=body).raise_for_status()
        return name

    def stop(self):
        self.http.close()
        self.process.terminate()
        self.process.wait(60)
