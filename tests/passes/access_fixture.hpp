// Small functions that load and store, and an interpreter that shows what they do to memory.
#pragma once

#include <gtest/gtest.h>

#include <map>

#include "ir/builder.hpp"
#include "ir/fold.hpp"
#include "ir/print.hpp"
#include "ir/verify.hpp"

namespace tessel::test {

/// Runs one thread. Memory is endless, and starts with bytes that depend on their address.
class AccessInterpreter {
 public:
  using Bits = std::uint64_t;
  using Written = std::map<Bits, std::uint8_t>;

  /// Every parameter has the value `argument`.
  static Written run(const ir::Function& function, Bits argument) {
    AccessInterpreter interpreter(argument);
    interpreter.run(function.body());
    return interpreter.written_;
  }

 private:
  using Value = std::vector<Bits>;

  explicit AccessInterpreter(Bits argument) : argument_(argument) {}

  Value value(const ir::Node* node) const {
    if (node->op == ir::Op::base) return {Bits{node->type.memory} << 48};
    if (node->op == ir::Op::parameter) return {argument_ & node->type.mask()};
    return node->is_constant() ? Value{node->attribute} : values_.at(node);
  }

  Value access(const ir::Node& node, Bits address) {
    const bool stores = node.op == ir::Op::store;
    const ir::Type type = stores ? node.operand(1)->type : node.type;
    EXPECT_EQ(address % node.get<ir::Access>().alignment, 0U);
    Value lanes = stores ? value(node.operand(1)) : Value(type.lanes);
    for (Bits& lane : lanes) {
      for (unsigned bit = 0; bit < type.bits(); bit += 8, ++address) {
        if (stores) written_[address] = static_cast<std::uint8_t>(lane >> bit);
        const Bits first = address * 0x9e3779b97f4a7c15 >> 56;
        lane |= (written_.contains(address) ? written_[address] : first) << bit;
      }
    }
    return lanes;
  }

  void assign(const ir::Values& targets, ir::Operands sources) {
    std::vector<Value> copies;
    for (const ir::Node* source : sources) copies.push_back(value(source));
    for (std::size_t i = 0; i < targets.size(); ++i) values_[targets[i]] = copies[i];
  }

  /// It is counted, unsigned and short.
  bool run_loop(const ir::Node& loop) {
    const auto [begin, end, stride, descending] = loop.bounds();
    const bool down = value(descending)[0] != 0;
    const auto number = [&](const ir::Node* n) { return static_cast<std::int64_t>(value(n)[0]); };
    assign(loop.structure->carried, loop.initial_values());
    for (auto i = number(begin); down ? i > number(end) : i < number(end);
         i += down ? -number(stride) : number(stride)) {
      values_[loop.structure->index] = {static_cast<Bits>(i)};
      if (!run(loop.body())) return false;
      assign(loop.structure->carried, loop.body().yields);
    }
    assign(loop.structure->results, loop.structure->carried);
    return true;
  }

  Value compute(const ir::Node& node, const Value& of) {
    switch (node.op) {
      case ir::Op::load:
      case ir::Op::store: return access(node, of[0]);
      case ir::Op::pack: return of;
      case ir::Op::extract: return {value(node.operand(0))[node.attribute]};
      case ir::Op::displace: return {of[0] + node.attribute};
      case ir::Op::offset: {
        const auto stride = node.get<ir::Stride>();
        const auto extended = static_cast<Bits>(node.operand(1)->type.as_signed(of[1]));
        return {of[0] + (stride.is_signed != 0 ? extended : of[1]) * stride.bytes};
      }
      default: return {ir::fold(node.op, node.type, node.operand(0)->type, of).value()};
    }
  }

  /// Gives whether the thread goes on.
  bool run(const ir::Region& region) {
    for (const ir::Node* node : region.nodes) {
      Value of;
      for (const ir::Node* operand : node->operands) of.push_back(value(operand)[0]);
      if (node->op == ir::Op::exit_if) {
        if (of[0] != 0) return false;
      } else if (node->op == ir::Op::loop) {
        if (!run_loop(*node)) return false;
      } else if (node->op == ir::Op::branch) {
        if (!run(node->regions()[of[0] != 0 ? 0 : 1])) return false;
      } else if (node->op != ir::Op::barrier) {
        values_[node] = compute(*node, of);
      }
    }
    return true;
  }

  Bits argument_;
  std::map<const ir::Node*, Value> values_;
  Written written_;
};

/// A function under construction, with four buffers and an i32 argument.
struct AccessKernel {
  enum Buffer : unsigned { in, out, huge, unaligned };

  static ir::Interface interface() {
    ir::Interface interface;
    for (const Buffer buffer : {in, out, huge, unaligned}) {
      ir::Memory memory;
      if (buffer != huge) memory.bytes = 1 << 30;
      memory.alignment = buffer == unaligned ? 4 : 16;
      interface.add_memory(memory);
    }
    return interface;
  }

  ir::Node* number(std::uint64_t value) { return builder.constant(ir::i32, value); }
  ir::Node* times(ir::Node* a, std::uint64_t b) { return builder.binary(ir::Op::mul, a, b); }
  ir::Node* plus(ir::Node* a, std::uint64_t b) { return builder.binary(ir::Op::add, a, b); }

  ir::Node* address(Buffer buffer, ir::Type type, ir::Node* index) {
    const ir::Stride stride{static_cast<std::uint16_t>(type.bytes()), 0};
    return builder.make(ir::Op::offset, ir::Type::address_in(buffer), {builder.base(buffer), index},
                        encode(stride));
  }
  ir::Node* load(Buffer buffer, ir::Node* index, ir::Type type = ir::i32) {
    return builder.make(ir::Op::load, type, {address(buffer, type, index)},
                        encode(ir::Access{type.bytes()}));
  }
  void store(Buffer buffer, ir::Node* index, ir::Node* value) {
    builder.make(ir::Op::store, ir::none, {address(buffer, value->type, index), value},
                 encode(ir::Access{value->type.bytes()}));
  }

  void expect_same_effect(const ir::Function& rewritten,
                          std::initializer_list<std::uint64_t> arguments) const {
    verify(rewritten);
    for (const std::uint64_t argument : arguments) {
      EXPECT_TRUE(AccessInterpreter::run(rewritten, argument) ==
                  AccessInterpreter::run(function, argument))
          << "for " << argument << ":\n"
          << to_string(function) << to_string(rewritten);
    }
  }

  ir::Function function{interface()};
  ir::Builder builder{function};
  ir::Node* x = builder.make(ir::Op::parameter, ir::i32, {}, ir::first_argument_slot);
};

inline std::vector<const ir::Node*> nodes_with(ir::Op op, const ir::Function& function) {
  std::vector<const ir::Node*> found;
  walk(function.body(), [&](const ir::Node& node) {
    if (node.op == op) found.push_back(&node);
  });
  return found;
}

}  // namespace tessel::test
