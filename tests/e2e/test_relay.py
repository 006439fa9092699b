"""Routes that pass through the daemon."""

import contextlib
import hashlib
import json
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from harness import sockets
from harness.processes import free_port, peak_memory_mib, wait_for
from harness.scripted_ollama import text

NO_TOOLS = {"X-MCP-Tools": "none"}
CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}


@pytest.fixture
def raw_upstream():
    """A listening socket, for a test that plays Ollama byte by byte."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(120)
        yield listener, f"http://127.0.0.1:{listener.getsockname()[1]}"


@contextlib.contextmanager
def next_request(listener):
    """The connection, and its input after the request's head."""
    connection = listener.accept()[0]
    connection.settimeout(120)
    with connection, connection.makefile("rb") as source:
        while source.readline() != b"\r\n":
            pass
        yield connection, source


def test_answers_equal_ollamas_own(ollama, start_daemon):
    model = ollama.model()
    daemon = start_daemon(ollama)
    blob = b"not a model" * 100_000
    blob_path = f"/api/blobs/sha256:{hashlib.sha256(blob).hexdigest()}"
    pieces = (blob[i : i + 70_000] for i in range(0, len(blob), 70_000))
    assert daemon.http.post(blob_path, content=pieces).status_code == 201

    for method, path, body in [
        ("GET", "/", None),
        ("HEAD", "/", None),
        ("HEAD", "/api/tags", None),
        ("GET", "/api/%76ersion?a=b", None),
        ("GET", f"/v1/models/{model}", None),
        ("GET", "/api/chat", None),
        ("GET", "/no/such/route", None),
        ("HEAD", blob_path, None),
        ("POST", blob_path, blob),  # Ollama has it, and answers before the body ends
        ("POST", "/api/show", json.dumps({"model": model})),
        ("POST", "/api/chat", "{"),
        ("POST", "/api/chat", None),
        ("DELETE", "/api/delete", '{"model": "absent"}'),
    ]:
        theirs = httpx.request(method, ollama.url + path, content=body, trust_env=False)
        for prefix in ("", "/with/clock"):
            ours = daemon.http.request(method, prefix + path, content=body)
            assert (ours.status_code, ours.content) == (theirs.status_code, theirs.content), path
            for name in ("Content-Type", "Content-Length", "Allow"):
                assert ours.headers.get(name) == theirs.headers.get(name), path

    assert daemon.http.post("/with/a/api/chat/").headers["Location"] == "/with/a/api/chat"


def test_a_replaced_model_is_learned_anew(scripted, start_daemon):
    daemon = start_daemon(scripted)
    daemon.chat("m", "Hi")
    assert scripted.chats[-1]["tools"]
    scripted.capabilities = ["completion"]
    daemon.http.post("/api/create", json={"model": "m"})
    daemon.chat("m", "Hi")
    assert not scripted.chats[-1].get("tools")


def test_chats_that_pass_untouched(scripted, start_daemon):
    daemon = start_daemon(scripted)
    body = b' {"MODEL": "m", "messages": [{"role": "user", "content": "Hi"}]} '
    for path, headers in [
        ("/with/clock/api/chat", NO_TOOLS),
        ("/with/none/api/chat", {"X-MCP-Tools": "clock"}),
        ("/api/chat", {"Content-Encoding": "zstd"}),
    ]:
        assert daemon.http.post(path, content=body, headers=headers).status_code == 200
    assert [(path, raw) for path, _, raw in scripted.requests] == [("/api/chat", body)] * 3


def test_each_piece_passes_at_once_both_ways_on_one_connection(raw_upstream, start_daemon):
    listener, url = raw_upstream
    daemon = start_daemon(url)
    client = sockets.connect(daemon, b"POST /api/pull HTTP/1.1\r\nContent-Length: 6\r\n\r\none")
    with client, next_request(listener) as (upstream, source):
        assert source.read(3) == b"one"
        client.sendall(b"two")
        assert source.read(3) == b"two"
        upstream.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        reply = sockets.response(client)
        upstream.sendall(b"4\r\n50%\n\r\n")
        assert reply.read(4) == b"50%\n"
        upstream.sendall(b"0\r\n\r\n")
        assert reply.read() == b""
        client.sendall(b"GET /again HTTP/1.1\r\n\r\n")
        assert source.readline() == b"GET /again HTTP/1.1\r\n"


