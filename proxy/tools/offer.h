#pragma once

#include <memory>
#include <string>

#include "proxy/tools/plan.h"
#include "proxy/tools/roster.h"
#include "proxy/tools/search.h"

namespace mcpd::tools {

// What a chat was last offered, so that its next turn can begin with the same bytes. Opaque.
using Selection = json::object;

// The tools of one turn: the client's, and those of ours that fit. The same inputs give the same
// bytes, and what is offered changes only when it must.
class Offer {
 public:
  struct Options {
    std::string scope;
    bool without_approval = false;  // leave out the tools that always ask
    json::array client_tools;
    Selection previous;
  };

  Offer(std::shared_ptr<const Toolbox> toolbox, const Options& options);

  // Whether the scope leaves any tool of ours.
  bool has_candidates() const;
  // Whether they are too many to send whole.
  bool needs_ranking(int64_t tokens) const;
  // For the turn's question. Call before `fit` if `needs_ranking`.
  void set_ranking(const Ranking& ranking);

  // Keeps our share (declarations, index and instructions) within `tokens`. May be called again
  // with less or more; the tools are chosen anew only if they must be. With too little none is
  // left.
  void fit(int64_t tokens);
  // Takes up less until the next `fit`, without choosing anew: the index gives way before the
  // tools.
  void squeeze(int64_t tokens);
  // Marks a tool as in use, so that it is the last to go, in this turn and the next.
  void use(const Tool& tool);
  // Declares the tool that pages through a cut result, from now on.
  void add_read_more();
  // Its name, for the Shelf's notices: "read_more" unless the client has a tool of that name.
  const std::string& read_more_name() const { return roster_.read_more().name; }

  // For a call of load_tools: the query to rank first, if it has one.
  std::string query_of(const json::object& arguments) const;
  // Runs that call within the tokens last given to `fit`, and returns its result.
  std::string load(const json::object& arguments, const Ranking& ranking);

  // Elements of Ollama's `tools`, serialised: the client's first. Valid until the offer changes.
  std::vector<std::string_view> declarations() const;
  // The declaration of one tool that `resolve` found, offered in full or not.
  std::string declaration(const Target& target) const;
  // The servers' instructions and the index, for the system text. Often empty.
  std::string notes() const;

  int64_t client_tokens() const;
  // Our share as it stands, and what it would be without the index.
  int64_t tokens() const;
  int64_t tokens_without_index() const;
  // How many of ours are declared in full, load_tools and read_more aside.
  size_t size() const;
  Selection selection() const;

  // Finds any tool in scope, declared or not. Forgives case, punctuation and a server prefix where
  // that is unambiguous. A client's tool keeps its name, and one of ours that clashes is renamed.
  Target resolve(std::string_view name) const;
  // For CallScanner.
  bool has_name_starting(std::string_view prefix) const {
    return roster_.has_name_starting(prefix);
  }
  // The result of a call to an unknown name: says what can be called.
  std::string explain_unknown(std::string_view name) const;

 private:
  int64_t read_more_tokens() const;
  bool is_declared(const Tool& tool) const;
  Tools candidates_among(const Tools& tools) const;
  Tools tools_named(JsonView names) const;
  Tools tools_of_server(std::string_view name) const;
  std::string names_of(const Tools& tools) const;

  Roster roster_;
  Wishes wishes_;
  std::optional<Plan> plan_;
  bool read_more_ = false;
  int64_t limit_ = 0;
  Layout layout_;
};

}  // namespace mcpd::tools
