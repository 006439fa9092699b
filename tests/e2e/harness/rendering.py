"""Reads what real Ollama makes of a chat, for a model with the scripted model's template."""

import json


def render(http, body):
    """The prompt that Ollama would give the model."""
    reply = http.post("/api/chat", json={**body, "stream": False, "_debug_render_only": True})
    assert reply.status_code == 200, reply.text
    return reply.json()["_debug_info"]["rendered_template"]


def rendered_parameters(prompt):
    """The `parameters` of each tool in a prompt, by the tool's name."""
    lines = prompt.removeprefix("<|tools|>").splitlines()
    tools = [json.loads(line) for line in lines if line.startswith('{"type":"function"')]
    return {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}


def untyped(schema, path):
    """The paths in a schema, at any depth, that have no type."""
    inner = [*(schema.get("properties") or {}).items(), *enumerate(schema.get("anyOf", []))]
    inner += [("items", schema["items"])] if "items" in schema else []
    found = [] if schema.get("type") else [path]
    return found + [each for key, value in inner for each in untyped(value, f"{path}.{key}")]
