// Changed bytes seldom leave JSON whole, so most mutations here change the tree instead.

#include "tests/fuzz/fuzz.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace mcpd::fuzz {
namespace {

void list_nodes(json::value& value, std::vector<json::value*>& nodes) {
  nodes.push_back(&value);
  if (json::array* items = value.if_array()) {
    for (json::value& item : *items) list_nodes(item, nodes);
  } else if (json::object* members = value.if_object()) {
    for (auto& member : *members) list_nodes(member.value(), nodes);
  }
}

// libFuzzer knows the dictionary, and what the code has compared its input with.
std::string mutated(std::string text) {
  const size_t size = text.size();
  text.resize(size + 64);
  text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
  return text;
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  size_t below(size_t end) { return random_() % end; }

  json::value& any_node(json::value& root) {
    std::vector<json::value*> nodes;
    list_nodes(root, nodes);
    return *nodes[below(nodes.size())];
  }

  void mutate(json::value& root) {
    json::value& node = any_node(root);
    switch (below(8)) {
      case 0:
        node = any_value(root);
        return;
      case 1:
        return wrap(node);
      case 2:
      case 3:
        return shrink(node);
      default:
        return grow(node, any_value(root));
    }
  }

  void grow(json::value& node, json::value more) {
    if (json::array* items = node.if_array()) {
      items->insert(items->begin() + below(items->size() + 1), std::move(more));
    } else if (json::object* members = node.if_object()) {
      (*members)[mutated("")] = std::move(more);
    } else if (node.is_string()) {
      node = mutated(JsonView(node).string());
    } else {
      node = parse_deep(mutated(to_json(node)));
    }
  }

 private:
  json::value any_value(json::value& root) {
    static const json::value edges = parse_deep(
        R"([null, true, false, 0, -1, 0.5, 1e308, 9223372036854775807, -9223372036854775808,
            18446744073709551615, "", [], {}])");
    if (below(2) == 0) return any_node(root);
    return below(2) == 0 ? json::value(mutated("")) : edges.at(below(edges.as_array().size()));
  }

  // Now and then to about the depth that the daemon takes.
  void wrap(json::value& node) {
    for (size_t levels = below(8) == 0 ? max_json_depth - below(12) : 1; levels > 0; --levels) {
      json::array outer;
      outer.push_back(std::move(node));
      node = std::move(outer);
    }
  }

  void shrink(json::value& node) {
    if (json::array* items = node.if_array(); items && !items->empty()) {
      items->erase(items->begin() + below(items->size()));
    } else if (json::object* members = node.if_object(); members && !members->empty()) {
      members->erase(members->begin() + below(members->size()));
    } else {
      node = mutated("");
    }
  }

  std::minstd_rand random_;
};

// Returns 0, for "no mutation", if it does not fit.
size_t write(const json::value& root, uint8_t* out, size_t max_size) {
  const std::string text = to_json(root);
  if (text.size() > max_size) return 0;
  std::ranges::copy(text, out);
  return text.size();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  Mutator mutator(seed);
  json::value root = parse_deep(as_text(data, size));
  if (!root.is_object() || mutator.below(16) == 0) return LLVMFuzzerMutate(data, size, max_size);
  mutator.mutate(root);
  return write(root, data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* other,
                                            size_t other_size, uint8_t* out, size_t max_size,
                                            unsigned seed) {
  Mutator mutator(seed);
  json::value root = parse_deep(as_text(data, size));
  json::value donor = parse_deep(as_text(other, other_size));
  json::value& node = mutator.any_node(root);
  const json::value& graft = mutator.any_node(donor);
  if (node.is_object() && graft.is_object()) {
    node.get_object().insert(graft.get_object().begin(), graft.get_object().end());
  } else if (node.is_array()) {
    mutator.grow(node, graft);
  } else {
    node = graft;
  }
  return write(root, out, max_size);
}

}  // namespace
}  // namespace mcpd::fuzz
