#include <random>

#include "libs/common/base/files.h"
#include "libs/common/json/documents.h"
#include "tests/cluster/crd_cases.h"
#include "tests/support/base/paths.h"
#include "tests/support/cluster/objects.h"

namespace chandler::test {
namespace {

// CRDs are installed here under groups of their own, side by side and out of the controllers' sight.
constexpr std::string_view kOurGroup = "ours.example.com";
constexpr std::string_view kOriginalGroup = "original.example.com";

json::Value ReadCrdFile(const std::filesystem::path& path) {
  return json::ParseDocument(ReadFile(path).value()).value();
}

json::Value OurCrd(const std::string& plural) {
  return ReadCrdFile(SourceDir() / "deploy/helm/chandler/definitions" / (plural + ".yaml"));
}

// The forms in which a kind was first published, the widest last.
std::vector<json::Value> OriginalCrds(const std::string& plural) {
  std::vector<json::Value> crds;
  for (const char* folder : {"openshift", "olm-v1/standard", "olm-v1/experimental"}) {
    for (const auto& file : std::filesystem::directory_iterator(SharedPath("corpus/crds") / folder)) {
      if (file.path().filename().string().find("_" + plural + ".") != std::string::npos) {
        crds.push_back(ReadCrdFile(file.path()));
      }
    }
  }
  return crds;
}

absl::Status InstallUnder(std::string_view group, json::Value crd) {
  json::Edit(crd, "metadata") = {{"name", fmt::format("{}.{}", json::Text(crd, "spec.names.plural"), group)}};
  json::Edit(crd, "spec")["group"] = group;
  json::Edit(crd, "spec.names").erase("shortNames");
  return ApplyObject(crd);
}

json::Value ValidObject(const CrdCases& cases, std::string_view group) {
  return {{"apiVersion", fmt::format("{}/v1", group)},
          {"kind", cases.kind},
          {"metadata", json::Object{{"name", "sample"}}},
          {"spec", json::ParseDocument("---\n" + cases.valid_spec).value()}};
}

json::Value WithField(json::Value object, std::string_view path, json::Value value) {
  const std::vector<std::string_view> steps = Split(path, '.');
  json::Value* parent = nullptr;
  json::Value* place = &object;
  for (const std::string_view step : steps) {
    parent = place;
    const std::optional<size_t> index = ParseInteger<size_t>(step);
    place = index ? &place->as_array().at(*index) : &json::Edit(*place)[step];
  }
  *place = std::move(value);
  if (place->is_null()) parent->as_object().erase(steps.back());
  return object;
}

// Strict validation makes a field that the schema would drop an error.
absl::Status SendStrictly(kube::Call call) {
  call.query["fieldValidation"] = "Strict";
  return Admin().Send(std::move(call)).status();
}

absl::Status TryCreating(const json::Value& object) {
  kube::Call call = kube::Create(RefOf(object), json::Serialize(object));
  call.query["dryRun"] = "All";
  return SendStrictly(std::move(call));
}

// Gives each case and the server's answer to it to `check`.
void RunCrdCases(const CrdCases& cases, std::string_view group,
                 const std::function<void(const CrdCase&, const absl::Status&)>& check) {
  const json::Value valid = ValidObject(cases, group);
  const auto changed = [](const json::Value& object, const CrdCase& c) {
    return WithField(object, c.path, json::ParseDocument("v: " + c.value).value().at("v"));
  };
  for (const CrdCase& c : cases.creations) {
    SCOPED_TRACE(fmt::format("creating {} with {}: {}", cases.kind, c.path, c.value));
    check(c, TryCreating(changed(valid, c)));
  }
  const kube::Ref ref = RefOf(valid);
  ASSERT_OK(ApplyObject(valid));
  for (const CrdCase& c : cases.updates) {
    SCOPED_TRACE(fmt::format("updating {} with {}: {}", cases.kind, c.path, c.value));
    kube::Call call = kube::Replace(ref, json::Serialize(changed(GetObject(ref), c)));
    if (c.path.starts_with("status")) call.subresource = "status";
    check(c, SendStrictly(std::move(call)));
  }
  EXPECT_OK(DeleteObject(ref));
}

// Expects `ours` to have every field of `theirs`, with the same meaning and no tighter bounds.
void ExpectSchemaCovers(const json::Value& ours, const json::Value& theirs, const std::string& path) {
  for (const char* key :
       {"type", "format", "default", "nullable", "x-kubernetes-list-type", "x-kubernetes-list-map-keys",
        "x-kubernetes-map-type", "x-kubernetes-embedded-resource", "x-kubernetes-preserve-unknown-fields"}) {
    EXPECT_EQ(json::At(ours, key), json::At(theirs, key)) << path << " " << key;
  }
  for (const auto& [key, bound] : json::Members(ours)) {
    if (key.starts_with("max") || key.starts_with("min"))
      EXPECT_EQ(bound, json::At(theirs, key)) << path << " " << key;
  }
  if (!json::At(ours, "enum").is_null()) {
    EXPECT_THAT(json::Texts(ours, "enum"), testing::UnorderedElementsAreArray(json::Texts(theirs, "enum")))
        << path;
  }
  if (!path.empty()) {  // At the root, ours always require a spec.
    EXPECT_THAT(json::Texts(ours, "required"), testing::IsSubsetOf(json::Texts(theirs, "required"))) << path;
  }
  for (const char* key : {"items", "additionalProperties"}) {
    if (json::At(theirs, key).is_object())
      ExpectSchemaCovers(json::At(ours, key), json::At(theirs, key), path + "[]");
  }
  for (const auto& [name, schema] : json::Members(theirs, "properties")) {
    ExpectSchemaCovers(json::At(json::At(ours, "properties"), name), schema, path + "." + std::string(name));
  }
}

class CrdTest : public ClusterTest {
 protected:
  // All at once, because the API server holds up creations for a kind's first few seconds.
  static void SetUpTestSuite() {
    for (const CrdCases& cases : AllCrdCases()) {
      ASSERT_OK(InstallUnder(kOurGroup, OurCrd(cases.plural)));
      if (!HasShared()) continue;
      const std::vector<json::Value> originals = OriginalCrds(cases.plural);
      if (!originals.empty()) ASSERT_OK(InstallUnder(kOriginalGroup, originals.back()));
    }
  }
};

TEST_F(CrdTest, AcceptsValidObjectsAndRefusesOthersWithTheKnownMessages) {
  for (const CrdCases& cases : AllCrdCases()) {
    RunCrdCases(cases, kOurGroup, [](const CrdCase& c, const absl::Status& answer) {
      if (c.refusal.empty()) {
        EXPECT_OK(answer);
      } else {
        EXPECT_THAT(answer, FailsWith(c.refusal));
      }
    });
  }
}

TEST_F(CrdTest, TheOriginalsGiveTheSameVerdictsExceptWhereCorrected) {
  SKIP_WITHOUT_SHARED();
  for (const CrdCases& cases : AllCrdCases()) {
    if (OriginalCrds(cases.plural).empty()) continue;
    RunCrdCases(cases, kOriginalGroup, [](const CrdCase& c, const absl::Status& answer) {
      EXPECT_EQ(answer.ok(), c.refusal.empty() != c.corrected) << answer;
    });
  }
}

TEST_F(CrdTest, EveryFieldOfTheOriginalsIsThereWithNoTighterBounds) {
  SKIP_WITHOUT_SHARED();
  int compared = 0;
  for (const CrdCases& cases : AllCrdCases()) {
    const json::Value ours = OurCrd(cases.plural);
    for (const json::Value& theirs : OriginalCrds(cases.plural)) {
      SCOPED_TRACE(cases.kind);
      for (const char* path : {"metadata.name", "spec.names", "spec.scope"}) {
        EXPECT_EQ(json::At(ours, path), json::At(theirs, path));
      }
      ExpectSchemaCovers(json::At(json::Items(ours, "spec.versions").at(0), "schema.openAPIV3Schema"),
                         json::At(json::Items(theirs, "spec.versions").at(0), "schema.openAPIV3Schema"), "");
      ++compared;
    }
  }
  EXPECT_EQ(compared, 6);
}

TEST_F(CrdTest, RandomRangesAndReferencesGetTheOriginalsVerdict) {
  SKIP_WITHOUT_SHARED();
  struct Grammar {
    CrdCases cases;
    std::string path;
    std::vector<std::vector<std::string>> slots;  // A text takes one choice from each.
  };
  const std::vector<std::string> op = {"",   "",   "=", "!=", ">", "<",  ">=", "=>",
                                       "<=", "=<", "~", "~>", "^", "==", "> "};
  const std::vector<std::string> version = {"1",           "v0.2", "1.x.X", "1.2.3",
                                            "1.2.3-a.1+b", "2-0",  "1.02",  "1.2.3.4"};
  const std::string hex(32, 'f');
  const std::vector<Grammar> grammars = {
      {AllCrdCases()[1],
       "spec.source.catalog.version",
       {{"", " "},
        op,
        version,
        {" ", ",", ", ", " , ", "||", " || ", "", ",,"},
        op,
        version,
        {"", "", " ", ","}}},
      {AllCrdCases()[0],
       "spec.source.image.ref",
       {{"r", "R.io", "a-b.io:80", "a_b", "a-", ".a"},
        {"/c", "/a/b__c", "/c-d", "/C", ""},
        {"", ":t", ":_T.1", ":-t"},
        {"", "", "@sha256:" + hex, "@a+b1:" + hex, "@a+1:" + hex, "@s:g" + hex, "@s"}}},
  };
  std::mt19937 random(1);
  for (const Grammar& grammar : grammars) {
    int accepted = 0;
    for (int i = 0; i < 200; ++i) {
      std::string text;
      for (const std::vector<std::string>& slot : grammar.slots) text += slot[random() % slot.size()];
      const auto accepts = [&](std::string_view group) {
        return TryCreating(WithField(ValidObject(grammar.cases, group), grammar.path, json::Value(text)))
            .ok();
      };
      const bool original = accepts(kOriginalGroup);
      EXPECT_EQ(accepts(kOurGroup), original) << text;
      accepted += original ? 1 : 0;
    }
    EXPECT_THAT(accepted, testing::AllOf(testing::Gt(20), testing::Lt(180)));
  }
}

}  // namespace
}  // namespace chandler::test
