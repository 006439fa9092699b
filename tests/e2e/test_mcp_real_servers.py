"""Servers that other people wrote, over every transport and in both eras."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys

import pytest

from harness.daemon import server_table
from harness.pool import ON_LOOPBACK, SERVERS, url_table
from harness.processes import free_port, is_listening, wait_for


@contextlib.contextmanager
def listening(port, *command):
    env = os.environ | ON_LOOPBACK | {"PORT": str(port)}
    process = subprocess.Popen([str(word) for word in command], env=env)
    try:
        wait_for(lambda: is_listening(port), f"{command[0]} to listen")
        yield
    finally:
        process.kill()
        process.wait()


def check_everything(pool, scripted, transport):
    status = pool.until("it", "ready")
    assert (status["transport"], status["protocol"]) == (transport, "2025-11-25")
    total, resources, resource, question, slow = pool.run(
        ("get_sum", {"a": 19, "b": 23}),
        ("list_resources", {}),
        ("read_resource", {"uri": "demo://resource/dynamic/text/7"}),
        ("trigger_elicitation_request", {}),
        ("trigger_long_running_operation", {"duration": 0.1, "steps": 2}),
    )
    assert "42" in total
    assert "demo://resource/dynamic/text/{resourceId}" in resources
    assert "Resource 7" in resource
    assert "wanted input from the user" in question and "email" in question
    assert "completed" in slow
    assert "simulate-research-query" not in pool.tools()  # it runs only as a task
    assert "Everything Server" in scripted.chats[0]["messages"][0]["content"]


def test_everything_over_stdio(start_pool, scripted):
    pool = start_pool(server_table("it", "mcp-server-everything", allow=["*"]))
    check_everything(pool, scripted, "stdio")


@pytest.mark.parametrize(
    ("mode", "path", "transport"), [("streamableHttp", "mcp", "http"), ("sse", "sse", "sse")]
)
def test_everything_over_http_and_after_its_restart(start_pool, scripted, mode, path, transport):
    port = free_port()
    with listening(port, "mcp-server-everything", mode):
        pool = start_pool(url_table("it", f"http://127.0.0.1:{port}/{path}"))
        check_everything(pool, scripted, transport)
    with listening(port, "mcp-server-everything", mode):
        wait_for(lambda: "Echo: back" in pool.call("echo", message="back"), "a new session")


def test_memory(start_pool, tmp_path):
    graph = tmp_path / "memory.jsonl"
    config = server_table("memory", "mcp-server-memory", allow=["create_entities"])
    pool = start_pool(config + f'env = {{ MEMORY_FILE_PATH = "{graph}" }}', "memory")
    entity = {"name": "Miso", "entityType": "cat", "observations": ["likes boxes"]}
    pool.call("create_entities", entities=[entity])
    assert "likes boxes" in pool.call("search_nodes", query="Miso")
    assert "Miso" in graph.read_text()


def test_one_chat_queries_a_database_and_then_reads_a_file(start_pool, scripted, notes, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "index.db")) as database, database:
        database.execute("CREATE TABLE documents (topic, path)")
        database.execute("INSERT INTO documents VALUES ('door', ?)", [str(notes / "note.txt")])
    dsn = f"sqlite://{tmp_path}/index.db"
    pool = start_pool(
        server_table("db", "dbhub", "--transport", "stdio", "--dsn", dsn, allow=["execute_sql"])
        + server_table("files", "mcp-server-filesystem", notes),
        "db",
        "files",
    )
    rows, note = pool.run(
        ("execute_sql", {"sql": "SELECT path FROM documents WHERE topic = 'door'"}),
        ("read_text_file", {"path": str(notes / "note.txt")}),
    )
    assert json.dumps(str(notes / "note.txt")) in rows
    assert "4711" in note


@contextlib.contextmanager
def pool_with(start_pool, transport, *command):
    if transport == "stdio":
        config = server_table("it", *command, allow=["*"])
        yield start_pool(config + 'env = { NODE_PATH = "${NODE_PATH}" }', "it")
    else:
        port = free_port()
        with listening(port, *command, port):
            yield start_pool(url_table("it", f"http://127.0.0.1:{port}/mcp"), "it")


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_python_sdk(start_pool, transport):
    with pool_with(start_pool, transport, sys.executable, SERVERS / "python_sdk.py") as pool:
        assert pool.call("add", a=40, b=2) == "42"
        assert "Measure twice." in pool.call("read_resource", uri="note://motto")


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_typescript_sdk_that_speaks_only_the_stateless_revision(start_pool, transport):
    with pool_with(start_pool, transport, "node", SERVERS / "modern.cjs") as pool:
        assert pool.status("it")["protocol"] == "2026-07-28"
        assert pool.call("greet", name="Zoë\r\nX: y") == "Hello, Zoë\r\nX: y"
        pool.call("grow")
        wait_for(lambda: "late" in pool.tools(), "the new tool")
        assert pool.call("late") == "here"
