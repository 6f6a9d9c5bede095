#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>
#include <thread>

namespace bench {
namespace {

constexpr std::size_t rounds = 31;
constexpr double batch_seconds = 0.01;

// OpenMP, oneTBB and PoCL keep their threads spinning for a while after a job, on the cores that
// the next job needs. This returns once the process has gone idle.
void wait_for_idle_threads() {
  constexpr auto nap = std::chrono::milliseconds(5);
  constexpr std::clock_t idle = CLOCKS_PER_SEC / 2000;  // a tenth of one core during the nap
  constexpr int most_naps = 100;
  for (int naps = 0; naps < most_naps; ++naps) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(nap);
    if (std::clock() - before < idle) return;
  }
}

double time_batch(const Job& job, int launches) {
  return seconds_of([&] {
    for (int i = 0; i < launches; ++i) job.launch();
    job.wait();
  });
}

int launches_per_batch(const Job& job) {
  time_batch(job, 1);
  int launches = 1;
  while (time_batch(job, launches) < batch_seconds) launches *= 2;
  return launches;
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

std::vector<double> time_interleaved(std::span<const Job> jobs) {
  std::vector<int> launches;
  for (const Job& job : jobs) {
    wait_for_idle_threads();
    launches.push_back(launches_per_batch(job));
  }
  std::vector<std::vector<double>> samples(jobs.size());
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t turn = 0; turn < jobs.size(); ++turn) {
      const std::size_t i = (round + turn) % jobs.size();
      wait_for_idle_threads();
      time_batch(jobs[i], 1);  // wakes its threads and fills the caches with its data
      samples[i].push_back(time_batch(jobs[i], launches[i]) / launches[i]);
    }
  }
  std::vector<double> medians(jobs.size());
  std::ranges::transform(samples, medians.begin(), median);
  return medians;
}

}  // namespace bench
