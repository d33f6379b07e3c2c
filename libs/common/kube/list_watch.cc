#include "libs/common/kube/list_watch.h"

#include <algorithm>
#include <random>

#include <simdjson.h>

namespace chandler::kube {
namespace {

absl::Status Malformed(simdjson::error_code error) {
  if (error == simdjson::SUCCESS) return absl::OkStatus();
  return absl::InternalError(
      fmt::format("the API server sent malformed JSON: {}", simdjson::error_message(error)));
}

// simdjson reads a little past the end of its input.
simdjson::padded_string_view Padded(std::string& text) {
  text.reserve(text.size() + simdjson::SIMDJSON_PADDING);
  return simdjson::padded_string_view(text.data(), text.size(), text.capacity());
}

struct PageEnd {
  std::string resource_version;
  std::string next;
};

absl::StatusOr<PageEnd> VisitPage(std::string body, const ObjectVisitor& visit) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document page;
  RETURN_IF_ERROR(Malformed(parser.iterate(Padded(body)).get(page)));
  PageEnd end;
  std::string_view text;
  if (page.at_pointer("/metadata/continue").get(text) == simdjson::SUCCESS) end.next = text;
  RETURN_IF_ERROR(Malformed(page.at_pointer("/metadata/resourceVersion").get(text)));
  end.resource_version = text;

  simdjson::ondemand::value list;
  RETURN_IF_ERROR(Malformed(page.at_pointer("/items").get(list)));
  simdjson::ondemand::array items;
  if (list.get(items) != simdjson::SUCCESS) return end;  // An empty list of metadata has null here.
  for (auto item : items) {
    simdjson::ondemand::object object;
    RETURN_IF_ERROR(Malformed(item.get(object)));
    RETURN_IF_ERROR(Malformed(object.raw_json().get(text)));
    RETURN_IF_ERROR(visit(text));
  }
  return end;
}

absl::Status HandleEvent(std::string line, std::string& resource_version, const WatchHandlers& handlers) {
  simdjson::ondemand::parser parser;
  simdjson::ondemand::document event;
  RETURN_IF_ERROR(Malformed(parser.iterate(Padded(line)).get(event)));
  std::string_view text;
  RETURN_IF_ERROR(Malformed(event["type"].get(text)));
  const std::string type(text);
  simdjson::ondemand::object object;
  std::string_view json;
  RETURN_IF_ERROR(Malformed(event["object"].get(object)));
  RETURN_IF_ERROR(Malformed(object.raw_json().get(json)));
  if (type == "ERROR") {
    int64_t code = 0;
    RETURN_IF_ERROR(Malformed(event.at_pointer("/object/code").get(code)));
    return ApiError(static_cast<int>(code), json);
  }
  if (type != "BOOKMARK")
    RETURN_IF_ERROR((type == "DELETED" ? handlers.on_deleted : handlers.on_changed)(json));
  RETURN_IF_ERROR(Malformed(event.at_pointer("/object/metadata/resourceVersion").get(text)));
  resource_version = text;
  return absl::OkStatus();
}

absl::Status WatchFor(int seconds, Client& client, const Query& query, bool metadata_only,
                      std::string& resource_version, const WatchHandlers& handlers,
                      const std::stop_token& stop) {
  Call call = List(query, metadata_only);
  call.query.insert({{"watch", "true"},
                     {"allowWatchBookmarks", "true"},
                     {"resourceVersion", resource_version},
                     {"timeoutSeconds", std::to_string(seconds)}});
  call.timeout = absl::Seconds(seconds + 5);
  call.stop = stop;
  std::string line;
  call.on_data = [&](std::string_view bytes) -> absl::Status {
    if (bytes.empty()) handlers.on_open();
    for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
      line += bytes.substr(0, end);
      bytes.remove_prefix(end + 1);
      if (!line.empty()) RETURN_IF_ERROR(HandleEvent(std::exchange(line, {}), resource_version, handlers));
    }
    line += bytes;
    return absl::OkStatus();
  };
  return client.Send(std::move(call)).status();
}

}  // namespace

absl::StatusOr<std::string> ListAll(Client& client, const Query& query, bool metadata_only,
                                    const ObjectVisitor& visit, const std::stop_token& stop) {
  Call call = List(query, metadata_only);
  call.stop = stop;
  // A page is held whole, and one CRD can be 1 MiB. But each page costs the API server time in proportion to
  // all the objects that there are, so pages of small objects grow.
  constexpr size_t kPageBytes = size_t{2} << 20;
  const size_t first_limit = metadata_only ? 500 : 100;
  size_t limit = first_limit;
  while (true) {
    call.query["limit"] = std::to_string(limit);
    ASSIGN_OR_RETURN(std::string body, client.Send(call));
    limit = std::clamp(limit * kPageBytes / (body.size() + 1), first_limit, 10 * first_limit);
    ASSIGN_OR_RETURN(PageEnd end, VisitPage(std::move(body), visit));
    if (end.next.empty()) return std::move(end.resource_version);
    call.query["continue"] = std::move(end.next);
  }
}

absl::Status Watch(Client& client, const Query& query, bool metadata_only, std::string& resource_version,
                   const WatchHandlers& handlers, const std::stop_token& stop) {
  // Random, so that watches which started together do not all end together.
  std::random_device entropy;
  const int seconds = std::uniform_int_distribution(300, 600)(entropy);
  return WatchFor(seconds, client, query, metadata_only, resource_version, handlers, stop);
}

absl::Status CatchUp(Client& client, const Query& query, bool metadata_only, std::string& resource_version,
                     const WatchHandlers& handlers, const std::stop_token& stop) {
  return WatchFor(1, client, query, metadata_only, resource_version,
                  {[] {}, handlers.on_changed, handlers.on_deleted}, stop);
}

}  // namespace chandler::kube
