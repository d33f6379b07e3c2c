#include "services/resolver/catalog/read_ahead.h"

#include <algorithm>

#include "services/resolver/catalog/input_file.h"

namespace chandler::catalog {
namespace {

// Bounds the memory that waiting results take.
constexpr size_t kMaxBytesAhead = size_t{8} << 20;
// The walk's own thread could not keep up with more.
constexpr size_t kMaxWorkers = 3;

}  // namespace

ReadAhead::ReadAhead(std::span<const std::filesystem::path> files) {
  for (const std::filesystem::path& file : files) {
    if (file.extension() != ".yaml" && file.extension() != ".yml") continue;
    std::error_code reported_on_reading;
    const size_t bytes = file_size(file, reported_on_reading);
    if (bytes <= kMaxBytesAhead) jobs_.push_back({file, bytes});
  }
  if (jobs_.size() == 1) jobs_.clear();  // The walk would only wait for it.
  const size_t cores = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMaxWorkers);
  while (workers_.size() < std::min(cores, jobs_.size())) workers_.emplace_back([this] { Work(); });
}

ReadAhead::~ReadAhead() {
  const absl::MutexLock lock(&mutex_);
  started_ = jobs_.size();
}

std::optional<json::Transcript> ReadAhead::Take(const std::filesystem::path& file) {
  if (taken_ == jobs_.size() || jobs_[taken_].file != file) return std::nullopt;
  Job& job = jobs_[taken_++];
  const absl::MutexLock lock(&mutex_, absl::Condition(&job.done));
  bytes_ahead_ -= job.bytes;
  return std::move(job.result);
}

bool ReadAhead::WorkerMayGoOn() const {
  return started_ == jobs_.size() || bytes_ahead_ + jobs_[started_].bytes <= kMaxBytesAhead;
}

ReadAhead::Job* ReadAhead::StartNext() {
  const absl::MutexLock lock(&mutex_, absl::Condition(this, &ReadAhead::WorkerMayGoOn));
  if (started_ == jobs_.size()) return nullptr;
  bytes_ahead_ += jobs_[started_].bytes;
  return &jobs_[started_++];
}

void ReadAhead::Work() {
  while (Job* job = StartNext()) {
    InputFile input(job->file);
    // Catalogs are smaller as JSON than as YAML, so this leaves out only what is odd.
    std::optional<json::Transcript> result =
        json::DocumentReader::Transcribe(std::ref(input), 2 * job->bytes);
    const absl::MutexLock lock(&mutex_);
    if (!input.error()) job->result = std::move(result);
    job->done = true;
  }
}

}  // namespace chandler::catalog
