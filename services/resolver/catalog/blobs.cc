#include <algorithm>

#include "services/resolver/catalog/builder.h"

// How Builder reads each schema. Fields that the index does not keep are still checked, as OLM checks them.
namespace chandler::catalog {
namespace {

constexpr std::string_view kKeptProperties[] = {
    "olm.package.required", "olm.gvk.required",        "olm.label.required",  "olm.constraint", "olm.label",
    "olm.deprecated",       "olm.maxOpenShiftVersion", "olm.bundle.mediatype"};

std::string Problem(std::string_view step, const Blob& blob, const Shape& shape) {
  if (shape.problem().empty()) return {};
  if (blob.key.name.empty()) return fmt::format("{}: {}", step, shape.problem());
  return fmt::format("{}: {}: {}", step, Quote(blob.key.name), shape.problem());
}

template <typename Visitor>
void ForEachProperty(Shape& shape, const Field& properties, Visitor visit) {
  shape.ForEach(properties, "a property", [&](const Field& property) {
    const auto [type, value] = shape.Fields(property, {"type", "value"});
    visit(shape.Text(type), value);
  });
}

void CheckProperties(Shape& shape, const Field& properties) {
  ForEachProperty(shape, properties, [](std::string_view /*type*/, const Field& /*value*/) {});
}

}  // namespace

std::string Builder::ReadPackage(const Blob& blob, Package& package) {
  Shape shape;
  const auto [default_channel, description, icon, properties] =
      shape.Fields({"", blob.content}, {"defaultChannel", "description", "icon", "properties"});
  package.default_channel = Intern(shape.Text(default_channel));
  package.location = Keep(blob.location);
  shape.Text(description);
  const auto [data, media_type] = shape.Fields(icon, {"base64data", "mediatype"});
  shape.CheckBase64(data);
  shape.Text(media_type);
  CheckProperties(shape, properties);
  return Problem("parse package", blob, shape);
}

std::string Builder::ReadChannel(const Blob& blob, Package& package) {
  Shape shape;
  const auto [entries, properties] = shape.Fields({"", blob.content}, {"entries", "properties"});
  Channel channel{.name = Intern(blob.key.name), .location = Keep(blob.location)};
  if (entries.value && entries.value->is_array())
    channel.entries.reserve(entries.value->get_array().value_unsafe().size());
  shape.ForEach(entries, "an entry", [&](const Field& entry) {
    const auto [name, replaces, skips, range] =
        shape.Fields(entry, {"name", "replaces", "skips", "skipRange"});
    skips_.clear();
    shape.ForEach(skips, "an item of skips",
                  [&](const Field& skip) { skips_.push_back(Intern(shape.Text(skip))); });
    channel.entries.push_back({.name = Intern(shape.Text(name)),
                               .replaces = Intern(shape.Text(replaces)),
                               .skips = Copy(skips_),
                               .skip_range_text = Intern(shape.Text(range))});
  });
  package.channels.push_back(std::move(channel));
  CheckProperties(shape, properties);
  return Problem("parse channel", blob, shape);
}

std::string Builder::ReadDeprecations(const Blob& blob, Package& package) {
  Shape shape;
  package.deprecations.clear();
  shape.ForEach(shape.Fields({"", blob.content}, {"entries"})[0], "an entry", [&](const Field& entry) {
    const auto [reference, message] = shape.Fields(entry, {"reference", "message"});
    const auto [schema, name] = shape.Fields(reference, {"schema", "name"});
    Deprecation deprecation{.name = Intern(shape.Text(name)), .message = Intern(shape.Text(message))};
    if (const std::string_view scope = shape.Text(schema); scope == "olm.channel") {
      deprecation.scope = Deprecation::Scope::kChannel;
    } else if (scope == "olm.bundle") {
      deprecation.scope = Deprecation::Scope::kBundle;
    } else if (scope != "olm.package") {
      return;
    }
    package.deprecations.push_back(deprecation);
  });
  return Problem("parse deprecation", blob, shape);
}

std::string Builder::ReadBundle(const Blob& blob, Draft& draft) {
  Shape shape;
  Shape objects;
  const auto [image, properties, related_images] =
      shape.Fields({"", blob.content}, {"image", "properties", "relatedImages"});
  BundleDraft& bundle = draft.bundles.emplace_back();
  bundle.name = Intern(blob.key.name);
  bundle.package = draft.package.name;
  bundle.image = CopyText(shape.Text(image));
  bundle.location = Keep(blob.location);
  provides_.clear();
  properties_.clear();
  ForEachProperty(shape, properties, [&](std::string_view type, const Field& value) {
    if (type == "olm.gvk") {
      if (!ReadApi(value)) KeepProperty(type, value);
    } else if (type == "olm.package") {
      if (!bundle.version && bundle.version_error.empty()) ReadVersion(value, bundle);
    } else if (type == "olm.csv.metadata") {
      ReadListing(value, bundle);
    } else if (type == "olm.bundle.object") {
      objects.CheckBase64(objects.Fields(value, {"data"})[0]);
    } else if (std::ranges::find(kKeptProperties, type) != std::end(kKeptProperties)) {
      KeepProperty(type, value);
    }
  });
  if (!bundle.version && bundle.version_error.empty())
    bundle.version_error = "it has no olm.package property";
  // Most releases provide what the one before did.
  const auto before = draft.bundles.size() > 1 ? draft.bundles.rbegin()[1].provides : bundle.provides;
  bundle.provides = std::ranges::equal(provides_, before) ? before : Copy(provides_);
  bundle.properties = Copy(properties_);
  shape.ForEach(related_images, "a related image", [&](const Field& related) {
    for (const Field& field : shape.Fields(related, {"name", "image"})) shape.Text(field);
  });
  return shape.problem().empty() ? Problem("read bundle objects", blob, objects)
                                 : Problem("parse bundle", blob, shape);
}

// A bad version costs the package only this bundle.
void Builder::ReadVersion(const Field& value, Bundle& bundle) {
  Shape shape;
  const auto [text, release_field] = shape.Fields(value, {"version", "release"});
  std::optional<std::string_view> release;
  if (release_field.value && !release_field.value->is_null()) release = CopyText(shape.Text(release_field));
  const absl::StatusOr<version::Version> parsed =
      version::ParseWithRelease(CopyText(shape.Text(text)), release);
  if (!shape.problem().empty()) {
    bundle.version_error = Intern("in its olm.package property, " + shape.problem());
  } else if (!parsed.ok()) {
    bundle.version_error = Intern(Message(parsed.status()));
  } else {
    bundle.version = *parsed;
  }
}

// Only searches read these, so a wrong type does no harm.
void Builder::ReadListing(const Field& value, BundleDraft& bundle) {
  Shape shape;
  const auto [display_name, keywords] = shape.Fields(value, {"displayName", "keywords"});
  text_.clear();
  shape.ForEach(keywords, "", [&](const Field& keyword) {
    if (!text_.empty()) text_ += '\n';
    text_ += shape.Text(keyword);
  });
  bundle.display_name = Intern(shape.Text(display_name));
  bundle.keywords = Intern(text_);
}

bool Builder::ReadApi(const Field& value) {
  Shape shape;
  const auto [group, api_version, kind] = shape.Fields(value, {"group", "version", "kind"});
  const Gvk gvk{shape.Text(group), shape.Text(api_version), shape.Text(kind)};
  if (!shape.problem().empty()) return false;
  auto found = snapshot_.apis_.find(gvk);
  if (found == snapshot_.apis_.end()) {
    const Gvk kept{Intern(gvk.group), Intern(gvk.version), Intern(gvk.kind)};
    found = snapshot_.apis_.emplace(kept, Api{kept}).first;
  }
  provides_.push_back(&found->second);
  return true;
}

void Builder::KeepProperty(std::string_view type, const Field& value) {
  text_.clear();
  if (value.value) json::AppendSorted(*value.value, text_);
  properties_.push_back({Intern(type), Intern(text_.empty() ? std::string_view("null") : text_)});
}

}  // namespace chandler::catalog
