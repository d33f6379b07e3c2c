#include "cli/migrate/survey.h"

#include <algorithm>
#include <set>

#include "cli/migrate/olm_v0.h"

namespace chandler::migrate {
namespace {

constexpr std::string_view kCarriedConfig[] = {"env",          "envFrom",     "volumes",
                                               "volumeMounts", "tolerations", "resources",
                                               "nodeSelector", "affinity",    "annotations"};

template <typename Predicate>
const json::Value& FirstIn(const std::vector<json::Value>& objects, std::string_view ns, Predicate matches) {
  static const json::Value kNone;
  const auto found = std::ranges::find_if(objects, [&](const json::Value& object) {
    return json::Text(object, "metadata.namespace") == ns && matches(object);
  });
  return found == objects.end() ? kNone : *found;
}

const json::Value& Named(const std::vector<json::Value>& objects, std::string_view ns,
                         std::string_view name) {
  return FirstIn(objects, ns, [&](const json::Value& object) { return NameOf(object) == name; });
}

bool IsManual(const json::Value& subscription) {
  return json::Text(subscription, "spec.installPlanApproval") == "Manual";
}

bool SetsVariable(const json::Value& holder, std::string_view name) {
  return std::ranges::any_of(json::Items(holder, "env"), [&](const json::Value& variable) {
    return json::Text(variable, "name") == name;
  });
}

class Surveyor {
 public:
  Surveyor(const Snapshot& cluster, const Request& request) : cluster_(cluster), request_(request) {
    for (const json::Value& csv : cluster.csvs) packages_[&csv] = PackageOf(csv, cluster.subscriptions);
  }

  Survey Run() && {
    ReadMoves();
    for (const std::string& name : request_.names) ChooseByName(name);
    if (request_.names.empty()) ChooseAll();
    for (Install& install : survey_.installs) {
      CheckState(install);
      ReadScope(install);
      ReadSubscription(install);
      CarryProxy(install);
      CheckExtensions(install);
      CheckNeighbours(install.package, NamespaceOf(install.csv), NameOf(install.csv),
                      NameOf(install.subscription));
    }
    for (const Move& move : survey_.resumed)
      CheckNeighbours(move.package(), move.ns(), move.csv(), move.subscription());
    return std::move(survey_);
  }

 private:
  template <typename... Arguments>
  void Refuse(std::string_view subject, fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    survey_.findings.refusals.push_back(
        fmt::format("{}: {}", subject, fmt::format(text, std::forward<Arguments>(arguments)...)));
  }
  void Note(const Install& install, std::string_view text) {
    survey_.findings.notes.push_back(fmt::format("{}: {}", install.package, text));
  }

  void ReadMoves() {
    for (const json::Value& extension : cluster_.extensions) {
      if (AnnotationOf(extension, kOriginAnnotation).empty() &&
          AnnotationOf(extension, kMoveAnnotation).empty())
        continue;
      if (!request_.ns.empty() && json::Text(extension, "spec.namespace") != request_.ns) continue;
      if (absl::StatusOr<Move> move = Move::Of(extension); !move.ok()) {
        Refuse(NameOf(extension), "{}", move.status());
      } else {
        (move->version.empty() ? finished_ : begun_).push_back(*std::move(move));
      }
    }
  }

  void ChooseByName(const std::string& name) {
    const std::string& ns = request_.ns;
    const auto is_it = [&](const Move& move) { return move.subscription() == name || move.csv() == name; };
    if (const auto move = std::ranges::find_if(begun_, is_it); move != begun_.end())
      return Choose(ns, move->package());
    if (const json::Value& subscription = Named(cluster_.subscriptions, ns, name); !subscription.is_null())
      return Choose(ns, std::string(json::Text(subscription, "spec.name")));
    if (const json::Value& csv = Named(cluster_.csvs, ns, name); !csv.is_null())
      return Choose(ns, packages_[&csv]);
    if (const auto move = std::ranges::find_if(finished_, is_it); move != finished_.end())
      return survey_.finished.push_back(*move);
    Refuse(name, "namespace {} has no Subscription or ClusterServiceVersion of that name, copies aside", ns);
  }

  void ChooseAll() {
    const auto is_wanted = [&](const json::Value& object) {
      return request_.ns.empty() || NamespaceOf(object) == request_.ns;
    };
    for (const Move& move : begun_) Choose(move.ns(), move.package());
    for (const json::Value& csv : cluster_.csvs) {
      // The package server is a part of OLM v0.
      if (is_wanted(csv) && NameOf(csv) != "packageserver") Choose(NamespaceOf(csv), packages_[&csv]);
    }
    for (const json::Value& subscription : cluster_.subscriptions) {
      if (is_wanted(subscription))
        Choose(NamespaceOf(subscription), std::string(json::Text(subscription, "spec.name")));
    }
  }

