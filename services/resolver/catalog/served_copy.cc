#include "services/resolver/catalog/served_copy.h"

#include <algorithm>
#include <cerrno>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>

namespace chandler::catalog {
namespace {

constexpr size_t kPieceBytes = size_t{64} << 10;

constexpr std::string_view kGzipHeader("\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);
constexpr std::string_view kLastDeflateBlock("\x03\0", 2);

absl::Status CopyError(int number) {
  return absl::UnavailableError("the catalog's served copy: " + std::generic_category().message(number));
}

void AppendLittleEndian32(uint64_t number, std::string& out) {
  for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(number >> shift);
}

const Bytef* AsZlibBytes(std::string_view bytes) { return reinterpret_cast<const Bytef*>(bytes.data()); }

}  // namespace

UnlinkedFile::~UnlinkedFile() { close(descriptor_); }

absl::StatusOr<std::unique_ptr<UnlinkedFile>> UnlinkedFile::Create(const std::filesystem::path& folder) {
  std::string path = folder / "served-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return Prefixed(folder.native(), CopyError(errno));
  unlink(path.c_str());
  return std::make_unique<UnlinkedFile>(descriptor);
}

absl::Status UnlinkedFile::Write(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0) return CopyError(errno);
    bytes.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status UnlinkedFile::Read(uint64_t offset, uint64_t size,
                                absl::FunctionRef<absl::Status(std::string_view)> take) const {
  std::string piece(std::min(size, kPieceBytes), '\0');
  for (const uint64_t end = offset + size; offset < end;) {
    const ssize_t count =
        pread(descriptor_, piece.data(), std::min(end - offset, piece.size()), static_cast<off_t>(offset));
    if (count <= 0) return CopyError(count < 0 ? errno : EIO);
    RETURN_IF_ERROR(take(std::string_view(piece).substr(0, count)));
    offset += count;
  }
  return absl::OkStatus();
}

uint64_t Body::size() const {
  uint64_t total = head.size() + tail.size();
  for (const Extent& extent : extents) total += extent.size;
  return total;
}

void Body::Add(Extent extent) {
  if (extents.empty() || extents.back().offset + extents.back().size != extent.offset)
    extents.push_back({extent.offset});
  extents.back().size += extent.size;
}

absl::Status Body::Read(uint64_t offset, uint64_t size,
                        absl::FunctionRef<absl::Status(std::string_view)> take) const {
  // Passes over the next part of the body, and gives what is wanted of it.
  const auto wanted_of = [&](uint64_t part_size) {
    const uint64_t skipped = std::min(offset, part_size);
    const Extent wanted = {skipped, std::min(size, part_size - skipped)};
    offset -= skipped;
    size -= wanted.size;
    return wanted;
  };
  const auto read_text = [&](std::string_view text) {
    const Extent wanted = wanted_of(text.size());
    return wanted.size == 0 ? absl::OkStatus() : take(text.substr(wanted.offset, wanted.size));
  };
  RETURN_IF_ERROR(read_text(head));
  for (const Extent& extent : extents) {
    const Extent wanted = wanted_of(extent.size);
    RETURN_IF_ERROR(file->Read(extent.offset + wanted.offset, wanted.size, take));
  }
  return read_text(tail);
}

absl::StatusOr<std::unique_ptr<ServedCopy>> ServedCopy::Create(const std::filesystem::path& folder) {
  auto copy = std::make_unique<ServedCopy>();
  ASSIGN_OR_RETURN(copy->plain_, UnlinkedFile::Create(folder));
  ASSIGN_OR_RETURN(copy->packed_, UnlinkedFile::Create(folder));
  return copy;
}

absl::Status ServedCopy::Append(const BlobKey& key, std::string_view stored) {
  if (sections_.empty() || sections_.back().schema != key.schema || sections_.back().package != key.package)
    sections_.push_back({key.schema, key.package, {size_}, blobs_.size()});
  sections_.back().extent.size += stored.size();
  blobs_.push_back({key.name, stored.size()});
  size_ += stored.size();
  unwritten_ += stored;
  if (unwritten_.size() < kPieceBytes) return absl::OkStatus();
  RETURN_IF_ERROR(plain_->Write(size_ - unwritten_.size(), unwritten_));
  unwritten_.clear();
  return absl::OkStatus();
}

absl::Status ServedCopy::Flush() {
  sections_.shrink_to_fit();
  blobs_.shrink_to_fit();
  const std::string rest = std::exchange(unwritten_, {});
  return plain_->Write(size_ - rest.size(), rest);
}

bool ServedCopy::Section::Matches(const BlobKey& query) const {
  return (query.schema.empty() || query.schema == schema) &&
         (query.package.empty() || query.package == package);
}

Body ServedCopy::Find(const BlobKey& query) const {
  Body body = {.file = plain_.get()};
  for (const Section& section : sections_) {
    if (!section.Matches(query)) continue;
    if (query.name.empty()) {
      body.Add(section.extent);
      continue;
    }
    for (uint64_t i = section.first_blob, passed = 0; passed < section.extent.size;
         passed += blobs_[i++].size) {
      if (blobs_[i].name == query.name) body.Add({section.extent.offset + passed, blobs_[i].size});
    }
  }
  return body;
}

absl::StatusOr<Body> ServedCopy::FindGzipped(const BlobKey& query) const {
  const absl::MutexLock lock(&mutex_);
  if (packed_sections_.empty()) {
    ASSIGN_OR_RETURN(packed_sections_, Compress());
  }
  Body body = {
      .head = std::string(kGzipHeader), .file = packed_.get(), .tail = std::string(kLastDeflateBlock)};
  uLong crc = 0;
  uint64_t plain_size = 0;
  for (size_t i = 0; i < sections_.size(); ++i) {
    if (!sections_[i].Matches(query)) continue;
    body.Add(packed_sections_[i].extent);
    crc = crc32_combine(crc, packed_sections_[i].crc, static_cast<z_off_t>(sections_[i].extent.size));
    plain_size += sections_[i].extent.size;
  }
  AppendLittleEndian32(crc, body.tail);
  AppendLittleEndian32(plain_size, body.tail);
  return body;
}

// After a full flush, deflate data ends on a byte and nothing refers back across it, so sections join freely.
absl::StatusOr<std::vector<ServedCopy::PackedSection>> ServedCopy::Compress() const {
  z_stream stream = {};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    return CopyError(ENOMEM);
  const absl::Cleanup end_stream = [&] { deflateEnd(&stream); };
  std::string piece(kPieceBytes, '\0');
  const auto pack = [&](std::string_view bytes, int flush) {
    stream.next_in = AsZlibBytes(bytes);
    stream.avail_in = static_cast<uInt>(bytes.size());
    do {
      const uint64_t offset = stream.total_out;
      stream.next_out = reinterpret_cast<Bytef*>(piece.data());
      stream.avail_out = kPieceBytes;
      deflate(&stream, flush);
      RETURN_IF_ERROR(packed_->Write(offset, std::string_view(piece).substr(0, stream.total_out - offset)));
    } while (stream.avail_out == 0);
    return absl::OkStatus();
  };
  std::vector<PackedSection> packed;
  packed.reserve(sections_.size());
  for (const Section& section : sections_) {
    const uint64_t start = stream.total_out;
    uLong crc = 0;
    RETURN_IF_ERROR(plain_->Read(section.extent.offset, section.extent.size, [&](std::string_view bytes) {
      crc = crc32_z(crc, AsZlibBytes(bytes), bytes.size());
      return pack(bytes, Z_NO_FLUSH);
    }));
    RETURN_IF_ERROR(pack({}, Z_FULL_FLUSH));
    packed.push_back({{start, stream.total_out - start}, static_cast<uint32_t>(crc)});
  }
  return packed;
}

}  // namespace chandler::catalog
