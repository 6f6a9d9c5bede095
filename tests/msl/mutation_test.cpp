// Mutants that the optimiser accepts must compute what they did before it.
//
// Compiling is what costs, so each mutant is a pile of mutations: many are drawn, and each stays if
// the optimiser still accepts the text. A harmful one that it wrongly accepts thus reaches the run.
// TESSEL_MSL_MUTANTS sets how many mutants there are.
#include <cstdlib>
#include <iostream>
#include <optional>
#include <random>
#include <sstream>

#include "msl/shaders.hpp"
#include "stand_in/metal.hpp"

namespace tessel::msl::test {
namespace {

// In a mutation, `@I` is an index, `@T` its step temporary, `@S` its step, `@A` its array, `@F` the
// field that points to that, `@E` their element, and `@N` a new name. Mutations lower indices and
// never raise them, so that mutants stay within their arrays.

/// Put at a random place around or in the loop. Most change what a load reads.
const std::vector<std::string> statements = {
    "@I /= 2U;",
    "@T /= 2U;",
    "(@I) &= ~@S;",
    "((@T)) >>= 1U;",
    "if(@I > 0U) --@I;",
    "if(slice_0 == 1U) { @I = 0U; }",
    "*&@I /= 2U;",
    "(&@T)[0] /= 2U;",
    "(_S4 < 999U ? @I : _S13) /= 2U;",
    "(_S4, @I) /= 2U;",
    "(thread uint&)@I /= 2U;",
    "_S13 = min(@I /= 2U, _S13);",
    "thread auto& @N = @I; @N /= 2U;",
    "thread auto& @N{(@T)}; @N /= 2U;",
    "halve(@I);",
    "halve_at(&@T);",
    "same(@I) /= 2U;",
    "handle = &@I;",
    "handle = &shift;",
    "*handle /= 2U;",
    "shift /= 2U;",
    "lanes.x /= 2U;",
    "lanes[0] /= 2U;",
    "{ simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[slice_0 + lanes.y], 8); @U lanes.y ^= 8U; }",
    "@I /\\\n= 2U;",
    "// @I = 0U; \\\n@I = 0U;",
    "/* */ @I /= 2U; /* */",
    "if(rounds++ == 1U && @T > 0U) continue;",
    "if(slice_0 == 2U) break;",
    "kernelContext_1.@F = &spare_@A;",
    "repoint(&kernelContext_1);",
    "base_@A = &spare_@A[0];",
    "{ uint @I = 3U; @I++; }",
    "for(uint @I = 0U; @I < 2U; ++@I) { if(@I == 0U) continue; break; }",
    "seeds += @I % 2U + uint(@A[0] > 0) * uint(sizeof(@A) > 8U);",
    "uint scratch = 0U; uint @A_walk = 0U;",
    "{ simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[@I / 2U], 8); @U }",
    "if(slice_0 < 2U) { simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[@I], 1); @U }",
    "if(slice_0 < 2U) { simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[@T], 1); @U }",
    "{ simdgroup_@E8x8 @N; simdgroup_load(@N, base_@A + (64U - 8U * slice_0), 8); @U }",
    "{ simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[slice_0 + shift + lanes.x / 2U], 8); @U }",
    "if(slice_0 > 0U) { simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[slice_0 - 1U], 8); @U }",
    "{ uint @I = slice_0 << 3; simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[@I], 8); @U }",
    "{ uint @N_ = shift + slice_0; simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[@N_], 8); @U }",
    "{ uchar @N_ = slice_0 * 99U; simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[@N_], 8); @U }",
    "{ simdgroup_@E8x8 @N; simdgroup_load(@N, &@A[below + slice_0 + 72U], 8); @U }",
    "{ simdgroup_@E8x8 @N; simdgroup_load(@N, &(*kernelContext_1.@F)[slice_0], 8); @U }",
};

/// Made where they fit.
const std::vector<Change> replacements = {
    {"for(;;)\n{\nif(slice_0", "while (true)\n{\nif(slice_0"},
    {"slice_0 < 4U", "slice_0 < 3U"},
    {"slice_0 < 4U", "!(slice_0 > 2U)"},
    {"slice_0 + 1U;", "slice_0 + 2U;"},
    {"slice_0 = 0U;", "slice_0 = 1U;"},
    {"@I + @S;", "@I + 4U;"},
    {"@I + @S;", "@I + @S >> 1U;"},
    {"@I + @S;", "@I + shift;"},
    {"@I = @T;", "@I += @S;"},
    {"@I = @T;", "if(slice_0 != 2U) @I = @T;"},
    {"@I = @T;", "@I = slice_1;"},
    {"uint @T =", "uchar @T ="},
    {"uint @I =", "uchar @I ="},
    {"uint from_left_0 = _S13;", "uint from_left_0 = (_S13 += 8U) - 8U;"},
    {"uint from_right_0 = 0U;", "uint from_right_0 = ++seeds % 2U * 0U, @N = seeds++;"},
    {"+ (@I)", "+ (@I ^ 8U)"},
    {"+ (@I)", "+ (@I + below + 64U)"},
    {"+ (@I)", "+ (ushort(@I) & 255U)"},
    {"&((*(((&kernelContext_1)->@F)))[0]) + (@I)", "base_@A + (@I)"},
    {"&((*(((&kernelContext_1)->@F)))[0]) + (@I)", "&spare_@A[@I]"},
    {"->@F = &@A;", "->@F = &spare_@A;"},
};

/// The Q8_0 GEMM, with more for the mutations to work on.
std::string with_scaffold() {
  return changed({
      before("[[kernel]]",
             "template <typename T> void halve(thread T& i) { i /= 2U; }\n"
             "template <typename T> void halve_at(thread T* i) { *i /= 2U; }\n"
             "thread uint& same(thread uint& i) { return i; }\n"
             "void repoint(thread KernelContext_0* c) { c->left_0 = c->spare_0; }"),
      after("array<half, int(512)> threadgroup* left_0;", "array<half, 512> threadgroup* spare_0;"),
      before(left_array,
             "threadgroup array<half, 512> spare_left_1;\n"
             "threadgroup array<float, 512> spare_right_1;\n"
             "kernelContext_1.spare_0 = &spare_left_1;"),
      before("Shape_0 _S2 =",
             "threadgroup half* base_left_1 = &left_1[0];\n"
             "threadgroup float* base_right_1 = &right_1[0];\n"
             "uint shift = 8U, below = 0U - 64U, seeds = 0U, rounds = 0U;\n"
             "uint2 lanes = uint2(32U, 0U);\n"
             "thread uint* handle = &seeds;"),
      before("i_0 = i_0 + 64U;",
             "left_1[i_0] = (*kernelContext_1.left_0)[i_0];\n"
             "right_1[i_0] = (*kernelContext_1.right_0)[i_0];\n"
             "spare_left_1[i_0] = half(float(i_0 % 7U)); spare_right_1[i_0] = float(i_0 % 5U);"),
      {"* 16U;\nlinalg", "* 16U;\nif(seeds > 4U) near_0 = far_0;\nlinalg"},
  });
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  std::string mutate(const std::string& text) {
    const auto kind = random_() % 64;
    if (kind >= 48) return replace(text);
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line + "\n");
    kind == 0 ? move_step(lines) : insert(lines);
    std::string joined;
    for (const std::string& line : lines) joined += line;
    return joined;
  }

