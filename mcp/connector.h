#pragma once

#include "mcp/output_tail.h"
#include "mcp/session.h"

namespace mcpd::mcp {

// Opens sessions with one server, one after another, by taking the steps of a Handshake.
class Connector {
 public:
  Connector(config::Launch launch, Watcher& watcher, OnInput on_input,
            std::function<void()> on_doubt);

  // Throws Error. However it ends, `disconnect` must follow.
  Task<> connect();
  Task<> disconnect();

  // Null while there is none. Whoever waits on a session holds a share of it.
  const std::shared_ptr<Session>& session() const { return session_; }
  // The latest; empty before the first.
  const Agreement& agreement() const { return agreement_; }
  Wire wire() const { return known_.wire; }
  const OutputTail& output() const { return output_; }

 private:
  Task<> open(Wire wire);
  Task<Handshake::Step> ask(Handshake& handshake, Handshake::Step step);

  config::Launch launch_;
  Watcher& watcher_;
  OnInput on_input_;
  std::function<void()> on_doubt_;
  Acquaintance known_;
  Agreement agreement_;
  OutputTail output_;
  std::shared_ptr<Session> session_;
};

}  // namespace mcpd::mcp
