"""The official conformance suite, on every scored scenario that needs no OAuth."""

import json
import os
import subprocess
from collections import Counter

import pytest

from harness.pool import ON_LOOPBACK
from harness.processes import BUILD

# A client that does nothing passes some scenarios, so the checks that succeed are counted.
SCENARIOS = [
    ("2025-11-25", "initialize", 1),
    ("2025-11-25", "tools_call", 2),
    ("2025-11-25", "elicitation-sep1034-client-defaults", 5),
    ("2025-11-25", "sse-retry", 3),
    ("2026-07-28", "tools_call", 2),
    ("2026-07-28", "request-metadata", 6),
    ("2026-07-28", "sep-2322-client-request-state", 5),
    ("2026-07-28", "http-standard-headers", 9),
    ("2026-07-28", "http-custom-headers", 18),
    ("2026-07-28", "http-invalid-tool-headers", 12),
    ("2026-07-28", "json-schema-ref-no-deref", 1),
]


@pytest.mark.parametrize(("revision", "scenario", "checks"), SCENARIOS)
def test_scenario(revision, scenario, checks, tmp_path):
    command = ["conformance", "client", "--command", "./conformance_driver", "-o", tmp_path]
    command += ["--scenario", scenario, "--spec-version", revision]
    run = subprocess.run(
        command, cwd=BUILD, env=os.environ | ON_LOOPBACK, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    (report,) = tmp_path.glob("**/checks.json")
    verdicts = Counter(check["status"] for check in json.loads(report.read_text()))
    assert (verdicts["SUCCESS"], verdicts["FAILURE"], verdicts["WARNING"]) == (checks, 0, 0)
