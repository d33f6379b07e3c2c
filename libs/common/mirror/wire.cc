#include "libs/common/mirror/wire.h"

#include "chandler/watcher/v1/watcher.pb.h"

namespace chandler::mirror {

void Encode(kube::Object object, watcher::v1::Change& change) {
  type::v1::ObjectMeta& meta = *change.mutable_metadata();
  meta.set_name(std::move(object.name));
  meta.set_namespace_(std::move(object.ns));
  meta.set_uid(std::move(object.uid));
  meta.set_resource_version(std::move(object.resource_version));
  meta.set_generation(object.generation);
  meta.mutable_creation_timestamp()->set_seconds(absl::ToUnixSeconds(object.created));
  if (object.deleted) meta.mutable_deletion_timestamp()->set_seconds(absl::ToUnixSeconds(*object.deleted));
  meta.mutable_labels()->insert(object.labels.begin(), object.labels.end());
  meta.mutable_annotations()->insert(object.annotations.begin(), object.annotations.end());
  meta.mutable_finalizers()->Add(object.finalizers.begin(), object.finalizers.end());
  for (kube::OwnerReference& owner : object.owners) {
    type::v1::OwnerReference& reference = *meta.add_owner_references();
    reference.set_api_version(std::move(owner.api_version));
    reference.set_kind(std::move(owner.kind));
    reference.set_name(std::move(owner.name));
    reference.set_uid(std::move(owner.uid));
    reference.set_controller(owner.controller);
  }
  change.set_fields_json(std::move(object.fields));
  change.set_managed_fields_json(std::move(object.managed_fields));
}

kube::Object Decode(const watcher::v1::Change& change) {
  const type::v1::ObjectMeta& meta = change.metadata();
  kube::Object object = {.name = meta.name(),
                         .ns = meta.namespace_(),
                         .uid = meta.uid(),
                         .resource_version = meta.resource_version(),
                         .generation = meta.generation(),
                         .created = absl::FromUnixSeconds(meta.creation_timestamp().seconds()),
                         .labels = {meta.labels().begin(), meta.labels().end()},
                         .annotations = {meta.annotations().begin(), meta.annotations().end()},
                         .finalizers = {meta.finalizers().begin(), meta.finalizers().end()},
                         .fields = change.fields_json(),
                         .managed_fields = change.managed_fields_json()};
  if (meta.has_deletion_timestamp())
    object.deleted = absl::FromUnixSeconds(meta.deletion_timestamp().seconds());
  for (const type::v1::OwnerReference& owner : meta.owner_references()) {
    object.owners.push_back(
        {owner.api_version(), owner.kind(), owner.name(), owner.uid(), owner.controller()});
  }
  return object;
}

}  // namespace chandler::mirror
