#include "mcp/session.h"

#include <gmock/gmock.h>

#include "tests/support/run.h"

namespace mcpd::mcp {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// A session whose server is played by the test.
class Line {
 public:
  struct Call {
    std::string outcome;
    std::string refused_input;
    std::vector<std::string> progress;
    Job job;
  };

  explicit Line(const Executor& executor)
      : executor_(executor),
        session_(
            executor, Wire::stdio,
            [this](Receiver& given) {
              receiver = &given;
              return std::make_unique<Recorder>(sent);
            },
            {}, [] {}) {}

  // Calls get the ids 1, 2 and so on.
  Task<Call*> call() {
    Call& call = calls_.emplace_back();
    const size_t count = sent.size() + 1;
    call.job = Job(executor_, make(call));
    co_await until_sent(count);
    co_return &call;
  }

  void say(std::string_view text) const {
    for (auto& message : parse_messages(text)) receiver->on_message(std::move(message));
  }

  Task<> until_sent(size_t count) const {
    while (sent.size() < count) co_await sleep_for({});
  }

  Task<> close() {
    co_await session_.close();
    for (Call& call : calls_) co_await call.job.join();
  }

  std::vector<std::string> sent;
  Receiver* receiver = nullptr;

 private:
  struct Recorder final : Transport {
    explicit Recorder(std::vector<std::string>& into) : sent(into) {}
    Task<> run() override { return forever(); }
    Task<> close() override { co_return; }
    Task<std::optional<Fault>> send(const json::object& message, http::Headers) override {
      sent.push_back(to_json(message));
      co_return std::nullopt;
    }

    std::vector<std::string>& sent;
  };

  Task<> make(Call& call) {
    const auto note = [&](const Progress& progress) { call.progress.push_back(progress.message); };
    try {
      const Answer answer = co_await session_.request(
          {.method = "tools/call", .on_progress = note, .refused_input = &call.refused_input});
      call.outcome = answer ? to_json(*answer) : answer.error().message;
    } catch (const Error& error) {
      call.outcome = error.what();
    }
  }

  Executor executor_;
  Session session_;
  std::deque<Call> calls_;
};

Task<> with_line(Task<> (*scene)(Line&)) {
  Line line(co_await asio::this_coro::executor);
  co_await scene(line);
  co_await line.close();
}

TEST(Session, AnswersAndProgressFindTheirCallsInAnyOrderAndInBatches) {
  testing::run(with_line([](Line& line) -> Task<> {
    const auto* first = co_await line.call();
    const auto* second = co_await line.call();
    const auto* third = co_await line.call();
    line.say(
        R"([{"method": "notifications/progress", "params": {"progressToken": 2, "message": "half"}},
                 {"id": 2, "error": {"code": 1, "message": "no"}}, {"id": 99, "result": {}},
                 {"id": 1, "result": {"n": 1}}, {"id": 1, "result": {"n": "again"}}])");
    co_await line.close();
    EXPECT_EQ(first->outcome, R"({"n":1})");
    EXPECT_EQ(second->outcome, "no");
    EXPECT_EQ(third->outcome, "it was stopped");
    EXPECT_THAT(first->progress, ElementsAre());
    EXPECT_THAT(second->progress, ElementsAre("half"));
  }));
}

TEST(Session, AnswersPingsAndRefusesWhatItDidNotDeclare) {
  testing::run(with_line([](Line& line) -> Task<> {
    line.say(R"([{"id": 0, "method": "ping"}, {"id": "b", "method": "sampling/createMessage"}])");
    co_await line.until_sent(2);
    EXPECT_THAT(line.sent, ElementsAre(R"({"jsonrpc":"2.0","id":0,"result":{}})",
                                       AllOf(HasSubstr(R"("id":"b")"), HasSubstr("-32601"))));
  }));
}

TEST(Session, AnOversizedAnswerFailsOnlyTheCallThatIsLeftOver) {
  testing::run(with_line([](Line& line) -> Task<> {
    const auto* culprit = co_await line.call();
    const auto* bystander = co_await line.call();
    line.receiver->on_oversized(R"({"result": {"content)");
    const auto* later = co_await line.call();
    line.say(R"([{"id": 2, "result": {}}, {"id": 3, "result": {}}])");
    co_await line.close();
    EXPECT_THAT(culprit->outcome, HasSubstr("over the limit"));
    EXPECT_EQ(bystander->outcome, "{}");
    EXPECT_EQ(later->outcome, "{}");
  }));
}

TEST(Session, AQuestionIsQuotedOnlyIfItsCallIsCertain) {
  testing::run(with_line([](Line& line) -> Task<> {
    const auto* first = co_await line.call();
    line.say(R"({"id": 1, "method": "elicitation/create", "params": {"message": "Which city?"}})");
    EXPECT_THAT(first->refused_input, HasSubstr("Which city?"));
    co_await line.until_sent(2);
    const auto* second = co_await line.call();
    line.say(R"({"id": 2, "method": "elicitation/create", "params": {"message": "Which bank?"}})");
    EXPECT_THAT(second->refused_input, AllOf(HasSubstr("declined"), Not(HasSubstr("bank"))));
  }));
}

}  // namespace
}  // namespace mcpd::mcp
