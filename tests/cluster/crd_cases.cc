#include "tests/cluster/crd_cases.h"

namespace chandler::test {
namespace {

constexpr bool kCorrected = true;

CrdCases CatalogCrdCases() {
  const std::string ref = "spec.source.image.ref";
  const std::string hex(64, 'a');
  return {
      .kind = "ClusterCatalog",
      .plural = "clustercatalogs",
      .valid_spec = "source: {type: Image, image: {ref: 'r.io/c:1'}}",
      .creations =
          {
              {"spec.priority", "-2147483648"},
              {"spec.priority", "2147483648", "spec.priority"},
              {"spec.availabilityMode", "Unavailable"},
              {"spec.source.image", "null",
               "image is required when source type is Image, and forbidden otherwise"},
              {"spec.source.image.pollIntervalMinutes", "1"},
              {"spec.source.image.pollIntervalMinutes", "0", "pollIntervalMinutes"},
              {"spec.source.image", "{pollIntervalMinutes: 1, ref: 'r.io/c@sha256:" + hex + "'}",
               "cannot specify pollIntervalMinutes while using digest-based image"},
              {ref, "r.io:5000/a/b_c:v1.2-x"},
              {ref, "r.io/c:1@sha256:" + hex},
              {ref, "-r.io/c:1",
               "must start with a valid domain. valid domains must be alphanumeric characters (lowercase"},
              {ref, "r.io/C:1", "a valid name is required"},
              {ref, "r.io/c", "must end with a digest or a tag"},
              {ref, "r.io:5000/c", "valid tags must begin with a word character"},
              {ref, "r.io/c:" + std::string(128, 't'), "the tag must not be more than 127 characters"},
              {ref, "r.io:5000/c:" + std::string(127, 't'), "", kCorrected},
              {ref, "r.io/c@2sha:" + hex, "digest algorithm is not valid"},
              {ref, "r.io/c@sha256:abc", "the encoded string must be at least 32 characters"},
              {ref, "r.io:5000/c@sha256:" + hex.substr(33), "must be at least 32 characters", kCorrected},
              {ref, "r.io/c@sha256:z" + hex, "must only contain hex characters (A-F, a-f, 0-9)"},
          },
      .updates = {{ref, "other.io/c:2"}}};
}

CrdCases ExtensionCrdCases() {
  const std::string catalog = "spec.source.catalog.";
  return {
      .kind = "ClusterExtension",
      .plural = "clusterextensions",
      .valid_spec = "{namespace: ns, source: {sourceType: Catalog, catalog: {packageName: p}}}",
      .creations =
          {
              {"spec", "null", "spec: Required value", kCorrected},
              {"metadata.name", "1." + std::string(61, 'n')},
              {"metadata.name", std::string(64, 'n'), "metadata.name: Too long", kCorrected},
              {"spec.namespace", "a.b", "namespace must be a valid DNS1123 label"},
              {"spec.serviceAccount", "{}", "spec.serviceAccount"},
              {"spec.serviceAccount.name", "A",
               "name must be a valid DNS1123 subdomain. It must contain only lowercase"},
              {"spec.source.catalog", "null",
               "catalog is required when sourceType is Catalog, and forbidden otherwise"},
              {catalog + "packageName", "a--b.c"},
              {catalog + "packageName", "a-.b", "packageName must be a valid DNS1123 subdomain"},
              {catalog + "channels", "[stable, '4.1']"},
              {catalog + "channels", "[Stable]", "channels entries must be valid DNS1123 subdomains"},
              {catalog + "selector", "{matchLabels: {a: b}, matchExpressions: [{key: k, operator: Exists}]}"},
              {catalog + "upgradeConstraintPolicy", "Ignore", "Unsupported value"},
              {catalog + "version", "' >= v1.2.3-rc.1+b, <2 || ~>3.x ^4 '"},
              {catalog + "version", "'1.*.*'", "", kCorrected},
              {catalog + "version", "'1 || *'", "", kCorrected},
              {catalog + "version", "'1.*]'", "invalid version expression", kCorrected},
              {catalog + "version", "'1 - 2'", "invalid version expression"},
              {catalog + "version", "'01.2'", "invalid version expression"},
              {catalog + "version", "'1,'", "invalid version expression"},
              {"spec.install", "{}", "at least one of [preflight] are required when install is specified"},
              {"spec.install.preflight", "{}",
               "at least one of [crdUpgradeSafety] are required when preflight is"},
              {"spec.install.preflight.crdUpgradeSafety.enforcement", "None"},
              {"spec.config", "{configType: Inline, inline: {any: [thing]}}"},
              {"spec.config", "{configType: Inline}",
               "inline is required when configType is Inline, and forbidden"},
              {"spec.progressDeadlineMinutes", "9", "progressDeadlineMinutes"},
          },
      .updates = {
          {"spec.namespace", "other", "namespace is immutable"},
          {catalog + "packageName", "q", "packageName is immutable"},
          {"spec.serviceAccount.name", "one"},
          {"spec.serviceAccount.name", "two", "name is immutable once set but may be cleared"},
          {"spec.serviceAccount", "null"},
          {"status.install.bundle", "{name: p.v1.0.0, version: 1.0.0, release: '2'}"},
          {"status.install.bundle.name", "P.v1.0.0+2", "", kCorrected},
      }};
}

constexpr char kRevisionContent[] = R"(
collisionProtection: Prevent,
phases: [{name: a, objects: [{ref: {name: s, key: k}}]}],
progressionProbes: [{selector: {type: GroupKind, groupKind: {group: '', kind: K}},
                     assertions: [{type: FieldValue, fieldValue: {fieldPath: a.b, value: v}}]}])";

// What a ClusterObjectSet and a template have in common, under `at`.
std::vector<CrdCase> RevisionContentCases(const std::string& at) {
  const std::string object = at + "phases.0.objects.0";
  const std::string selector = at + "progressionProbes.0.selector";
  const std::string assertion = at + "progressionProbes.0.assertions.0";
  const std::string config_map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {a: b}}";
  return {
      {at + "collisionProtection", "null", "collisionProtection: Required value"},
      {at + "progressDeadlineMinutes", "720"},
      {at + "phases.0.name", "A", "phases[0].name"},
      {object, "{collisionProtection: None, object: " + config_map + "}"},
      {object, "{}", "objects[0]"},
      {object + ".object", config_map, "objects[0]"},
      {selector, "{type: Label, label: {matchLabels: {a: b}}}"},
      {selector, "{type: Label, label: {}}", "exactly one of matchLabels or matchExpressions must be set"},
      {selector + ".type", "Label", "groupKind is required when type is GroupKind, and forbidden otherwise"},
      {selector, "{type: Label}", "label is required when type is Label, and forbidden otherwise"},
      {assertion, "{type: ConditionEqual, conditionEqual: {type: Ready, status: 'True'}}"},
      {assertion, "{type: FieldsEqual, fieldsEqual: {fieldA: a, fieldB: b}}"},
      {assertion, "{type: ConditionEqual}", "conditionEqual is required when type is ConditionEqual, and"},
      {assertion, "{type: FieldsEqual}", "fieldsEqual is required when type is FieldsEqual, and"},
      {assertion, "{type: FieldValue}", "fieldValue is required when type is FieldValue, and"},
      {assertion + ".fieldValue.fieldPath", "a..b", "fieldPath"},
  };
}