  void Choose(const std::string& ns, const std::string& package) {
    if (!chosen_.emplace(ns, package).second) return;
    for (const Move& move : begun_) {
      if (move.ns() == ns && move.package() == package) return survey_.resumed.push_back(move);
    }
    const json::Value& subscription = FirstIn(cluster_.subscriptions, ns, [&](const json::Value& one) {
      return json::Text(one, "spec.name") == package;
    });
    // A Subscription that was made beside a leftover CSV names none.
    const json::Value* csv = &Named(cluster_.csvs, ns, json::Text(subscription, "status.installedCSV"));
    if (csv->is_null())
      csv = &FirstIn(cluster_.csvs, ns, [&](const json::Value& one) { return packages_[&one] == package; });
    if (csv->is_null())
      return Refuse(package, "Subscription {} has nothing installed; delete it", PlaceOf(subscription));
    survey_.installs.push_back(
        {.csv = *csv,
         .subscription = subscription,
         .package = package,
         .extension_name = request_.extension_name.empty() ? package : request_.extension_name});
  }

  void CheckState(const Install& install) {
    const json::Value& csv = install.csv;
    if (const std::string_view phase = json::Text(csv, "status.phase"); phase != "Succeeded") {
      Refuse(install.package, "CSV {} is in phase {}, not Succeeded: {}", NameOf(csv), Quote(phase),
             Quote(json::Text(csv, "status.message")));
    }
    if (!json::Items(csv, "spec.apiservicedefinitions.owned").empty())
      Refuse(install.package, "it serves APIServices, which a ClusterExtension cannot");
    for (const json::Value& plan : cluster_.install_plans) {
      const std::string_view phase = json::Text(plan, "status.phase");
      if (NamespaceOf(plan) == NamespaceOf(csv) && VersionsIn(plan, NameOf(csv)) > 0 &&
          json::Flag(plan, "spec.approved") && phase != "Complete" && phase != "Failed")
        Refuse(install.package, "InstallPlan {} is being carried out; wait for it", NameOf(plan));
    }
    for (const json::Value* object : {&csv, &install.subscription}) {
      const std::string what = fmt::format("{} {}", json::Text(*object, "kind"), NameOf(*object));
      if (kube::IsBeingDeleted(*object)) Refuse(install.package, "{} is being deleted", what);
      for (const std::string& finalizer : json::Texts(*object, "metadata.finalizers")) {
        if (finalizer != kCsvFinalizer)
          Refuse(install.package, "{} has the finalizer {}, which would act on its deletion", what,
                 finalizer);
      }
      for (const json::Value& owner : json::Items(*object, "metadata.ownerReferences")) {
        if (!json::Flag(owner, "controller")) continue;
        Refuse(install.package, "{} is controlled by {} {}, which would create it again", what,
               json::Text(owner, "kind"), json::Text(owner, "name"));
      }
    }
  }

  void ReadScope(Install& install) {
    const json::Value& group =
        Named(cluster_.groups, NamespaceOf(install.csv), AnnotationOf(install.csv, "olm.operatorGroup"));
    install.account = json::Text(group, "spec.serviceAccountName");
    const std::string_view targets = AnnotationOf(install.csv, "olm.targetNamespaces");
    if (!json::Members(install.csv, "metadata.annotations").contains("olm.targetNamespaces")) {
      Refuse(install.package, "its CSV belongs to no OperatorGroup, so what it watches is not known");
    } else if (targets.find(',') != std::string_view::npos) {
      Refuse(install.package, "it watches several namespaces ({}), and an extension watches one or all",
             targets);
    } else if (!targets.empty()) {
      install.watched = targets;
      json::Edit(install.config)["watchNamespace"] = targets;
      if (json::Items(group, "spec.targetNamespaces").empty() &&
          !json::Members(group, "spec.selector").empty()) {
        Refuse(install.package,
               "OperatorGroup {} selects namespaces by label; name the one in spec.targetNamespaces",
               NameOf(group));
      }
    }
  }

