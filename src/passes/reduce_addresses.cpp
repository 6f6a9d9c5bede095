// A GPU's load adds a constant to a register for nothing, but its assembler cannot move a constant
// out of an index that may wrap. So neighbouring accesses are given one register here, and a loop
// that steps through memory carries that register instead of computing it from its index.
#include <algorithm>
#include <map>
#include <utility>

#include "ir/native.hpp"
#include "ir/rewriter.hpp"
#include "passes/address_parts.hpp"
#include "passes/passes.hpp"

namespace tessel::passes {
namespace {

using namespace ir;

/// Past this many, carried addresses cost more in registers than they save in arithmetic.
constexpr std::size_t max_carried_addresses = 4;
/// How deep an index is searched for the loop's index.
constexpr int max_depth = 6;

/// How a value changes from one iteration of a counted loop to the next.
enum class Change : std::uint8_t { never, linearly, somehow };

Change change_of(const Node& value, const Node& loop, int depth = max_depth) {
  if (&value == loop.structure->index) return Change::linearly;
  if (value.region != &loop.body()) return Change::never;
  if (depth == 0 || !is_pure(value.op)) return Change::somehow;
  int changing = 0;
  for (const Node* operand : value.operands) {
    const Change change = change_of(*operand, loop, depth - 1);
    if (change == Change::somehow) return change;
    if (change == Change::linearly) ++changing;
  }
  if (changing == 0) return Change::never;
  const bool is_linear =
      value.op == Op::add || value.op == Op::sub || (value.op == Op::mul && changing == 1);
  return is_linear ? Change::linearly : Change::somehow;
}

bool moves_by_equal_steps(const VaryingAddress& address, const Node& loop) {
  const auto is_fixed = [&](const AddressTerm& term) {
    return change_of(*term.variable, loop) == Change::never;
  };
  if (address.terms.empty() || address.root->region == &loop.body()) return false;
  const Node& last = *address.terms.back().variable;
  return change_of(last, loop) == Change::linearly &&
         std::all_of(address.terms.begin(), address.terms.end() - 1, is_fixed);
}

void add_once(std::vector<VaryingAddress>& addresses, VaryingAddress address) {
  if (std::ranges::find(addresses, address) == addresses.end())
    addresses.push_back(std::move(address));
}

class AddressReduction : public Rewriter {
 public:
  AddressReduction(const Function& source, Builder& builder, const ShaderProfile& shader)
      : Rewriter(source, builder), shader_(shader) {}

 private:
  using Carried = std::map<VaryingAddress, Node*>;

  template <std::invocable<const Node*> Value>
  Node* build(const VaryingAddress& address, const Value& value_of) {
    Node* sum = mapped(address.root);
    for (const auto& [variable, addend, stride] : address.terms) {
      Node* index = builder().binary(Op::add, value_of(variable), addend);
      sum = builder().make(Op::offset, sum->type, {sum, index}, stride);
    }
    return sum;
  }

  Node* reduced(const Node& whole) {
    const auto [varying, displacement] = split_address(source(), whole, shader_.has_pointers);
    const auto carried = carried_.find(varying);
    Node* address = carried != carried_.end()
                        ? carried->second
                        : build(varying, [this](const Node* value) { return mapped(value); });
    return builder().displace(address, displacement);
  }

  Node* rewrite_access(const Node& access) {
    Values operands;
    for (const Node* operand : access.operands)
      operands.push_back(operand->type.is_address() ? reduced(*operand) : mapped(operand));
    return builder().make(access.op, access.type, operands, access.attribute);
  }

  /// Only an access that stands directly in the body is known to have been valid in every earlier
  /// iteration, and only then does the index never wrap between two of them.
  std::vector<VaryingAddress> addresses_to_carry(const Node& loop) const {
    if (!loop.is_counted_loop() || !breaks_of(loop).empty()) return {};
    std::vector<VaryingAddress> found;
    std::vector<VaryingAddress> optional;
    for (const Node* node : loop.body().nodes) {
      const bool is_walked = shader_.walks_matrix_loops && is(*node, Instruction::fragment_load);
      if (!is_walked && !accesses_memory(node->op)) continue;
      if (!source().memory_of(*node->operand(0)).is_compact()) continue;
      VaryingAddress address =
          split_address(source(), *node->operand(0), shader_.has_pointers).varying;
      if (!moves_by_equal_steps(address, loop)) continue;
      // What is indexed by the loop's own index costs no more to compute than to advance.
      const bool is_wanted = optional.size() <= max_carried_addresses &&
                             address.terms.back().variable != loop.structure->index;
      if (is_walked || is_wanted) add_once(is_walked ? found : optional, std::move(address));
    }
    if (optional.size() > max_carried_addresses) return found;
    for (VaryingAddress& address : optional) add_once(found, std::move(address));
    return found;
  }

  /// Computes, before the loop, what a value is in its first iteration.
  Node* at_start(const Node& value, const Node& loop) {
    if (&value == loop.structure->index) return mapped(loop.bounds().begin);
    if (value.region != &loop.body()) return mapped(&value);
    Values operands;
    for (const Node* operand : value.operands) operands.push_back(at_start(*operand, loop));
    return builder().make(value.op, value.type, operands, value.attribute);
  }

  /// Computes, before the loop, what each iteration adds to a value.
  Node* step_of(const Node& value, const Node& loop) {
    Builder& b = builder();
    Node* zero = b.constant(value.type, 0);
    if (change_of(value, loop) == Change::never) return zero;
    if (&value == loop.structure->index) {
      const LoopBounds bounds = mapped(loop.bounds());
      return b.select(bounds.descending, b.binary(Op::sub, zero, bounds.stride), bounds.stride);
    }
    const Node* left = value.operand(0);
    const Node* right = value.operand(1);
    if (value.op != Op::mul) return b.binary(value.op, step_of(*left, loop), step_of(*right, loop));
    if (change_of(*left, loop) == Change::never) std::swap(left, right);
    return b.binary(Op::mul, step_of(*left, loop), at_start(*right, loop));
  }

  void rewrite_carrying(const Node& loop, const std::vector<VaryingAddress>& addresses) {
    Values initial = mapped(loop.initial_values());
    const std::size_t own = initial.size();
    Values steps;
    for (const VaryingAddress& address : addresses) {
      initial.push_back(build(address, [&](const Node* value) { return at_start(*value, loop); }));
      steps.push_back(step_of(*address.terms.back().variable, loop));
    }
    const Values results = loop_like(loop, initial, [&](Node* index, const Values& values) {
      for (std::size_t i = 0; i < steps.size(); ++i) carried_[addresses[i]] = values[own + i];
      Values yields = rewrite_iteration(loop, index, values);
      for (std::size_t i = 0; i < steps.size(); ++i) {
        Node* address = carried_.extract(addresses[i]).mapped();
        yields.push_back(builder().make(Op::offset, address->type, {address, steps[i]},
                                        addresses[i].terms.back().stride));
      }
      return yields;
    });
    bind(loop.structure->results, results);
  }

  Node* rewrite(const Node& node) override {
    if (accesses_memory(node.op) || node.op == Op::native) return rewrite_access(node);
    const std::vector<VaryingAddress> addresses = addresses_to_carry(node);
    if (addresses.empty()) return Rewriter::rewrite(node);
    rewrite_carrying(node, addresses);
    return nullptr;
  }

  ShaderProfile shader_;
  Carried carried_;
};

}  // namespace

Function reduce_addresses(const Function& function, const ShaderProfile& shader) {
  return rebuild<AddressReduction>(function, shader);
}

}  // namespace tessel::passes
