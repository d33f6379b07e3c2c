#pragma once

#include "libs/common/base/digest.h"
#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "services/resolver/bundle/crd_upgrade.h"
#include "tests/support/base/matchers.h"
#include "tests/support/base/paths.h"

// Reads and compares the recorded cases about bundles, for the libraries and the command line alike.
namespace chandler::bundle {

// May stand before a recorded error, and is no part of its message.
inline constexpr std::string_view kTerminal = "terminal error: ";

inline bool MayBeExtra(const json::Value& value) {
  if (value.is_object())
    return std::ranges::all_of(value.get_object(), [](const auto& m) { return MayBeExtra(m.value()); });
  return value.is_null() || value == false || value == 0 || value == "" || value == json::Array();
}

inline bool MayBeLeftOut(std::string_view key, const json::Value& value) {
  return value.is_null() || value == json::Array() ||
         ((key == "strategy" || key == "resources") && value == json::Object());
}

inline void ExpectSame(const json::Value& got, const json::Value& want, const std::string& path) {
  if (got.is_object() && want.is_object()) {
    for (const auto& [key, value] : want.get_object()) {
      const std::string child = fmt::format("{}.{}", path, std::string_view(key));
      if (const json::Value* found = got.get_object().if_contains(key)) {
        ExpectSame(*found, value, child);
      } else {
        EXPECT_TRUE(MayBeLeftOut(key, value)) << child << " is missing";
      }
    }
    for (const auto& [key, value] : got.get_object()) {
      EXPECT_TRUE(want.get_object().contains(key) || MayBeExtra(value)) << path << " has the extra " << key;
    }
  } else if (got.is_array() && want.is_array() && got.get_array().size() == want.get_array().size()) {
    for (size_t i = 0; i < got.get_array().size(); ++i)
      ExpectSame(got.at(i), want.at(i), fmt::format("{}.{}", path, i));
  } else {
    EXPECT_EQ(json::Serialize(got), json::Serialize(want)) << path;
  }
}

inline std::string Identity(const json::Value& object) {
  return fmt::format("{} {}/{}", json::Text(object, "kind"), json::Text(object, "metadata.namespace"),
                     json::Text(object, "metadata.name"));
}

inline void ExpectObjects(std::vector<json::Value> objects, const json::Array& recorded) {
  std::map<std::string, json::Value> rendered;
  for (json::Value& object : objects) {
    json::Edit(object).erase("status");
    if (json::Text(object, "kind") == "CustomResourceDefinition") {
      json::Value& versions = json::Edit(object, "spec")["versions"];
      versions = "sha256:" + Sha256Hex(json::Serialize(versions, {.escapes = json::Escapes::kRequired}));
    }
    EXPECT_TRUE(rendered.emplace(Identity(object), object).second)
        << Identity(object) << " is rendered twice";
  }
  for (const json::Value& want : recorded) {
    const auto got = rendered.extract(Identity(want));
    ASSERT_FALSE(got.empty()) << Identity(want) << " is missing";
    ExpectSame(got.mapped(), want, got.key());
  }
  for (const auto& [identity, object] : rendered) ADD_FAILURE() << identity << " is extra";
}

// `side` is "old" or "new".
inline json::Value WrittenCrd(const json::Value& input, const std::string& side) {
  if (json::At(input, side).is_object()) return json::At(input, side);
  const std::string_view name = json::Text(input, "crd");
  for (const auto& file : std::filesystem::directory_iterator(
           test::SharedPath(json::Text(input, side + "Bundle")) / "manifests")) {
    const std::string text = ReadFile(file).value();
    if (text.find(name) == std::string::npos) continue;
    for (const std::vector<json::Value> documents = json::ParseDocuments(text).value();
         const json::Value& document : documents) {
      if (json::Text(document, "kind") == "CustomResourceDefinition" &&
          json::Text(document, "metadata.name") == name)
        return document;
    }
  }
  return nullptr;
}

inline bool Describes(const CrdProblem& problem, const json::Value& finding) {
  const std::string check(json::Text(finding, "check"));
  const auto says = [&](std::string_view text) { return problem.message.find(text) != std::string::npos; };
  return problem.path == json::Text(finding, "path") && says(check + ": ") &&
         says(json::Text(finding, "version")) &&
         (check == "oneOf" || check == "unhandled" || says(json::Text(finding, "message")));
}

inline json::Value OldCrd(const json::Value& input) {
  json::Value live = WrittenCrd(input, "old");
  if (const json::Value& stored = json::At(input, "storedVersions"); stored.is_array())
    json::Edit(live, "status")["storedVersions"] = stored;
  return live;
}

inline void ExpectProblems(std::vector<CrdProblem> problems, const json::Value& want) {
  EXPECT_EQ(problems.empty(), json::Flag(want, "safe"));
  for (const json::Value& finding : json::Items(want, "findings")) {
    const auto found =
        std::ranges::find_if(problems, [&](const CrdProblem& p) { return Describes(p, finding); });
    EXPECT_TRUE(found != problems.end()) << "missing: " << json::Serialize(finding);
    if (found != problems.end()) problems.erase(found);
  }
  for (const CrdProblem& problem : problems) ADD_FAILURE() << "extra: " << problem.message;
}

}  // namespace chandler::bundle
