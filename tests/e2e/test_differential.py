"""With no call of ours involved, a reply through the daemon equals Ollama's own."""

import json

import pytest

from harness.daemon import Daemon
from harness.processes import wait_for

CHAT, COMPLETIONS = "/api/chat", "/v1/chat/completions"
RESPONSES, MESSAGES, GENERATE = "/v1/responses", "/v1/messages", "/api/generate"
CHAT_APIS = [CHAT, COMPLETIONS, RESPONSES, MESSAGES]
CLI = {"User-Agent": "ollama/0.24.0 (amd64 linux) Go/go1.26.0"}
PIXEL = "R0lGODlhAQABAAAAACwAAAAAAQABAAA="
FUNCTIONS = [
    {
        "name": name,
        "description": "Looks it up",
        "parameters": {"type": "object", "properties": {key: {"type": "string"}}},
    }
    for name, key in [("get_weather", "city"), ("get_time", "zone")]
]
# Ids, times and counters: only their presence and type are compared.
VARYING = ("id", "created", "_at", "_duration", "_count", "_tokens")

streaming_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture(scope="module")
def model(ollama):
    return ollama.model({"@odd": ["a<b", ' & "c"', "\\\n", "是", "\u2028😀"]})


@pytest.fixture(scope="module")
def daemon(ollama, tmp_path_factory):
    instance = Daemon(tmp_path_factory.mktemp("home"), ollama.url)
    wait_for(lambda: "server clock is ready" in instance.log(), "the clock")
    yield instance
    instance.stop()


def request(api, model, text, stream, limit=200):
    body = {"model": model, "stream": stream}
    messages = [{"role": "user", "content": text}]
    return body | {
        CHAT: {"messages": messages, "options": {"num_predict": limit}},
        GENERATE: {"prompt": text, "options": {"num_predict": limit}},
        COMPLETIONS: {"messages": messages, "max_tokens": limit},
        RESPONSES: {"input": text, "max_output_tokens": limit},
        MESSAGES: {"messages": messages, "max_tokens": limit},
    }[api]  # fmt: skip


def client_tools(api):
    if api == RESPONSES:
        return [{"type": "function", **function} for function in FUNCTIONS]
    if api == MESSAGES:
        return [{"name": f["name"], "input_schema": f["parameters"]} for f in FUNCTIONS]
    return [{"type": "function", "function": function} for function in FUNCTIONS]


def masked(members):
    # A list of tokens for the next /api/generate request, which a chat cannot give.
    members.pop("context", None)
    return {k: type(v).__name__ if k.endswith(VARYING) else v for k, v in members.items()}


def lines_of(response):
    lines = [line.removeprefix(b"data: ") for line in response.content.split(b"\n") if line]
    return [json.loads(x, object_hook=masked) if x.startswith(b"{") else x for x in lines]


@pytest.fixture
def both(daemon, ollama):
    """Posts to each, and returns our lines and Ollama's once the heads are known to agree."""

    def post(api, body):
        content = body if isinstance(body, str) else json.dumps(body)
        ours, theirs = (x.http.post(api, content=content, headers=CLI) for x in (daemon, ollama))
        assert ours.status_code == theirs.status_code, ours.text
        assert ours.headers["Content-Type"] == theirs.headers["Content-Type"]
        return lines_of(ours), lines_of(theirs)

    return post


@pytest.mark.parametrize("api", [*CHAT_APIS, GENERATE])
def test_our_tools_are_on_offer_in_these_requests(daemon, ollama, model, api):
    def prompt_tokens(peer):
        reply = peer.http.post(api, json=request(api, model, "Hi", False), headers=CLI).json()
        usage = reply.get("usage", reply)
        return sum(usage.get(k, 0) for k in ("prompt_eval_count", "prompt_tokens", "input_tokens"))

    assert prompt_tokens(daemon) > prompt_tokens(ollama) + 100


@streaming_or_not
@pytest.mark.parametrize("api", [*CHAT_APIS, GENERATE])
@pytest.mark.parametrize(("text", "limit"), [("Hi", 99), ("@odd", 99), ("@think", 99), ("Hi", 2)])
def test_text_thinking_and_length_stops(both, model, api, stream, text, limit):
    ours, theirs = both(api, request(api, model, text, stream, limit))
    if api == GENERATE:  # Ollama sends an empty chunk for each tag around the thinking.
        theirs = [x for x in theirs if x["response"] or "thinking" in x or x["done"]]
    assert ours == theirs


