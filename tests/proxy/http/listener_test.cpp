// Connections over real sockets, with limits small enough to reach and a fast tick.
#include "proxy/http/listener.h"

#include <gmock/gmock.h>

#include "proxy/http/rejection.h"
#include "tests/support/run.h"

namespace mcpd::proxy {
namespace {

using namespace std::chrono_literals;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr int never = 1'000'000;

class Client {
 public:
  explicit Client(std::unique_ptr<Stream> stream) : stream_(std::move(stream)) {}

  Task<> send(std::string_view bytes) { co_await stream_->write(std::span(&bytes, 1)); }
  void hang_up() { stream_.reset(); }

  // What arrives until it holds `text`, or without one until the connection closes.
  Task<std::string> receive(std::string_view text = {}) {
    std::string received;
    std::array<char, 4096> buffer{};
    while (text.empty() || !received.contains(text)) {
      const size_t size = co_await stream_->read_some(buffer);
      if (size == 0) break;
      received.append(buffer.data(), size);
    }
    co_return received;
  }

 private:
  std::unique_ptr<Stream> stream_;
};

// Echoes bodies. The targets /wait, /cut, /flood and /silent do as they are named.
class Connections : public ::testing::Test {
 public:
  Limits limits{.tick = 2ms,
                .idle_ticks = never,
                .head_ticks = never,
                .body_ticks = never,
                .write_ticks = never,
                .linger_ticks = never};
  std::optional<Listener> listener;

  void play(Task<> (*scenario)(Connections&)) { testing::run(listen_during(scenario)); }

  Task<Client> open(std::string_view first_bytes) {
    Client client(co_await connect(
        {.host = "127.0.0.1", .port = std::to_string(listener->endpoint().port())}));
    co_await client.send(first_bytes);
    co_return client;
  }

  Task<std::string> exchange(std::string_view bytes) {
    Client client = co_await open(bytes);
    co_return co_await client.receive();
  }

  Task<> until_connections(size_t count) {
    while (listener->connections() != count) co_await sleep_for(1ms);
  }

 private:
  Task<> listen_during(Task<> (*scenario)(Connections&)) {
    listener.emplace(co_await asio::this_coro::executor, config::Listen{.port = 0}, limits, serve);
    EXPECT_TRUE(co_await within(60s, scenario(*this)));
    co_await listener->stop(0s);
    listener.reset();
  }

  static Task<> serve(Connection& client) {
    do {
      try {
        if (!co_await client.next_request()) co_return;
        co_await answer(client);
      } catch (const Rejection& rejection) {
        client.reply().whole(rejection.status, {}, client.request().target);
      }
    } while (co_await client.end_request());
  }

