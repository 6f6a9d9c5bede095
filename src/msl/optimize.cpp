#include <fmt/core.h>

#include <tessel/msl/optimize.hpp>

#include "msl/marks.hpp"
#include "msl/parser.hpp"
#include "msl/refusal.hpp"
#include "msl/rewrite.hpp"
#include "msl/verify.hpp"

namespace tessel::msl {
namespace {

constexpr std::string_view has_slot = "the shader already binds a threadgroup slot";

Result accepted(Outcome outcome, std::string text, Verified verified) {
  return {outcome, std::move(text), std::move(verified.kernel), verified.scratch_bytes, {}};
}

/// A shader with a pragma or a slot is either the result of a rewrite, or not to be touched.
Result verify_again(std::string_view source, const Tokens& tokens, const Marks& marks,
                    const Options& options) {
  if (marks.slots.empty()) {
    refuse(*marks.pragmas[0], "the shader has a pragma, which could clash with '#pragma unroll'");
  }
  if (marks.pragmas.empty()) refuse(*marks.slots[0], std::string(has_slot));
  try {
    return accepted(Outcome::already_optimized, std::string(source),
                    verify(tokens, options.max_scratch_bytes));
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.offset(),
                  fmt::format("{} and has a pragma, but does not verify as optimised: {}", has_slot,
                              refusal.what()));
  }
}

/// The text, and where the kernel's name is in the source.
std::pair<std::string, std::size_t> plan_and_rewrite(std::string_view source, const Tokens& tokens,
                                                     const Options& options) {
  Shader shader;
  parse(tokens, shader);
  for (const Function& function : shader.functions) {
    for (const Symbol* parameter : function.parameters) {
      // Without an attribute, Metal gives it the first free slot.
      if (function.is_kernel && parameter->type.space == Space::threadgroup) {
        refuse(*parameter->name, std::string(has_slot));
      }
    }
  }
  const Plan plan = make_plan(shader, options.max_scratch_bytes);
  return {rewrite(source, tokens, plan), plan.kernel->name->begin};
}

Result optimize_or_refuse(std::string_view source, const Options& options) {
  const Tokens tokens(source);
  if (const Marks marks = find_marks(tokens); !marks.pragmas.empty() || !marks.slots.empty()) {
    return verify_again(source, tokens, marks, options);
  }
  auto [text, kernel_offset] = plan_and_rewrite(source, tokens, options);
  try {
    Verified verified = verify(Tokens(text), options.max_scratch_bytes);
    return accepted(Outcome::rewritten, std::move(text), std::move(verified));
  } catch (const Refusal& refusal) {
    throw Refusal(kernel_offset, fmt::format("the rewrite of this kernel would not verify, at its "
                                             "line {}: {}",
                                             line_of(text, refusal.offset()), refusal.what()));
  }
}

}  // namespace

Result optimize(std::string_view source, const Options& options) {
  try {
    return optimize_or_refuse(source, options);
  } catch (const Refusal& refusal) {
    const Decline decline{refusal.what(), line_of(source, refusal.offset()), refusal.offset()};
    return {Outcome::declined, std::string(source), "", 0, decline};
  }
}

}  // namespace tessel::msl
