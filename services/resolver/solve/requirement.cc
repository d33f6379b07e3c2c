#include "services/resolver/solve/requirement.h"

#include <algorithm>

#include <absl/strings/match.h>
#include <fmt/ranges.h>

#include "libs/common/json/json.h"

namespace chandler::solve {
namespace {

using TermKind = Requirement::Kind;

// OLM matches keys whatever their case.
bool IsKey(std::string_view key, std::string_view wanted) {
  return absl::EqualsIgnoreCase(ToAbsl(key), ToAbsl(wanted));
}

// Reads one property. The first thing wrong with it becomes the problem.
class RequirementReader {
 public:
  Requirement Read(std::string_view type, const json::Value& value) {
    strict_ = type == "olm.constraint";
    Requirement result = strict_                        ? Constraint(value, 1)
                         : type == "olm.gvk.required"   ? Api(value)
                         : type == "olm.label.required" ? Label(value)
                                                        : Package(value);
    if (!problem_.empty()) result = {.name = fmt::format("an {} property {}", type, problem_)};
    result.message = fmt::format("{}", fmt::join(messages_, "; "));
    return result;
  }

 private:
  void Complain(std::string problem) {
    if (problem_.empty()) problem_ = std::move(problem);
  }

  template <size_t N>
  std::array<const json::Value*, N> Fields(const json::Value& object, const std::string_view (&names)[N]) {
    static const json::Value absent;
    std::array<const json::Value*, N> fields;
    fields.fill(&absent);
    for (const auto& member : json::Members(object)) {
      const auto name = std::ranges::find_if(names, [&](auto one) { return IsKey(member.key(), one); });
      if (name != std::end(names)) {
        fields[name - names] = &member.value();
      } else if (strict_) {
        Complain("with the unknown key " + Quote(member.key()));
      }
    }
    return fields;
  }

  std::string Required(const json::Value& field, std::string_view name) {
    if (json::Text(field).empty()) Complain(fmt::format("with no {}", name));
    return std::string(json::Text(field));
  }

  Requirement Package(const json::Value& value) {
    const auto [name, range] = Fields(value, {"packageName", "versionRange"});
    Requirement term{TermKind::kPackage, Required(*name, "packageName"), Required(*range, "versionRange")};
    absl::StatusOr<version::CatalogRange> parsed = version::CatalogRange::Parse(term.version);
    if (parsed.ok()) {
      term.range = *std::move(parsed);
    } else {
      Complain("with the invalid range " + Quote(term.version));
    }
    return term;
  }

  Requirement Api(const json::Value& value) {
    const auto [group, version, kind] = Fields(value, {"group", "version", "kind"});
    return {TermKind::kApi, Required(*kind, "kind"), Required(*version, "version"),
            std::string(json::Text(*group))};
  }

  Requirement Label(const json::Value& value) {
    return {TermKind::kLabel, Required(*Fields(value, {"label"})[0], "label")};
  }

  Requirement Compound(TermKind kind, const json::Value& value, int depth) {
    Requirement term{kind};
    const json::Value& list = *Fields(value, {"constraints"})[0];
    if (!value.is_object() || !(list.is_array() || list.is_null())) Complain("with no list of constraints");
    for (const json::Value& item : json::Items(list)) term.terms.push_back(Constraint(item, depth + 1));
    return term;
  }

  Requirement Constraint(const json::Value& value, int depth) {
    if (depth > kMaxConstraintDepth) {
      Complain(fmt::format("nested more than {} deep", kMaxConstraintDepth));
      return {};
    }
    const auto fields = Fields(value, {"gvk", "package", "all", "any", "not", "cel", "failureMessage"});
    const auto [gvk, package, all, any, none, cel, message] = fields;
    if (!json::Text(*message).empty()) messages_.emplace_back(json::Text(*message));
    const auto tests = std::count_if(fields.begin(), fields.end() - 1, [](auto* f) { return !f->is_null(); });
    if (tests != 1)
      Complain(tests == 0 ? "with an empty constraint" : "with several tests in one constraint");
    if (!gvk->is_null()) return Api(*gvk);
    if (!package->is_null()) return Package(*package);
    if (!all->is_null()) return Compound(TermKind::kAll, *all, depth);
    if (!any->is_null()) return Compound(TermKind::kAny, *any, depth);
    if (!none->is_null()) return Compound(TermKind::kNot, *none, depth);
    Complain("with a cel rule, which Chandler does not evaluate");
    return {};
  }

