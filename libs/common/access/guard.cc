#include "libs/common/access/guard.h"

#include <absl/time/clock.h>

#include "libs/common/access/lane.h"
#include "libs/common/access/quota.h"
#include "libs/common/access/reviews.h"
#include "libs/common/base/waiting.h"
#include "libs/common/metrics/metrics.h"

namespace chandler::access {
namespace {

absl::Status Counted(absl::Status verdict) {
  static auto& refusals = metrics::Counters("chandler_callers_refused_total",
                                            "Calls and streams that were refused, by gRPC code.");
  if (!verdict.ok()) refusals.Add({{"code", absl::StatusCodeToString(verdict.code())}}).Increment();
  return verdict;
}

absl::Status TooBusy() {
  return Counted(absl::ResourceExhaustedError("too many callers wait to be checked"));
}

struct Stream {
  void Tell(const absl::Status& verdict) {
    const absl::MutexLock lock(&mutex);
    if (on_verdict && (!std::exchange(has_heard, true) || !verdict.ok())) on_verdict(Counted(verdict));
    if (!verdict.ok()) on_verdict = nullptr;
  }

  Credential credential;
  Guard::Needs needs;
  absl::Mutex mutex;
  std::function<void(const absl::Status&)> on_verdict;  // Null once the stream is over.
  bool has_heard = false;
};

}  // namespace

class Guard::Checks {
 public:
  Checks(kube::Config config, Options options)
      : reviews(std::move(config)),
        rules(std::move(options.rules)),
        rate(options.calls_per_second),
        open_streams(options.streams, "streams open"),
        timer([this, period = options.recheck_period](const std::stop_token& stop) {
          while (SleepFor(period, stop)) Recheck(stop);
        }) {}

  // Nullopt if it would have to wait.
  std::optional<absl::Status> ApplyAtOnce(const Rule& rule, const Credential& credential, bool& is_charged) {
    const std::optional<absl::StatusOr<UserPtr>> user = reviews.AuthenticateAtOnce(credential);
    // A caller past its rate must not fill the lane while its identity is renewed.
    const UserPtr payer = user ? user->value_or(nullptr) : reviews.LastKnown(credential);
    is_charged = payer != nullptr;
    if (is_charged) RETURN_IF_ERROR(rate.Take(payer->name, absl::Now()));
    if (!user) return std::nullopt;
    return user->ok() && rule.kind == Rule::kRight ? reviews.AuthorizeAtOnce(*payer, rule.right)
                                                   : user->status();
  }

  absl::Status Apply(const Rule& rule, const Credential& credential, bool is_charged) {
    ASSIGN_OR_RETURN(const UserPtr user, reviews.Authenticate(credential));
    if (!is_charged) RETURN_IF_ERROR(rate.Take(user->name, absl::Now()));
    return rule.kind == Rule::kRight ? reviews.Authorize(user, rule.right) : absl::OkStatus();
  }

  absl::StatusOr<UserPtr> Demand(const Credential& credential, const std::vector<Right>& rights) {
    ASSIGN_OR_RETURN(UserPtr user, reviews.Authenticate(credential));
    for (const Right& right : rights) RETURN_IF_ERROR(reviews.Authorize(user, right));
    return user;
  }

  void Check(Stream& stream) {
    const absl::StatusOr<std::vector<Right>> rights = stream.needs();
    stream.Tell(rights.ok() ? Demand(stream.credential, *rights).status() : rights.status());
  }

  void Recheck(const std::stop_token& stop) {
    std::vector<std::shared_ptr<Stream>> due;
    streams.Notify(due);
    for (const std::shared_ptr<Stream>& stream : due) {
      if (!stop.stop_requested()) Check(*stream);
    }
  }

  Reviews reviews;
  const std::vector<Rule> rules;
  RateLimit rate;
  Quota open_streams;
  Listeners<std::vector<std::shared_ptr<Stream>>&> streams;

  // Apart, so that a flood of bad tokens delays nobody who has been seen before.
  Lane acquaintances{2, 10'000};
  Lane strangers{2, 500};
  std::jthread timer;
};

Guard::Guard() = default;
Guard::Guard(kube::Config config, Options options)
    : checks_(std::make_unique<Checks>(std::move(config), std::move(options))) {}
Guard::~Guard() = default;

void Guard::Admit(Credential credential, std::string_view method,
                  const std::function<void(const absl::Status&)>& done) const {
  if (!checks_) return done(absl::OkStatus());
  const auto rule = std::ranges::find(checks_->rules, method, &Rule::method);
  if (rule == checks_->rules.end()) return done(absl::UnimplementedError("there is no such method"));
  if (rule->kind == Rule::kNothing) return done(absl::OkStatus());
  bool is_charged = false;
  if (const std::optional<absl::Status> verdict = checks_->ApplyAtOnce(*rule, credential, is_charged))
    return done(Counted(*verdict));
  Lane& lane = is_charged ? checks_->acquaintances : checks_->strangers;
  const bool is_queued =
      lane.Add([checks = checks_.get(), rule, credential = std::move(credential), is_charged, done] {
        done(Counted(checks->Apply(*rule, credential, is_charged)));
      });
  if (!is_queued) done(TooBusy());
}

absl::StatusOr<kube::User> Guard::Require(const Credential& credential, const Right& right) const {
  if (!checks_) return kube::User();
  const absl::StatusOr<UserPtr> user = checks_->Demand(credential, {right});
  RETURN_IF_ERROR(Counted(user.status()));
  return **user;
}

std::string Guard::NameOf(const Credential& credential) const {
  if (!checks_) return "";
  const UserPtr user = checks_->reviews.LastKnown(credential);
  return user ? user->name : "system:unknown";
}

Subscription Guard::Attend(Credential credential, Needs needs,
                           std::function<void(const absl::Status&)> on_verdict) const {
  const absl::StatusOr<Subscription> place =
      checks_ ? checks_->open_streams.Take(NameOf(credential)) : Subscription();
  if (!checks_ || !place.ok()) {
    on_verdict(Counted(place.status()));
    return nullptr;
  }
  const auto stream = std::make_shared<Stream>();
  stream->credential = std::move(credential);
  stream->needs = std::move(needs);
  stream->on_verdict = std::move(on_verdict);
  Subscription listing = checks_->streams.Add([stream](auto& due) { due.push_back(stream); });
  if (!checks_->acquaintances.Add([checks = checks_.get(), stream] { checks->Check(*stream); }))
    stream->Tell(TooBusy());
  return {nullptr, [stream, place, listing = std::move(listing)](void* /*nothing*/) {
            const absl::MutexLock lock(&stream->mutex);
            stream->on_verdict = nullptr;
          }};
}

}  // namespace chandler::access
