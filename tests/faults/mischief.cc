#include "tests/faults/mischief.h"

#include <csignal>

#include <absl/time/clock.h>

#include "libs/common/base/clock.h"
#include "tests/faults/replicas.h"
#include "tests/support/cluster/logs.h"

namespace chandler::test {
namespace {

constexpr absl::Duration kPastTheLease = absl::Seconds(17);
constexpr std::string_view kFuseMessage = "stood still while sending a write";

void Say(std::string_view text) {
  fmt::print("{} {}\n", FormatMicroTime(absl::Now()), text);
  std::fflush(stdout);
}

std::string AnyReplica(const std::string& service, Dice& dice) {
  return dice.OneIn(2) ? service : TwinOf(service);
}

// The leader, if there is one.
std::string Victim(const std::string& service, Dice& dice) {
  const std::string any = AnyReplica(service, dice);
  const std::string holder = service == "watcher" ? "" : HolderOf(service);
  return holder.empty() ? any : holder;
}

// Stopping a process would hide that it has crashed.
void ExpectAlive(const std::string& replica) {
  EXPECT_NE(PidOf(replica), 0) << replica << " has ended by itself";
}

void KillFor(const std::string& process, absl::Duration time) {
  ExpectAlive(process);
  Kill(process);
  absl::SleepFor(time);
  Start(process);
}

void FreezeFor(const std::string& replica, absl::Duration time) {
  const size_t blown = CountInLog(replica, kFuseMessage);
  Signal(replica, SIGSTOP);
  absl::SleepFor(time);
  Signal(replica, SIGCONT);
  absl::SleepFor(absl::Seconds(1));
  if (CountInLog(replica, kFuseMessage) == blown) return;
  Say(replica + " was frozen in the act of sending, and has ended");
  Start(replica);
}

// A new API server has no history, so the watchers' positions from before the freeze are too old for it.
void ExpireWatches(Dice& dice) {
  constexpr std::string_view kExpired = "too old resource version";
  const auto seen = [&] { return CountInLog("watcher", kExpired) + CountInLog("watcher-2", kExpired); };
  const size_t before = seen();
  for (const char* watcher : {"watcher", "watcher-2"}) Signal(watcher, SIGSTOP);
  absl::SleepFor(dice.UpTo(absl::Seconds(2)));
  KillFor("kube-apiserver", absl::ZeroDuration());
  absl::SleepFor(absl::Seconds(1) + dice.UpTo(absl::Seconds(2)));
  for (const char* watcher : {"watcher", "watcher-2"}) Signal(watcher, SIGCONT);
  EXPECT_TRUE(
      Eventually([&] { return testing::AssertionResult(seen() > before) << "no watcher saw a 410"; }));
}

}  // namespace

std::vector<Mischief::Fault> Mischief::FaultsOf(const std::string& service) {
  return {{"SIGKILL of " + service, true,
           [=](Dice& dice) {
             const std::string victim = Victim(service, dice);
             KillFor(victim, dice.UpTo(service == "watcher" ? absl::Seconds(3) : kPastTheLease * 1.2));
           }},
          {"SIGTERM of " + service, true,
           [=](Dice& dice) {
             const std::string victim = AnyReplica(service, dice);
             ExpectAlive(victim);
             RunScript("cluster", {"restart", victim});
           }},
          {"SIGSTOP of " + service, false, [=](Dice& dice) {
             const std::string victim = Victim(service, dice);
             FreezeFor(victim, kPastTheLease + dice.UpTo(absl::Seconds(3)));
           }}};
}

Mischief::Mischief(Plan plan, const CacheDisk& disk) : plan_(plan) {
  std::vector<Fault> upstream = FaultsOf("watcher");
  upstream.push_back({"API server outage", false,
                      [](Dice& dice) { KillFor("kube-apiserver", dice.UpTo(absl::Seconds(12))); }});
  upstream.push_back({"expired watches", false, ExpireWatches});
  const std::vector<Fault> supplies = {
      {"registry outage", false,
       [](Dice& dice) { KillFor("registry", absl::Seconds(2) + dice.UpTo(absl::Seconds(8))); }},
      {"full cache disk", false, [&disk](Dice& dice) {
         const absl::Time end = absl::Now() + absl::Seconds(4) + dice.UpTo(absl::Seconds(8));
         for (; absl::Now() < end; absl::SleepFor(absl::Milliseconds(100))) disk.Fill();
         disk.Free();
       }}};
  for (const std::vector<Fault>& deck : {FaultsOf("resolver"), FaultsOf("status"), upstream, supplies}) {
    ++busy_;
    threads_.emplace_back(&Mischief::Deal, this, deck, Dice(plan.seed, threads_.size() + 1));
  }
}

void Mischief::Deal(std::vector<Fault> deck, Dice dice) {
  try {
    for (size_t dealt = 0; dealt < deck.size() || absl::Now() < plan_.end; ++dealt) {
      if (dealt % deck.size() == 0) std::ranges::shuffle(deck, dice.engine());
      const Fault& fault = deck[dealt % deck.size()];
      if (fault.ends_a_life && absl::Now() >= plan_.spare_lives_from) continue;
      absl::SleepFor(dice.UpTo(plan_.longest_rest));
      Say(fault.kind);
      fault.inflict(dice);
      const absl::MutexLock lock(&mutex_);
      ++faults_[fault.kind];
    }
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  --busy_;
}

Tally Mischief::faults() const {
  const absl::MutexLock lock(&mutex_);
  return faults_;
}

}  // namespace chandler::test