 private:
  /// The same choices for each of the texts.
  std::vector<std::string> filled(std::vector<std::string> texts) {
    const bool is_left = random_() % 2 == 0;
    const std::string side = is_left ? "left" : "right";
    const Change fillings[] = {
        {"@U", is_left ? "simdgroup_multiply_accumulate(near_0, @N, @N, near_0);"
                       : "simdgroup_multiply_accumulate(far_0, @N, @N, far_0);"},
        {"@I", "from_" + side + "_0"},
        {"@T", "from_" + side + "_1"},
        {"@S", is_left ? "8U" : "128U"},
        {"@A", side + "_1"},
        {"@F", side + "_0"},
        {"@E", is_left ? "half" : "float"},
        {"@N", "new" + std::to_string(names_++)}};
    for (std::string& text : texts) {
      for (const Change& filling : fillings) {
        if (text.find(filling.from) != text.npos) text = changed(text, {filling});
      }
    }
    return texts;
  }

  std::string replace(const std::string& text) {
    const Change& change = replacements[random_() % replacements.size()];
    const std::vector<std::string> sides = filled({change.from, change.to});
    return text.find(sides[0]) == text.npos ? text : changed(text, {{sides[0], sides[1]}});
  }

  /// The last line that has `text`, or the number of lines.
  static std::size_t find(const std::vector<std::string>& lines, const std::string& text) {
    for (std::size_t at = lines.size(); at-- > 0;) {
      if (lines[at].find(text) != std::string::npos) return at;
    }
    return lines.size();
  }

