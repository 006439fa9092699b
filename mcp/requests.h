#pragma once

#include "mcp/catalog.h"
#include "mcp/session.h"

// What we ask of a server after the handshake. Each throws as `Session::request` does.
namespace mcpd::mcp {

// Fails if the server refuses to list the tools that it says it has.
Task<Result<Catalog>> fetch_catalog(Session& session, const Agreement& agreement);

// Keeps a modern server announcing changes to its catalog. Ends only by cancellation.
Task<> subscribe(Session& session, const Agreement& agreement);

// Does what `request` means, in as many messages as that takes: follows the pages of a list,
// answers requests for input, and stands in for the resource tools of `catalog`.
Task<Answer> perform(Session& session, const Catalog& catalog, Request request);

}  // namespace mcpd::mcp
