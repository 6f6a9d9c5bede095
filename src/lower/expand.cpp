#include "lower/expand.hpp"

#include <algorithm>
#include <bit>

#include "ir/known_bits.hpp"
#include "ir/rewriter.hpp"
#include "lower/accesses.hpp"
#include "lower/bytes.hpp"
#include "lower/division.hpp"
#include "lower/helpers.hpp"
#include "lower/shader/shader.hpp"
#include "lower/vectors.hpp"

namespace tessel::lower {
namespace {

using namespace ir;

/// A traced helper, and by its memories, those that stand for them in the kernel.
struct Helper {
  Op op;
  Function function;
  std::vector<std::uint32_t> memories;
};

/// What the expansion of one kernel shares with that of the helpers in it.
struct Context {
  const Profile& profile;
  Machine machine;
  std::map<HelperKey, Helper> helpers;
};

bool touches_small_float(const Node& node) {
  const Signature signature = info(node.op).signature;
  return signature >= Signature::float_test && signature <= Signature::conversion &&
         node.op != Op::bitcast &&
         (node.type.is_small_float() || node.operand(0)->type.is_small_float());
}

bool is_maths_function(Op op) { return op >= Op::round && op <= Op::ldexp; }

class Expansion : public Rewriter {
 public:
  Expansion(const Function& source, Builder& builder, Context& context,
            std::optional<Op> within = {})
      : Rewriter(source, builder), context_(context), within_(within) {}

 protected:
  Node* rewrite(const Node& node) override {
    if (node.structure != nullptr) return Rewriter::rewrite(node);
    return build(node.op, node.type, mapped(node.operands), node.attribute);
  }

  /// `Builder::make`, with operations that the target has.
  Node* build(Op op, Type type, Operands operands, std::uint64_t attribute = 0) {
    Node wanted{.op = op, .type = type, .attribute = attribute, .operands = operands};
    if (op == Op::print) {
      append_to_log(builder(), attribute, operands, context_.profile.features.atomics64);
      return nullptr;
    }
    if (op >= Op::udiv && op <= Op::srem &&
        (context_.profile.derives_divisors || operands[1]->is_constant())) {
      if (Node* product = expand_division(builder(), op, operands[0], operands[1])) return product;
    }
    if (op == Op::load || op == Op::store) return access(wanted);
    if (is_masked_access(op) && !accessed_type(wanted).is_vector()) {
      Node* address = operands[0];
      const Type value = accessed_type(wanted);
      if (operands.size() == 4) address = element_address(builder(), address, value, operands[3]);
      return access_if(operands[2], op, address, operands[1], attribute);
    }
    if (rounds_wrongly(op, type)) return call(op, type, operands);
    if (must_be_pinned(op, operands)) return pinned(op, type, operands);
    const bool is_byte_arithmetic = op >= Op::uadd_saturate && op <= Op::dot4;
    const bool in_doubt = op == Op::atomic_update || op == Op::compress || is_byte_arithmetic ||
                          is_maths_function(op) || touches_small_float(wanted);
    if (!in_doubt || context_.profile.has(wanted)) {
      return builder().make(op, type, operands, attribute);
    }
    if (op == Op::atomic_update) {
      return update_by_exchange(builder(), operands[0], operands[1], wanted.get<Atomic>());
    }
    if (op == Op::dot4) return expand_dot4(builder(), operands, wanted.get<ByteSigns>());
    if (is_byte_arithmetic) return expand_saturating(builder(), op, operands[0], operands[1]);
    if (op == Op::compress)
      return compress_in_parts(builder(), operands[0], operands[1], context_.profile);
    if (op == Op::fma || !touches_small_float(wanted)) return call(op, type, operands);
    return info(op).signature == Signature::conversion ? convert(op, type, operands[0])
                                                       : compute_in_f32(wanted);
  }

 private:
  Node* call(Op op, Type type, Operands operands);

  bool rounds_wrongly(Op op, Type type) const {
    if (type.is_small_float()) return op == Op::fma && !context_.profile.fuses;
    if (context_.machine.fast && type.element() == f32) return false;
    if (op == Op::fma) return !context_.profile.fuses;
    return (op == Op::fdiv || op == Op::sqrt) && !context_.profile.divides_exactly;
  }

  /// Helpers, like strict kernels, rely on each rounding.
  bool must_be_pinned(Op op, Operands operands) const {
    const bool rounds = (op >= Op::fadd && op <= Op::fdiv) || op == Op::fma || op == Op::sqrt;
    const bool orders = op == Op::flt || op == Op::fle;
    return (rounds || orders) && operands[0]->type == f32 && context_.profile.shader &&
           context_.profile.shader->reorders_floats &&
           (within_ || source().interface.math == Math::strict);
  }

