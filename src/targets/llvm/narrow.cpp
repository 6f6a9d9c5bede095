#include "targets/llvm/narrow.hpp"

#include <algorithm>
#include <unordered_map>

#include "targets/llvm/arithmetic.hpp"

namespace tessel::llvm {
namespace {

using namespace ir;

/// Each truncation looks back anew, so this keeps a long kernel's cost linear.
constexpr int max_depth = 24;

/// The values of an i32, as a signed number.
struct Range {
  std::int64_t low = INT32_MIN;
  std::int64_t high = INT32_MAX;

  bool is_unsigned() const { return low >= 0 && high <= UINT16_MAX; }
  bool is_signed() const { return low >= INT16_MIN && high <= INT16_MAX; }
  Range joined(Range other) const { return {std::min(low, other.low), std::max(high, other.high)}; }
};

/// The low 16 bits of each lane, or a mask.
struct Narrow {
  Value bits = nullptr;
  Range range = {};
};

/// Bytes can be widened with no shuffle, if the even ones and the odd ones are taken apart.
enum class Taken : std::uint8_t { all, even, odd };

class Narrowing {
 public:
  Narrowing(const Gang& gang, unsigned lanes, Taken taken)
      : gang_(gang),
        code_(gang.code),
        taken_(taken),
        lanes_(taken == Taken::all ? lanes : lanes / 2) {}

  Narrow of(const Node& node, int depth = 0) {
    if (const auto found = known_.find(&node); found != known_.end()) return found->second;
    Narrow result = depth < max_depth ? compute(node, depth + 1) : Narrow();
    if (result.range.low < INT32_MIN || result.range.high > INT32_MAX) result.range = {};
    if (node.type.element() == i32 && node.is_non_negative()) {
      result.range = {std::max<std::int64_t>(result.range.low, 0),
                      std::min(result.range.high, static_cast<std::int64_t>(node.maximum))};
    }
    return known_[&node] = result;
  }

  bool multiplies() const { return multiplies_; }

 private:
  static Range range_of_extension(const Node& node) {
    const Type from = node.operand(0)->type.element();
    const auto most = static_cast<std::int64_t>(from.mask());
    return node.op == Op::sext ? Range{-most / 2 - 1, most / 2} : Range{0, most};
  }

  /// Null for a value from before a barrier that nothing after it uses.
  Value at_hand(const Node* node) const {
    return is_leaf(node->op) || gang_.is_defined(node) ? gang_.scalar(node, 0) : nullptr;
  }

  Narrow extension(const Node& node) const {
    const Node* source = node.operand(0);
    const bool is_signed = node.op == Op::sext;
    Value value = at_hand(source);
    if (value == nullptr) return {};
    if (taken_ == Taken::all) {
      if (source->type.bits() < 16)
        value = code_.cast(is_signed ? LLVMSExt : LLVMZExt, value, code_.integer(16));
      return {value, range_of_extension(node)};
    }
    if (source->type.element() != i8) return {};
    value = code_.reinterpret(value, code_.type_of(i16.with_lanes(lanes_)));
    if (taken_ == Taken::even) value = code_.op(LLVMShl, value, 8);
    return {code_.op(is_signed ? LLVMAShr : LLVMLShr, value, 8), range_of_extension(node)};
  }

  Narrow shifted(Op op, const Narrow& a, const Node& count) const {
    if (!count.is_constant() || count.attribute >= 16) return {};
    const auto [low, high] = a.range;
    const std::uint64_t by = count.attribute;
    if (op == Op::shl) return {code_.op(LLVMShl, a.bits, by), {low << by, high << by}};
    if (a.range.is_unsigned()) return {code_.op(LLVMLShr, a.bits, by), {low >> by, high >> by}};
    if (op == Op::lshr || !a.range.is_signed()) return {};
    return {code_.op(LLVMAShr, a.bits, by), {low >> by, high >> by}};
  }

  /// A comparison, a minimum or a maximum, for which all the bits must fit.
  Narrow ordered(Op op, const Narrow& a, const Narrow& b) const {
    const Range both = a.range.joined(b.range);
    if (!both.is_unsigned() && !both.is_signed()) return {};
    const bool by_sign = !both.is_unsigned() && (op == Op::slt || op == Op::smin || op == Op::smax);
    if (op == Op::eq) return {code_.compare(LLVMIntEQ, a.bits, b.bits)};
    if (is_comparison(op))
      return {code_.compare(by_sign ? LLVMIntSLT : LLVMIntULT, a.bits, b.bits)};
    if (op == Op::umin || op == Op::smin)
      return {combine(code_, by_sign ? op : Op::umin, a.bits, b.bits), both};
    return {combine(code_, by_sign ? op : Op::umax, a.bits, b.bits), both};
  }