CrdCases ObjectSetCrdCases() {
  return {.kind = "ClusterObjectSet",
          .plural = "clusterobjectsets",
          .valid_spec = std::string("{lifecycleState: Active, revision: 1,") + kRevisionContent + "}",
          .creations = RevisionContentCases("spec."),
          .updates = {
              {"spec.revision", "2", "revision is immutable"},
              {"spec.collisionProtection", "None", "collisionProtection is immutable"},
              {"spec.phases.0.name", "b", "phases is immutable"},
              {"spec.progressDeadlineMinutes", "10"},
              {"status.observedPhases", "[{name: a, digest: 'sha256:0f'}]"},
              {"spec.lifecycleState", "Archived"},
              {"spec.lifecycleState", "Active", "cannot un-archive"},
          }};
}

CrdCases ObjectDeploymentCrdCases() {
  return {
      .kind = "ClusterObjectDeployment",
      .plural = "clusterobjectdeployments",
      .valid_spec = std::string("template: {spec: {") + kRevisionContent + "}}",
      .creations = RevisionContentCases("spec.template.spec."),
      .updates = {
          {"spec.template.spec.phases.0.name", "b"},
          {"spec.template.metadata", "{labels: {a: b}, annotations: {c: d}}"},
          {"spec.revisionHistoryLimit", "51", "revisionHistoryLimit"},
          {"status", "{observedGeneration: 1, revision: 2, activeRevisions: [{name: x-2, conditions: []}]}"},
      }};
}

CrdCases ClusterOperatorCrdCases() {
  return {.kind = "ClusterOperator",
          .plural = "clusteroperators",
          .valid_spec = "{}",
          .creations = {{"spec", "null", "spec: Required value"}},
          .updates = {
              {"status.conditions", "[{type: A b, status: Odd, lastTransitionTime: '2020-01-01T00:00:00Z'}]"},
              {"status.conditions", "[{type: A, status: 'True'}]", "lastTransitionTime: Required value"},
              {"status.relatedObjects", "[{group: '', resource: namespaces, name: ''}]"},
              {"status.extension", "{any: {thing: 1}}"},
          }};
}

}  // namespace

std::vector<CrdCases> AllCrdCases() {
  return {CatalogCrdCases(), ExtensionCrdCases(), ObjectSetCrdCases(), ObjectDeploymentCrdCases(),
          ClusterOperatorCrdCases()};
}

}  // namespace chandler::test
