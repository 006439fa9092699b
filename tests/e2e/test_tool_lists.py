"""Tools as a model meets them: odd schemas and real servers in real Ollama, and a small context."""

import json
import re

import pytest

from harness.daemon import server_table
from harness.pool import scripted_table
from harness.scripted_ollama import calls, done, text
from harness.tool_lists import offered, render, rendered_parameters, untyped

NODE = {"type": "object", "properties": {"children": {"items": {"$ref": "#/definitions/node"}}}}
# Ollama would refuse the whole request over each of the first, and lose the types of the rest.
ODD_SCHEMAS = [
    True,
    {"type": ["object", "null"], "properties": []},
    {"properties": {"a": True, "b": {"anyOf": [True, {"type": "string"}]}}},
    {"properties": {"a": {"type": "string", "required": True}}, "required": True},
    {"properties": {"a": {"description": 5, "enum": "x"}, "b": {"type": 7, "Type": {}}}},
    {"properties": {"a": {"properties": {"b": {}}, "required": [1, None]}}},
    {"properties": {"tree": {"$ref": "#/definitions/node"}}, "definitions": {"node": NODE}},
    {"properties": {"a": {"$ref": "https://example.invalid/a"}, "b": {"$ref": "#"}}},
    {"properties": {"a": {"oneOf": [{"const": 1}, {"properties": {"b": {"const": "x"}}}]}}},
    {"properties": {"a": {"allOf": [{"type": "integer"}]}, "b": {"items": [True, {}]}}},
]


@pytest.fixture
def catalog(tmp_path):
    """catalog(name, tools) is the config of a server that offers them and echoes their calls."""

    def table(name, tools, *options):
        file = tmp_path / f"{name}.json"
        file.write_text(json.dumps(tools))
        return scripted_table(name, "--catalog", file, *options)

    return table


def real_servers(notes):
    return (
        server_table("files", "mcp-server-filesystem", notes, allow=["*"])
        + server_table("memory", "mcp-server-memory")
        + server_table("everything", "mcp-server-everything", "stdio")
    )


def declared(body):
    return {tool["function"]["name"] for tool in body["tools"]}


def filler(count):
    schema = {"properties": {"item": {"type": "string", "description": "Which one to work on."}}}
    tool = {"description": "Does a routine chore in the warehouse.", "inputSchema": schema}
    return [{"name": f"chore_{chr(97 + i // 26)}{chr(97 + i % 26)}", **tool} for i in range(count)]


def test_ollama_renders_every_parameter_with_a_type(start_daemon, scripted, ollama, catalog, notes):
    odd = [{"name": f"odd{i}", "inputSchema": schema} for i, schema in enumerate(ODD_SCHEMAS)]
    daemon = start_daemon(scripted, real_servers(notes) + catalog("odd", odd))
    names = set(offered(daemon).values())
    daemon.chat("m", "Hello")

    prompt = render(ollama.http, {**scripted.chats[0], "model": ollama.model()})
    rendered = rendered_parameters(prompt)
    assert set(rendered) == names > {"read_text_file", "create_entities", "get_sum", "odd0"}
    assert [path for name in names for path in untyped(rendered[name], name)] == []
    assert set(rendered["odd2"]["properties"]) == {"a", "b"}
    assert rendered["odd6"]["properties"]["tree"]["type"] == "object"


def test_a_huge_result_leaves_the_question_and_every_name(start_daemon, scripted, ollama, notes):
    (notes / "big.txt").write_text("First line.\n" + "More text.\n" * 200_000)
    # This model spends a token on every byte, so this is as tight as 4,096 is for a real one.
    scripted.context = 12288
    model = ollama.model(parameters={"num_ctx": scripted.context})
    steps = iter([calls(("read_text_file", {"path": str(notes / "big.txt")}))])
    prompts = []

    def script(body):
        prompts.append(render(ollama.http, {**body, "model": model}))
        return [next(steps, text("Done.")), done(prompt_eval_count=len(prompts[-1].encode()))]

    scripted.script = script
    daemon = start_daemon(scripted, real_servers(notes))
    names = set(offered(daemon).values())
    question = "Read the text file that I mean."
    daemon.chat("m", question)

    [_, prompt] = prompts
    assert len(prompt.encode()) < scripted.context
    assert question in prompt and "First line." in prompt and "call read_more" in prompt
    assert names <= set(re.findall(r"\w+", prompt))


def test_the_model_loads_a_tool_from_the_index_and_keeps_it(start_daemon, scripted, catalog):
    kettle = {"name": "boil", "inputSchema": {"properties": {"cups": {"type": "integer"}}}}
    config = catalog("store", [*filler(120), kettle], "--instructions", "Wipe your feet.")
    daemon = start_daemon(scripted, config)
    offered(daemon)
    scripted.context = 4096
    steps = iter([calls(("load_tools", {"names": ["boil"]})), calls(("Boil", {"cups": "2"}))])
    scripted.script = lambda body: [next(steps, text("Done.")), done()]

    history = [{"role": "user", "content": "A chore in the warehouse: tea, please."}]
    history += [daemon.chat("m", history)["message"], {"role": "user", "content": "Once more?"}]
    daemon.chat("m", history)

    first, loaded, called, follow_up = scripted.chats
    assert "boil" not in declared(first) and "boil" in declared(loaded)
    assert re.search(r"Wipe your feet.*load_tools.* boil", first["messages"][0]["content"], re.S)
    assert called["messages"][-1]["content"] == 'boil was called with {"cups": 2}'
    assert loaded["tools"] == called["tools"] == follow_up["tools"]
    assert loaded["messages"][0] == follow_up["messages"][0]


def test_the_model_pages_through_a_result_beside_a_clients_read_more(start_daemon, scripted):
    daemon = start_daemon(scripted, scripted_table("s", "--tools", "big"))
    offered(daemon)
    scripted.context = 4096
    pages = []

    def script(body):
        last = body["messages"][-1]
        if last["role"] != "tool":
            return [calls(("big", {"size": 15_000})), done()]
        page, _, notice = last["content"].partition("\n[Cut here")
        pages.append(page)
        if not notice:
            return [text("Done."), done()]
        name, arguments = re.search(r"call (\w+) with (.*)]", notice).groups()
        return [calls((name, json.loads(arguments))), done()]

    scripted.script = script
    theirs = [{"type": "function", "function": {"name": "read_more"}}]
    assert daemon.chat("m", "Read it all.", tools=theirs)["message"]["content"] == "Done."
    assert len(pages) > 1
    assert "".join(pages) == "".join(f"line {n:05} {'x' * 88}\n" for n in range(150))


@pytest.mark.parametrize("capabilities", [["completion"], ["completion", "tools"]])
def test_a_call_written_as_text_runs(start_daemon, scripted, capabilities):
    daemon = start_daemon(scripted, scripted_table("s", "--tools", "echo"))
    offered(daemon)
    scripted.capabilities = capabilities
    replies = iter(['echo(text="marco")', "Polo."])
    scripted.script = lambda body: [*map(text, next(replies)), done()]

    assert daemon.chat("m", "Call out.")["message"]["content"] == "Polo."
    assert "marco" in scripted.chats[-1]["messages"][-1]["content"]
