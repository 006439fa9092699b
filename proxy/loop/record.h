#pragma once

#include <map>
#include <optional>

#include "proxy/loop/call.h"
#include "proxy/tools/offer.h"

// What is stored of a turn. The JSON forms are part of the storage format.
namespace mcpd::loop {

// What stood behind one reply.
struct Record {
  // The messages that the model saw and wrote in its place. Empty if the reply was all there was.
  // Where the client is to supply a call's result, the tool message has no content.
  json::array messages;
  tools::Selection selection;
  // Whose results the chat has held so far.
  Names servers;

  // Equal for two records that tell the model the same.
  std::string fingerprint() const;
};

// A turn that stopped to ask. Its last message holds `calls`, none of which had run.
struct Question {
  std::string reference;
  Record record;
  Calls calls;

  // Filled in when it is read back:
  bool expired = false;
  // The calls that have been started since, by position, with their results if those are known.
  std::map<size_t, std::optional<tools::ResultText>> runs;
};

// What the model is told of a call that was started.
tools::ResultText result_or_unknown(std::optional<tools::ResultText> result);

json::object encode(const tools::ResultText& result);
json::object encode(const Record& record);
json::object encode(const Question& question);
tools::ResultText decode_result(JsonView stored);
Record decode_record(JsonView stored);
Question decode_question(JsonView stored);

}  // namespace mcpd::loop
