// The limit for a GPU's kernels that stream.
#pragma once

#include "compiler/peers/peers.hpp"
#include "devices.hpp"
#include "kernels/contest.hpp"

namespace bench::kernels {

/// Runs a contest whose one peer moves `bytes` at the rate of a large copy, which both reads and
/// writes.
inline Row run_against_copy(Contest& contest, const tessel::Device& device, std::size_t bytes) {
  constexpr std::size_t copied = std::size_t{1} << 30;
  contest.add_peer("copy's rate", [&] {
    share_gpu_with_peers(device);
    return Entry{cuda_device_copy(copied)};
  });
  Row row = contest.run("GB/s", 1e-9 * static_cast<double>(bytes));
  for (Figure& peer : row.peers) peer.value *= static_cast<double>(bytes) / (2 * copied);
  return row;
}

}  // namespace bench::kernels
