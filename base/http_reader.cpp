// The only file that includes Beast.
#include "base/http_reader.h"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "base/error.h"
#include "base/text.h"

namespace mcpd::http {

namespace beast = boost::beast::http;

std::string_view reason_phrase(int status) {
  return beast::obsolete_reason(beast::int_to_status(status));
}

// Hides whether Beast's parser is for requests or responses.
class Reader::Parser {
 public:
  virtual ~Parser() = default;
  // Returns how much of `input` it used, and leaves the body bytes in it in `body`.
  virtual size_t put(std::string_view input, std::string& body) = 0;
  virtual void put_end() = 0;
  virtual bool head_done() const = 0;
  virtual bool done() const = 0;
  virtual bool keep_alive() const = 0;
  virtual std::optional<uint64_t> content_length() const = 0;
  virtual std::string_view target() const = 0;
};

template <bool is_request>
class Reader::BeastParser final : public Parser {
 public:
  explicit BeastParser(bool has_no_body) {
    parser_.header_limit(max_head_bytes);
    parser_.body_limit(boost::none);
    parser_.skip(has_no_body);
  }

  const auto& head() const { return parser_.get(); }

  Headers headers() const {
    Headers headers;
    for (const auto& field : head()) headers.add(field.name_string(), field.value());
    return headers;
  }

  size_t put(std::string_view input, std::string& body) override {
    parser_.eager(head_done());
    body.resize(head_done() ? input.size() : 0);
    auto& destination = parser_.get().body();
    destination.data = body.data();
    destination.size = body.size();
    boost::system::error_code error;
    const size_t used = parser_.put(asio::buffer(input), error);
    body.resize(body.size() - destination.size);
    if (error == beast::error::header_limit) {
      throw LimitError("the headers are over {} KiB", max_head_bytes / 1024);
    }
    if (error && error != beast::error::need_more) throw Error("invalid HTTP: {}", error.message());
    return used;
  }

  void put_end() override {
    boost::system::error_code error;
    parser_.put_eof(error);
    if (error) throw Error("the connection closed in the middle of a message");
  }

  bool head_done() const override { return parser_.is_header_done(); }
  bool done() const override { return parser_.is_done(); }
  bool keep_alive() const override { return parser_.keep_alive(); }

  std::optional<uint64_t> content_length() const override {
    const auto length = parser_.content_length();
    return length ? std::optional(*length) : std::nullopt;
  }

  std::string_view target() const override {
    if constexpr (is_request) return head().target();
    return {};
  }

 private:
  beast::parser<is_request, beast::buffer_body> parser_;
};

Reader::Reader(Stream& stream) : stream_(stream), input_(4096, '\0') {}

Reader::~Reader() = default;

Task<bool> Reader::read_ahead() {
  // A buffer that the last read filled is too small, for a long head or for a bulk transfer.
  if (end_ == input_.size() && input_.size() <= max_head_bytes) input_.resize(2 * input_.size());
  std::memmove(input_.data(), input_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  if (end_ == input_.size()) throw LimitError("too much was sent that cannot be read yet");
  const size_t size = co_await stream_.read_some(std::span(input_).subspan(end_));
  end_ += size;
  co_return size > 0;
}

Task<bool> Reader::read_head() {
  for (bool started = false;;) {
    // Some clients follow a body with a line break.
    while (!started && has_unread() && (input_[begin_] == '\r' || input_[begin_] == '\n')) ++begin_;
    if (has_unread()) {
      started = true;
      begin_ += parser_->put({input_.data() + begin_, end_ - begin_}, body_);
      if (parser_->head_done()) co_return true;
    }
    if (co_await read_ahead()) continue;
    if (started) throw Error("the connection closed in the middle of the headers");
    co_return false;
  }
}

Task<std::optional<RequestHead>> Reader::read_request() {
  auto owned = std::make_unique<BeastParser<true>>(false);
  const auto& parser = *owned;
  parser_ = std::move(owned);
  if (!co_await read_head()) co_return std::nullopt;
  Headers headers = parser.headers();
  if (headers.contains("Transfer-Encoding") &&
      !equal_ignoring_case(headers.get("Transfer-Encoding"), "chunked")) {
    throw Error("invalid HTTP: the only Transfer-Encoding understood is chunked");
  }
  co_return RequestHead{.method = parser.head().method_string(),
                        .target = parser.head().target(),
                        .headers = std::move(headers),
                        .version = static_cast<int>(parser.head().version())};
}

Task<std::optional<ResponseHead>> Reader::read_response(bool to_head_request) {
  while (true) {
    auto owned = std::make_unique<BeastParser<false>>(to_head_request);
    const auto& parser = *owned;
    parser_ = std::move(owned);
    if (!co_await read_head()) co_return std::nullopt;
    const auto status = static_cast<int>(parser.head().result_int());
    if (status >= 200) co_return ResponseHead{.status = status, .headers = parser.headers()};
  }
}

Task<std::string_view> Reader::read_some() {
  while (!done()) {
    if (has_unread()) {
      begin_ += parser_->put({input_.data() + begin_, end_ - begin_}, body_);
      if (!body_.empty()) co_return body_;
      if (done()) break;
    }
    if (!co_await read_ahead()) parser_->put_end();
  }
  co_return std::string_view();
}

Task<std::string> Reader::read_all(size_t max_bytes) {
  const auto check = [max_bytes](uint64_t size) {
    if (size > max_bytes) throw LimitError("the body is over {} MiB", max_bytes >> 20);
  };
  std::string body;
  check(content_length().value_or(0));
  body.reserve(content_length().value_or(0));
  while (!done()) {
    const std::string_view piece = co_await read_some();
    check(body.size() + piece.size());
    body += piece;
  }
  co_return body;
}

bool Reader::done() const { return parser_->done(); }

bool Reader::keep_alive() const { return parser_->keep_alive(); }

std::optional<uint64_t> Reader::content_length() const { return parser_->content_length(); }

std::string_view Reader::target() const { return parser_ ? parser_->target() : ""; }

}  // namespace mcpd::http
