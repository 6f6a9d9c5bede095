// Block accesses, gathers, scatters and atomics of a Simd.
#include <tessel/lang/control.hpp>
#include <tessel/lang/simd_memory.hpp>

#include "lang/atomic.hpp"
#include "lang/vectors.hpp"

namespace tessel::detail {
namespace {

using namespace lang;
using ir::i1;
using ir::i32;

/// Consecutive elements of a run, which are about to be loaded or stored.
class Block {
 public:
  Block(Handle slice, const Index& offset, unsigned lanes)
      : tracer_(Tracer::at(offset.where)),
        kind_(tracer_.find(slice).kind),
        run_(run_of(tracer_, tracer_.find(slice))),
        first_(tracer_, offset),
        type_(stored_type(kind_).with_lanes(checked_lanes(tracer_, lanes))) {}

  /// A value for each lane, as memory holds it.
  Node* stored(const Operand& values) const {
    return tracer_.splat(to_stored(tracer_, read(tracer_, values, kind_), kind_), type_.lanes);
  }

  Handle load(Taking taking, const Operand& other) const {
    const Handle result =
        hold(tracer_, kind_, tracer_.splat(read(tracer_, other, kind_), type_.lanes));
    access(taking, [&](Node* address, Node* mask) {
      Node* values = mask == nullptr
                         ? tracer_.emit(Op::load, type_, {address}, attribute())
                         : tracer_.emit(Op::masked_load, type_,
                                        {address, stored({kind_, result}), mask}, attribute());
      write(tracer_, tracer_.find(result), from_stored(tracer_, values, kind_));
    });
    return result;
  }

  void store(Taking taking, const Operand& values) const {
    Node* lanes = stored(values);
    access(taking, [&](Node* address, Node* mask) {
      if (mask == nullptr) tracer_.emit(Op::store, ir::none, {address, lanes}, attribute());
      if (mask != nullptr)
        tracer_.emit(Op::masked_store, ir::none, {address, lanes, mask}, attribute());
    });
  }

 private:
  std::uint64_t attribute() const { return ir::encode(ir::Access{run_.alignment}); }

  Node* fits() const {
    Node* spare = tracer_.binary(Op::umin, run_.size, type_.lanes - 1U);
    return first_.is(tracer_, Op::ult, tracer_.binary(Op::sub, run_.size, spare));
  }

  /// None, for a negative offset.
  Node* lanes_in_bounds() const {
    Node* left =
        tracer_.select(first_.is(tracer_, Op::ult, run_.size),
                       tracer_.binary(Op::sub, run_.size, first_.narrow), tracer_.constant(i32, 0));
    return tracer_.binary(Op::ult, sequence(tracer_, type_.lanes), left);
  }

  void require_within(Node* condition) const {
    if (!checks_bounds(tracer_)) return;
    require(
        tracer_, condition,
        fmt::format("{} lanes from index {{}} on are out of bounds for {{}} elements", type_.lanes),
        {first_.given, {Kind::u32, run_.size}});
  }

  /// Calls `perform` with the address, and with the mask or null.
  void access(Taking taking, const std::function<void(Node*, Node*)>& perform) const {
    Node* address = address_at(tracer_, run_.address, run_.element_bytes, first_.narrow);
    if (taking.stops_at_end) {
      return only_if(
          tracer_, fits(), [&] { perform(address, nullptr); },
          [&] { perform(address, lanes_in_bounds()); });
    }
    if (taking.mask == nullptr) {
      require_within(fits());
      return perform(address, nullptr);
    }
    Node* mask =
        tracer_.splat(read(tracer_, {Kind::boolean, *taking.mask}, Kind::boolean), type_.lanes);
    only_if(tracer_, tracer_.binary(Op::bit_xor, fits(), 1), [&] {
      Node* outside =
          tracer_.binary(Op::bit_and, mask, tracer_.binary(Op::bit_xor, lanes_in_bounds(), 1));
      require_within(tracer_.binary(Op::bit_xor, any_lane(tracer_, outside), 1));
    });
    perform(address, mask);
  }

