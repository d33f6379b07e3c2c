#include "services/resolver/catalog/walk.h"

#include <algorithm>

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>

#include "libs/common/base/files.h"
#include "services/resolver/catalog/fields.h"
#include "services/resolver/catalog/ignore.h"
#include "services/resolver/catalog/input_file.h"
#include "services/resolver/catalog/read_ahead.h"

namespace chandler::catalog {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIgnoreFile = ".indexignore";
constexpr size_t kMaxIgnoreBytes = size_t{256} << 10;
constexpr size_t kMaxFaultsInFile = 100;

// Fields are found whatever their case, so two spellings of one key would be a matter of luck.
absl::Status CheckKeysDiffer(simdjson::dom::object object) {
  absl::InlinedVector<std::string_view, 8> keys;
  for (const auto member : object) keys.push_back(member.key);
  std::ranges::sort(keys, [](std::string_view a, std::string_view b) {
    if (a.size() != b.size()) return a.size() < b.size();
    return std::ranges::lexicographical_compare(a, b, {}, absl::ascii_tolower, absl::ascii_tolower);
  });
  const auto* clash = std::ranges::adjacent_find(
      keys, [](std::string_view a, std::string_view b) { return a != b && IsSameKey(a, b); });
  if (clash == keys.end()) return absl::OkStatus();
  const auto [first, second] = std::minmax(clash[0], clash[1]);
  return absl::InvalidArgumentError(fmt::format("duplicate keys for key {}: [{} {}]",
                                                Quote(absl::AsciiStrToLower(ToAbsl(first))), Escaped(first),
                                                Escaped(second)));
}

absl::StatusOr<BlobKey> KeyOf(const json::Element& document) {
  if (!document.is_object()) {
    return absl::InvalidArgumentError(
        fmt::format("expected an object, got {}; list files that are not catalog content in {}",
                    TypeName(document), kIgnoreFile));
  }
  RETURN_IF_ERROR(CheckKeysDiffer(document.get_object().value_unsafe()));
  Shape shape;
  const auto fields = shape.Fields({"", document}, {"schema", "package", "name"});
  for (const Field& field : fields) {
    if (field.value && !field.value->is_string()) {
      return absl::InvalidArgumentError(fmt::format("expected value for key \"{}\" to be a string, got {}",
                                                    field.name, TypeName(*field.value)));
    }
  }
  return BlobKey{shape.Text(fields[0]), shape.Text(fields[1]), shape.Text(fields[2])};
}

class Walk {
 public:
  explicit Walk(const std::function<bool(const Blob&)>& visit) : visit_(visit) {}

  std::vector<Fault> Run(const fs::path& root) && {
    std::error_code reported_by_fopen;
    if (!fs::is_directory(root, reported_by_fopen)) {
      ReadBlobs(root, fs::exists(root, reported_by_fopen) ? root.filename() : root);
      return std::move(faults_);
    }
    std::error_code error;
    root_ = fs::canonical(root, error);
    if (error) return {{root, 0, error.message()}};
    List("");
    std::erase_if(files_, [&](const File& file) { return ignore_.Ignores(file.name); });
    std::vector<fs::path> regular;
    for (const File& file : files_) {
      if (file.is_regular) regular.push_back(root_ / file.name);
    }
    ReadAhead ahead(regular);
    for (const File& file : files_) {
      const fs::path path = root_ / file.name;
      if (!stopped_ && MayRead(file)) ReadBlobs(path, file.name, ahead.Take(path));
    }
    return std::move(faults_);
  }

 private:
  struct File {
    std::string name;  // Relative to the root.
    bool is_regular = false;
    bool is_folder = false;
  };

  void List(const std::string& folder) {
    std::vector<File> children;
    std::error_code error;
    for (fs::directory_iterator child(root_ / folder, error), end; !error && child != end;
         child.increment(error)) {
      std::error_code reported_on_reading;
      const bool is_link = child->is_symlink(reported_on_reading);
      children.push_back({folder + child->path().filename().string(),
                          !is_link && child->is_regular_file(reported_on_reading),
                          !is_link && child->is_directory(reported_on_reading)});
    }
    if (error) faults_.push_back({folder.empty() ? root_.string() : folder, 0, error.message()});
    std::ranges::sort(children, {}, &File::name);
    for (File& child : children) {
      if (child.is_folder) {
        List(child.name + "/");
      } else if (std::string_view(child.name).substr(folder.size()) != kIgnoreFile) {
        files_.push_back(std::move(child));
      } else if (MayRead(child)) {
        const absl::StatusOr<std::string> content = ReadFile(root_ / child.name, kMaxIgnoreBytes);
        if (content.ok()) {
          ignore_.Add(folder, *content);
        } else {
          faults_.push_back({child.name, 0, Escaped(Message(content.status()))});
        }
      }
    }
  }

  // One message for all that is refused, so that it tells nothing about what lies outside the root.
  bool MayRead(const File& file) {
    if (file.is_regular) return true;
    std::error_code error;
    const fs::path target = fs::canonical(root_ / file.name, error);
    if (!error && std::ranges::mismatch(root_, target).in1 == root_.end() &&
        fs::is_regular_file(target, error)) {
      return true;
    }
    faults_.push_back({file.name, 0, "not a regular file, nor a link to one inside the catalog"});
    return false;
  }

  void ReadBlobs(const fs::path& path, const std::string& name,
                 std::optional<json::Transcript> transcript = {}) {
    const size_t fault_limit = faults_.size() + kMaxFaultsInFile;
    const auto visit = [&](const json::Element& document, int64_t line) {
      if (const absl::StatusOr<BlobKey> key = KeyOf(document); key.ok()) {
        stopped_ = !visit_({*key, document, {name, line}});
      } else {
        faults_.push_back({name, line, std::string(Message(key.status()))});
      }
      return !stopped_ && faults_.size() < fault_limit;
    };
    InputFile input(path);
    const auto error =
        transcript ? reader_.Read(*std::move(transcript), visit) : reader_.Read(std::ref(input), visit);
    if (input.error()) {
      faults_.push_back({name, 0, input.error().message()});
    } else if (error) {
      faults_.push_back({name, error->line, error->message});
    }
  }

  const std::function<bool(const Blob&)>& visit_;
  fs::path root_;
  std::vector<File> files_;
  IgnoreRules ignore_;
  json::DocumentReader reader_;
  std::vector<Fault> faults_;
  bool stopped_ = false;
};

}  // namespace

std::vector<Fault> WalkBlobs(const fs::path& root, const std::function<bool(const Blob&)>& visit) {
  return Walk(visit).Run(root);
}

}  // namespace chandler::catalog
