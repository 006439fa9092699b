#pragma once

#include "proxy/dialects/dialect.h"

// What the encoders share.
namespace mcpd::dialects {

// Every delta of a reply that does not stream.
struct WholeReply {
  std::string content;
  std::string thinking;
  json::array tool_calls;
  json::array logprobs;
};

// Passes deltas on if the request streams, and gathers them if not.
class ReplyEncoder : public Encoder {
 public:
  explicit ReplyEncoder(bool stream) : stream_(stream) {}

  std::string_view content_type() const override;
  void start(std::string_view model) final { model_ = model; }
  void delta(const loop::Delta& delta, std::string& out) final;
  void finish(const loop::Finish& finish, std::string& out) final;

 protected:
  virtual void stream_delta(const loop::Delta& delta, std::string& out) = 0;
  virtual void stream_finish(const loop::Finish& finish, std::string& out) = 0;
  virtual void write_whole(const WholeReply& reply, const loop::Finish& finish,
                           std::string& out) = 0;

  bool streams() const { return stream_; }
  const std::string& model() const { return model_; }
  bool has_called_tools() const { return has_called_tools_; }

 private:
  bool stream_;
  std::string model_;
  bool has_called_tools_ = false;
  WholeReply whole_;
};

struct Usage {
  explicit Usage(const loop::Finish& finish);

  int64_t input;
  int64_t output;
};

// Empty for null.
const json::array& items_of(const json::array* array);

// Appends `,"key":value` to an object that is being written.
void append_member(std::string& out, std::string_view key, std::string_view text);
void append_member(std::string& out, std::string_view key, const json::array& array);
void append_member(std::string& out, std::string_view key, size_t number);
// Appends `members` and the closing brace to such an object.
void close_object(std::string& out, const json::object& members);

// A server-sent event whose data is such an object, with the event's name as its "type".
void open_event(std::string& out, std::string_view type);
void close_event(std::string& out, const json::object& members);

// `object` with "mcp_approval", if the reply is a question.
json::object with_approval(json::object object, const loop::Finish& finish);

std::string new_id(std::string_view prefix);
int64_t unix_time();

}  // namespace mcpd::dialects
