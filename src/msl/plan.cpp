#include "msl/plan.hpp"

#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "msl/loads.hpp"
#include "msl/trips.hpp"

namespace tessel::msl {
namespace {

/// No scratch is this many elements long. Below it, the sums of a whole loop fit 32 bits.
constexpr std::int32_t far = 1 << 24;

bool is_near(std::uint32_t residue) {
  const auto distance = static_cast<std::int32_t>(residue);
  return -far < distance && distance < far;
}

/// Only `threadgroup T name;` can become a reference by a small edit.
void refuse_unless_plain(const Function& kernel, const Symbol& variable) {
  const Node& statement = *variable.declaration->parent;
  if (statement.parent != kernel.body || statement.children.size() != 1 ||
      statement.last != variable.name + 1 || variable.type.is_static) {
    refuse(*variable.name, fmt::format("'{}' must be declared alone, with no initializer or "
                                       "attribute, in the kernel's outermost block",
                                       variable.name->text));
  }
}

std::vector<Walk> plan_walks(const MatrixLoop& loop, Addresses& addresses) {
  std::vector<Walk> walks;
  std::map<std::tuple<const Part*, bool, decltype(Index::terms)>, std::size_t> places;
  for (const Node* node : loop.addresses) {
    if (!(*loop.loop)[3].contains(*node)) refuse(*node, "a matrix load is in the loop's header");
    Address address = addresses.evaluate(*node);
    const std::uint32_t distance = std::exchange(address.index.constant, 0);
    if (address.index.stride == 0) {
      refuse(*node, "this matrix load reads the same address in every trip, so no pointer walks");
    }
    if (!is_near(distance) || !is_near(address.index.stride)) {
      refuse(*node, "the offset or the step of this matrix load lies far outside the scratch");
    }
    const auto [place, is_new] =
        places.try_emplace({address.part, address.is_const, address.index.terms}, walks.size());
    if (is_new) walks.push_back({std::move(address), {}});
    walks[place->second].loads.push_back({node, static_cast<std::int32_t>(distance)});
  }
  return walks;
}

}  // namespace

Plan make_plan(const Shader& shader, std::uint64_t budget) {
  const MatrixKernel kernel = find_matrix_kernel(shader);
  const std::vector<const Symbol*> variables = static_variables(*kernel.function);
  Plan plan{kernel.function, std::make_unique<Scratch>(lay_out(variables, budget)), {}};
  for (const Symbol* variable : variables) refuse_unless_plain(*kernel.function, *variable);
  Uses uses;
  Contexts contexts(*kernel.function);
  for (const MatrixLoop& loop : kernel.loops) {
    Induction induction(*loop.loop, uses);
    Addresses addresses(*plan.scratch, contexts, induction);
    plan.loops.push_back({loop.loop, count_trips(induction), plan_walks(loop, addresses)});
  }
  return plan;
}

}  // namespace tessel::msl
