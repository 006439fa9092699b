"""A headless Chromium with one tab."""

import json
import shutil
import subprocess
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


class Browser:
    """Has the methods of Playwright's Page, and the few that browser.cjs adds."""

    def __init__(self):
        self.process = subprocess.Popen(
            ["node", Path(__file__).with_suffix(".cjs"), CHROMIUM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __getattr__(self, method):
        def call(*args):
            print(json.dumps([method, args]), file=self.process.stdin, flush=True)
            reply = json.loads(self.process.stdout.readline())
            assert "error" not in reply, reply["error"]
            return reply.get("result")

        return call

    def stop(self):
        self.process.communicate(timeout=60)