@streaming_or_not
@pytest.mark.parametrize(
    ("api", "settings"),
    [
        (CHAT, {"think": False}),
        (CHAT, {"options": {"stop": [" done"]}, "keep_alive": "9m", "future": 1}),
        (CHAT, {"logprobs": True}),
        (GENERATE, {"think": False, "system": "Be brief."}),
        (COMPLETIONS, {"reasoning_effort": "none"}),
        (COMPLETIONS, {"stream_options": {"include_usage": True}, "stop": " done"}),
        (RESPONSES, {"reasoning": {"effort": "low"}, "instructions": "Be brief.", "top_p": 0.5}),
        (RESPONSES, {"text": {"format": {"type": "text"}}, "truncation": "auto"}),
        (MESSAGES, {"thinking": {"type": "enabled", "budget_tokens": 99}}),
        (MESSAGES, {"thinking": {"type": "disabled"}, "stop_sequences": [" done"]}),
    ],
)
def test_settings(both, model, api, stream, settings):
    ours, theirs = both(api, request(api, model, "@think", stream) | settings)
    assert ours == theirs


@streaming_or_not
@pytest.mark.parametrize("api", CHAT_APIS)
@pytest.mark.parametrize("text", ["@call", "@thinkcall", "@two", "Hi"])
def test_client_tools(both, model, api, stream, text):
    ours, theirs = both(api, request(api, model, text, stream) | {"tools": client_tools(api)})
    if api == RESPONSES and text in ("@call", "@two"):
        # Ollama loses the text before a call, and gives several streamed items one index.
        ours, theirs = (x[-1].get("response", x[-1]) for x in (ours, theirs))
        if text == "@call":
            assert ours["output"].pop(0)["content"][0]["text"] == "Let me check."
    assert ours == theirs


@streaming_or_not
@pytest.mark.parametrize("api", [*CHAT_APIS, GENERATE])
@pytest.mark.parametrize("fault", [{"model": "absent"}, {"model": 7}, {"stream": "yes"}], ids=str)
def test_refused_requests(both, model, api, stream, fault):
    ours, theirs = both(api, request(api, model, "Hi", stream) | fault)
    assert "error" in ours[0]
    assert ours == theirs


@pytest.mark.parametrize("api", [*CHAT_APIS, GENERATE])
@pytest.mark.parametrize("body", ["", "{", "[]", '{"model": "absent"}'])
def test_malformed_bodies(both, api, body):
    ours, theirs = both(api, body)
    assert ours == theirs


@pytest.mark.parametrize(
    ("api", "settings"),
    [
        (CHAT, {"think": True}),
        (CHAT, {"think": "hard"}),
        (CHAT, {"options": {"seed": "x"}}),
        (COMPLETIONS, {"reasoning_effort": "low"}),
        (RESPONSES, {"reasoning": {"effort": "low"}}),
        (MESSAGES, {"thinking": {"type": "enabled"}}),
    ],
)
def test_settings_that_a_model_without_thinking_cannot_take(both, ollama, api, settings):
    template = "{{ .Tools }}{{ range .Messages }}{{ .Content }}{{ end }}"
    ours, theirs = both(api, request(api, ollama.model(template=template), "Hi", False) | settings)
    assert ours == theirs


@pytest.mark.parametrize("api", CHAT_APIS)
def test_lenient_reading(both, model, api):
    body = {key.upper(): value for key, value in request(api, model, "Hi", False).items()}
    text = json.dumps({"model": "absent", "tools": None} | body).replace('"role"', '"Role"')
    ours, theirs = both(api, text + " trailing")
    assert not ours[0].get("error")
    assert ours == theirs


def conversation_with_image(api):
    url = f"data:image/png;base64,{PIXEL}"
    source = {"type": "base64", "media_type": "image/png", "data": PIXEL}
    text = {"type": "input_text" if api == RESPONSES else "text", "text": "See"}
    question = {
        CHAT: {"content": "See", "images": [PIXEL]},
        COMPLETIONS: {"content": [{"type": "image_url", "image_url": {"url": url}}, text]},
        RESPONSES: {"content": [{"type": "input_image", "image_url": url}, text]},
        MESSAGES: {"content": [{"type": "image", "source": source}, text]},
    }[api]
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    return {"input" if api == RESPONSES else "messages": [*history, {"role": "user", **question}]}


@streaming_or_not
@pytest.mark.parametrize("api", CHAT_APIS)
def test_images(both, model, api, stream):
    ours, theirs = both(api, request(api, model, "", stream) | conversation_with_image(api))
    assert ours == theirs


@pytest.mark.parametrize("api", [CHAT, COMPLETIONS])
def test_the_prompt_is_the_one_ollama_would_render(daemon, ollama, model, api):
    body = request(api, model, "", False) | conversation_with_image(api)
    body |= {"_debug_render_only": True, "tool_choice": "none"}
    ours, theirs = (x.http.post(api, json=body).json()["_debug_info"] for x in (daemon, ollama))
    assert ours == theirs
    assert ours["image_count"] == 1
