// What the languages share: source that clang compiles, run as a grid of checked threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessel::stand_in {

enum class Language { metal, hip_32, hip_64 };

/// The function without parameters that each thread runs.
inline constexpr std::string_view entry_name = "__stand_in_entry";

enum class Space { device, threadgroup, constant };

struct Region {
  std::string name;
  Space space;
  std::span<std::byte> bytes;
};

struct Launch {
  std::array<unsigned, 3> groups;
  std::array<unsigned, 3> threads;
  unsigned warp_size;
  unsigned most_threads;
  std::size_t most_threadgroup_bytes;
  bool check_races;
  std::uint64_t iteration_limit;
  /// In the order that the source numbers them for `__stand_in_region`.
  std::vector<Region> regions{};
};

class Program {
 public:
  virtual ~Program() = default;
  virtual void run(const Launch& launch) = 0;
};

std::unique_ptr<Program> build_program(Language language, const std::string& source);

}  // namespace tessel::stand_in
