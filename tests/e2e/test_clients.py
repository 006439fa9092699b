"""Real clients hold whole conversations through the daemon, real Ollama and a real server."""

import json
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import anthropic
import ollama as ollama_sdk
import openai
import pexpect
import pytest
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_ollama import ChatOllama

from harness.daemon import server_table
from harness.processes import wait_for
from harness.scripted_model import PARIS, call
from harness.scripted_ollama import done, text

ANSWER = "It is sunny in Paris."
NOTE = "The door code is 4711."
CITY = {"type": "object", "properties": {"city": {"type": "string"}}}
READ = call("read_text_file", path="note.txt")
SCRIPTS = {
    "@read": ["Reading", " it. ", *READ],
    "@write": call("write_file", path="new.txt", content="Buy milk."),
    "@mixed": [*READ, *PARIS],
}


@pytest.fixture(scope="module")
def model(ollama):
    return ollama.model(SCRIPTS)


@pytest.fixture
def daemon(start_daemon, recorder, notes):
    only = ["read_text_file", "write_file"]
    config = server_table("files", "mcp-server-filesystem", notes, only=only)
    instance = start_daemon(recorder, config)
    wait_for(lambda: "server files is ready" in instance.log(), "the filesystem server")
    return instance


def results_seen(recorder):
    """What the model was last given as results of tools."""
    return [m["content"] for m in recorder.chats[-1]["messages"] if m["role"] == "tool"]


class Client:
    """Keeps a chat as an ordinary program does: it sends back whatever its SDK returned.

    After each reply, `question` is its mcp_approval and `calls` are the ids of the client's calls.
    """

    def __init__(self, url, model, stream):
        self.url, self.model, self.stream = url, model, stream
        self.history, self.question, self.calls = [], None, []
        self.stream_began = threading.Event()

    def say(self, words):
        self.history.append({"role": "user", "content": words})
        return self.reply()

    def give_result(self, result):
        self.history.append(self.result(self.calls[0], result))
        return self.reply()


class OllamaChat(Client):
    def reply(self):
        api = ollama_sdk.Client(self.url)
        tool = {"type": "function", "function": {"name": "get_weather", "parameters": CITY}}
        chunks = api.chat(self.model, self.history, tools=[tool], stream=self.stream)
        message = {"role": "assistant", "content": "", "thinking": "", "tool_calls": []}
        for chunk in chunks if self.stream else [chunks]:
            self.stream_began.set()
            message["content"] += chunk.message.content
            message["thinking"] += chunk.message.thinking or ""
            message["tool_calls"] += chunk.message.tool_calls or []
        self.history.append(message)
        # This SDK drops members that it does not know, and the ids of calls.
        self.question = "Approval needed" in message["content"]
        self.calls = [made.function.name for made in message["tool_calls"]]
        return message["content"]

    def result(self, name, result):
        return {"role": "tool", "tool_name": name, "content": result}


class OpenAIChat(Client):
    def reply(self):
        api = openai.OpenAI(base_url=f"{self.url}/v1", api_key="unused").chat.completions
        tool = {"type": "function", "function": {"name": "get_weather", "parameters": CITY}}
        body = {"model": self.model, "messages": self.history, "tools": [tool]}
        if self.stream:
            state = openai.lib.streaming.chat.ChatCompletionStreamState()
            for last in api.create(**body, stream=True):
                self.stream_began.set()
                state.handle_chunk(last)
            message = state.get_final_completion().choices[0].message
        else:
            last = api.create(**body)
            message = last.choices[0].message
        self.history.append(message.to_dict() | {"role": "assistant"})
        self.question = last.model_extra.get("mcp_approval")
        self.calls = [made.id for made in message.tool_calls or []]
        return message.content

    def result(self, call_id, result):
        return {"role": "tool", "tool_call_id": call_id, "content": result}


class OpenAIResponses(Client):
    def reply(self):
        api = openai.OpenAI(base_url=f"{self.url}/v1", api_key="unused").responses
        tool = {"type": "function", "name": "get_weather", "parameters": CITY}
        body = {"model": self.model, "input": self.history, "tools": [tool]}
        if self.stream:
            with api.stream(**body, reasoning={"summary": "auto"}) as events:
                self.stream_began.set()
                response = events.get_final_response()
        else:
            response = api.create(**body)
            assert response.output[0].type != "reasoning"
        self.history += response.output
        self.question = response.model_extra.get("mcp_approval")
        self.calls = [item.call_id for item in response.output if item.type == "function_call"]
        return response.output_text

    def result(self, call_id, result):
        return {"type": "function_call_output", "call_id": call_id, "output": result}


class Anthropic(Client):
    def reply(self):
        api = anthropic.Anthropic(base_url=self.url, api_key="unused").messages
        tool = {"name": "get_weather", "input_schema": CITY}
        body = {"model": self.model, "messages": self.history, "tools": [tool], "max_tokens": 999}
        if self.stream:
            with api.stream(**body, thinking={"type": "enabled", "budget_tokens": 99}) as events:
                self.stream_began.set()
                (last,) = [event for event in events if event.type == "message_delta"]
                message = events.get_final_message()
        else:
            last = message = api.create(**body)
            assert message.content[0].type != "thinking"
        self.history.append({"role": "assistant", "content": message.content})
        self.question = last.model_extra.get("mcp_approval")
        self.calls = [block.id for block in message.content if block.type == "tool_use"]
        return "".join(block.text for block in message.content if block.type == "text")

    def result(self, call_id, result):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": result}
        return {"role": "user", "content": [block]}