  bool strict_ = false;
  std::string problem_;
  std::vector<std::string> messages_;
};

bool HasLabel(const catalog::Bundle& bundle, std::string_view label) {
  return std::ranges::any_of(bundle.properties, [&](const catalog::Property& property) {
    if (property.type != "olm.label") return false;
    const absl::StatusOr<json::Value> value = json::Parse(property.value);
    return value.ok() && json::Text(*value, "label") == label;
  });
}

void CollectPositive(const Requirement& term, bool positive, std::vector<const Requirement*>& found) {
  if (term.kind <= TermKind::kLabel && positive) found.push_back(&term);
  for (const Requirement& inner : term.terms)
    CollectPositive(inner, positive != (term.kind == TermKind::kNot), found);
}

std::string JoinTerms(const std::vector<Requirement>& terms, std::string_view before,
                      std::string_view joint) {
  std::vector<std::string> texts;
  texts.reserve(terms.size());
  for (const Requirement& term : terms) {
    const bool nested = term.terms.size() > 1 || (!term.terms.empty() && !before.empty());
    texts.push_back(fmt::format("{}{}{}{}", before, nested ? "(" : "", term.ToText(), nested ? ")" : ""));
  }
  return fmt::format("{}", fmt::join(texts, joint));
}

}  // namespace

bool Requirement::PassedBy(const catalog::Bundle& bundle) const {
  const auto passed = [&](const Requirement& term) { return term.PassedBy(bundle); };
  switch (kind) {
    case Kind::kPackage:
      return bundle.package == name && bundle.version && range.Contains(*bundle.version);
    case Kind::kApi:
      return Provides(bundle, gvk());
    case Kind::kLabel:
      return HasLabel(bundle, name);
    case Kind::kAll:
      return std::ranges::all_of(terms, passed);
    case Kind::kAny:
      return std::ranges::any_of(terms, passed);
    case Kind::kNot:
      return std::ranges::none_of(terms, passed);
    case Kind::kUnusable:
      break;
  }
  return false;
}

std::string Requirement::ToText() const {
  switch (kind) {
    case Kind::kPackage:
      return fmt::format("package {} {}", Escaped(name), Escaped(version));
    case Kind::kApi:
      return ApiText(gvk());
    case Kind::kLabel:
      return "label " + Quote(name);
    case Kind::kAll:
      return terms.empty() ? "any bundle" : JoinTerms(terms, "", " and ");
    case Kind::kAny:
      return terms.empty() ? "one of an empty list" : JoinTerms(terms, "", " or ");
    case Kind::kNot:
      return terms.empty() ? "any bundle" : JoinTerms(terms, "not ", " and ");
    case Kind::kUnusable:
      break;
  }
  return name;
}

std::vector<const Requirement*> Requirement::PositiveTerms() const {
  std::vector<const Requirement*> found;
  CollectPositive(*this, true, found);
  return found;
}

Requirement ParseRequirement(const catalog::Property& property) {
  if (property.value.size() > kMaxConstraintBytes)
    return {.name = fmt::format("an {} property of more than {} bytes", property.type, kMaxConstraintBytes)};
  return RequirementReader().Read(property.type, json::Parse(property.value).value_or(nullptr));
}

std::vector<Requirement> RequirementsOf(const catalog::Bundle& bundle) {
  std::vector<Requirement> requirements;
  for (const catalog::Property& property : bundle.properties) {
    if (!IsRequirement(property)) continue;
    Requirement requirement = ParseRequirement(property);
    if (!requirement.PassedBy(bundle)) requirements.push_back(std::move(requirement));
  }
  return requirements;
}

bool Provides(const catalog::Bundle& bundle, const catalog::Gvk& gvk) {
  return std::ranges::find(bundle.provides, gvk, &catalog::Api::gvk) != bundle.provides.end();
}

std::string ApiText(const catalog::Gvk& gvk) {
  return Escaped(
      fmt::format("API {} ({}{}{})", gvk.kind, gvk.group, gvk.group.empty() ? "" : "/", gvk.version));
}

}  // namespace chandler::solve
