"""What a daemon offers, and what real Ollama makes of it with the scripted model's template."""

import json

from .processes import wait_for


def offered(daemon):
    """The name that a model sees for each (server, tool), once all servers are ready."""

    def is_ready():
        servers = daemon.http.get("/mcpd/status").json()["servers"]
        return all(server["state"] == "ready" for server in servers)

    wait_for(is_ready, "the servers")
    tools = daemon.http.get("/mcpd/tools").json()["tools"]
    return {(tool["server"], tool["name"]): tool["offered_as"] for tool in tools}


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
