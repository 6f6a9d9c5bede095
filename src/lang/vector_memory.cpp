// Block accesses, gathers, scatters and atomics of a Simd.
#include <tessel/lang/control.hpp>
#include <tessel/lang/simd_memory.hpp>

#include "lang/atomic.hpp"
#include "lang/vectors.hpp"

namespace tessel::detail {
namespace {

using namespace lang;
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

  Handle load(Taking taking, const Operand& other) const {
    const Handle result = hold(tracer_, kind_, read_lanes(tracer_, other, kind_, type_.lanes));
    access(taking, [&](const Target& from) {
      Node* values = from.mask == nullptr
                         ? tracer_.emit(Op::load, type_, {from.address}, attribute())
                         : tracer_.emit(Op::masked_load, type_,
                                        from.operands(stored({kind_, result})), attribute());
      write(tracer_, tracer_.find(result), from_stored(tracer_, values, kind_));
    });
    return result;
  }

  void store(Taking taking, const Operand& values) const {
    Node* lanes = stored(values);
    access(taking, [&](const Target& to) {
      tracer_.emit(to.mask == nullptr ? Op::store : Op::masked_store, ir::none, to.operands(lanes),
                   attribute());
    });
  }

 private:
  /// The mask is null if all lanes take part, and the indices if the lanes are consecutive.
  struct Target {
    Node* address;
    Node* mask = nullptr;
    Node* indices = nullptr;

    ir::Values operands(Node* values) const {
      ir::Values all = {address, values};
      if (mask != nullptr) all.push_back(mask);
      if (indices != nullptr) all.push_back(indices);
      return all;
    }
  };
  using Perform = std::function<void(const Target&)>;

  /// A value for each lane, as memory holds it.
  Node* stored(const Operand& values) const {
    return to_stored(tracer_, read_lanes(tracer_, values, kind_, type_.lanes), kind_);
  }

  std::uint64_t attribute() const { return ir::encode(ir::Access{run_.alignment}); }

  Node* fits() const {
    Node* spare = tracer_.binary(Op::umin, run_.size, type_.lanes - 1U);
    return first_.is(tracer_, Op::ult, tracer_.binary(Op::sub, run_.size, spare));
  }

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

  void require_chosen_within(Node* mask, Node* in_bounds) const {
    Node* outside = tracer_.binary(Op::bit_and, mask, tracer_.binary(Op::bit_xor, in_bounds, 1));
    require_within(tracer_.binary(Op::bit_xor, any_lane(tracer_, outside), 1));
  }

  /// With a negative offset, the later lanes may still be in bounds. Each then gets an index.
  Target before_start(Node* mask) const {
    Node* given = first_.given.value;
    Node* nearest =
        convert(tracer_, tracer_.binary(Op::smax, given, 0 - std::uint64_t{type_.lanes}),
                first_.given.kind, Kind::i32);
    Node* indices = tracer_.binary(Op::add, sequence(tracer_, type_.lanes), nearest);
    Node* in_bounds =
        tracer_.binary(Op::ult, indices, tracer_.binary(Op::umin, run_.size, type_.lanes));
    if (mask != nullptr) require_chosen_within(mask, in_bounds);
    return {run_.address, mask != nullptr ? mask : in_bounds, indices};
  }

  /// With no mask, the lanes within the run take part.
  void access_some(Node* address, Node* mask, const Perform& perform) const {
    if (mask == nullptr) {
      return only_if(
          tracer_, fits(), [&] { perform({address}); },
          [&] { perform({address, lanes_in_bounds()}); });
    }
    only_if(tracer_, tracer_.binary(Op::bit_xor, fits(), 1),
            [&] { require_chosen_within(mask, lanes_in_bounds()); });
    perform({address, mask});
  }

  void access(Taking taking, const Perform& perform) const {
    Node* address = address_at(tracer_, run_.address, run_.element_bytes, first_.narrow);
    if (taking.mask == nullptr && !taking.stops_at_end) {
      require_within(fits());
      return perform({address});
    }
    Node* mask = taking.mask == nullptr ? nullptr
                                        : read_lanes(tracer_, {Kind::boolean, *taking.mask, true},
                                                     Kind::boolean, type_.lanes);
    if (!is_signed(first_.given.kind)) return access_some(address, mask, perform);
    only_if(
        tracer_, tracer_.binary(Op::slt, first_.given.value, std::uint64_t{0}),
        [&] { perform(before_start(mask)); }, [&] { access_some(address, mask, perform); });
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
  require_same_lanes(tracer, {&indices, &values, &mask});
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
    store_lanes(arrays.back(), start, {kind, hold(tracer, kind, values)}, {});
    return arrays.back();
  };
  const Handle positions = spilled(Kind::u32, checked[3]);
  const Handle active = spilled(Kind::boolean, checked[2]);
  const Handle results = spilled(in.kind, checked[1]);
  std::vector<Handle> inputs;
  for (const Operand& operand : operands)
    inputs.push_back(spilled(in.kind, read_lanes(tracer, operand, in.kind, lanes)));

  for (const U32& i : ForGuard(0U, lanes, 1, {})) {
    const Index lane(i, {});
    only_if(tracer, read(tracer, {Kind::boolean, element(active, lane)}, Kind::boolean), [&] {
      const Handle place = element(slice, {U32(element(positions, lane)), {}});
      std::vector<Operand> values;
      values.reserve(inputs.size());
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
