// Range analysis, which finds the checks that cannot fail.
//
// Whether `a[y * width + x]` is in bounds depends on the grid and on the arguments, so the analysis
// is compiled to a short program over intervals, and each launch runs that on its real values.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "ir/function.hpp"
#include "passes/interval.hpp"

namespace tessel::passes {

class GuardAnalysis {
 public:
  struct Launch {
    ir::Extents blocks;
    std::span<const std::uint64_t> slots;
  };

  explicit GuardAnalysis(const ir::Function& kernel);

  /// The checks, and the `exit_if` nodes outside any structure.
  const std::vector<const ir::Node*>& guards() const { return guards_; }
  /// For each guard, whether it may end a thread in this launch; without one, in any launch. It
  /// does not use the heap, and takes almost no time if the values that matter are those of a
  /// recent launch.
  const std::vector<std::uint8_t>& may_fire(const std::optional<Launch>& launch);
  /// The most rounds that a counted loop may make in the launch last given to `may_fire`. A loop
  /// with bounds of which nothing is known is left out.
  double longest_loop() const { return results_[latest_].longest_loop; }

  /// One instruction. Its result is the register with its own position.
  struct Step {
    enum class Kind : std::uint8_t {
      constant,
      up_to,
      parameter,
      block_id,
      block_count,
      operation,
      join,
      meet,
      restriction,
      index
    };

    Kind kind;
    ir::Scalar type;
    /// A constant, a slot, an axis, an operation or a relation.
    std::uint64_t argument = 0;
    std::array<std::uint32_t, 4> inputs = {};
    bool is_signed = false;

    auto operator<=>(const Step&) const = default;
  };

 private:
  struct Result {
    /// What the steps in `inputs_` have read. Without a launch, it is never found again.
    std::vector<std::uint64_t> inputs;
    std::vector<std::uint8_t> may_fire;
    double longest_loop = 0;
    bool has_launch = false;
  };

  bool find_result(const Launch& launch);
  double find_longest_loop() const;
  Interval run(const Step& step, const std::optional<Launch>& launch) const;

  std::vector<const ir::Node*> guards_;
  std::vector<Step> steps_;
  /// For each guard, the register of its condition.
  std::vector<std::uint32_t> conditions_;
  /// For each counted loop, the register of its index.
  std::vector<std::uint32_t> indices_;
  /// The steps that read the launch, and what they read now.
  std::vector<std::uint32_t> inputs_;
  std::vector<std::uint64_t> values_;
  std::vector<Interval> registers_;
  /// Of recent launches, since the passes of one job often take turns with a kernel.
  std::vector<Result> results_;
  std::size_t latest_ = 0;
  std::size_t oldest_ = 0;
};

}  // namespace tessel::passes
