#include "lower/shader/warps.hpp"

#include <limits>

#include "ir/fold.hpp"
#include "ir/halves.hpp"
#include "ir/only_if.hpp"

namespace tessel::lower::shader {
namespace {

using namespace ir;

constexpr std::uint64_t zero = 0;
constexpr unsigned longest_run = 8;

std::uint64_t in_block(Op combine) {
  return encode(Atomic{combine, MemoryOrder::relaxed, Scope::block});
}

}  // namespace

Warps::Warps(Builder& builder, const ShaderProfile& profile, KnownDriver driver)
    : builder_(builder),
      has_subgroups_(profile.has_subgroups),
      has_reductions_(profile.has_reductions),
      reduces_only_at_top_(driver == KnownDriver::nvidia),
      ballot_type_(builder.function().interface.ballot_type()),
      size_(builder.function().interface.warp_size),
      count_(builder.function().interface.warp_count()) {}

Node* Warps::lane() { return builder_.make(Op::lane_id, i32, {}); }

Node* Warps::thread() {
  Node* first = builder_.binary(Op::mul, builder_.make(Op::warp_id, i32, {}), size_);
  return builder_.binary(Op::add, first, lane());
}

Node* Warps::scratch(std::optional<std::uint32_t>& memory, unsigned words, Node* index) {
  if (!memory) {
    memory = builder_.function().interface.add_memory({.space = Space::shared,
                                                       .bytes = std::uint64_t{4} * words,
                                                       .alignment = 4,
                                                       .contents = {}});
  }
  Node* first = builder_.base(*memory);
  return builder_.make(Op::offset, first->type, {first, index}, encode(Stride{4, 0}));
}

Node* Warps::ballot(Node* condition) {
  Builder& b = builder_;
  if (has_subgroups_) return b.make(Op::ballot, ballot_type_, {condition});
  Node* place = scratch(ballots_, count_, b.make(Op::warp_id, i32, {}));
  b.make(Op::atomic_store, none, {place, b.constant(i32, 0)}, in_block(Op::store));
  b.make(Op::barrier, none, {});
  Node* bit = b.binary(Op::shl, b.make(Op::zext, i32, {condition}), lane());
  b.make(Op::atomic_update, i32, {place, bit}, in_block(Op::bit_or));
  b.make(Op::barrier, none, {});
  Node* bits = b.make(Op::atomic_load, i32, {place}, in_block(Op::store));
  b.make(Op::barrier, none, {});
  return bits;
}

Node* Warps::shuffle_word(Node* word, Node* from) {
  Builder& b = builder_;
  if (has_subgroups_) return b.make(Op::shuffle, i32, {word, from});
  const std::uint64_t access = encode(Access{4});
  b.make(Op::store, none, {scratch(exchanges_, count_ * size_, thread()), word}, access);
  b.make(Op::barrier, none, {});
  Node* source = b.binary(Op::add, b.binary(Op::sub, thread(), lane()), from);
  Node* fetched = b.make(Op::load, i32, {scratch(exchanges_, count_ * size_, source)}, access);
  b.make(Op::barrier, none, {});
  return fetched;
}

Node* Warps::shuffle(Node* value, Node* from) {
  Builder& b = builder_;
  from = b.binary(Op::bit_and, from, size_ - 1);
  Node* bits = b.make(Op::bitcast, integer_of_width(value->type.bits()), {value});
  Node* fetched = shuffle_word(b.make(Op::trunc, i32, {bits}), from);
  if (bits->type == i64) fetched = join_halves(b, fetched, shuffle_word(high_half(b, bits), from));
  return b.make(Op::bitcast, value->type, {fetched});
}

/// In the order of a butterfly, with three barriers: the first lane of each run combines the run,
/// and then every lane combines the runs.
Node* Warps::reduce_in_memory(Collective how, Node* value) {
  Builder& b = builder_;
  const std::uint64_t access = encode(Access{4});
  const auto place = [&](Node* index) { return scratch(exchanges_, count_ * size_, index); };
  const auto publish = [&](Node* own) {
    b.make(Op::store, none, {place(thread()), b.make(Op::bitcast, i32, {own})}, access);
  };
  const auto combined = [&](Node* first, unsigned width, unsigned step) {
    Values parts;
    for (unsigned at = 0; at < width; at += step) {
      Node* word = b.make(Op::load, i32, {place(b.binary(Op::add, first, at))}, access);
      parts.push_back(b.make(Op::bitcast, value->type, {word}));
    }
    for (std::size_t i = 0; i + 1 < parts.size(); i += 2) {
      parts.push_back(b.binary(how.combine, parts[i], parts[i + 1]));
    }
    return parts.back();
  };
  const unsigned run = how.width > longest_run ? longest_run : 1;
  publish(value);
  b.make(Op::barrier, none, {});
  if (run > 1) {
    Node* leads = b.binary(Op::eq, b.binary(Op::urem, lane(), run), zero);
    only_if(b, leads, [&] { publish(combined(thread(), run, 1)); });
    b.make(Op::barrier, none, {});
  }
  Node* total = combined(b.binary(Op::bit_and, thread(), ~(how.width - 1U)), how.width, run);
  b.make(Op::barrier, none, {});
  return total;
}

/// The collective over all lanes. `padding` is the result over none.
Node* Warps::sweep(Op op, Collective how, Node* value, Node* padding) {
  Builder& b = builder_;
  const bool is_native = has_reductions_ && value->type == i32 && how.combine != Op::mul &&
                         !(reduces_only_at_top_ && b.level() > 0);
  if (op == Op::warp_reduce && how.width == size_ && is_native) {
    return b.make(op, i32, {value}, encode(how));
  }
  if (op == Op::warp_reduce && !has_subgroups_ && value->type.bits() == 32 && how.width > 1) {
    return reduce_in_memory(how, value);
  }
  Node* position = b.binary(Op::bit_and, lane(), how.width - 1U);
  const auto from_below = [&](unsigned distance) {
    Node* fetched = shuffle(value, b.binary(Op::sub, lane(), distance));
    return std::pair(b.binary(Op::ult, position, distance), fetched);
  };
  for (unsigned step = 1; step < how.width; step *= 2) {
    if (op == Op::warp_reduce) {
      value = b.binary(how.combine, value, shuffle(value, b.binary(Op::bit_xor, lane(), step)));
      continue;
    }
    const auto [is_first, earlier] = from_below(step);
    value = b.select(is_first, value, b.binary(how.combine, earlier, value));
  }
  if (op == Op::warp_reduce || !how.exclusive) return value;
  const auto [is_first, earlier] = from_below(1);
  return b.select(is_first, padding, earlier);
}

/// The bits of the lanes whose values make up this one's result.
Node* Warps::covered_lanes(Op op, Collective how) {
  Builder& b = builder_;
  const auto shifted = [&](std::uint64_t bits, Node* count) {
    return b.binary(Op::shl, b.constant(ballot_type_, bits),
                    b.make(Op::zext, ballot_type_, {count}));
  };
  Node* group =
      shifted(i64.mask() >> (64 - how.width), b.binary(Op::bit_and, lane(), ~(how.width - 1U)));
  if (op == Op::warp_reduce) return group;
  Node* next = shifted(how.exclusive ? 1 : 2, lane());
  return b.binary(Op::bit_and, group, b.binary(Op::sub, next, 1));
}

/// Idle lanes give the identity. For floats that is not quite neutral: it would hide a NaN from a
/// minimum, and the sign of a zero from a sum.
Node* Warps::collective(Op op, Collective how, Node* value, Node* active) {
  Builder& b = builder_;
  const Type type = value->type;
  Node* identity = b.constant(type, identity_of(how.combine, type));
  Node* neutral = how.combine == Op::fadd ? b.constant(type, type.sign_bit()) : identity;
  Node* result = sweep(op, how, b.select(active, value, neutral), identity);
  if (active->is_constant(1)) return result;
  const auto holds_in_no_lane = [&](Node* condition) {
    return b.binary(Op::eq, b.binary(Op::bit_and, ballot(condition), covered_lanes(op, how)), zero);
  };
  if (how.combine == Op::fmin || how.combine == Op::fmax) {
    Node* nan = b.constant(type, float_bits(type, std::numeric_limits<double>::quiet_NaN()));
    Node* is_number = b.binary(Op::bit_and, active, b.binary(Op::feq, value, value));
    result = b.select(holds_in_no_lane(is_number), nan, result);
  }
  const bool may_cover_none = op == Op::warp_scan && how.exclusive && type.is_float();
  return may_cover_none ? b.select(holds_in_no_lane(active), identity, result) : result;
}

Node* Warps::build(const Node& node, Operands operands, Node* active) {
  Builder& b = builder_;
  switch (node.op) {
    case Op::warp_barrier: return b.make(has_subgroups_ ? node.op : Op::barrier, none, {});
    case Op::ballot: return ballot(b.binary(Op::bit_and, active, operands[0]));
    case Op::shuffle:
      return shuffle(b.select(active, operands[0], b.constant(node.type, 0)), operands[1]);
    default: return collective(node.op, node.get<Collective>(), operands[0], active);
  }
}

}  // namespace tessel::lower::shader
