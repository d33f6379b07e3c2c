#include "services/resolver/catalog_http/server.h"

#include <future>
#include <list>

#include <absl/time/clock.h>
#include <httplib.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>

#include "libs/common/base/dns_names.h"
#include "libs/common/base/gzip.h"
#include "libs/common/metrics/metrics.h"
#include "services/resolver/catalog_http/headers.h"

namespace chandler::catalog_http {
namespace {

constexpr size_t kMaxConnections = 512;
constexpr auto kMaxStall = std::chrono::seconds(15);  // Short enough for the service to stop in time.
constexpr absl::Duration kMaxTransfer = absl::Minutes(5);

constexpr uint64_t kMinGzipBytes = 1024;
constexpr uint64_t kMaxGzipInMemoryBytes = uint64_t{1} << 20;
constexpr size_t kBytesBetweenStopChecks = size_t{256} << 10;
constexpr char kJsonLines[] = "application/jsonl";

// A slow client holds only its own thread, and an idle server holds none. For the listening thread.
class ThreadPerConnection final : public httplib::TaskQueue {
 public:
  void enqueue(std::function<void()> serve) override {
    for (on_idle(); connections_.size() >= kMaxConnections; on_idle()) absl::SleepFor(absl::Milliseconds(10));
    connections_.push_back(std::async(std::launch::async, std::move(serve)));
  }

