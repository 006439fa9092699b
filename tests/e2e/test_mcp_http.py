"""Streamable HTTP when things go wrong, and https."""

import contextlib
import ssl
import subprocess

import pytest

from harness.pool import url_table
from harness.processes import free_port, wait_for
from servers.scripted_http import ScriptedHttp


@pytest.fixture
def remote():
    with contextlib.ExitStack() as cleanup:

        def start(*options, **more):
            server = ScriptedHttp(*options, **more)
            cleanup.callback(server.stop)
            return server

        yield start


def on_call(action):
    """An `interfere` that deals with tool calls alone."""
    return lambda handler: handler.message.get("method") == "tools/call" and not action(handler)


def test_an_expired_session_is_renewed_and_the_call_runs_once(start_pool, remote, tmp_path):
    server = remote()
    pool = start_pool(url_table("it", server.url), "it")
    server.sessions.clear()
    assert pool.call("write", path=str(tmp_path / "file"), text="once") == "wrote once"
    assert (tmp_path / "file").read_text() == "once\n"

    pool.daemon.stop()
    method, headers, _ = server.requests[-1]
    assert (method, {headers["Mcp-Session-Id"]}) == ("DELETE", server.sessions)


@pytest.mark.parametrize("era", [[], ["--modern"]])
def test_a_call_that_breaks_off_is_not_sent_again(start_pool, remote, era):
    server = remote(*era)
    pool = start_pool(url_table("it", server.url), "it")
    faults = [lambda h: None, lambda h: h.begin_events(), lambda h: h.begin(502)]
    for count, fault in enumerate(faults, 1):
        server.interfere = on_call(fault)
        assert "may or may not have taken effect" in pool.call("echo", text="x")
        assert len(server.received("tools/call")) == count


def test_an_interrupted_answer_is_resumed(start_pool, remote):
    server = remote()
    pool = start_pool(url_table("it", server.url), "it")

    def interfere(handler):
        if handler.message.get("method") == "tools/call":
            handler.begin_events()
            return handler.wfile.write(b"id: 41\nretry: 10\ndata:\n\ndata: half an ev")
        if handler.headers["Last-Event-ID"] == "41":
            handler.begin_events()
            server.mcp.receive(server.received("tools/call")[0], handler.event)
            return True
        return False

    server.interfere = interfere
    assert pool.call("echo", text="the rest") == "the rest"
    assert len(server.received("tools/call")) == 1


def test_a_timeout_cancels_as_each_era_wants(start_pool, remote):
    legacy, modern, hung_up = remote("--tools=echo"), remote("--modern", "--tools=fail"), []
    legacy.interfere = modern.interfere = on_call(lambda h: hung_up.append(h.rfile.read()))
    config = url_table("a", legacy.url, "timeout = 1") + url_table("b", modern.url, "timeout = 1")
    told = start_pool(config, "a", "b").run(("fail", {}), ("echo", {"text": "x"}))
    assert all("timed out" in result for result in told)
    wait_for(lambda: len(hung_up) == 2, "both streams to close")
    wait_for(lambda: legacy.received("notifications/cancelled"), "the cancellation")
    assert not modern.received("notifications/cancelled")


def test_a_changed_header_rule_is_picked_up(start_pool, remote):
    server = remote("--modern", "--tools=echo")
    pool = start_pool(url_table("it", server.url), "it")

    def demand_header(handler):
        if handler.message["method"] != "tools/call" or handler.headers["Mcp-Param-Text"] == "hi":
            return False
        schema = {"properties": {"text": {"type": "string", "x-mcp-header": "Text"}}}
        server.mcp.tools = [{"name": "echo", "inputSchema": schema}]
        handler.begin(400)
        return handler.wfile.write(b'{"error": {"code": -32020, "message": "Header mismatch"}}')

    server.interfere = demand_header
    assert pool.call("echo", text="hi") == "hi"


def test_headers_go_to_the_configured_origin_alone(start_pool, remote):
    server, moved, stranger = remote(), remote(), remote()

    def guard(handler):
        if handler.headers["Authorization"] != "Bearer sesame-sesame":
            return not handler.begin(401)
        return handler.path == "/mcp" and not handler.begin(307, {"Location": "/mcp/"})

    server.interfere = guard
    moved.interfere = lambda handler: not handler.begin(307, {"Location": stranger.url})
    token = 'headers = { Authorization = "Bearer sesame-sesame" }'
    pool = start_pool(
        url_table("with", server.url, token)
        + url_table("without", server.url)
        + url_table("moved", moved.url, token)
        + url_table("down", f"http://127.0.0.1:{free_port()}/mcp?key=in-the-query"),
        "with",
    )
    assert pool.call("echo", text="in") == "in"
    assert "needs authorisation" in pool.until("without", "failed")["reason"]
    assert "points to http" in wait_for(lambda: pool.status("moved")["reason"], "a reason")
    assert not stranger.requests
    down = wait_for(lambda: pool.status("down")["reason"], "a reason")
    assert "cannot connect" in down and "in-the-query" not in down


def test_https_is_verified(start_pool, remote, tmp_path):
    def serve(name, subject):
        key, certificate = tmp_path / f"{name}.key", tmp_path / f"{name}.pem"
        command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key]
        command += ["-out", certificate, "-subj", f"/CN={name}"]
        subprocess.run([*command, "-addext", f"subjectAltName={subject}"], check=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return url_table(name, remote(tls=context).url)

    config = serve("good", "IP:127.0.0.1") + serve("unknown", "IP:127.0.0.1")
    config += serve("misnamed", "DNS:other.test")
    bundle = tmp_path / "bundle.pem"
    bundle.write_text("".join((tmp_path / f"{n}.pem").read_text() for n in ("good", "misnamed")))
    pool = start_pool(config, "good", env={"SSL_CERT_FILE": str(bundle)})
    assert pool.call("echo", text="private") == "private"
    for name, fault in (("unknown", "self-signed"), ("misnamed", "mismatch")):
        assert fault in wait_for(lambda name=name: pool.status(name)["reason"], "a reason")
