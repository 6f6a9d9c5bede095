#include "msl/verify.hpp"

#include <unordered_set>

#include <fmt/core.h>

#include "msl/addresses.hpp"
#include "msl/constants.hpp"
#include "msl/loads.hpp"
#include "msl/marks.hpp"
#include "msl/parser.hpp"
#include "msl/trips.hpp"

namespace tessel::msl {
namespace {

const Symbol& scratch_parameter(const Function& kernel, const Marks& marks) {
  if (marks.slots.size() > 1) refuse(*marks.slots[1], "a second threadgroup slot is bound");
  const Symbol* scratch = nullptr;
  for (const Symbol* parameter : kernel.parameters) {
    const Type& type = parameter->type;
    if (type.space != Space::threadgroup) continue;
    const Token* slot = marks.slots.empty() ? nullptr : marks.slots[0];
    if (slot == nullptr || slot < parameter->name || slot > parameter->declaration->last ||
        !slot[1].is("(") || !slot[2].is("0") || !slot[3].is(")") || type.name != "char" ||
        type.pointers != 1 || type.is_reference) {
      refuse(*parameter->name, "this is not a 'threadgroup char*' at [[threadgroup(0)]]");
    }
    scratch = parameter;
  }
  if (scratch == nullptr) refuse(*kernel.name, "the kernel takes no scratch");
  return *scratch;
}

/// `(T threadgroup*)(scratch + offset)`, and the variable whose initializer it begins.
struct Slice {
  const Node* cast = nullptr;
  std::uint64_t offset = 0;
  const Symbol* variable = nullptr;
};

/// Either `*slice` for a reference or `slice + index` for a pointer.
Slice slice_at(const Node& mention) {
  const Node& sum = user_of(mention);
  const Node& cast = user_of(sum);
  if (sum.is(Kind::binary, "+") && sum[1].constant && cast.kind == Kind::cast &&
      cast.type->pointers == 1 && cast.type->space == Space::threadgroup) {
    const Node& value = user_of(cast);
    const Node& variable = user_of(value);
    if (variable.kind == Kind::variable && &bare(value[0]) == &cast &&
        (variable.symbol->type.is_reference ? value.is(Kind::prefix, "*")
                                            : value.is(Kind::binary, "+"))) {
      return {&cast, static_cast<std::uint64_t>(sum[1].constant->value), variable.symbol};
    }
  }
  refuse(mention, "the scratch is used here for neither a part nor a walked pointer");
}

class Verifier {
 public:
  Verifier(const Function& kernel, const Symbol& parameter, std::uint64_t budget) {
    if (const auto left = static_variables(kernel); !left.empty()) {
      refuse(*left[0]->name, "this variable is not in the scratch");
    }
    std::vector<const Symbol*> parts;
    for (const Node* mention : parameter.mentions) {
      const Slice slice = slice_at(*mention);
      slices_[slice.variable] = slice;
      if (slice.variable->type.is_reference) parts.push_back(slice.variable);
    }
    scratch_ = lay_out(parts, budget);
    for (const auto& [variable, offset] : scratch_.parts) {
      if (slices_[variable].offset == offset) continue;
      refuse(*variable->name, fmt::format("this part should start at byte {}", offset));
    }
  }

  std::uint64_t scratch_bytes() const { return scratch_.bytes; }
  bool has_checked(const Node& call) const { return calls_.contains(&call); }

  void check(const MatrixLoop& matrix) {
    Induction induction(*matrix.loop, uses_);
    const unsigned trips = count_trips(induction);
    const Token& pragma = matrix.loop->first[-1];
    if (pragma.kind != TokenKind::unroll || !pragma.is(std::to_string(trips))) {
      refuse(*matrix.loop, fmt::format("this loop lacks '#pragma unroll({})'", trips));
    }
    std::unordered_set<const Symbol*> pointers;
    for (const Node* address : matrix.addresses) {
      const Node& sum = bare(*address);
      const bool has_distance =
          sum.kind == Kind::binary && is_one_of(sum.text, {"+", "-"}) && sum[1].constant;
      const Symbol* pointer = variable_of(has_distance ? sum[0] : sum);
      if (!slices_.contains(pointer) || pointer->type.is_reference) {
        refuse(*address, "this matrix load does not read through a walked pointer");
      }
      if (pointers.insert(pointer).second) check_walk(slices_[pointer], induction);
      calls_.insert(address->parent);
    }
  }