  Tracer& tracer_;
  Kind kind_;
  const Run& run_;
  Position first_;
  ir::Type type_;
};

/// The operands of a gather or a scatter, once its indices are checked.
ir::Values indexed(Tracer& tracer, const Entity& slice, const Operand& indices,
                   const Operand& values, const Operand& mask) {
  const Run& run = run_of(tracer, slice);
  const Position position(tracer, indices);
  const unsigned lanes = position.narrow->type.lanes;
  Node* active = tracer.splat(read(tracer, mask, Kind::boolean), lanes);
  Node* stored =
      tracer.splat(to_stored(tracer, read(tracer, values, slice.kind), slice.kind), lanes);
  if (checks_bounds(tracer)) require_indices(tracer, position, active, run.size, "elements");
  return {run.address, stored, active, position.narrow};
}

std::uint64_t access_to(const Entity& slice) {
  return ir::encode(ir::Access{std::get<Run>(slice.content).alignment});
}

}  // namespace

Handle load_lanes(Handle slice, const Index& offset, unsigned lanes, Taking taking,
                  const Operand& other) {
  return Block(slice, offset, lanes).load(taking, other);
}

void store_lanes(Handle slice, const Index& offset, const Operand& values, Taking taking) {
  Block(slice, offset, lane_count(values.handle)).store(taking, values);
}

Handle gather_lanes(Handle slice, const Operand& indices, const Operand& mask, const Operand& other,
                    SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  const Entity& from = tracer.find(slice);
  const ir::Values operands = indexed(tracer, from, indices, other, mask);
  Node* values = tracer.emit(Op::masked_load, operands[1]->type, operands, access_to(from));
  return hold(tracer, from.kind, from_stored(tracer, values, from.kind));
}

void scatter_lanes(Handle slice, const Operand& indices, const Operand& values, const Operand& mask,
                   SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  const Entity& to = tracer.find(slice);
  tracer.emit(Op::masked_store, ir::none, indexed(tracer, to, indices, values, mask),
              access_to(to));
}

/// The lanes go through private arrays, so that a long vector becomes a loop.
Handle atomic_lanes(Op op, Operation combine, Handle slice, const Operand& indices,
                    std::initializer_list<Operand> operands, const Operand& mask, MemoryOrder order,
                    tessel::Scope scope) {
  Tracer& tracer = Tracer::current();
  const Entity& in = tracer.find(slice);
  const ir::Values checked = indexed(tracer, in, indices, 0, mask);
  const unsigned lanes = checked[3]->type.lanes;
  const Index start(0, {});
  std::vector<Handle> arrays;
  const auto spilled = [&](Kind kind, Node* values) {
    const auto bytes = static_cast<std::uint16_t>(byte_size(kind));
    arrays.push_back(new_array({kind, true, bytes, bytes}, lanes, {}));
    store_lanes(arrays.back(), start, {kind, hold(tracer, kind, tracer.splat(values, lanes))}, {});
    return arrays.back();
  };
  const Handle positions = spilled(Kind::u32, checked[3]);
  const Handle active = spilled(Kind::boolean, checked[2]);
  const Handle results = spilled(in.kind, checked[1]);
  std::vector<Handle> inputs;
  for (const Operand& operand : operands)
    inputs.push_back(spilled(in.kind, read(tracer, operand, in.kind)));

  for (const U32& i : ForGuard(0U, lanes, 1, {})) {
    const Index lane(i, {});
    only_if(tracer, read(tracer, {Kind::boolean, element(active, lane)}, Kind::boolean), [&] {
      const Handle place = element(slice, {U32(element(positions, lane)), {}});
      std::vector<Operand> values;
      for (const Handle input : inputs) values.emplace_back(in.kind, element(input, lane));
      const Handle old = atomic_on(op, combine, place, values, order, scope);
      if (op != Op::atomic_store) assign(element(results, lane), {in.kind, old});
    });
  }
  const Handle old = load_lanes(results, start, lanes, {}, 0);
  for (const Handle array : arrays) release_array(array);
  return old;
}

}  // namespace tessel::detail