  Narrow compute(const Node& node, int depth) {
    const Type type = node.type.element();
    if (type != i32 && type != i1) return {};
    if (type == i32 && (node.is_constant() || node.op == Op::splat)) {
      const Node& scalar = node.is_constant() ? node : *node.operand(0);
      const std::int64_t number = i32.as_signed(node.attribute);
      if (node.is_constant()) {
        return {Code::constant(code_.type_of(i16.with_lanes(lanes_)), node.attribute & i16.mask()),
                {number, number}};
      }
      Value value = at_hand(&scalar);
      if (value == nullptr) return {};
      return {code_.splat(code_.resize(value, 16), lanes_),
              scalar.op == Op::sext ? range_of_extension(scalar) : Range()};
    }
    if (node.op == Op::zext || node.op == Op::sext) return extension(node);
    if (node.op == Op::select && type == i32) {
      const Node& test = *node.operand(0);
      Value mask = taken_ == Taken::all ? at_hand(&test) : of(test, depth).bits;
      const Narrow a = of(*node.operand(1), depth);
      const Narrow b = of(*node.operand(2), depth);
      if (mask == nullptr || a.bits == nullptr || b.bits == nullptr) return {};
      return {code_.select(mask, a.bits, b.bits), a.range.joined(b.range)};
    }
    if (node.operands.size() != 2 || node.operand(0)->type.element() != i32 ||
        common_lanes(node.op, node.type, node.operands) == 1) {
      return {};
    }
    const Narrow a = of(*node.operand(0), depth);
    const Narrow b = of(*node.operand(1), depth);
    return a.bits != nullptr && b.bits != nullptr ? binary(node, a, b) : Narrow();
  }

  Narrow binary(const Node& node, const Narrow& a, const Narrow& b) {
    const auto with = [&](Range range) {
      return Narrow{combine(code_, node.op, a.bits, b.bits), range};
    };
    const Range x = a.range;
    const Range y = b.range;
    switch (node.op) {
      case Op::add: return with({x.low + y.low, x.high + y.high});
      case Op::sub: return with({x.low - y.high, x.high - y.low});
      case Op::mul: {
        multiplies_ = true;
        const auto [low, high] =
            std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
        return with({low, high});
      }
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return with({});
      case Op::shl:
      case Op::lshr:
      case Op::ashr: return shifted(node.op, a, *node.operand(1));
      case Op::eq:
      case Op::ult:
      case Op::slt:
      case Op::umin:
      case Op::umax:
      case Op::smin:
      case Op::smax: return ordered(node.op, a, b);
      default: return {};
    }
  }

  const Gang& gang_;
  const Code& code_;
  Taken taken_;
  unsigned lanes_;
  bool multiplies_ = false;
  std::unordered_map<const Node*, Narrow> known_;
};

}  // namespace

/// What is written in vain is removed with the wide operations.
Value write_narrowed(const Gang& gang, const Node& node) {
  const Code& code = gang.code;
  const unsigned lanes = node.type.lanes;
  if (lanes == 1 || node.operand(0)->type.element() != i32) return nullptr;
  Narrowing whole(gang, lanes, Taken::all);
  if (is_comparison(node.op)) return whole.of(node).bits;
  Value low = node.op == Op::trunc ? whole.of(*node.operand(0)).bits : nullptr;
  if (low == nullptr) return nullptr;
  // With no product, LLVM often finds instructions on bytes.
  if (node.type.element() == i8 && lanes % 4 == 0 && whole.multiplies()) {
    Value even = Narrowing(gang, lanes, Taken::even).of(*node.operand(0)).bits;
    Value odd = Narrowing(gang, lanes, Taken::odd).of(*node.operand(0)).bits;
    if (even != nullptr && odd != nullptr) {
      Value both = code.op(LLVMOr, code.op(LLVMAnd, even, 0xff), code.op(LLVMShl, odd, 8));
      return code.reinterpret(both, code.type_of(node.type));
    }
  }
  return code.resize(low, node.type.bits());
}

}  // namespace tessel::llvm
