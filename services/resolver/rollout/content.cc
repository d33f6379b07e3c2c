#include "services/resolver/rollout/content.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "libs/common/base/digest.h"
#include "libs/common/base/gzip.h"
#include "services/resolver/rollout/names.h"
#include "services/resolver/rollout/packing.h"

namespace chandler::rollout {
namespace {

constexpr size_t kMaxInflatedBytes = size_t{10} << 20;

using Secrets = std::map<kube::Ref, json::Value>;

absl::StatusOr<Secrets> ReadSecrets(kube::Client& client, const std::vector<kube::Ref>& all,
                                    const SecretSource& at_hand) {
  Secrets secrets;
  std::vector<kube::Ref> refs;
  std::vector<kube::Call> calls;
  for (const kube::Ref& ref : all) {
    if (const std::string text = at_hand ? at_hand(ref) : ""; !text.empty()) {
      ASSIGN_OR_RETURN(secrets[ref], json::Parse(text));
    } else {
      calls.push_back(kube::Get(refs.emplace_back(ref)));
    }
  }
  const std::vector<absl::StatusOr<std::string>> replies = client.SendAll(std::move(calls));
  std::vector<std::string> mutable_secrets;
  for (size_t i = 0; i < refs.size(); ++i) {
    const std::string name = fmt::format("{}/{}", refs[i].ns, refs[i].name);
    RETURN_IF_ERROR(Prefixed("reading Secret " + name, replies[i].status()));
    ASSIGN_OR_RETURN(secrets[refs[i]], json::Parse(*replies[i]));
    if (!json::Flag(secrets[refs[i]], "immutable")) mutable_secrets.push_back(name);
  }
  if (mutable_secrets.empty()) return secrets;
  return absl::FailedPreconditionError(fmt::format(
      "the following secrets are not immutable (referenced secrets must have immutable set to true): {}",
      fmt::join(mutable_secrets, ", ")));
}

absl::StatusOr<json::Value> ObjectInSecret(const json::Value& secret, std::string_view key) {
  const std::string place =
      fmt::format("key {} of Secret {}/{}", Quote(key), json::Text(secret, "metadata.namespace"),
                  json::Text(secret, "metadata.name"));
  const json::Value* encoded = json::Members(secret, "data").if_contains(key);
  std::string bytes;
  if (encoded == nullptr || !absl::Base64Unescape(ToAbsl(json::Text(*encoded)), &bytes)) {
    return absl::NotFoundError(place + " not found");
  }
  const absl::StatusOr<std::string> text =
      IsGzip(bytes) ? Gunzip(bytes, kMaxInflatedBytes) : std::move(bytes);
  absl::StatusOr<json::Value> object = text.ok() ? json::Parse(*text) : text.status();
  if (!object.ok()) return absl::InvalidArgumentError(fmt::format("{}: {}", place, object.status()));
  return object;
}

absl::Status ValidateObject(const json::Value& object, StringSet& seen) {
  const kube::Ref ref = RefOf(object);
  const auto invalid = [&](std::string_view fault) {
    return absl::InvalidArgumentError(fmt::format("Object {} {}", ref.ToText(), fault));
  };
  if (ref.gvk.version.empty() || ref.gvk.kind.empty() || ref.name.empty())
    return invalid("needs apiVersion, kind and metadata.name");
  for (const char* field : {"uid", "generation", "generateName", "finalizers", "ownerReferences",
                            "resourceVersion", "managedFields"}) {
    if (json::Members(object, "metadata").contains(field))
      return invalid(fmt::format("must not set metadata.{}", field));
  }
  return seen.insert(IdentityOf(ref)).second ? absl::OkStatus() : invalid("appears more than once");
}

// Declares fields the way the API server stores them, so that drift in them shows and nobody is fought.
void Normalise(json::Value& object, const kube::Gvk& gvk) {
  json::Edit(object).erase("status");
  json::Edit(object, "metadata").erase("creationTimestamp");
  if (gvk == kube::kSecretKind) {
    for (const auto& [key, text] : json::TextMembers(object, "stringData"))
      json::Edit(object, "data")[key] = absl::Base64Escape(text);
    json::Edit(object).erase("stringData");
  }
  if (gvk.Is("rbac.authorization.k8s.io", "ClusterRole") && json::At(object, "aggregationRule").is_object()) {
    json::Edit(object).erase("rules");  // They belong to the aggregation controller.
  }
}

Item ToItem(json::Value object, std::string_view stored_form, Protection protection,
            const Revision& revision) {
  Item item = {.ref = RefOf(object),
               .protection = protection,
               .hash = Hasher().Add(stored_form).Add(revision.owner.uid).FinishHex().substr(0, 32)};
  Normalise(object, item.ref.gvk);
  json::Object& labels = json::Edit(object, "metadata.labels");
  for (const auto& [key, value] : revision.owner.Labels()) labels[key] = value;
  labels[kManagedByLabel] = kFieldManager;
  json::Object& annotations = json::Edit(object, "metadata.annotations");
  annotations[kRevisionAnnotation] = std::to_string(revision.number);
  annotations[kContentHashAnnotation] = item.hash;
  item.object = std::move(object);
  return item;
}

Protection ProtectionOf(const json::Value& holder, Protection inherited) {
  const std::string_view text = json::Text(holder, "collisionProtection");
  if (text.empty()) return inherited;
  if (text == "None") return Protection::kNone;
  return text == "IfNoController" ? Protection::kIfNoController : Protection::kPrevent;
}

// `expected` maps the names of phases to their digests.
absl::Status CheckDigests(const Content& content, const TextMap& expected) {
  std::vector<std::string> changes;
  for (const Phase& phase : content.phases) {
    const std::string_view digest = Lookup(expected, phase.name);
    if (digest.empty() || digest == phase.digest) continue;
    changes.push_back(
        fmt::format("phase {} (expected digest {}, got {})", Quote(phase.name), digest, phase.digest));
  }
  if (changes.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(fmt::format(
      "resolved content of {} phase(s) has changed: {}; a referenced object source may have been deleted and "
      "recreated with different content",
      changes.size(), fmt::join(changes, ", ")));
}

}  // namespace

void Content::Shed() {
  has_objects = false;
  for (Phase& phase : phases) {
    for (Item& item : phase.items) item.object = nullptr;
  }
}

absl::Status Content::Refill(Content loaded) {
  TextMap digests;
  for (const Phase& phase : phases) digests.emplace(phase.name, phase.digest);
  RETURN_IF_ERROR(CheckDigests(loaded, digests));
  if (!std::ranges::equal(phases, loaded.phases, {}, &Phase::digest, &Phase::digest)) {
    return absl::FailedPreconditionError("the revision's phases have changed");
  }
  for (size_t p = 0; p < phases.size(); ++p) {
    for (size_t i = 0; i < phases[p].items.size(); ++i) {
      phases[p].items[i].hash = std::move(loaded.phases[p].items[i].hash);
      phases[p].items[i].object = std::move(loaded.phases[p].items[i].object);
    }
  }
  secret_uids = std::move(loaded.secret_uids);
  has_objects = true;
  return absl::OkStatus();
}

Inventory Content::ToInventory() const {
  Inventory inventory;
  for (const Phase& phase : phases)
    std::ranges::transform(phase.items, std::back_inserter(inventory.emplace_back()), &Item::ref);
  return inventory;
}

namespace {

absl::StatusOr<Content> Decode(const Revision& revision, const Secrets& secrets,
                               const std::string& system_namespace) {
  Content content;
  for (const auto& [ref, secret] : secrets) content.secret_uids[ref] = json::Text(secret, "metadata.uid");
  const Protection by_default = ProtectionOf(json::At(revision.fields, "spec"), Protection::kPrevent);
  StringSet seen;
  for (const json::Value& spec : revision.phases()) {
    Phase& phase = content.phases.emplace_back(Phase{.name = std::string(json::Text(spec, "name"))});
    if (phase.name.empty() || !absl::ascii_isalpha(phase.name.front())) {
      return absl::InvalidArgumentError(
          fmt::format("phase name {} must start with a letter", Quote(phase.name)));
    }
    Hasher digest;
    digest.Add(fmt::format(R"({{"name":"{}","objects":[)", phase.name));
    for (const json::Value& entry : json::Items(spec, "objects")) {
      json::Value object = json::At(entry, "object");
      if (object.is_null()) {
        ASSIGN_OR_RETURN(object, ObjectInSecret(secrets.at(SecretOfEntry(entry, system_namespace)),
                                                json::Text(entry, "ref.key")));
      }
      RETURN_IF_ERROR(ValidateObject(object, seen));
      const std::string stored_form = StoredForm(object);
      digest.Add(phase.items.empty() ? "" : ",").Add(stored_form);
      phase.items.push_back(ToItem(std::move(object), stored_form,
                                   ProtectionOf(entry, ProtectionOf(spec, by_default)), revision));
    }
    phase.digest = "sha256:" + digest.Add("]}").FinishHex();
  }
  TextMap observed;
  for (const json::Value& phase : json::Items(revision.fields, "status.observedPhases")) {
    observed.emplace(json::Text(phase, "name"), json::Text(phase, "digest"));
  }
  RETURN_IF_ERROR(CheckDigests(content, observed));
  return content;
}

}  // namespace

absl::StatusOr<Content> LoadContent(kube::Client& client, const Revision& revision,
                                    const std::string& system_namespace, const SecretSource& at_hand) {
  ASSIGN_OR_RETURN(const Secrets secrets,
                   ReadSecrets(client, SecretsReferencedBy(revision.phases(), system_namespace), at_hand));
  return Decode(revision, secrets, system_namespace);
}

absl::StatusOr<Content> ContentOf(const Packed& packed, int64_t number) {
  Revision revision({.labels = json::TextMembers(packed.deployment_template, "metadata.labels")});
  revision.fields = packed.deployment_template;
  revision.number = number;
  Secrets secrets;
  for (const json::Value& secret : packed.secrets) secrets[RefOf(secret)] = secret;
  return Decode(revision, secrets, "");
}

}  // namespace chandler::rollout
