#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "libs/common/json/json.h"
#include "libs/common/kube/manifest.h"
#include "libs/common/kube/names.h"
#include "libs/olm_v0/csv.h"
#include "libs/operator_condition/objects.h"

// The decisions of `chandler migrate`, as pure functions. This header says what OLM v0 keeps in a cluster.
namespace chandler::migrate {

using kube::AnnotationOf;
using kube::LabelOf;
using kube::NameOf;
using kube::NamespaceOf;
using operator_condition::kRoleBindingKind;
using operator_condition::kRoleKind;

inline const kube::Gvk kSubscriptionKind = {"operators.coreos.com", "v1alpha1", "Subscription"};
inline const kube::Gvk kInstallPlanKind = {"operators.coreos.com", "v1alpha1", "InstallPlan"};
inline const kube::Gvk kGroupKind = {"operators.coreos.com", "v1", "OperatorGroup"};
inline const kube::Gvk kWorkloadKind = {"apps", "v1", "Deployment"};

// Those that OLM v0 generates under names of its own, and ties to a CSV by labels.
inline const std::vector<kube::Gvk> kGeneratedKinds = {
    {"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration"},
    {"admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration"},
    {kRoleKind.group, "v1", "ClusterRoleBinding"},
    {kRoleKind.group, "v1", "ClusterRole"},
    kRoleBindingKind,
    kRoleKind};

inline constexpr char kCsvFinalizer[] = "operators.coreos.com/csv-cleanup";

// "NAMESPACE/NAME".
inline std::string PlaceOf(const json::Value& object) { return NamespaceOf(object) + "/" + NameOf(object); }

// "KIND [NAMESPACE/]NAME".
std::string Describe(const kube::Ref& ref);

// As olm_v0::IsCopy, for a whole object.
bool IsCopy(const json::Value& csv);

// By its Subscription, or else by what OLM v0 has noted on it, or else by its name.
std::string PackageOf(const json::Value& csv, const std::vector<json::Value>& subscriptions);

// What `dependent` needs or shares of the CSV `provider`, such as "the CRD a.example.com"; empty if nothing.
std::string NeedOf(const json::Value& dependent, const json::Value& provider, std::string_view package);

// Whether an object's labels give it to that CSV, or to its copy in the `watched` namespace.
bool IsLabelledFor(const json::Value& object, std::string_view csv, std::string_view ns,
                   std::string_view watched);

bool IsV0Manager(std::string_view field_manager);

// Whether OLM v0 wrote more of it than its metadata. An operator may put its CSV's labels on objects of its
// own.
bool IsGenerated(const json::Value& object);

// How many of the CSVs in an InstallPlan are versions of that one.
size_t VersionsIn(const json::Value& install_plan, std::string_view csv);

// Whether the plan can go with that CSV's Subscription: it installed no other operator, or it could still
// bring this one back.
bool GoesWith(const json::Value& install_plan, std::string_view csv);

}  // namespace chandler::migrate
