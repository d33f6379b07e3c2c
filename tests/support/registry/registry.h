#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <sys/types.h>

#include "libs/common/base/files.h"
#include "tests/support/registry/pusher.h"

namespace chandler::test {

// Writes a new self-signed certificate for loopback, and its key. Throws on failure.
void MakeCertificate(const std::filesystem::path& certificate, const std::filesystem::path& key);

// A loopback port that was free a moment ago.
int FreeLoopbackPort();

struct RegistrySetup {
  bool tls = true;  // With a certificate of its own.
  bool password = true;
  bool client_certificate = false;
};

// The real docker-registry on a free loopback port. It ends with this object, or with the thread that
// made it. Throws on failure.
class Registry {
 public:
  explicit Registry(const RegistrySetup& setup = {});
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;
  ~Registry() { Stop(); }

  // Starting again keeps the port and the images.
  void Start();
  void Stop();

  const std::string& host() const { return host_; }  // "127.0.0.1:PORT"
  const std::string& password() const { return password_; }
  Pusher& pusher() { return *pusher_; }

  // Holds ca.crt, and client.cert with client.key if the registry asks for them.
  std::filesystem::path certificates_dir() const { return folder_.path() / "certificates"; }

  // A .dockerconfigjson that logs in.
  std::string DockerConfig() const;

  // The file in which the registry keeps a blob or a manifest, for tests that damage it.
  std::filesystem::path BlobFile(std::string_view digest) const;

 private:
  const TempDir folder_;
  const std::string host_;
  const std::string password_;
  std::optional<Pusher> pusher_;
  pid_t pid_ = 0;
};

}  // namespace chandler::test
