"""Who may use the daemon."""

import itertools

CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
ORIGINS = """http://localhost https://localhost:8443 http://127.0.0.1:3000 http://0.0.0.0:1 app://x
    file://x tauri://localhost vscode-webview://x vscode-file://x null https://a.example
    http://localhost.example http://127.0.0.1.example chrome-extension://x http://192.168.1.2
    http://[::1]:3000""".split()  # noqa: SIM905
HOSTS = """localhost LOCALHOST:1 127.0.0.9:1 [::1]:1 0.0.0.0 10.1.2.3 172.16.0.1:1 172.32.0.1
    192.168.1.2 [fd00::1]:1 a.localhost a.local host.docker.internal:1 a.example localhost.example
    203.0.113.1 container""".split()  # noqa: SIM905


def test_origin_and_host_are_judged_as_ollama_judges_them(ollama, start_daemon):
    daemon = start_daemon(ollama)

    def verdict(client, method, headers):
        reply = client.request(method, "/api/version", headers=headers)
        return reply.status_code, reply.headers.get("Access-Control-Allow-Origin")

    cases = [("GET", {"Host": host}) for host in HOSTS]
    cases += [(m, {"Origin": o}) for m, o in itertools.product(["GET", "OPTIONS"], ORIGINS)]
    cases += [("GET", {"Host": "a.local:1", "Origin": "http://a.local:1"})]
    for case in cases:
        assert verdict(daemon.http, *case) == verdict(ollama.http, *case), case


def test_ollama_does_not_refuse_what_we_allow(ollama, start_daemon):
    daemon = start_daemon(ollama, 'origins = ["https://*.example"]')
    headers = {"Origin": "https://chat.example", "Host": "llm.example"}
    for path in ["/api/show", "/api/chat"]:
        reply = daemon.http.post(path, json=CHAT | {"model": ollama.model()}, headers=headers)
        assert reply.status_code == 200
        assert reply.headers.get_list("Access-Control-Allow-Origin") == ["https://chat.example"]


def test_a_key_is_needed_and_stays_with_us(scripted, start_daemon):
    config = 'api_keys = ["sesame-1"]\n[ollama]\nheaders = { X-Gateway = "token-for-ollama" }'
    daemon = start_daemon(scripted, config)
    refusal = daemon.http.post("/v1/messages", content=bytes(20 << 20), headers={"x-api-key": "no"})
    assert (refusal.status_code, refusal.json()["type"]) == (401, "error")
    assert daemon.http.get("/mcpd/status").status_code == 401
    assert daemon.http.get("/mcpd/health").status_code != 401
    assert not [path for path, _, _ in scripted.requests if path != "/api/version"]

    for key in [{"Authorization": "Bearer sesame-1"}, {"x-api-key": "sesame-1"}]:
        daemon.chat("m", "Hi", headers=key)
        assert daemon.http.get("/api/tags", headers=key).status_code == 200
    for _, headers, body in scripted.requests:
        assert "sesame" not in f"{headers}{body}"
        assert headers["X-Gateway"] == "token-for-ollama"
    assert "sesame" not in daemon.log()


def test_a_key_that_is_not_ours_goes_on_to_ollama(scripted, start_daemon):
    start_daemon(scripted).chat("m", "Hi", headers={"Authorization": "Bearer theirs"})
    assert {headers["Authorization"] for _, headers, _ in scripted.requests} == {"Bearer theirs"}


def test_our_own_routes_are_read_only_and_same_origin(scripted, start_daemon):
    daemon = start_daemon(scripted)
    assert daemon.http.get("/mcpd/status", headers={"Origin": daemon.url}).status_code == 200
    assert daemon.http.get("/mcpd/status", headers={"Origin": "app://x"}).status_code == 403
    assert daemon.http.post("/mcpd/status").status_code == 405
    assert daemon.http.get("/mcpd/absent").status_code == 404
    assert daemon.http.get("/mcpd").next_request.url.path == "/mcpd/"
    head = daemon.http.head("/mcpd/health")
    assert (head.content, int(head.headers["Content-Length"]) > 0) == (b"", True)
