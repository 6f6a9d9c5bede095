#include "msl/rewrite.hpp"

#include <unordered_set>

#include <fmt/core.h>

#include "msl/edits.hpp"

namespace tessel::msl {
namespace {

constexpr const char* scratch_stem = "scratch";
constexpr const char* walk_suffix = "_walk";

/// Names that the shader uses nowhere, so that they neither hide nor are hidden.
class FreshNames {
 public:
  explicit FreshNames(const Tokens& tokens) {
    for (const Token& token : tokens.all()) {
      if (token.text.starts_with(scratch_stem) || token.text.find(walk_suffix) != token.text.npos)
        taken_.insert(token.text);
    }
  }

  /// A stem is `scratch_stem` or ends with `walk_suffix`, so no two give one name.
  std::string take(const std::string& stem) {
    for (std::size_t& count = counts_[stem];;) {
      std::string name = ++count == 1 ? stem : fmt::format("{}_{}", stem, count);
      if (!taken_.contains(name)) return name;
    }
  }

 private:
  std::unordered_set<std::string_view> taken_;
  std::unordered_map<std::string, std::size_t> counts_;
};

/// "8U * row - column", modulo 2^32.
std::string spell_terms(const Index& index) {
  std::string text;
  for (const auto& [term, residue] : index.terms) {
    const bool subtracts = static_cast<std::int32_t>(residue) < 0;
    const std::uint32_t factor = subtracts ? 0U - residue : residue;
    if (subtracts || !text.empty()) text += !subtracts ? " + " : text.empty() ? "0U - " : " - ";
    text += factor == 1 ? term : fmt::format("{}U * {}", factor, term);
  }
  return text;
}

char sign_of(std::int32_t number) { return number < 0 ? '-' : '+'; }

class Rewriter {
 public:
  Rewriter(std::string_view source, const Tokens& tokens)
      : edits_(source), names_(tokens), scratch_(names_.take(scratch_stem)) {}

  void add_parameter(const Function& kernel) {
    edits_.insert_after(kernel.close[-1],
                        fmt::format("{}threadgroup char* {} [[threadgroup(0)]]",
                                    kernel.parameters.empty() ? "" : ", ", scratch_));
  }

  /// The address space moves behind the type, where Slang puts it in pointers.
  void move_to_scratch(const Part& part) {
    const Token* name = part.variable->name;
    const Token* first = part.variable->declaration->parent->first;
    if (first->is("threadgroup")) edits_.erase(*first++);
    const std::string_view space =
        first == part.variable->declaration->parent->first ? "" : " threadgroup";
    edits_.insert_after(name[-1], fmt::format("{}&", space));
    edits_.insert_after(*name, fmt::format(" = *({}{}*)({} + {})", spell(first, name - 1), space,
                                           scratch_, part.offset));
  }

  void rewrite_loop(const LoopPlan& plan) {
    const Token& keyword = *plan.loop->first;
    for (const Walk& walk : plan.walks) add_walk(*plan.loop, walk);
    // A declaration has just ended its line, so the directive starts one.
    edits_.insert_line_before(keyword, keyword, fmt::format("#pragma unroll({})", plan.trips));
  }

  std::string finish() { return edits_.apply(); }

 private:
  void add_walk(const Node& loop, const Walk& walk) {
    const auto& [part, is_const, index] = walk.start;
    const std::string name = names_.take(std::string(part->variable->name->text) + walk_suffix);
    const std::string type =
        fmt::format("threadgroup {}{}*", is_const ? "const " : "", element_name(*part));
    edits_.insert_line_before(*loop.first, *loop.first,
                              fmt::format("{0} {1} = ({0})({2} + {3}) + int({4});", type, name,
                                          scratch_, part->offset, spell_terms(index)));
    for (const auto& [address, distance] : walk.loads) {
      edits_.replace(*address->first, *address->last,
                     distance == 0
                         ? name
                         : fmt::format("{} {} {}", name, sign_of(distance), std::abs(distance)));
    }
    const Node& body = loop[3];
    const auto stride = static_cast<std::int32_t>(index.stride);
    edits_.insert_line_before(*body.last, *body[0].first,
                              fmt::format("{} {}= {};", name, sign_of(stride), std::abs(stride)));
  }

  Edits edits_;
  FreshNames names_;
  std::string scratch_;
};

}  // namespace

std::string rewrite(std::string_view source, const Tokens& tokens, const Plan& plan) {
  Rewriter rewriter(source, tokens);
  rewriter.add_parameter(*plan.kernel);
  for (const Part& part : plan.scratch->parts) rewriter.move_to_scratch(part);
  for (const LoopPlan& loop : plan.loops) rewriter.rewrite_loop(loop);
  return rewriter.finish();
}

}  // namespace tessel::msl
