#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace chandler {

// Hashes bytes that arrive in pieces. For one thread.
class Hasher {
 public:
  enum class Algorithm { kSha224, kSha256, kSha512 };

  explicit Hasher(Algorithm algorithm = Algorithm::kSha256);

  Hasher& Add(std::string_view bytes);

  // Each ends the hash: call one of them, once.
  std::string Finish();
  std::string FinishHex();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256Hex(std::string_view bytes);

}  // namespace chandler