  static Task<> answer(Connection& client) {
    const std::string body = co_await client.read_body();
    const std::string& target = client.request().target;
    client.reply().begin(200, {});
    client.reply().append(body);
    co_await client.flush();
    if (target == "/silent") {
      client.on_silence([&client] {
        client.reply().append("still here");
        client.try_flush();
      });
    }
    if (target == "/wait" || target == "/silent") co_await forever();
    while (target == "/flood") {
      client.reply().append(std::string(65536, 'x'));
      co_await client.flush();
    }
    if (target != "/cut") client.reply().end();
  }
};

TEST_F(Connections, ServeRequestsInTurnHoweverTheyArrive) {
  play([](Connections& test) -> Task<> {
    Client client = co_await test.open("POST / HTTP/1.1\r\nContent-Length: 3\r\n\r\none");
    EXPECT_THAT(co_await client.receive(http::last_chunk), EndsWith("\r\n3\r\none\r\n0\r\n\r\n"));
    const std::string_view pipelined =
        "\r\nPOST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nt\r\n2\r\nwo\r\n0\r\n\r\n"
        "POST / HTTP/1.1\r\nConnection: close\r\nContent-Length: 5\r\n\r\nthree";
    for (const size_t piece : {size_t{1}, pipelined.size()}) {
      for (size_t at = 0; at < pipelined.size(); at += piece) {
        co_await client.send(pipelined.substr(at, piece));
      }
      EXPECT_THAT(co_await client.receive(), AllOf(HasSubstr("\r\ntwo\r\n"), HasSubstr("three")));
      client = co_await test.open("");
    }
  });
}

TEST_F(Connections, FrameTheReplyToSuitTheRequest) {
  play([](Connections& test) -> Task<> {
    EXPECT_THAT(co_await test.exchange("POST / HTTP/1.0\r\nContent-Length: 2\r\n\r\nhi"),
                EndsWith("Connection: close\r\n\r\nhi"));
    EXPECT_THAT(co_await test.exchange(
                    "HEAD / HTTP/1.1\r\nConnection: close\r\nContent-Length: 2\r\n\r\nhi"),
                EndsWith("close\r\n\r\n"));
  });
}

TEST_F(Connections, LeaveAnUnfinishedReplyLookingCut) {
  play([](Connections& test) -> Task<> {
    EXPECT_THAT(co_await test.exchange("POST /cut HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi"),
                EndsWith("2\r\nhi\r\n"));
    EXPECT_THROW(co_await test.exchange("GET /cut HTTP/1.0\r\n\r\n"), Error);
  });
}

TEST_F(Connections, AskForTheBodyOnlyIfTheyWantIt) {
  limits.body_bytes = 2;
  play([](Connections& test) -> Task<> {
    Client client =
        co_await test.open("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    EXPECT_EQ(co_await client.receive("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
    co_await client.send("hi");
    EXPECT_THAT(co_await client.receive(http::last_chunk), HasSubstr("\r\nhi\r\n"));
    co_await client.send("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 3\r\n\r\n");
    EXPECT_THAT(co_await client.receive(), StartsWith("HTTP/1.1 413 "));
  });
}

TEST_F(Connections, RefuseWhatIsNotHttp) {
  play([](Connections& test) -> Task<> {
    for (const char* bytes :
         {"hello\r\n\r\n", "POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n",
          "POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
          "POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n",
          "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n"}) {
      EXPECT_THAT(co_await test.exchange(bytes), StartsWith("HTTP/1.1 400 ")) << bytes;
    }
    EXPECT_THAT(co_await test.exchange("GET /here HTTP/1.1\r\nA: " + std::string(1 << 20, 'a')),
                AllOf(StartsWith("HTTP/1.1 431 "), EndsWith("/here")));
  });
}

TEST_F(Connections, ShareABoundOnHeldBodies) {
  limits.all_bodies_bytes = 5;
  play([](Connections& test) -> Task<> {
    const std::string_view another = "POST / HTTP/1.0\r\nContent-Length: 3\r\n\r\ntwo";
    Client holder = co_await test.open("POST /wait HTTP/1.1\r\nContent-Length: 3\r\n\r\none");
    co_await holder.receive("one");
    EXPECT_THAT(co_await test.exchange(another), StartsWith("HTTP/1.1 503 "));
    holder.hang_up();
    co_await test.until_connections(0);
    EXPECT_THAT(co_await test.exchange(another), EndsWith("two"));
  });
}

TEST_F(Connections, EndWhenTheClientHangsUpEvenAfterStrayBytes) {
  play([](Connections& test) -> Task<> {
    Client client = co_await test.open("GET /wait HTTP/1.1\r\n\r\n");
    co_await client.receive("\r\n\r\n");
    co_await client.send("\r\n");
    client.hang_up();
    co_await test.until_connections(0);
  });
}

TEST_F(Connections, RunOutOfPatienceWithTheClientButNotWithTheAnswer) {
  limits.idle_ticks = limits.head_ticks = limits.body_ticks = 20;
  limits.write_ticks = limits.linger_ticks = 20;
  play([](Connections& test) -> Task<> {
    Client waiting = co_await test.open("GET /wait HTTP/1.1\r\n\r\n");
    for (const char* bytes : {"", "GET / HT", "POST / HTTP/1.1\r\nContent-Length: 2\r\n\r\nh"}) {
      EXPECT_EQ(co_await test.exchange(bytes), "") << bytes;
    }
    for (const char* bytes : {"GET /flood HTTP/1.1\r\n\r\n", "refused\r\n\r\n"}) {
      Client deaf = co_await test.open(bytes);
      co_await deaf.receive("HTTP");
      co_await test.until_connections(1);
    }
    co_await sleep_for(100ms);
    EXPECT_EQ(test.listener->connections(), 1);
  });
}

TEST_F(Connections, KeepSpeakingIntoASilence) {
  play([](Connections& test) -> Task<> {
    Client client = co_await test.open("GET /silent HTTP/1.1\r\n\r\n");
    for (int i = 0; i < 2; ++i) EXPECT_THAT(co_await client.receive("here"), HasSubstr("still"));
  });
}

TEST_F(Connections, PastTheLimitAreRefusedUnlessAnIdleOneCanGo) {
  limits.connections = 1;
  play([](Connections& test) -> Task<> {
    Client busy = co_await test.open("GET /wait HTTP/1.1\r\n\r\n");
    co_await busy.receive("\r\n\r\n");
    EXPECT_THAT(co_await test.exchange("GET / HTTP/1.0\r\n\r\n"), StartsWith("HTTP/1.1 503 "));
    busy.hang_up();
    co_await test.until_connections(0);

    Client slow = co_await test.open("GET / HT");
    while ((co_await test.exchange("GET / HTTP/1.0\r\n\r\n")).starts_with("HTTP/1.1 503 ")) {
    }
    EXPECT_EQ(co_await slow.receive(), "");
  });
}

Task<> send_then_expect_reply(Client& client) {
  co_await client.send("hi");
  EXPECT_THAT(co_await client.receive(), EndsWith("hi\r\n0\r\n\r\n"));
}

TEST_F(Connections, FinishTheirRequestWhenTheListenerStops) {
  play([](Connections& test) -> Task<> {
    Client idle = co_await test.open("");
    Client busy =
        co_await test.open("POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n");
    co_await busy.receive("Continue\r\n\r\n");
    std::vector<Task<>> tasks;
    tasks.push_back(test.listener->stop(1h));
    tasks.push_back(send_then_expect_reply(busy));
    co_await all(std::move(tasks));
    EXPECT_EQ(co_await idle.receive(), "");
  });
}

}  // namespace
}  // namespace mcpd::proxy
