#include "services/resolver/controllers/olm_records.h"

#include <ranges>

#include "libs/common/kube/list_watch.h"
#include "services/resolver/controllers/helm_release.h"
#include "services/resolver/controllers/kinds.h"
#include "services/resolver/rollout/content.h"
#include "services/resolver/rollout/handover.h"
#include "services/resolver/rollout/names.h"

namespace chandler::controllers {
namespace {

constexpr char kOlmAccount[] = "operator-controller-controller-manager";

// As opposed to an error that may pass.
bool IsDamage(const absl::Status& status) {
  return absl::IsInvalidArgument(status) || absl::IsNotFound(status) || absl::IsFailedPrecondition(status);
}

class RecordReader {
 public:
  RecordReader(kube::Client& client, const kube::Object& extension, const std::string& system_namespace,
               const std::string& olm_namespace)
      : client_(client),
        extension_(extension),
        system_namespace_(system_namespace),
        trusted_{{system_namespace, true}, {olm_namespace, true}} {}

  absl::StatusOr<OlmRecords> Run() && {
    RETURN_IF_ERROR(ReadRevisions());
    // OLM v1 keeps the releases when it moves an extension to revisions, but they go out of date.
    if (!records_.bundle) RETURN_IF_ERROR(ReadReleases());
    return std::move(records_);
  }

 private:
  absl::StatusOr<std::vector<kube::ObjectPtr>> ListControlled(const kube::Query& query,
                                                              const kube::Projection& projection) {
    std::vector<kube::ObjectPtr> found;
    const auto visit = [&](std::string_view text) -> absl::Status {
      ASSIGN_OR_RETURN(kube::Object object, kube::ReadObject(text, projection));
      const kube::OwnerReference* controller = object.Controller();
      if (controller != nullptr && controller->uid == extension_.uid)
        found.push_back(std::make_shared<kube::Object>(std::move(object)));
      return absl::OkStatus();
    };
    RETURN_IF_ERROR(kube::ListAll(client_, query, projection.fields.empty(), visit));
    return found;
  }

  // FailedPrecondition if Secrets in `ns` may not be OLM v1's.
  absl::Status CheckTrusted(const std::string& ns) {
    if (!trusted_.contains(ns)) {
      const kube::Gvk gvk = {"authorization.k8s.io", "v1", "SubjectAccessReview"};
      json::Value review = json::Object{{"apiVersion", gvk.ApiVersion()}, {"kind", gvk.kind}};
      json::Edit(review, "spec")["user"] = rollout::Account{ns, kOlmAccount}.User();
      json::Edit(review, "spec.resourceAttributes") = {{"verb", "update"},
                                                       {"group", kExtensionKind.group},
                                                       {"resource", "clusterextensions"},
                                                       {"subresource", "status"}};
      ASSIGN_OR_RETURN(const json::Value reply,
                       client_.ReadJson(kube::Create({gvk}, json::Serialize(review))));
      trusted_[ns] = json::Flag(reply, "status.allowed");
    }
    if (trusted_[ns]) return absl::OkStatus();
    return absl::FailedPreconditionError(fmt::format(
        "nothing shows that namespace {} is OLM v1's; if it is, give the resolver --olm-namespace", ns));
  }

