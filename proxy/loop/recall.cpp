#include "proxy/loop/recall.h"

namespace mcpd::loop {
namespace {

using approval::Answer;

class Restorer {
 public:
  Restorer(Conversation& conversation, Found found)
      : visible_(conversation.messages()), found_(std::move(found)), used_(visible_.size()) {
    recalled_.servers = std::move(found_.servers);
  }

  Recalled restore() && {
    for (size_t index = 0; index < visible_.size(); ++index) {
      if (used_[index]) continue;
      if (!visible_[index].reference.empty()) {
        restore_question(index);
      } else if (const auto record = found_.records.find(index); record != found_.records.end()) {
        restore_reply(index, record->second);
      } else {
        keep(index);
      }
    }
    return std::move(recalled_);
  }

 private:
  size_t next_visible(size_t index) const {
    ++index;
    while (index < visible_.size() && visible_[index].role() == "system") ++index;
    return index;
  }

  bool has_role(size_t index, std::string_view role) const {
    return index < visible_.size() && visible_[index].role() == role;
  }

  void keep(size_t index) {
    used_[index] = true;
    recalled_.messages.push_back({.object = std::move(visible_[index].object)});
  }

  void add(json::object message) {
    recalled_.messages.push_back({.object = std::move(message), .restored = true});
  }

  void note(const Record& record) {
    recalled_.servers.insert(record.servers.begin(), record.servers.end());
    if (!record.selection.empty()) recalled_.selection = record.selection;
  }

  void restore_reply(size_t index, Record& record) {
    note(record);
    if (record.messages.empty()) return keep(index);
    for (json::value& message : record.messages) {
      if (JsonView(message)["content"]) {
        add(std::move(message.get_object()));
      } else {
        keep_client_result(index, JsonView(message)["tool_call_id"].text());
      }
    }
  }

  // Templates match results to calls by position, so the client's go between ours. Not every
  // client sends ids back.
  void keep_client_result(size_t reply, std::string_view id) {
    std::optional<size_t> chosen;
    for (size_t index = reply + 1; has_role(index, "tool") || is_used(index); ++index) {
      if (used_[index]) continue;
      if (!chosen || JsonView(visible_[index].object)["tool_call_id"].text() == id) chosen = index;
    }
    if (chosen) return keep(*chosen);
    add({{"role", "tool"}, {"content", "No result was returned."}, {"tool_call_id", id}});
  }

  bool is_used(size_t index) const { return index < used_.size() && used_[index]; }

  Answer answer_at(size_t index) const {
    if (!has_role(index, "user") || !JsonView(visible_[index].object)["images"].array().empty()) {
      return Answer::other;
    }
    return approval::read_answer(visible_[index].content());
  }

  void restore_question(size_t index) {
    const auto stored = found_.questions.find(index);
    Question* question = stored == found_.questions.end() ? nullptr : &stored->second;
    const size_t next = next_visible(index);
    const size_t after_next = next_visible(next);
    const bool is_current = next < visible_.size() && after_next >= visible_.size();
    const Answer answer = answer_at(next);
    if (question) note(question->record);
    if (answer != Answer::other) used_[next] = true;

    if (answer != Answer::other && is_current) {
      recalled_.answer = answer;
      if (question) recalled_.question = std::move(*question);
      return;
    }
    if (!question) return keep_words_before_question(index);
    if (answer == Answer::always) grant(*question);
    // What was stored for the reply to an answer has the whole turn.
    if (answer != Answer::other &&
        (found_.records.contains(after_next) || found_.questions.contains(after_next))) {
      return;
    }
    close(*question, is_current);
  }

  void keep_words_before_question(size_t index) {
    const std::string before(approval::find_question(visible_[index].content())->before);
    if (before.empty()) return;
    visible_[index].object["content"] = before;
    keep(index);
  }

  // An answer that came too late started nothing, and grants nothing.
  void grant(const Question& question) {
    for (const auto& [position, result] : question.runs) {
      if (position < question.calls.size() && question.calls[position].step == Call::Step::ask) {
        recalled_.granted.insert(question.calls[position].path());
      }
    }
  }

  // Restores a turn that got no further than its question, with what became of each call.
  void close(Question& question, bool is_current) {
    for (json::value& message : question.record.messages) add(std::move(message.get_object()));
    for (size_t position = 0; position < question.calls.size(); ++position) {
      Call& call = question.calls[position];
      if (const auto run = question.runs.find(position); run != question.runs.end()) {
        call.result = result_or_unknown(run->second);
        recalled_.servers.insert(call.server);
      } else if (call.step != Call::Step::nothing) {
        call.refuse("refused", "Not run: the user did not approve it.");
        if (is_current && !call.server.empty()) recalled_.passed_over.push_back(call);
      }
      add(call.to_result_message());
    }
  }

  std::vector<Conversation::Message>& visible_;
  Found found_;
  std::vector<bool> used_;
  Recalled recalled_;
};

}  // namespace

std::vector<Wanted> wanted_for(const Conversation& conversation) {
  std::vector<Wanted> wanted;
  const auto& messages = conversation.messages();
  for (size_t index = messages.size(); index-- > 0;) {
    if (messages[index].role() != "assistant" || !conversation.has_history(index)) continue;
    const std::string& reference = messages[index].reference;
    wanted.push_back(
        {.index = index,
         .reference = reference,
         .key = reference.empty() ? conversation.key_of(index) : conversation.binding(index),
         .key_before = conversation.key_before(index)});
  }
  return wanted;
}

Recalled recall(Conversation& conversation, Found found) {
  return Restorer(conversation, std::move(found)).restore();
}

}  // namespace mcpd::loop
