// A server on the official TypeScript SDK that speaks only 2026-07-28: over stdio, or over HTTP if
// it is given a port.
const { createServer } = require("node:http");
const { McpServer, createMcpHandler } = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");
const { toNodeHandler } = require("@modelcontextprotocol/node");
const { z } = require("zod");

const says = (text) => ({ content: [{ type: "text", text }] });
let grown = false;
let handler;

function make() {
  const server = new McpServer({ name: "modern", version: "1" });
  const offerLateTool = () => server.registerTool("late", {}, () => says("here"));
  server.registerTool(
    "greet",
    { inputSchema: z.object({ name: z.string().meta({ "x-mcp-header": "Name" }) }) },
    ({ name }) => says(`Hello, ${name}`),
  );
  server.registerTool("grow", {}, () => {
    grown = true;
    if (handler) handler.notify.toolsChanged();
    else offerLateTool();
    return says("grown");
  });
  if (grown) offerLateTool();
  return server;
}

if (process.argv[2]) {
  handler = createMcpHandler(make, { legacy: "reject" });
  createServer(toNodeHandler(handler)).listen(Number(process.argv[2]), "127.0.0.1");
} else {
  serveStdio(make, { legacy: "reject" });
}
