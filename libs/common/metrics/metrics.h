#pragma once

#include <string>

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>

#include "libs/common/base/listeners.h"

// The process's Prometheus series. Asking twice for one name gives the same family. Thread-safe.
namespace chandler::metrics {

prometheus::Family<prometheus::Counter>& Counters(const std::string& name, const std::string& help);
prometheus::Family<prometheus::Gauge>& Gauges(const std::string& name, const std::string& help);
prometheus::Family<prometheus::Histogram>& Histograms(const std::string& name, const std::string& help);

// Counts its owner, for as long as it lives, in one series of a gauge with the label `state`. For one thread
// at a time.
class StateCount {
 public:
  // Every one of `states` has a series from now on, and the owner starts in the first.
  StateCount(const std::string& name, const std::string& help, const std::vector<std::string>& states);
  StateCount(const StateCount&) = delete;
  StateCount& operator=(const StateCount&) = delete;
  ~StateCount() { series_->Decrement(); }

  void Set(const std::string& state);

 private:
  prometheus::Family<prometheus::Gauge>& family_;
  prometheus::Gauge* series_;
};

// The series that one scrape reads off present state, so that none outlives what it describes.
struct Readings {
  void Add(const std::string& name, const std::string& help, const prometheus::Labels& labels, double value,
           prometheus::MetricType type = prometheus::MetricType::Gauge);
  std::vector<prometheus::MetricFamily> families;
};

// Has `read` called for every scrape, for as long as the result is kept. It must not block.
[[nodiscard]] Subscription OnScrape(std::function<void(Readings&)> read);

// Every series, in Prometheus' text format.
std::string Scrape();

}  // namespace chandler::metrics
