#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include <benchmark/benchmark.h>

#include "services/resolver/select/catalogs.h"

// Functions without a status throw if they fail.
namespace chandler::bench {

inline constexpr std::string_view kRich = "community-v4.20";  // YAML, with descriptions and icons.
inline constexpr std::string_view kLean = "community-wide";   // JSON, with little but what the index keeps.

// Throws `complaint` unless `holds`.
void Require(bool holds, const char* complaint);

std::filesystem::path RealCatalog(std::string_view name);

// Writes `copies` copies of a real catalog's packages. The first keeps their names.
void WriteCopies(std::string_view name, int copies, const std::filesystem::path& folder);

std::vector<std::filesystem::path> FilesIn(const std::filesystem::path& folder);
double BytesIn(const std::filesystem::path& folder);

select::Catalog LoadCatalog(const std::filesystem::path& folder, const catalog::LoadOptions& options = {});

enum class Clock { kCpu, kWall };  // The first counts all threads.

double Seconds(Clock clock, const std::function<void()>& work);

struct Medians {
  double subject = 0;
  double baseline = 0;
};

// Runs the two by turns, once for each of the benchmark's iterations, so that other load hits both alike.
Medians TimeByTurns(benchmark::State& state, Clock clock, const std::function<void()>& subject,
                    const std::function<void()>& baseline);

// Labels the benchmark with the ratio and how it stands to its goal. A goal of 0 is none.
void Report(benchmark::State& state, double ratio, std::string_view of_what, double goal);
void Report(benchmark::State& state, const Medians& medians, std::string_view of_what, double goal);

}  // namespace chandler::bench