  /// A place after a whole statement of the body, from the line `first` on.
  std::ptrdiff_t place(const std::vector<std::string>& lines, std::size_t first) {
    const std::size_t end = find(lines, after_loop) - 1;
    std::size_t at = first + random_() % (end - first + 1);
    while (lines[at - 1].ends_with("\\\n")) --at;
    return static_cast<std::ptrdiff_t>(at);
  }

  void insert(std::vector<std::string>& lines) {
    const std::string& pattern = statements[random_() % statements.size()];
    const std::size_t header = find(lines, "else\n") - 5;
    const std::size_t body = header + 9;
    const bool needs_temporary = pattern.find("@T") != pattern.npos;
    const bool is_before = random_() % 6 == 0 && !needs_temporary &&
                           pattern.find("slice") == pattern.npos &&
                           pattern.find("@U") == pattern.npos;
    const std::ptrdiff_t at =
        is_before ? static_cast<std::ptrdiff_t>(header)
                  : place(lines, needs_temporary ? find(lines, "uint slice_1 =") + 1 : body);
    lines.insert(lines.begin() + at, filled({pattern})[0] + "\n");
  }

  /// Steps an index ahead of the loads, having seeded it one step short, so that it may wrap.
  void move_step(std::vector<std::string>& lines) {
    const std::vector<std::string> texts =
        filled({"@I = @T;\n", "uint @I = ", "@I += @S;\n", "uint @I = 0U - @S + "});
    const auto update = std::ranges::find(lines, texts[0]);
    const auto seed = std::ranges::find_if(
        lines, [&](const std::string& line) { return line.starts_with(texts[1]); });
    if (update == lines.end() || seed == lines.end()) return;
    *seed = changed(*seed, {{texts[1], texts[3]}});
    lines.erase(update);
    lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(find(lines, "else\n") + 4), texts[2]);
  }

  std::mt19937 random_;
  unsigned names_ = 0;
};

/// Mutations can combine into a wrong type or a load outside its array. Then there is no result.
std::optional<std::vector<float>> run_if_valid(const std::string& text) {
  try {
    return run(Gemm::q8_0, text);
  } catch (const stand_in::Finding& finding) {
    std::cout << "a mutant is not valid: " << finding.what() << "\n";
    return {};
  }
}

TEST(MslMutation, AcceptedMutantsComputeWhatTheyDidBefore) {
  if (!stand_in::has_compiler()) GTEST_SKIP() << "the stand-in cannot run shaders here";
  const char* setting = std::getenv("TESSEL_MSL_MUTANTS");
  const auto mutants = static_cast<unsigned>(setting != nullptr ? std::stoul(setting) : 24);
  constexpr unsigned draws = 60;
  unsigned kept = 0;
  unsigned declined = 0;
  unsigned compared = 0;
  for (unsigned seed = 0; seed < mutants; ++seed) {
    Mutator mutator(seed);
    std::string text = with_scaffold();
    for (unsigned draw = 0; draw < draws; ++draw) {
      const std::string mutant = mutator.mutate(text);
      if (mutant == text) continue;
      const bool is_accepted = optimize(mutant).outcome == Outcome::rewritten;
      ++(is_accepted ? kept : declined);
      if (is_accepted) text = mutant;
    }
    SCOPED_TRACE("seed " + std::to_string(seed) + ":\n" + text.substr(text.find("uint _S13")));
    const Result result = expect_rewritten(text);
    const std::optional<std::vector<float>> expected = run_if_valid(text);
    if (!expected) continue;
    std::vector<float> actual;
    ASSERT_NO_THROW(actual = run(Gemm::q8_0, result.text, result.scratch_bytes));
    ASSERT_EQ(actual, *expected);
    ++compared;
  }
  std::cout << compared << " of " << mutants << " mutants compared; " << kept << " mutations kept, "
            << declined << " declined\n";
  EXPECT_GE(compared, mutants * 2 / 3);
  EXPECT_GT(kept, 10 * mutants);
  EXPECT_GT(declined, 10 * mutants);
}

}  // namespace
}  // namespace tessel::msl::test
