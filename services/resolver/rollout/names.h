#pragma once

#include "libs/common/kube/names.h"

// The kinds, labels and annotations of a rollout. All are stored in clusters: see docs/stored-data.md.
namespace chandler::rollout {

inline const kube::Gvk kSetKind = {"olm.operatorframework.io", "v1", "ClusterObjectSet"};
inline const kube::Gvk kDeploymentKind = {"olm.operatorframework.io", "v1", "ClusterObjectDeployment"};

// The one kind of owner outside that group.
inline const kube::Gvk kBundleDeploymentKind = {"core.rukpak.io", "v1alpha1", "BundleDeployment"};

inline constexpr char kFieldManager[] = "olm.operatorframework.io";
inline constexpr char kTeardownFinalizer[] = "olm.operatorframework.io/teardown";
inline constexpr char kOrphanFinalizer[] = "orphan";  // Kubernetes' own, during an orphan deletion.

inline constexpr char kOwnerKindLabel[] = "olm.operatorframework.io/owner-kind";
inline constexpr char kOwnerNameLabel[] = "olm.operatorframework.io/owner-name";
inline constexpr char kOwnerUidLabel[] = "chandler.dev/owner-uid";
inline constexpr char kManagedByLabel[] = "app.kubernetes.io/managed-by";
inline constexpr char kTemplateHashLabel[] = "olm.operatorframework.io/template-hash";
inline constexpr char kRevisionNameLabel[] = "olm.operatorframework.io/revision-name";

// On installed objects.
inline constexpr char kRevisionAnnotation[] = "olm.operatorframework.io/revision";
inline constexpr char kContentHashAnnotation[] = "chandler.dev/content-hash";
inline constexpr char kNudgedAnnotation[] = "chandler.dev/nudged";
inline constexpr char kReleasedAnnotation[] = "chandler.dev/released";

// On templates and revisions.
inline constexpr char kPackageAnnotation[] = "olm.operatorframework.io/package-name";
inline constexpr char kBundleNameAnnotation[] = "olm.operatorframework.io/bundle-name";
inline constexpr char kBundleReleaseAnnotation[] = "olm.operatorframework.io/bundle-release";
inline constexpr char kBundleImageAnnotation[] = "olm.operatorframework.io/bundle-reference";
inline constexpr char kCatalogPropertiesAnnotation[] = "chandler.dev/catalog-properties";
inline constexpr char kVersionAnnotation[] = "olm.operatorframework.io/bundle-version";
inline constexpr char kAccountNameAnnotation[] = "olm.operatorframework.io/service-account-name";
inline constexpr char kAccountNamespaceAnnotation[] = "olm.operatorframework.io/service-account-namespace";
inline constexpr char kPropertiesAnnotation[] = "olm.properties";
inline constexpr char kInventoryAnnotation[] = "chandler.dev/inventory";
inline constexpr char kTakenOverAnnotation[] = "chandler.dev/taken-over-from";

// On an owner that was added as a dependency.
inline constexpr char kAddedForLabel[] = "chandler.dev/added-for";

// On an owner, set by its user.
inline constexpr char kUninstallAnnotation[] = "chandler.dev/uninstall";
inline constexpr char kDeleteData[] = "DeleteData";

inline constexpr char kProgressing[] = "Progressing";
inline constexpr char kAvailable[] = "Available";
inline constexpr char kSucceeded[] = "Succeeded";

}  // namespace chandler::rollout
