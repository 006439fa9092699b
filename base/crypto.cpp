#include "base/crypto.h"

#include <random>

#include <boost/algorithm/hex.hpp>
#include <boost/hash2/sha2.hpp>
#include <openssl/evp.h>

namespace mcpd {

// Not OpenSSL's digest or generator: starting its providers costs megabytes, which only https
// should have to pay.
std::string sha256(std::string_view bytes) {
  boost::hash2::sha2_256 hash;
  hash.update(bytes.data(), bytes.size());
  const auto digest = hash.result();
  return {digest.begin(), digest.end()};
}

std::string to_hex(std::string_view bytes) {
  std::string hex;
  boost::algorithm::hex_lower(bytes, std::back_inserter(hex));
  return hex;
}

std::string to_base64(std::string_view bytes) {
  std::string encoded((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return encoded;
}

bool same_secret(std::string_view secret, std::string_view guess) {
  const std::string a = sha256(secret);
  return CRYPTO_memcmp(a.data(), sha256(guess).data(), a.size()) == 0;
}

std::string random_id(size_t length) {
  static constexpr std::string_view alphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  thread_local std::random_device source("/dev/urandom");
  std::string id;
  while (id.size() < length) {
    auto bits = source();
    for (int i = 0; i < 6 && id.size() < length; ++i, bits >>= 5) id += alphabet[bits & 31];
  }
  return id;
}

}  // namespace mcpd