  /// An operation whose result, and whose constants, a driver cannot see through.
  Node* pinned(Op op, Type type, Operands operands) {
    Builder& b = builder();
    // A comparison and a choice between its operands would become a minimum, which drops a NaN.
    if (is_comparison(op)) {
      return b.binary(op, shader::hidden(b, operands[0]), shader::hidden(b, operands[1]));
    }
    Values hidden;
    for (Node* operand : operands)
      hidden.push_back(operand->is_constant() && !within_ ? shader::hidden(b, operand) : operand);
    return shader::hidden(b, b.make(op, type, hidden));
  }

  /// A masked access of one lane.
  Node* access_if(Node* condition, Op op, Node* address, Node* value, std::uint64_t attribute) {
    const bool loads = op == Op::masked_load;
    const auto taken = [&]() -> Values {
      if (loads) return {build(Op::load, value->type, {address}, attribute)};
      build(Op::store, none, {address, value}, attribute);
      return {};
    };
    const Values results =
        builder().branch(condition, taken, [&] { return loads ? Values{value} : Values{}; });
    return loads ? results[0] : nullptr;
  }

  Node* access(Node& wanted) {
    Node* address = wanted.operand(0);
    const Type type = accessed_type(wanted);
    const std::uint32_t known = known_alignment(*address, builder().function().interface);
    const std::uint32_t alignment =
        std::max(wanted.get<Access>().alignment, std::min(known, std::bit_floor(type.bytes())));
    wanted.attribute = encode(Access{alignment});
    if (alignment >= type.bytes() || context_.profile.has(wanted)) {
      return builder().make(wanted.op, wanted.type, wanted.operands, wanted.attribute);
    }
    if (wanted.op == Op::load) return load_in_pieces(builder(), address, type, alignment);
    store_in_pieces(builder(), address, wanted.operand(1), alignment);
    return nullptr;
  }

  /// Every conversion of a small float goes through f32, without rounding twice.
  Node* convert(Op op, Type type, Node* value) {
    if (op == Op::fconvert && (type.element() == f32 || value->type.element() == f32))
      return call(op, type, {value});
    if (value->type.is_small_float()) return build(op, type, {build(Op::fconvert, f32, {value})});
    return build(Op::fconvert, type, {call(op, f32, {value})});
  }

  Node* compute_in_f32(const Node& wanted) {
    Values wide;
    for (Node* operand : wanted.operands) {
      wide.push_back(operand->type.is_float() ? build(Op::fconvert, f32, {operand}) : operand);
    }
    if (is_comparison(wanted.op)) return build(wanted.op, i1, wide);
    return build(Op::fconvert, wanted.type, {build(wanted.op, f32, wide)});
  }

  Context& context_;
  /// For a helper, the operation that it stands for.
  std::optional<Op> within_;
};

class Inlining final : public Expansion {
 public:
  Inlining(const Function& function, const Helper& helper, Builder& builder, Context& context,
           Operands arguments)
      : Expansion(function, builder, context, helper.op), helper_(helper), arguments_(arguments) {}

 private:
  Node* rewrite(const Node& node) override {
    if (node.op == Op::parameter)
      return builder().splat(arguments_[node.attribute], node.type.lanes);
    if (!node.type.is_address()) return Expansion::rewrite(node);
    return build(node.op, Type::address_in(helper_.memories[node.type.memory]),
                 mapped(node.operands), node.attribute);
  }

  const Helper& helper_;
  Operands arguments_;
};

Node* Expansion::call(Op op, Type type, Operands operands) {
  // Remainders are exact up to the ends of the range.
  const bool is_inner = op == Op::fma && within_ && within_ != Op::fmod && within_ != Op::remainder;
  const HelperKey key{op, type.scalar, operands[0]->type.scalar, is_inner};
  auto known = context_.helpers.find(key);
  if (known == context_.helpers.end()) {
    Helper helper{op, trace_helper(key, context_.machine), {}};
    const std::vector<bool> used = used_memories(helper.function);
    for (std::size_t i = 0; i < used.size(); ++i) {
      const Memory& memory = helper.function.interface.memories[i];
      helper.memories.push_back(used[i] ? builder().function().interface.add_memory(memory) : 0);
    }
    known = context_.helpers.emplace(key, std::move(helper)).first;
  }
  const Helper& helper = known->second;
  const unsigned lanes = common_lanes(op, type, operands);
  if (lanes == 1) return Inlining(helper.function, helper, builder(), context_, operands).run()[0];
  return Inlining(widen(helper.function, lanes), helper, builder(), context_, operands).run()[0];
}

}  // namespace

Function expand_operations(const Function& function, const Profile& profile) {
  Context context{profile,
                  {profile.estimate_bits, profile.transcendental_estimates, profile.scale,
                   function.interface.math == Math::fast, profile.features.float64},
                  {}};
  return rebuild<Expansion>(function, context);
}

}  // namespace tessel::lower
