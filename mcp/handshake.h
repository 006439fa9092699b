#pragma once

#include "mcp/protocol.h"

namespace mcpd::mcp {

enum class Wire { stdio, http, sse };

// What an earlier handshake found out, which saves the next one its detours.
struct Acquaintance {
  Wire wire = Wire::stdio;
  bool legacy = false;
};

struct Agreement {
  std::string version;
  json::object capabilities;
  std::string instructions;
};

// Finds out which revision and which transport a server speaks. It does no I/O: the caller takes
// each step and reports what came of it.
class Handshake {
 public:
  enum class Step {
    glance,      // send server/discover, and report silence soon
    discover,    // send server/discover, and wait
    initialize,  // send initialize
    reconnect,   // open a new connection over `wire()`
    agreed,
    failed,
  };

  explicit Handshake(Acquaintance known) : known_(known) {}

  Step on_connected();
  Step on_answer(const Answer& answer);
  Step on_silence();
  // The server died, or the connection broke.
  Step on_loss(std::string_view reason);

  Wire wire() const { return known_.wire; }
  const Acquaintance& acquaintance() const { return known_; }
  const Agreement& agreement() const { return agreement_; }
  const std::string& failure() const { return failure_; }

 private:
  Step on_discovered(const Answer& answer);
  Step on_initialized(const Answer& answer);
  Step ask(Step step);
  Step agree(std::string_view version, JsonView result);
  Step fail(std::string reason);

  Acquaintance known_;
  Agreement agreement_;
  std::string failure_;
  Step asked_ = Step::glance;
  bool probed_ = false;  // on this connection
  bool probe_refused_ = false;
  bool probe_repeated_ = false;
  std::string refusal_;  // of `initialize`
};

}  // namespace mcpd::mcp