  absl::Status ReadRevisions() {
    const std::string selector = fmt::format("{}={}", rollout::kOwnerNameLabel, extension_.name);
    ASSIGN_OR_RETURN(std::vector<kube::ObjectPtr> sets,
                     ListControlled({rollout::kSetKind, "", selector}, {.fields = {"spec", "status"}}));
    std::erase_if(sets, [](const kube::ObjectPtr& set) { return !rollout::IsOlmRevision(*set); });
    const std::vector<rollout::Revision> revisions = rollout::ToRevisions(sets);
    for (const rollout::Revision& revision : std::views::reverse(revisions)) {
      records_.sets.push_back(revision.object);
      if (revision.archived && !revision.object.HasFinalizer(rollout::kTeardownFinalizer)) continue;
      const std::string source = "ClusterObjectSet " + revision.object.name;
      absl::StatusOr<std::vector<json::Value>> objects = ObjectsOf(revision);
      // No other may be passed over, since what it controls would be collected with it.
      if (revision.object.deleted && extension_.deleted && IsDamage(objects.status())) continue;
      RETURN_IF_ERROR(Prefixed(source, objects.status()));
      if (&revision == InstalledRevision(revisions)) {
        const TextMap& annotations = revision.object.annotations;
        RETURN_IF_ERROR(NoteInstalled(
            source, {annotations, std::string(Lookup(annotations, rollout::kPropertiesAnnotation)),
                     *std::move(objects)}));
      } else {
        NoteAttempt(source, *std::move(objects));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<json::Value>> ObjectsOf(const rollout::Revision& revision) {
    // Once OLM v1 has recorded digests, they vouch for the Secrets.
    if (json::Items(revision.fields, "status.observedPhases").empty()) {
      for (const kube::Ref& secret : rollout::SecretsReferencedBy(revision.phases(), system_namespace_))
        RETURN_IF_ERROR(CheckTrusted(secret.ns));
    }
    ASSIGN_OR_RETURN(rollout::Content content, rollout::LoadContent(client_, revision, system_namespace_));
    std::vector<json::Value> objects;
    for (rollout::Phase& phase : content.phases) {
      for (rollout::Item& item : phase.items) {
        json::Edit(item.object, "metadata.labels").erase(rollout::kOwnerUidLabel);
        json::Edit(item.object, "metadata.annotations").erase(rollout::kRevisionAnnotation);
        json::Edit(item.object, "metadata.annotations").erase(rollout::kContentHashAnnotation);
        objects.push_back(std::move(item.object));
      }
    }
    return objects;
  }

  absl::Status ReadReleases() {
    const std::string selector = "owner=operator-controller,type=index,name=" + extension_.name;
    ASSIGN_OR_RETURN(std::vector<kube::ObjectPtr> indexes,
                     ListControlled({kube::kSecretKind, "", selector}, {}));
    std::ranges::sort(indexes, std::greater(), [](const kube::ObjectPtr& index) {
      return ParseInteger<int64_t>(Lookup(index->labels, "version")).value_or(0);
    });
    for (const kube::ObjectPtr& index : indexes) {
      const std::string_view status = Lookup(index->labels, "status");
      // An upgrade has dealt with the objects of a superseded release. Those of a failed one it leaves
      // behind.
      if (status == "superseded" || (status == "deployed" && records_.bundle)) continue;
      const std::string source = fmt::format("Secret {}/{}", index->ns, index->name);
      const absl::Status trust = CheckTrusted(index->ns);
      absl::StatusOr<HelmRelease> release = trust.ok() ? ReadRelease(*index) : trust;
      const bool is_installed = trust.ok() && status == "deployed";
      if (!is_installed && IsDamage(release.status())) {
        records_.doubts.push_back(fmt::format("passed over {}: {}", source, release.status()));
        continue;
      }
      RETURN_IF_ERROR(Prefixed(source, release.status()));
      if (is_installed) {
        RETURN_IF_ERROR(NoteInstalled(source, *std::move(release)));
      } else {
        NoteAttempt(source, std::move(release->objects));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<json::Value> ReadSecret(const std::string& ns, const std::string& name) {
    return client_.ReadJson(kube::Get({kube::kSecretKind, ns, name}));
  }

  absl::StatusOr<HelmRelease> ReadRelease(const kube::Object& index) {
    ASSIGN_OR_RETURN(const json::Value first, ReadSecret(index.ns, index.name));
    ASSIGN_OR_RETURN(std::string payload, ChunkOf(first));
    ASSIGN_OR_RETURN(const std::vector<std::string> names, FurtherChunks(first));
    for (const std::string& name : names) {
      ASSIGN_OR_RETURN(const json::Value secret, ReadSecret(index.ns, name));
      ASSIGN_OR_RETURN(const std::string chunk, ChunkOf(secret));
      payload += chunk;
    }
    // One at a time, since a release may be large and all extensions are taken over at once.
    static absl::Mutex mutex;
    const absl::MutexLock lock(&mutex);
    absl::StatusOr<HelmRelease> release = DecodeHelmRelease(payload);
    return release.ok() ? std::move(release) : absl::InvalidArgumentError(release.status().message());
  }

  absl::Status NoteInstalled(const std::string& source, HelmRelease release) {
    records_.bundle = BundleIdentity::Of(release.labels);
    if (!records_.bundle) return absl::InvalidArgumentError(source + ": it names no bundle");
    records_.source = source;
    records_.properties = std::move(release.properties);
    records_.installed = std::move(release.objects);
    return absl::OkStatus();
  }

  void NoteAttempt(const std::string& source, std::vector<json::Value> objects) {
    if (records_.source.empty()) records_.source = source;
    for (json::Value& object : objects) {
      if (attempted_.insert(rollout::IdentityOf(rollout::RefOf(object))).second)
        records_.attempted.push_back(std::move(object));
    }
  }

  kube::Client& client_;
  const kube::Object& extension_;
  const std::string& system_namespace_;
  std::map<std::string, bool> trusted_;  // By namespace.
  StringSet attempted_;
  OlmRecords records_;
};

}  // namespace

absl::StatusOr<OlmRecords> ReadOlmRecords(kube::Client& client, const kube::Object& extension,
                                          const std::string& system_namespace,
                                          const std::string& olm_namespace) {
  return RecordReader(client, extension, system_namespace, olm_namespace).Run();
}

}  // namespace chandler::controllers
