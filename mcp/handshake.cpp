#include "mcp/handshake.h"

#include <algorithm>

namespace mcpd::mcp {
namespace {

using Step = Handshake::Step;

bool lists(JsonView versions, std::string_view wanted) {
  return std::ranges::any_of(versions.array(),
                             [&](JsonView version) { return version.text() == wanted; });
}

bool lists_legacy(JsonView versions) {
  return std::ranges::any_of(legacy_versions, [&](auto known) { return lists(versions, known); });
}

std::string no_shared_version(JsonView versions) {
  return fmt::format("it speaks only MCP revisions that this program does not know: {}",
                     excerpt(to_json(versions.value())));
}

bool suggests_sse(const Fault& fault) {
  return fault.http_status == 400 || fault.http_status == 404 || fault.http_status == 405;
}

}  // namespace

Step Handshake::on_connected() {
  probed_ = false;
  if (known_.legacy) return ask(Step::initialize);
  // An HTTP server always answers something.
  return ask(known_.wire == Wire::stdio ? Step::glance : Step::discover);
}

Step Handshake::on_answer(const Answer& answer) {
  return asked_ == Step::initialize ? on_initialized(answer) : on_discovered(answer);
}

// Either an old server that ignores what it does not know, or a slow one. A slow modern one will
// refuse `initialize`, and is then asked again.
Step Handshake::on_silence() { return ask(Step::initialize); }

Step Handshake::on_loss(std::string_view reason) {
  if (known_.wire == Wire::sse && !refusal_.empty()) {
    return fail(fmt::format("{}; tried as HTTP+SSE, {}", refusal_, reason));
  }
  if (!probed_ || known_.legacy) return fail(std::string(reason));
  // Some old servers die of the probe.
  known_.legacy = true;
  return Step::reconnect;
}

Step Handshake::on_discovered(const Answer& answer) {
  const bool wrong_version = !answer && answer.error().code == Fault::unsupported_version;
  const JsonView versions = answer          ? JsonView(*answer)["supportedVersions"]
                            : wrong_version ? JsonView(answer.error().data)["supported"]
                                            : JsonView();
  if (lists(versions, modern_version)) {
    if (answer) return agree(modern_version, *answer);
    if (!std::exchange(probe_repeated_, true)) return ask(Step::discover);
    return fail(answer.error().message);
  }
  if (versions && !lists_legacy(versions)) return fail(no_shared_version(versions));
  if (!answer && (answer.error().code == Fault::header_mismatch ||
                  answer.error().code == Fault::missing_capability)) {
    return fail(answer.error().message);
  }
  probe_refused_ = true;
  return refusal_.empty() ? ask(Step::initialize) : fail(refusal_);
}

Step Handshake::on_initialized(const Answer& answer) {
  if (answer) {
    const JsonView version = JsonView(*answer)["protocolVersion"];
    if (std::ranges::find(legacy_versions, version.text()) == legacy_versions.end()) {
      return fail(no_shared_version(version));
    }
    return agree(version.text(), *answer);
  }
  refusal_ = fmt::format("it refused to start a session: {}", answer.error().message);
  if (!probe_refused_) return ask(Step::discover);
  if (known_.wire != Wire::http || !suggests_sse(answer.error())) return fail(refusal_);
  known_ = {.wire = Wire::sse, .legacy = true};
  return Step::reconnect;
}

Step Handshake::ask(Step step) {
  probed_ = probed_ || step != Step::initialize;
  return asked_ = step;
}

Step Handshake::agree(std::string_view version, JsonView result) {
  known_.legacy = version != modern_version;
  agreement_ = {.version = std::string(version),
                .capabilities = result["capabilities"].object(),
                .instructions = result["instructions"].string()};
  return Step::agreed;
}

Step Handshake::fail(std::string reason) {
  failure_ = std::move(reason);
  // Another server may be at that address by the next attempt.
  if (known_.wire != Wire::stdio) known_ = {.wire = Wire::http};
  return Step::failed;
}

}  // namespace mcpd::mcp
