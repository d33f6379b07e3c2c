#pragma once

#include <string>

#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

// The process's Prometheus series. Asking twice for one name gives the same family. Thread-safe.
namespace chandler::metrics {

prometheus::Family<prometheus::Counter>& Counters(const std::string& name, const std::string& help);
prometheus::Family<prometheus::Gauge>& Gauges(const std::string& name, const std::string& help);
prometheus::Family<prometheus::Histogram>& Histograms(const std::string& name, const std::string& help);

// Every series, in Prometheus' text format.
std::string Scrape();

}  // namespace chandler::metrics
