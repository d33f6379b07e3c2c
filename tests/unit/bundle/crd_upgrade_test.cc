#include "services/resolver/bundle/crd_upgrade.h"

#include "tests/unit/bundle/sample.h"

namespace chandler::bundle {
namespace {

// From each served version's name to its schema. The first is stored.
json::Value Crd(const TextMap& schemas) {
  json::Value crd =
      Yaml("{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: c}}");
  json::Array& versions = json::Edit(crd, "spec")["versions"].emplace_array();
  for (const auto& [name, schema] : schemas) {
    versions.push_back(
        Yaml(fmt::format("{{name: {}, served: true, storage: {}, schema: {{openAPIV3Schema: {}}}}}", name,
                         versions.empty(), schema)));
  }
  return crd;
}

TEST(CrdUpgradeTest, OnlyPureLooseningPasses) {
  struct Case {
    std::string before, after, want;
  };
  const std::string open = "x-kubernetes-preserve-unknown-fields: true";
  const std::vector<Case> cases = {
      {"{multipleOf: 2, uniqueItems: true, exclusiveMinimum: true, allOf: [{}], anyOf: [{}], oneOf: [{}], "
       "not: {}}",
       "{}", ""},
      {"{maximum: 1}", "{maximum: 1.0, nullable: false, required: [], unknown: 1, title: t, example: 1}", ""},
      {"{anyOf: [{properties: {a: {description: x}}}]}", "{anyOf: [{properties: {a: {title: t}}}]}", ""},
      {"{oneOf: [{required: [a]}, {required: [b]}]}", "{oneOf: [{required: [b], title: t}, {required: [a]}]}",
       ""},
      {"{x-kubernetes-validations: [{rule: a}, {rule: b}]}", "{x-kubernetes-validations: [{rule: b}]}", ""},
      {"{" + open + "}", "{properties: {a: {}}, " + open + "}", ""},
      {"{additionalProperties: {" + open + "}}",
       "{additionalProperties: {properties: {a: {}}, " + open + "}}", "^.additionalProperties: unhandled"},
      {"{}", "{additionalProperties: {type: string}}", "^: unhandled"},
      {"{" + open + "}", "{}", "^: unhandled"},
      {"{anyOf: [{properties: {title: {}}}]}", "{anyOf: [{properties: {}}]}", "^: unhandled"},
      {"{not: {maximum: 1}}", "{not: {maximum: 2}}", "^: unhandled"},
      {"{}", "{exclusiveMaximum: true, x-kubernetes-list-type: set}",
       "(exclusiveMaximum null -> true; x-kubernetes-list-type null -> \"set\")"},
      {"{x-kubernetes-validations: [{rule: a}]}", "{x-kubernetes-validations: [{rule: b}]}",
       R"(gains [{"rule":"b"}])"},
      {"{oneOf: [{required: [a]}]}", "{oneOf: [{required: [a]}, {}]}", "allowed oneOf schemas added: [{}]"},
      {"{nullable: true}", "{}", "nullable removed : true -> false"},
      {"{}", "{enum: [b, 1]}", R"(enum constraint added when there was none previously : ["b" 1])"},
      {"{}", "{minLength: 0}", "minLength: minimum constraint added when there was none previously : 0"},
      {"{minimum: 0.5}", "{minimum: 1}", "minimum increased : 0.5 -> 1"},
  };
  for (const Case& c : cases) {
    SCOPED_TRACE(c.before + " to " + c.after);
    const absl::Status status = CheckCrdUpgrade(Crd({{"v1", c.before}}), Crd({{"v1", c.after}}));
    if (c.want.empty()) {
      EXPECT_OK(status);
    } else {
      EXPECT_THAT(status, FailsWith(c.want));
    }
  }
}

TEST(CrdUpgradeTest, FindingsComeInOneOrder) {
  const json::Value live =
      Crd({{"v0", "{}"}, {"v1", "{properties: {z: {type: string}, gone: {properties: {a: {}}}, a: {}}}"}});
  const json::Value proposed =
      Crd({{"v1", "{properties: {z: {type: object, required: [b, a]}, a: {pattern: p}}}"},
           {"v2beta1", "{properties: {old: {}}}"}});
  EXPECT_EQ(Message(CheckCrdUpgrade(live, proposed)),
            R"(validating upgrade for CRD "c": storedVersionRemoval: stored versions removed : [v0]
existingFieldRemoval: removed field : v1.^.gone
v1: ^.a: pattern: pattern added : "" -> "p"
v1: ^.z: required: new required fields: [a b]
v1: ^.z: type: type changed : "string" -> "object"
v2beta1 -> v1: ^.old: existingFieldRemoval: removed field : v2beta1.^.old)");
}

TEST(CrdUpgradeTest, AFlawBetweenVersionsCountsOnlyIfItIsNew) {
  const std::string older = "{properties: {a: {properties: {b: {}}}}}";
  const json::Value live = Crd({{"v1", older}, {"v2", "{required: [x]}"}});
  EXPECT_OK(CheckCrdUpgrade(live, live));
  EXPECT_OK(CheckCrdUpgrade(live, Crd({{"v1", older}, {"v2", "{required: [x], properties: {a: {}}}"}})));
  EXPECT_THAT(
      CheckCrdUpgrade(live, Crd({{"v1", older}, {"v2", "{required: [x], properties: {a: {type: string}}}"}})),
      FailsWith("v1 -> v2: ^.a: type"));
}

TEST(CrdUpgradeTest, InputThatCannotBeComparedIsAnError) {
  const json::Value sound = Crd({{"v1", "{}"}});
  EXPECT_THAT(FindCrdProblems(sound, Yaml("kind: Secret")),
              FailsWith("the new CRD: the object is not a CustomResourceDefinition"));
  EXPECT_THAT(FindCrdProblems(Crd({{"v1", "{maximum: high}"}}), sound),
              FailsWith(R"(openAPIV3Schema.maximum": got string, want number)"));

  json::Value wide = sound;
  json::Value narrow = sound;
  const std::string path = "schema.openAPIV3Schema.properties." + std::string(100'000, 'n') + ".properties";
  json::Edit(narrow.at("spec").at("versions").at(0), path);
  json::Object& properties = json::Edit(wide.at("spec").at("versions").at(0), path);
  for (int i = 0; i < 1000; ++i) properties[std::to_string(i)].emplace_object();
  EXPECT_THAT(FindCrdProblems(wide, narrow).status(), FailsWith("too many places"));
}

}  // namespace
}  // namespace chandler::bundle