 private:
  void check_walk(const Slice& slice, Induction& induction) {
    const Symbol& pointer = *slice.variable;
    const Node& loop = induction.loop();
    const auto part = std::ranges::lower_bound(scratch_.parts, slice.offset, {}, &Part::offset);
    if (part == scratch_.parts.end() || part->offset != slice.offset ||
        element_name(*part) != slice.cast->type->name ||
        pointer.declaration->parent->parent != loop.parent) {
      refuse(*pointer.name, "this pointer is not seeded from a part, beside its loop");
    }
    const History& history = uses_.of(pointer);
    const Node* step = history.writes.size() == 1 && history.escape == nullptr
                           ? &user_of(*history.writes[0])
                           : nullptr;
    const bool is_once_a_trip = step != nullptr && is_one_of(step->text, {"+=", "-="}) &&
                                step->parent->kind == Kind::expression &&
                                step->parent->parent == &induction.body() &&
                                pointer.mentions.back() == history.writes[0];
    const std::int64_t amount = is_once_a_trip ? plain_literal((*step)[1]).value_or(0) : 0;
    if (amount == 0) {
      refuse(*pointer.name, "this pointer does not move by a literal once a trip, after its loads");
    }
    const Index seed = Indices(induction).evaluate(bare(*pointer.initializer())[1]);
    if ((step->text == "+=" ? amount : -amount) != static_cast<std::int32_t>(seed.stride)) {
      refuse(*step, "this pointer does not move as far as the index that it is seeded from");
    }
  }

  Scratch scratch_;
  std::unordered_map<const Symbol*, Slice> slices_;
  std::unordered_set<const Node*> calls_;
  Uses uses_;
};

/// A second and blunter search for loads, which needs nothing of how they are spelled: in a matrix
/// loop, any name that leads to `simdgroup_load` must be the callee of a load that was checked.
void check_coverage(const Shader& shader, const MatrixKernel& kernel, const Verifier& verifier) {
  std::unordered_set<std::string_view> loaders = {"simdgroup_load"};
  const auto is_loader = [&](const Token& token) { return loaders.contains(token.text); };
  for (const Function& function : shader.functions) {
    if (std::any_of(function.body->first, function.body->last, is_loader)) {
      loaders.insert(function.name->text);
    }
  }
  for (const MatrixLoop& matrix : kernel.loops) {
    for_each_node(*matrix.loop, [&](const Node& node) {
      if (node.kind == Kind::name && variable_of(node) == nullptr && loaders.contains(node.text) &&
          !verifier.has_checked(user_of(node))) {
        refuse(node, "this matrix load does not read through a walked pointer");
      }
    });
  }
}

}  // namespace

Verified verify(const Tokens& tokens, std::uint64_t budget) {
  Shader shader;
  parse(tokens, shader);
  const Marks marks = find_marks(tokens);
  const MatrixKernel kernel = find_matrix_kernel(shader);
  Verifier verifier(*kernel.function, scratch_parameter(*kernel.function, marks), budget);
  std::unordered_set<const Token*> pragmas;
  for (const MatrixLoop& loop : kernel.loops) {
    verifier.check(loop);
    pragmas.insert(loop.loop->first - 1);
  }
  for (const Token* pragma : marks.pragmas) {
    if (!pragmas.contains(pragma)) refuse(*pragma, "this pragma is not that of a matrix loop");
  }
  check_coverage(shader, kernel, verifier);
  return {std::string(kernel.function->name->text), verifier.scratch_bytes()};
}

}  // namespace tessel::msl