  void on_idle() override {
    connections_.remove_if([](const std::future<void>& connection) {
      return connection.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
  }

  void shutdown() override { connections_.clear(); }

 private:
  std::list<std::future<void>> connections_;
};

// Of the request that this thread serves.
thread_local std::optional<absl::Time> request_start;

void ObserveDuration(const httplib::Request& /*request*/, const httplib::Response& response) {
  const absl::Time now = absl::Now();
  metrics::Histograms("catalogd_http_request_duration_seconds", "Time to answer a request for a catalog.")
      .Add({{"code", std::to_string(response.status)}},
           prometheus::Histogram::BucketBoundaries{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 1.2, 1.6,
                                                   2, 2.4, 2.8, 3.2, 3.6, 4, 10})
      .Observe(absl::ToDoubleSeconds(now - std::exchange(request_start, {}).value_or(now)));
}

void Refuse(httplib::Response& response, int code, std::string_view text) {
  response.status = code;
  response.set_header("X-Content-Type-Options", "nosniff");
  response.set_content(fmt::format("{}\n", text), "text/plain; charset=utf-8");
}

// Nullopt if a parameter is unknown.
std::optional<catalog::BlobKey> QueryOf(const httplib::Params& parameters) {
  catalog::BlobKey query;
  // Backwards, so that the first of a repeated parameter counts.
  for (auto parameter = parameters.rbegin(); parameter != parameters.rend(); ++parameter) {
    const auto& [key, value] = *parameter;
    if (key != "schema" && key != "package" && key != "name") return std::nullopt;
    (key == "schema" ? query.schema : key == "package" ? query.package : query.name) = value;
  }
  return query;
}

absl::StatusOr<catalog::Body> Gzipped(const catalog::ServedCopy& copy, const catalog::BlobKey& query,
                                      const catalog::Body& plain) {
  if (query.name.empty()) return copy.FindGzipped(query);
  std::string text;
  RETURN_IF_ERROR(plain.Read(0, plain.size(), [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  }));
  return catalog::Body{.head = Gzip(text)};
}

// `range` has -1 for a missing end. The result is empty if the range lies outside the body.
catalog::Body::Extent Within(uint64_t size, const httplib::Range& range) {
  const auto [first, last] = range;
  if (first < 0) {
    const uint64_t count = std::min<uint64_t>(size, std::max<ssize_t>(last, 0));
    return {size - count, count};
  }
  const uint64_t end = last < 0 ? size : std::min(size, static_cast<uint64_t>(last) + 1);
  return {static_cast<uint64_t>(first), end - std::min<uint64_t>(end, first)};
}

void Stream(const catalog::Edition& edition, catalog::Body body, catalog::Body::Extent part,
            httplib::Response& response) {
  if (part.size == 0) return response.set_content("", kJsonLines);
  response.set_content_provider(
      part.size, kJsonLines,
      [keeps_files_open = edition.snapshot, body = std::move(body), part,
       deadline = absl::Now() + kMaxTransfer](size_t offset, size_t size, httplib::DataSink& sink) {
        const auto send = [&](std::string_view piece) {
          const bool sent = absl::Now() < deadline && sink.write(piece.data(), piece.size());
          return sent ? absl::OkStatus() : absl::CancelledError();
        };
        return body.Read(part.offset + offset, std::min(size, kBytesBetweenStopChecks), send).ok();
      });
}

void SendBlobs(const catalog::Edition& edition, const catalog::BlobKey& query, const httplib::Ranges& ranges,
               const httplib::Request& request, httplib::Response& response) {
  const catalog::ServedCopy& copy = *edition.snapshot->served_copy();
  catalog::Body body = copy.Find(query);
  const uint64_t size = body.size();
  const bool gzip = ranges.empty() && size >= kMinGzipBytes &&
                    (query.name.empty() || size <= kMaxGzipInMemoryBytes) && AcceptsGzip(request);
  const Validators validators = {fmt::format(R"("{}{}")", edition.digest, gzip ? "-gzip" : ""),
                                 edition.unpacked};
  response.set_header("ETag", validators.etag);
  response.set_header("Last-Modified", FormatHttpDate(validators.modified));
  response.set_header("Vary", "Accept-Encoding");
  if (const std::optional<int> code = FailedPrecondition(request, validators)) {
    response.status = *code;
    return;
  }
  response.status = 200;
  if (gzip) {
    absl::StatusOr<catalog::Body> packed = Gzipped(copy, query, body);
    if (!packed.ok()) {
      spdlog::warn("cannot compress catalog {}: {}", edition.digest, packed.status());
      return Refuse(response, 500, "500 Internal Server Error");
    }
    body = *std::move(packed);
    response.set_header("Content-Encoding", "gzip");
  }
  catalog::Body::Extent part = {0, body.size()};
  if (ranges.size() == 1 && IsRangeCurrent(request, validators)) {
    part = Within(size, ranges.front());
    if (part.size == 0) {
      response.set_header("Content-Range", fmt::format("bytes */{}", size));
      return Refuse(response, 416, "416 Range Not Satisfiable");
    }
    response.status = 206;
    response.set_header("Content-Range",
                        fmt::format("bytes {}-{}/{}", part.offset, part.offset + part.size - 1, size));
  }
  Stream(edition, std::move(body), part, response);
}

void Answer(const Finder& find, const httplib::Request& request, httplib::Response& response) {
  // The library would cut every answer to the ranges, errors included, without checking them against its
  // size.
  httplib::Ranges ranges = std::exchange(const_cast<httplib::Request&>(request).ranges, {});
  static const LazyRE2 kPath = {"/catalogs/([^/]+)/api/v1/(all|metas)"};
  std::string name;
  std::string endpoint;
  if (!RE2::FullMatch(request.path, *kPath, &name, &endpoint)) return Refuse(response, 404, "404 Not Found");
  if (request.method != "GET" && request.method != "HEAD") {
    response.set_header("Allow", "GET, HEAD");
    return Refuse(response, 405, "Method Not Allowed");
  }
  if (!IsDnsSubdomain(name)) {
    return Refuse(
        response, 400,
        "invalid catalog name: it must be a DNS subdomain of at most 253 lower-case letters, digits, "
        "'-' and '.'");
  }
  const bool is_all = endpoint == "all";
  const std::optional<catalog::BlobKey> query = is_all ? catalog::BlobKey() : QueryOf(request.params);
  if (!query) return Refuse(response, 400, "400 Bad Request");
  const absl::StatusOr<catalog::Edition> edition = find(name);
  if (absl::IsNotFound(edition.status())) return Refuse(response, 404, "404 Not Found");
  if (!edition.ok()) {
    response.set_header("Retry-After", "5");
    return Refuse(response, 503, "503 Service Unavailable");
  }
  response.set_header("Accept-Ranges", is_all ? "bytes" : "none");
  if (!is_all) ranges.clear();
  SendBlobs(*edition, *query, ranges, request, response);
}

}  // namespace

Server::Server(Finder find, server::HttpServer::Transport transport) : http_(/*threads=*/0, transport) {
  httplib::Server& routes = http_.routes();
  routes.new_task_queue = [] { return new ThreadPerConnection; };
  routes.set_write_timeout(kMaxStall);
  routes.set_logger(ObserveDuration);
  routes.set_pre_routing_handler(
      [find = std::move(find)](const httplib::Request& request, httplib::Response& response) {
        request_start = absl::Now();
        Answer(find, request, response);
        return httplib::Server::HandlerResponse::Handled;
      });
}

}  // namespace chandler::catalog_http