SDKS = [OllamaChat, OpenAIChat, OpenAIResponses, Anthropic]


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("sdk", SDKS)
def test_an_sdk_gets_tools_memory_and_approval(daemon, recorder, model, notes, sdk, stream):
    client = sdk(daemon.url, model, stream)
    assert client.say("What is in my note? @read").endswith(ANSWER)
    assert not client.calls
    assert not client.question

    assert "write_file" in client.say("Note this. @write")
    assert client.question
    assert results_seen(recorder) == [NOTE]
    assert not (notes / "new.txt").exists()

    assert client.say("Yes.") == ANSWER
    assert not client.question
    assert (notes / "new.txt").read_text() == "Buy milk."

    client.say("Now both. @mixed")
    assert len(client.calls) == 1
    assert client.give_result("sunny") == ANSWER
    assert results_seen(recorder) == [NOTE, "Successfully wrote to new.txt", NOTE, "sunny"]
    assert not any(message.get("thinking") for message in recorder.chats[-1]["messages"])


@pytest.mark.parametrize("sdk", SDKS)
def test_an_sdk_raises_when_a_stream_fails(start_daemon, scripted, sdk):
    scripted.script = lambda body: [text("Half"), {"error": "the runner died"}]
    with pytest.raises(
        (ollama_sdk.ResponseError, openai.APIError, anthropic.APIError), match="the runner died"
    ):
        sdk(start_daemon(scripted).url, "m", stream=True).say("Hi")
    assert len(scripted.chats) == 1


def test_every_sdk_takes_a_keep_alive(start_daemon, scripted):
    url = start_daemon(scripted).url
    clients = {sdk.__name__: sdk(url, "m", stream=True) for sdk in SDKS}

    def silent_until_kept_alive(body):
        assert clients[body["messages"][-1]["content"]].stream_began.wait(60)
        yield from [text("Late"), done()]

    scripted.script = silent_until_kept_alive
    with ThreadPoolExecutor(len(SDKS)) as threads:
        assert set(threads.map(lambda name: clients[name].say(name), clients)) == {"Late"}


def test_curl_as_people_type_it(daemon, recorder, model):
    body = json.dumps({"model": model, "messages": [{"role": "user", "content": "@read"}]})
    lines = subprocess.check_output(["curl", "-sS", f"{daemon.url}/api/chat", "-d", body])
    chunks = [json.loads(line) for line in lines.splitlines()]
    assert "".join(chunk["message"]["content"] for chunk in chunks).endswith(ANSWER)
    assert [chunk for chunk in chunks if chunk["done"]] == chunks[-1:]
    assert not any("tool_calls" in chunk["message"] for chunk in chunks)
    assert results_seen(recorder) == [NOTE]


def test_ollama_js(daemon, recorder, model):
    program = """
        const { Ollama } = require("ollama");
        const [host, model] = process.argv.slice(1);
        (async () => {
          const ollama = new Ollama({ host });
          const messages = [{ role: "user", content: "What is in my note? @read" }];
          messages.push((await ollama.chat({ model, messages })).message);
          messages.push({ role: "user", content: "Once more. @read" });
          for await (const chunk of await ollama.chat({ model, messages, stream: true })) {
            process.stdout.write(chunk.message.content);
          }
        })();
    """
    printed = subprocess.check_output(["node", "-e", program, daemon.url, model], text=True)
    assert printed.endswith(ANSWER)
    assert results_seen(recorder) == [NOTE, NOTE]


def test_langchain_uses_its_own_tool_beside_ours(daemon, recorder, model, notes):
    @tool
    def get_weather(city: str) -> str:
        """The weather in a city."""
        return f"sunny in {city}"

    chat = ChatOllama(model=model, base_url=daemon.url).bind_tools([get_weather])
    history = [HumanMessage("Both, please. @mixed")]
    history.append(chat.invoke(history))
    (made,) = history[-1].tool_calls
    history.append(get_weather.invoke(made))
    history.append(chat.invoke(history))
    assert history[-1].content == ANSWER
    assert results_seen(recorder) == [NOTE, "sunny in Paris"]

    history.append(HumanMessage("Note this. @write"))
    history.append(chat.invoke(history))
    assert chat.invoke([*history, HumanMessage("yes")]).content == ANSWER
    assert (notes / "new.txt").read_text() == "Buy milk."


@pytest.fixture
def cli_env(daemon, tmp_path):
    return {**os.environ, "HOME": str(tmp_path), "OLLAMA_HOST": daemon.url, "OLLAMA_NO_CLOUD": "1"}


def test_the_ollama_cli_with_a_prompt(cli_env, recorder, model, notes):
    def run(prompt):
        command = ["ollama", "run", model, prompt]
        return subprocess.check_output(command, env=cli_env, stdin=subprocess.DEVNULL, text=True)

    assert ANSWER in run("What is in my note? @read")
    assert results_seen(recorder) == [NOTE]

    assert 'allow = ["write_file"]' in run("Note this. @write")
    assert not (notes / "new.txt").exists()


def test_the_ollama_cli_in_a_terminal(cli_env, recorder, model, notes):
    command = ["run", "--nowordwrap", model]
    with pexpect.spawn("ollama", command, env=cli_env, encoding="utf-8", timeout=120) as terminal:
        for words, expected in [
            ("What is in my note? @read", "Paris"),
            ("Note this. @write", "write_file"),
            ("yes", "Paris"),
        ]:
            terminal.expect("Send a message")
            terminal.send(words + "\r")
            terminal.expect(expected)
        terminal.expect("Send a message")
        terminal.send("/bye\r")
        terminal.expect(pexpect.EOF)
    assert (notes / "new.txt").read_text() == "Buy milk."
    assert results_seen(recorder)[0] == NOTE
