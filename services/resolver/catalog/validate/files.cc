#include "services/resolver/catalog/builder.h"
#include "services/resolver/catalog/validate/report.h"

// The rules that need the documents themselves.
namespace chandler::validate {
namespace {

using catalog::Blob;
using catalog::Field;
using catalog::Shape;

void CheckPackageProperty(const Blob& blob, const Field& value, const Report& report) {
  Shape shape;
  const std::string name = Quote(blob.key.name);
  const auto [package_name, version_field, release_field] =
      shape.Fields(value, {"packageName", "version", "release"});
  if (shape.Text(package_name) != blob.key.package) {
    report.Add(blob.location, "bundle {} is in package {}, but its olm.package property says {}", name,
               Quote(blob.key.package), Quote(shape.Text(package_name)));
  }
  const std::string_view release = shape.Text(release_field);
  const std::string_view version = shape.Text(version_field);
  if (release.empty()) return;
  const std::string proper = fmt::format("{}-v{}-{}", blob.key.package, version, release);
  if (version.find('+') != std::string_view::npos) {
    report.Add(blob.location, "bundle {} has a release, so its version must not have build metadata", name);
  } else if (blob.key.name != proper) {
    report.Add(blob.location, "bundle {} has a release, so it must be named {}", name, Quote(proper));
  }
}

void CheckBundleBlob(const Blob& blob, const Report& report) {
  Shape shape;
  const std::string name = Quote(blob.key.name);
  const auto [image, properties, related] =
      shape.Fields({"", blob.content}, {"image", "properties", "relatedImages"});
  int package_properties = 0;
  bool embeds_objects = false;
  shape.ForEach(properties, "", [&](const Field& property) {
    const auto [type, value] = shape.Fields(property, {"type", "value"});
    embeds_objects |= shape.Text(type) == "olm.bundle.object";
    if (shape.Text(type) == "olm.package" && ++package_properties == 1)
      CheckPackageProperty(blob, value, report);
  });
  if (package_properties > 1)
    report.Add(blob.location, "bundle {} has {} olm.package properties; keep one", name, package_properties);
  if (shape.Text(image).empty() && !embeds_objects) report.Add(blob.location, "bundle {} has no image", name);
  shape.ForEach(related, "", [&](const Field& item) {
    const std::string_view reference = shape.Text(shape.Fields(item, {"image"})[0]);
    if (!reference.empty() && !IsImageReference(reference))
      report.Add(blob.location, "the related image {} of bundle {} is not an image reference",
                 Quote(reference), name);
  });
}

void CheckDeprecationsBlob(const Blob& blob, const Report& report) {
  Shape shape;
  shape.ForEach(shape.Fields({"", blob.content}, {"entries"})[0], "", [&](const Field& entry) {
    const std::string_view schema =
        shape.Text(shape.Fields(shape.Fields(entry, {"reference"})[0], {"schema"})[0]);
    if (schema != "olm.package" && schema != "olm.channel" && schema != "olm.bundle") {
      report.Add(blob.location,
                 "a deprecation refers to the schema {}; use olm.package, olm.channel or olm.bundle",
                 Quote(schema));
    }
  });
}

class BlobChecker {
 public:
  explicit BlobChecker(std::vector<Finding>& findings) : findings_(findings) {}

  void Check(const Blob& blob) {
    const std::string_view schema = blob.key.schema;
    const Report report{blob.Owner(), findings_};
    if (schema.empty() && report.package.empty())
      return report.Add(blob.location, "the document has no schema");
    if (!blob.HasKnownSchema()) return;
    if (report.package.empty()) return report.Add(blob.location, "the {} document names no package", schema);
    const std::string_view name = schema == kDeprecations ? report.package : blob.key.name;
    Place& last = places_[{std::string(report.package), std::string(schema), std::string(name)}];
    if (last.line != 0) {
      report.Add(blob.location, "{} {} is also at {}:{}; only the last counts", schema, Quote(name),
                 Escaped(last.file), last.line);
    }
    last = {std::string(blob.location.file), blob.location.line};
    if (schema == "olm.bundle") CheckBundleBlob(blob, report);
    if (schema == kDeprecations) CheckDeprecationsBlob(blob, report);
  }

  std::optional<catalog::Location> DeprecationsOf(std::string_view package) const {
    const auto found = places_.find({std::string(package), std::string(kDeprecations), std::string(package)});
    if (found == places_.end()) return std::nullopt;
    return catalog::Location{found->second.file, found->second.line};
  }

 private:
  static constexpr std::string_view kDeprecations = "olm.deprecations";

  struct Place {
    std::string file;
    int64_t line = 0;
  };

  std::vector<Finding>& findings_;
  absl::flat_hash_map<std::array<std::string, 3>, Place> places_;  // By package, schema and name.
};

// The index keeps one fault of a package, so each of its blobs is indexed alone to learn the others.
void AddFaultsOfBrokenPackages(const std::filesystem::path& root, const catalog::Snapshot& snapshot,
                               std::vector<Finding>& findings) {
  catalog::WalkBlobs(root, [&](const Blob& blob) {
    const catalog::Package* package = snapshot.Find(blob.Owner());
    if (package == nullptr || !package->error) return true;
    catalog::Snapshot alone;
    catalog::Builder builder(alone);
    builder.Add(blob, {});
    builder.Finish();
    for (const catalog::Package& part : alone.packages()) {
      if (part.error) findings.push_back({Effect::kBreaksPackage, std::string(part.name), *part.error});
    }
    return true;
  });
}

}  // namespace

std::vector<Finding> CheckFiles(const std::filesystem::path& root) {
  std::vector<Finding> findings;
  catalog::Snapshot snapshot;
  catalog::Builder builder(snapshot);
  BlobChecker checker(findings);
  std::vector<catalog::Fault> undecoded = catalog::WalkBlobs(root, [&](const Blob& blob) {
    builder.Add(blob, {});
    checker.Check(blob);
    return true;
  });
  builder.Finish();

  // A field of the wrong type reads as empty, which would break rules that its author has kept.
  std::erase_if(findings, [&](const Finding& finding) {
    const catalog::Package* package = snapshot.Find(finding.package);
    return package != nullptr && package->error;
  });
  bool any_broken = false;
  for (const catalog::Package& package : snapshot.packages()) {
    any_broken |= package.error.has_value();
    const std::optional<catalog::Location> deprecations = checker.DeprecationsOf(package.name);
    if (!package.error) CheckRules(package, deprecations ? &*deprecations : nullptr, findings);
  }
  if (any_broken) AddFaultsOfBrokenPackages(root, snapshot, findings);
  for (catalog::Fault& fault : undecoded) findings.push_back({Effect::kBreaksCatalog, "", std::move(fault)});
  if (findings.empty() && snapshot.packages().empty())
    findings.push_back({.fault = {.message = "the catalog holds no package"}});
  SortByPlace(findings);
  return findings;
}

}  // namespace chandler::validate
