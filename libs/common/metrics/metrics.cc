#include "libs/common/metrics/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "libs/common/metrics/process.h"

namespace chandler::metrics {
namespace {

prometheus::Registry& Registry() {
  static auto* const registry = new prometheus::Registry;  // Never freed: threads may count during exit.
  return *registry;
}

Listeners<Readings&>& Readers() {
  static auto* const readers = new Listeners<Readings&>;
  return *readers;
}

}  // namespace

prometheus::Family<prometheus::Counter>& Counters(const std::string& name, const std::string& help) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(Registry());
}

prometheus::Family<prometheus::Gauge>& Gauges(const std::string& name, const std::string& help) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(Registry());
}

prometheus::Family<prometheus::Histogram>& Histograms(const std::string& name, const std::string& help) {
  return prometheus::BuildHistogram().Name(name).Help(help).Register(Registry());
}

StateCount::StateCount(const std::string& name, const std::string& help,
                       const std::vector<std::string>& states)
    : family_(Gauges(name, help)), series_(&family_.Add({{"state", states.front()}})) {
  for (const std::string& state : states) family_.Add({{"state", state}});
  series_->Increment();
}

void StateCount::Set(const std::string& state) {
  prometheus::Gauge* next = &family_.Add({{"state", state}});
  next->Increment();
  std::exchange(series_, next)->Decrement();
}

void Readings::Add(const std::string& name, const std::string& help, const prometheus::Labels& labels,
                   double value, prometheus::MetricType type) {
  auto family = std::ranges::find(families, name, &prometheus::MetricFamily::name);
  if (family == families.end()) family = families.insert(family, {name, help, type});
  prometheus::ClientMetric& series = family->metric.emplace_back();
  for (const auto& [key, text] : labels) series.label.push_back({key, text});
  (type == prometheus::MetricType::Counter ? series.counter.value : series.gauge.value) = value;
}

Subscription OnScrape(std::function<void(Readings&)> read) { return Readers().Add(std::move(read)); }

std::string Scrape() {
  Readings readings = {Registry().Collect()};
  ReadProcess(readings);
  Readers().Notify(readings);
  return prometheus::TextSerializer().Serialize(readings.families);
}

}  // namespace chandler::metrics
