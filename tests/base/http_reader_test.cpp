#include "base/http_reader.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "tests/support/run.h"

namespace mcpd::http {
namespace {

// Gives its bytes at most `piece` at a time, then closes.
class Playback final : public Stream {
 public:
  Playback(std::string_view bytes, size_t piece) : bytes_(bytes), piece_(piece) {}

  Task<size_t> read_some(std::span<char> buffer) override {
    const size_t size = bytes_.copy(buffer.data(), std::min(buffer.size(), piece_));
    bytes_.remove_prefix(size);
    co_return size;
  }
  Task<> write(std::span<const std::string_view>) override { co_return; }
  bool is_quiet() override { return false; }

 private:
  std::string_view bytes_;
  size_t piece_;
};

Task<> read_responses(Stream& stream, std::string& summary) {
  Reader reader(stream);
  while (const auto head = co_await reader.read_response(false)) {
    summary += fmt::format("{}:{} ", head->status, co_await reader.read_all(1 << 20));
  }
}

std::string responses_in(std::string_view bytes, size_t piece = 4096) {
  Playback stream(bytes, piece);
  std::string summary;
  testing::run(read_responses(stream, summary));
  return summary;
}

constexpr std::string_view chunked =
    "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1;a=b\r\no\r\n2\r\nne\r\n0\r\nA: "
    "b\r\n\r\n";
constexpr std::string_view sized = "HTTP/1.1 404 Not Found\r\nContent-Length: 3\r\n\r\ntwo";

TEST(HttpReader, ReadsEveryFramingInPiecesOfAnySize) {
  const std::string bytes = fmt::format(
      "HTTP/1.1 100 Continue\r\n\r\n{}{}HTTP/1.1 204 \r\n\r\nHTTP/1.0 200 OK\r\n\r\nthree", chunked,
      sized);
  for (size_t piece = 1; piece <= bytes.size(); ++piece) {
    EXPECT_EQ(responses_in(bytes, piece), "200:one 404:two 204: 200:three ") << piece;
  }
}

TEST(HttpReader, NoticesACutAtAnyByte) {
  for (const std::string_view whole : {chunked, sized}) {
    for (size_t size = 1; size < whole.size(); ++size) {
      EXPECT_THROW(responses_in(whole.substr(0, size)), Error) << whole.substr(0, size);
    }
  }
}

TEST(HttpReader, BoundsWhatItHolds) {
  const auto with_header_of = [](size_t size) {
    return "HTTP/1.1 204 \r\nA: " + std::string(size, 'a') + "\r\n\r\n";
  };
  EXPECT_EQ(responses_in(with_header_of(max_head_bytes - 100)), "204: ");
  EXPECT_THROW(responses_in(with_header_of(max_head_bytes)), LimitError);
  EXPECT_THROW(responses_in("HTTP/1.1 200 \r\n\r\n" + std::string(2 << 20, 'a')), LimitError);
  EXPECT_THROW(responses_in("HTTP/1.1 200 \r\nTransfer-Encoding: chunked\r\n\r\n1;" +
                            std::string(1 << 20, 'a')),
               Error);
}

}  // namespace
}  // namespace mcpd::http
