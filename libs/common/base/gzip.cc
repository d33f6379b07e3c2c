#include "libs/common/base/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

namespace chandler {
namespace {

constexpr int kGzipWindowBits = MAX_WBITS + 16;

z_stream StreamOver(std::string_view bytes) {
  return {.next_in = reinterpret_cast<const Bytef*>(bytes.data()),
          .avail_in = static_cast<uInt>(bytes.size())};
}

}  // namespace

std::string Gzip(std::string_view bytes) {
  z_stream stream = StreamOver(bytes);
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  deflate(&stream, Z_FINISH);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

absl::StatusOr<std::string> Gunzip(std::string_view bytes, size_t max_bytes) {
  z_stream stream = StreamOver(bytes);
  inflateInit2(&stream, kGzipWindowBits);
  std::string plain;
  int result = Z_OK;
  while (result == Z_OK && plain.size() <= max_bytes) {
    char buffer[16384];
    stream.next_out = reinterpret_cast<Bytef*>(buffer);
    stream.avail_out = sizeof buffer;
    result = inflate(&stream, Z_NO_FLUSH);
    plain.append(buffer, sizeof buffer - stream.avail_out);
  }
  inflateEnd(&stream);
  if (plain.size() > max_bytes) {
    return absl::ResourceExhaustedError(fmt::format("larger than {} bytes once inflated", max_bytes));
  }
  if (result != Z_STREAM_END) return absl::InvalidArgumentError("damaged gzip data");
  return plain;
}

}  // namespace chandler