  void ReadSubscription(Install& install) {
    const json::Value& subscription = install.subscription;
    if (subscription.is_null()) return Note(install, "it has no Subscription, so it stays at its version");
    for (const auto& member : json::Members(subscription, "spec.config")) {
      const std::string_view key = member.key();
      if (std::ranges::count(kCarriedConfig, key) > 0) {
        json::Edit(install.config, "deploymentConfig")[key] = member.value();
      } else {
        Refuse(install.package, "the Subscription's spec.config.{} has no equivalent; remove it", key);
      }
    }
    // The Subscriptions of a namespace share their InstallPlans, so one manual one holds them all.
    const std::string ns = NamespaceOf(subscription);
    const json::Value& manual = FirstIn(cluster_.subscriptions, ns, IsManual);
    install.is_manual = !manual.is_null();
    if (install.is_manual && !IsManual(subscription))
      Note(install, fmt::format("its upgrades wait for approval, as Subscription {} makes them do now",
                                NameOf(manual)));
    const auto stays = [&](const json::Value& other) {
      return !chosen_.contains({ns, std::string(json::Text(other, "spec.name"))});
    };
    if (IsManual(subscription) && !FirstIn(cluster_.subscriptions, ns, stays).is_null() &&
        FirstIn(cluster_.subscriptions, ns, [&](const json::Value& other) {
          return stays(other) && IsManual(other);
        }).is_null())
      Note(install, "without it, OLM v0 will upgrade the namespace's other operators with no approval");
    if (!AnnotationOf(subscription, "argocd.argoproj.io/tracking-id").empty() ||
        std::ranges::any_of(std::array{"app.kubernetes.io/instance", "argocd.argoproj.io/instance",
                                       "app.kubernetes.io/managed-by", "kustomize.toolkit.fluxcd.io/name"},
                            [&](const char* label) { return !LabelOf(subscription, label).empty(); }))
      Note(install, "a tool seems to manage its Subscription; make sure that it does not create it again");
  }

  // On OpenShift, OLM v0 gives every operator the cluster's proxy.
  void CarryProxy(Install& install) {
    const json::Array& declared = json::Items(install.csv, "spec.install.spec.deployments");
    if (declared.empty()) return;
    const json::Value& live =
        FirstIn(cluster_.labelled, NamespaceOf(install.csv), [&](const json::Value& object) {
          return json::Text(object, "kind") == kWorkloadKind.kind &&
                 NameOf(object) == json::Text(declared[0], "name");
        });
    const json::Array& running = json::Items(live, "spec.template.spec.containers");
    const json::Array& written = json::Items(declared[0], "spec.template.spec.containers");
    if (running.empty() || written.empty()) return;
    for (const json::Value& variable : json::Items(running[0], "env")) {
      const std::string_view name = json::Text(variable, "name");
      if ((name != "HTTP_PROXY" && name != "HTTPS_PROXY" && name != "NO_PROXY") ||
          SetsVariable(json::At(install.config, "deploymentConfig"), name) ||
          std::ranges::count(json::Items(written[0], "env"), variable) > 0)
        continue;
      json::Value& env = json::Edit(install.config, "deploymentConfig")["env"];
      (env.is_array() ? env.get_array() : env.emplace_array()).push_back(variable);
      Note(install,
           fmt::format("{} keeps its present value, and no longer follows the cluster's proxy", name));
    }
  }

  void CheckExtensions(const Install& install) {
    for (const json::Value& extension : cluster_.extensions) {
      if (json::Text(extension, "spec.source.catalog.packageName") == install.package) {
        Refuse(install.package, "ClusterExtension {} already asks for the package", NameOf(extension));
      } else if (NameOf(extension) == install.extension_name) {
        Refuse(install.package, "another package's ClusterExtension is named {}; choose a name with --name",
               install.extension_name);
      }
    }
  }

  void CheckNeighbours(const std::string& package, const std::string& ns, const std::string& csv_name,
                       const std::string& subscription_name) {
    const json::Value& csv = Named(cluster_.csvs, ns, csv_name);
    for (const json::Value& other : cluster_.csvs) {
      if (&other == &csv) continue;
      const bool is_near = NamespaceOf(other) == ns;
      if (is_near && (packages_[&other] == package || json::Text(other, "spec.replaces") == csv_name)) {
        Refuse(package, "CSV {} stands beside {} or replaces it; let the upgrade end, or delete that CSV",
               NameOf(other), csv_name);
      } else if (packages_[&other] == package) {
        Refuse(package, "it is also installed as {}, and a cluster has one extension of a package",
               PlaceOf(other));
      } else if (!csv.is_null() && !chosen_.contains({NamespaceOf(other), packages_[&other]})) {
        const std::string need = NeedOf(other, csv, package);
        if (need.empty()) continue;
        Refuse(package,
               "{} stays with OLM v0 and needs {}, so it would fail or have it installed again; move them "
               "together",
               PlaceOf(other), need);
      }
    }
    for (const json::Value& other : cluster_.subscriptions) {
      if (json::Text(other, "spec.name") == package &&
          (NamespaceOf(other) != ns || NameOf(other) != subscription_name))
        Refuse(package, "Subscription {} would install it too", PlaceOf(other));
    }
  }

  const Snapshot& cluster_;
  const Request& request_;
  std::map<const json::Value*, std::string> packages_;  // By CSV.
  std::vector<Move> begun_;
  std::vector<Move> finished_;
  std::set<std::pair<std::string, std::string>> chosen_;  // Namespaces and packages.
  Survey survey_;
};

}  // namespace

Survey TakeSurvey(const Snapshot& cluster, const Request& request) {
  return Surveyor(cluster, request).Run();
}

}  // namespace chandler::migrate
