#include "proxy/tools/results.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/text.h"

namespace mcpd::tools {
namespace {

constexpr size_t max_images = 4;
constexpr size_t max_label = 500;

// Ollama refuses the whole request over an image that it cannot decode.
bool is_usable_image(std::string_view base64) {
  // The signatures of PNG, JPEG and WebP.
  const bool known =
      base64.starts_with("iVBORw0KGg") || base64.starts_with("/9j/") || base64.starts_with("UklGR");
  const std::string_view digits = base64.substr(0, base64.find_last_not_of('=') + 1);
  return known && base64.size() % 4 == 0 && base64.size() - digits.size() <= 2 &&
         std::ranges::all_of(digits,
                             [](char c) { return is_alphanumeric(c) || c == '+' || c == '/'; });
}

// "[kind: detail, detail]"
std::string label(std::string_view kind, std::initializer_list<std::string_view> details) {
  std::vector<std::string> shown;
  for (const std::string_view detail : details) {
    if (!detail.empty()) shown.push_back(abbreviate(detail, max_label));
  }
  return fmt::format("[{}{}{}]", kind, shown.empty() ? "" : ": ", fmt::join(shown, ", "));
}

class Describer {
 public:
  explicit Describer(bool vision) : vision_(vision) {}

  ResultText describe(const mcp::Reply& reply) {
    const JsonView result = reply.result;
    for (const JsonView block : result["content"].array()) add_block(block);
    if (!has_text_ && result["structuredContent"]) {
      add_text(to_json(result["structuredContent"].value()));
    }
    add_text(reply.problem);

    const bool failed =
        reply.outcome != mcp::Reply::Outcome::answered || result["isError"].boolean();
    std::string text = valid_utf8(fmt::to_string(fmt::join(parts_, "\n")));
    if (text.empty()) text = failed ? "the tool failed without saying why." : "Done. No output.";
    if (failed && !to_lower(text.substr(0, 5)).starts_with("error")) text.insert(0, "Error: ");
    return {std::move(text), std::move(images_), failed};
  }

 private:
  void add_block(JsonView block) {
    const std::string_view type = block["type"].text();
    if (type == "text") {
      add_text(block["text"].text());
    } else if (type == "image" || type == "audio") {
      add_binary(type, block["data"].text(), block["mimeType"].text(), "");
    } else if (type == "resource") {
      add_resource(block["resource"]);
    } else if (type == "resource_link") {
      parts_.push_back(
          label("link", {block["uri"].text(), block["name"].text(), block["description"].text()}));
    } else {
      parts_.push_back(label("content of an unknown kind", {type}));
    }
  }

  void add_text(std::string_view text) {
    if (trim(text).empty()) return;
    parts_.emplace_back(text);
    has_text_ = true;
  }

  void add_resource(JsonView resource) {
    const std::string_view uri = resource["uri"].text();
    if (resource["blob"]) {
      return add_binary("binary resource", resource["blob"].text(), resource["mimeType"].text(),
                        uri);
    }
    parts_.push_back(label("resource", {uri}));
    add_text(resource["text"].text());
  }

  void add_binary(std::string_view kind, std::string_view base64, std::string_view media_type,
                  std::string_view uri) {
    const bool shown = vision_ && images_.size() < max_images && is_usable_image(base64);
    if (shown) images_.emplace_back(base64);
    parts_.push_back(label(kind, {uri, media_type, shown ? "attached" : "not shown"}));
  }

  bool vision_;
  bool has_text_ = false;
  std::vector<std::string> parts_;
  json::array images_;
};

}  // namespace

ResultText describe(const mcp::Reply& reply, bool vision) {
  return Describer(vision).describe(reply);
}

}  // namespace mcpd::tools
