// The fixtures, ways to vary them, and what is expected of the optimiser.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include <tessel/msl/optimize.hpp>

namespace tessel::msl::test {

/// The Slang GEMMs in fixtures/.
enum class Gemm { q8_0, half, single };
inline constexpr Gemm all_gemms[] = {Gemm::q8_0, Gemm::half, Gemm::single};

/// What Slang writes for it.
std::string generated(Gemm gemm);
/// The Q8_0 GEMM without `#line`s, empty lines and indentation, so that it is easy to edit.
const std::string& plain();

// Places in `plain()`.
inline const std::string left_array = "threadgroup array<half, int(512)> left_1;";
inline const std::string left_binding = "(&kernelContext_1)->left_0 = &left_1;";
inline const std::string counter_seed = "uint slice_0 = 0U;";
inline const std::string left_seed = "uint from_left_0 = _S13;";
inline const std::string loop_header = "for(;;)\n{\nif(slice_0 < 4U)\n{\n}\nelse\n{\nbreak;\n}\n";
inline const std::string left_base = "&((*(((&kernelContext_1)->left_0)))[0])";
inline const std::string left_address = left_base + " + (from_left_0)";
inline const std::string left_step = "uint from_left_1 = from_left_0 + 8U;";
inline const std::string left_update = "from_left_0 = from_left_1;";
inline const std::string after_loop = "block_0 = block_0 + 1U;";
inline const std::string last_parameter = "float device* output_1 [[buffer(2)]]";
inline const std::string load_half = "_slang_simdgroup_load<simdgroup_half8x8>";

/// Replaces every `from`. It is an error if there is none.
struct Change {
  std::string from;
  std::string to;
};
Change before(const std::string& place, const std::string& line);
Change after(const std::string& place, const std::string& line);
std::string changed(std::string text, const std::vector<Change>& changes);
inline std::string changed(const std::vector<Change>& changes) { return changed(plain(), changes); }

/// Expects the text back, with a reason that has `reason` in it, for the line that has `culprit`.
void expect_declined(const std::string& text, const std::string& reason, const std::string& culprit,
                     const Options& options = {});
/// Expects a rewrite, which a second call verifies and leaves alone.
Result expect_rewritten(const std::string& text, const Options& options = {});

/// The output of a GEMM, or of a variant of it, for fixed inputs on the stand-in.
std::vector<float> run(Gemm gemm, const std::string& text, std::size_t scratch_bytes = 0);
/// The product of those inputs, worked out on the host.
std::vector<float> product(Gemm gemm);

}  // namespace tessel::msl::test
