#include "libs/common/metrics/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace chandler::metrics {
namespace {

prometheus::Registry& Registry() {
  static auto* const registry = new prometheus::Registry;  // Never freed: threads may count during exit.
  return *registry;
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

std::string Scrape() { return prometheus::TextSerializer().Serialize(Registry().Collect()); }

}  // namespace chandler::metrics
