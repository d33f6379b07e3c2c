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

// The gauges that one scrape reads off present state, so that none outlives what it describes.
struct Readings {
  void Add(const std::string& name, const std::string& help, const prometheus::Labels& labels, double value);
  std::vector<prometheus::MetricFamily> families;
};

// Has `read` called for every scrape, for as long as the result is kept.
[[nodiscard]] Subscription OnScrape(std::function<void(Readings&)> read);

// Every series, in Prometheus' text format.
std::string Scrape();

}  // namespace chandler::metrics
