#include "services/resolver/image/certificates.h"

#include <set>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <spdlog/spdlog.h>

#include "libs/common/base/digest.h"
#include "libs/common/base/files.h"
#include "libs/common/base/pem.h"
#include "libs/common/http/roots.h"
#include "services/resolver/image/settings.h"

namespace chandler::image {
namespace {

using PemFiles = Certificates::PemFiles;

// The distinct files among SSL_CERT_FILE and SSL_CERT_DIR. Unreadable ones are skipped, as in OpenSSL.
std::set<std::string> ReadSystemRoots() {
  const std::string file = Variable("SSL_CERT_FILE");
  const std::string folders = Variable("SSL_CERT_DIR");
  std::vector<std::filesystem::path> paths = {file.empty() ? X509_get_default_cert_file() : file};
  for (const std::string_view folder : Split(folders, ':')) {
    if (const auto listed = ListSettings(folder); listed.ok())
      paths.insert(paths.end(), listed->begin(), listed->end());
  }
  std::set<std::string> contents;
  for (const std::filesystem::path& path : paths) {
    if (absl::StatusOr<std::string> text = ReadFile(path); text.ok()) contents.insert(*std::move(text));
  }
  return contents;
}

absl::StatusOr<PemFiles> ReadPemFiles(const std::filesystem::path& folder) {
  ASSIGN_OR_RETURN(const std::vector<std::filesystem::path> paths, ListSettings(folder));
  PemFiles files;
  for (const std::filesystem::path& path : paths) {
    if (path.extension() != ".crt" && path.extension() != ".cert" && path.extension() != ".key") continue;
    ASSIGN_OR_RETURN(const std::optional<std::string> text, ReadSettings(path));
    files[path] = text.value_or("");
  }
  return files;
}

// Trusts the PEM blocks of `text` that are certificates, and returns whether there was one. `blocks` are
// those that are trusted already.
bool Trust(std::string_view text, std::set<std::string_view>& blocks, http::Roots& roots) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  bool found = false;
  for (size_t end = text.find(kEnd); end != std::string_view::npos; end = text.find(kEnd)) {
    const std::string_view block =
        text.substr(0, end + kEnd.size()).substr(std::min(text.rfind(kBegin, end), end));
    if (const pem::Certificate certificate = pem::ReadCertificate(blocks.contains(block) ? "" : block)) {
      roots.Add(certificate);
      blocks.insert(block);
    }
    found |= blocks.contains(block);
    text.remove_prefix(end + kEnd.size());
  }
  return found;
}

bool IsPair(const http::Transport& transport) {
  const pem::Certificate certificate = pem::ReadCertificate(transport.client_certificate);
  const pem::Key key = pem::ReadPrivateKey(transport.client_key);
  const bool matches = certificate && key && X509_check_private_key(certificate.get(), key.get()) == 1;
  ERR_clear_error();
  return matches;
}

absl::StatusOr<Certificates::Transports> BuildTransports(const std::set<std::string>& system_roots,
                                                         const PemFiles& files) {
  Certificates::Transports transports;
  std::set<std::string_view> trusted;
  const auto roots = std::make_shared<http::Roots>();
  for (const auto& [path, text] : files) {
    if (path.extension() == ".crt" && !Trust(text, trusted, *roots)) {
      return absl::UnavailableError(fmt::format("no certificates found in {}", Quote(path.string())));
    }
    if (path.extension() != ".cert") continue;
    const auto key = files.find(std::filesystem::path(path).replace_extension(".key"));
    transports.push_back({.client_certificate = text, .client_key = key == files.end() ? "" : key->second});
    if (!IsPair(transports.back())) {
      return absl::UnavailableError(fmt::format("{} has no matching .key file", Quote(path.string())));
    }
  }
  for (const std::string& text : system_roots) Trust(text, trusted, *roots);
  if (transports.empty()) transports.emplace_back();
  for (http::Transport& transport : transports) transport.roots = roots;
  return transports;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Certificates::Transports>> Certificates::Current(absl::Time now) {
  const absl::MutexLock lock(&mutex_);
  if (absl::Status reloaded = Reload(now); !reloaded.ok()) {
    if (!transports_) return reloaded;
    spdlog::warn("keeping the previous registry certificates: {}", reloaded);
  }
  return transports_;
}

absl::Status Certificates::Reload(absl::Time now) {
  ASSIGN_OR_RETURN(PemFiles files, ReadPemFiles(folder_));
  if (!folder_.empty() &&
      std::ranges::all_of(files, [](const auto& f) { return f.first.extension() == ".key"; })) {
    return absl::UnavailableError(fmt::format("no certificates found in {}", Quote(folder_.string())));
  }
  if (files == files_ && absl::AbsDuration(now - roots_read_at_) < kSystemRootsInterval)
    return absl::OkStatus();
  const std::set<std::string> roots = ReadSystemRoots();
  Hasher hasher;
  for (const std::string& text : roots) hasher.Add(text);
  std::string roots_digest = hasher.Finish();
  if (files != files_ || roots_digest != roots_digest_) {
    ASSIGN_OR_RETURN(Transports transports, BuildTransports(roots, files));
    transports_ = std::make_shared<const Transports>(std::move(transports));
    files_ = std::move(files);
    roots_digest_ = std::move(roots_digest);
  }
  roots_read_at_ = now;
  return absl::OkStatus();
}

}  // namespace chandler::image