def test_an_upload_of_gigabytes_takes_constant_memory(raw_upstream, start_daemon):
    listener, url = raw_upstream
    daemon = start_daemon(url, env={"ASAN_OPTIONS": "quarantine_size_mb=1"})
    piece, count = bytes(range(256)) * 4096, 2100  # past 2^31 bytes
    before = peak_memory_mib(daemon.process.pid)

    def receive():
        with next_request(listener) as (upstream, source):
            whole = all(source.read(len(piece)) == piece for _ in range(count))
            upstream.sendall(b"HTTP/1.1 %d \r\nContent-Length: 0\r\n\r\n" % (201 if whole else 400))

    with ThreadPoolExecutor() as pool:
        pool.submit(receive)
        headers = {"Content-Length": str(len(piece) * count)}
        reply = daemon.http.post("/api/blobs/x", content=iter([piece] * count), headers=headers)
    assert reply.status_code == 201
    assert peak_memory_mib(daemon.process.pid) - before < 32


def test_a_cut_answer_looks_cut(scripted, start_daemon):
    def script(_):
        yield text("Hel")
        raise ConnectionError

    scripted.script = script
    with pytest.raises(httpx.RemoteProtocolError):
        start_daemon(scripted).http.post("/api/chat", json=CHAT, headers=NO_TOOLS)


def test_ollama_down_is_a_502_with_the_address(start_daemon):
    url = f"http://127.0.0.1:{free_port()}"
    daemon = start_daemon(url)
    for path in ["/api/show", "/api/chat", "/v1/embeddings", "/v1/chat/completions"]:
        reply = daemon.http.post(path, json=CHAT)
        error = reply.json()["error"]
        assert reply.status_code == 502
        assert url in (error["message"] if path.startswith("/v1") else error)
    # httpx reads nothing until it has sent everything.
    assert daemon.http.post("/api/blobs/x", content=bytes(30 << 20)).status_code == 502


def test_an_upstream_that_is_the_daemon_itself(start_daemon):
    address = f"127.0.0.1:{free_port()}"
    daemon = start_daemon(f"http://{address}", 'api_keys = ["sesame-1"]', listen=address)
    for path in ["/api/show", "/api/chat"]:
        reply = daemon.http.post(path, json=CHAT, headers={"x-api-key": "sesame-1"})
        assert reply.status_code == 508
        assert "itself" in reply.json()["error"]


def test_https_upstream_is_verified(scripted, start_daemon, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ed25519 -noenc -subj /CN=test"
    names = ["-addext", "subjectAltName=DNS:localhost", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = scripted.server.get_request

    def accept_with_tls():
        connection, peer = accept()
        return context.wrap_socket(connection, server_side=True), peer

    scripted.server.get_request = accept_with_tls
    port, trusting = scripted.server.server_port, {"SSL_CERT_FILE": str(certificate)}

    daemon = start_daemon(f"https://localhost:{port}", env=trusting)
    assert daemon.chat("m", "Hi")["message"]["content"] == "Hello"
    assert daemon.http.post("/api/blobs/x", content=bytes(1 << 20)).status_code == 200
    for host, env in [("localhost", {}), ("127.0.0.1", trusting)]:
        reply = start_daemon(f"https://{host}:{port}", env=env).http.get("/api/tags")
        assert reply.status_code == 502
        assert "certificate is not trusted" in reply.text


def test_hanging_up_closes_the_upstream_connection(raw_upstream, start_daemon):
    listener, url = raw_upstream
    daemon = start_daemon(url)
    for answer in [b"", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf"]:
        client = sockets.post(daemon, "/api/embed", {})
        with next_request(listener) as (upstream, source):
            assert source.read(2) == b"{}"
            if answer:
                upstream.sendall(answer)
                client.recv(1)
            client.close()
            assert source.read() == b""


def test_a_kept_alive_connection_ends_when_its_client_closes_it(start_daemon, scripted):
    daemon = start_daemon(scripted)
    for path in ["/api/chat", "/api/show"] * 5:
        with sockets.post(daemon, path, CHAT) as client:
            assert sockets.response(client).read()
    wait_for(lambda: daemon.http.get("/mcpd/status").json()["connections"] == 1, "them to end")
