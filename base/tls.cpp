#include <boost/asio/ssl.hpp>

#include "base/socket_stream.h"

namespace mcpd {
namespace {

namespace ssl = asio::ssl;

// OpenSSL's own default points into the place where it was built.
std::string certificate_bundle() {
  if (const char* chosen = std::getenv("SSL_CERT_FILE")) return chosen;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::filesystem::exists(path)) return path;
  }
  throw Error("the system has no certificate bundle; name one in SSL_CERT_FILE");
}

ssl::context& client_context() {
  static ssl::context context = [] {
    ssl::context made(ssl::context::tls_client);
    const std::string bundle = certificate_bundle();
    boost::system::error_code error;
    if (made.load_verify_file(bundle, error)) {
      throw Error("cannot read the certificates in {}: {}", bundle, error.message());
    }
    made.set_verify_mode(ssl::verify_peer);
    return made;
  }();
  return context;
}

}  // namespace

Task<std::unique_ptr<Stream>> secure(asio::ip::tcp::socket socket, std::string host) {
  using TlsSocket = ssl::stream<asio::ip::tcp::socket>;
  auto stream =
      std::make_unique<SocketStream<TlsSocket>>(TlsSocket(std::move(socket), client_context()));
  SSL* session = stream->socket().native_handle();
  SSL_set_tlsext_host_name(session, host.c_str());
  SSL_set1_host(session, host.c_str());
  const auto [error] = co_await stream->socket().async_handshake(TlsSocket::client, asio::as_tuple);
  co_await throw_if_cancelled();
  if (const long verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
    throw Error("its certificate is not trusted: {}", X509_verify_cert_error_string(verdict));
  }
  if (error) throw Error("the TLS handshake failed: {}", error.message());
  co_return stream;
}

}  // namespace mcpd
