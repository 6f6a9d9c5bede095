// The products of cooperative matrices: a warp's, and those of a group of warps.
#include <tessel/lang/roles.hpp>

#include "lang/matrix/state.hpp"

namespace tessel::detail {
namespace {

using namespace lang;
using State = MatrixCore::State;
using Storage = State::Storage;

/// A tensor core's product has this many columns, and sums two chunks of terms.
constexpr unsigned narrow = 8;

unsigned terms_at_once(MatrixFormat format) {
  return 2 * chunk_bytes / byte_size(raw_kind(format));
}

void add_sum_words(ir::Values& operands, const State& sum, unsigned row, unsigned column) {
  for (const unsigned down : {0U, narrow}) {
    for (const unsigned across : {0U, 1U})
      operands.push_back(sum.word_at({row + down, column + across}));
  }
}

void add_left_words(ir::Values& operands, const State& left, unsigned row, unsigned term) {
  for (const unsigned across : {0U, terms_at_once(left.held) / 2}) {
    for (const unsigned down : {0U, narrow})
      operands.push_back(left.word_at({row + down, term + across}));
  }
}

void multiply_in_registers(const State& sum, const State& left, const State& right) {
  const unsigned step = terms_at_once(left.held);
  for (unsigned term = 0; term < left.distribution.columns; term += step) {
    for (unsigned row = 0; row < sum.distribution.rows; row += square) {
      for (unsigned column = 0; column < sum.distribution.columns; column += narrow) {
        ir::Values operands;
        add_sum_words(operands, sum, row, column);
        add_left_words(operands, left, row, term);
        for (const unsigned down : {0U, step / 2})
          operands.push_back(right.word_at({term + down, column}));
        emit_native({Instruction::multiply, left.held, right.held}, operands);
      }
    }
  }
}

void multiply_tiles(const State& sum, const State& left, const State& right) {
  for (unsigned term = 0; term < left.distribution.columns; term += left.tile.column) {
    for (const Coordinates first : sum.tiles()) {
      emit_native({Instruction::multiply, left.held, right.held},
                  {sum.tile_at(first), left.tile_at({first.row, term}),
                   right.tile_at({term, first.column})});
    }
  }
}

/// Adds the product of two squares to a lane's elements of the sum's square at `first`.
template <SumElement T>
void add_square(const Elements& sums, const Distribution& distribution, Coordinates first,
                const Plane& left, const Plane& right) {
  for_elements(sums, distribution, first, {square, square},
               [&](const Operand& own, const U32& row, const U32& column) {
                 Val<T> total(own.handle);
                 // Lanes start at different terms, and so in different banks.
                 For (turn, lane_id(), lane_id() + square) {
                   total += Val<T>(element_in(left, row, turn % square).handle) *
                            Val<T>(element_in(right, turn % square, column).handle);
                 }
               });
}

/// Each square of the operands passes through shared memory.
void multiply_plainly(const State& sum, const State& left, const State& right) {
  const Kind kind = value_kind(sum.format);
  const Elements sums = sum.read_values();
  const Elements lefts = left.read_values();
  const Elements rights = right.read_values();
  const Plane left_room = exchange(kind, 0, square);
  const Plane right_room = exchange(kind, 1, square);
  const auto add = kind == Kind::f32 ? add_square<float> : add_square<std::int32_t>;
  for (unsigned term = 0; term < left.distribution.columns; term += square) {
    for (unsigned row = 0; row < sum.distribution.rows; row += square) {
      for (unsigned column = 0; column < sum.distribution.columns; column += square) {
        warp_barrier();
        if (column == 0) put(left_room, lefts, left.distribution, {row, term});
        put(right_room, rights, right.distribution, {term, column});
        warp_barrier();
        add(sums, sum.distribution, {row, column}, left_room, right_room);
      }
    }
  }
  sum.write_values(sums);
}

void require_shapes(Tracer& tracer, Coordinates sum, Coordinates left, Coordinates right,
                    MatrixFormat format) {
  if (left.column != right.row || sum != Coordinates{left.row, right.column}) {
    tracer.refuse("{} by {} times {} by {} gives no sum of {} by {}", left.row, left.column,
                  right.row, right.column, sum.row, sum.column);
  }
  if (left.column % terms_at_once(format) != 0 || left.column == 0) {
    tracer.refuse("a product of {} sums a multiple of {} terms, not {}", name_of(format),
                  terms_at_once(format), left.column);
  }
}

/// An operand of a group's product that lies in shared memory.
class SharedOperand {
 public:
  /// Unless `has_terms_as_rows`, the view's columns are the terms of the sum.
  SharedOperand(Tracer& tracer, const GroupOperand& operand, bool has_terms_as_rows)
      : plane_(*operand.plane),
        bytes_(byte_size(kind_in(plane_))),
        is_turned_(plane_.is_transposed != has_terms_as_rows) {
    if (kind_in(plane_) != raw_kind(operand.format)) {
      tracer.refuse("memory of {} does not hold {}", name_of(kind_in(plane_)),
                    name_of(operand.format));
    }
    require_hardware_tile(tracer, plane_,
                          is_turned_ ? plane_.tile_columns : terms_at_once(operand.format));
    if (plane_.tile_columns * bytes_ < 2 * chunk_bytes)
      tracer.refuse("group_multiply needs tiles whose rows are a multiple of 32 bytes");
    if (is_turned_ && bytes_ != 2) {
      tracer.refuse("the rows of a tile of {} must run along the terms of the sum; transpose it",
                    name_of(operand.format));
    }
  }

  bool is_turned() const { return is_turned_; }

  Coordinates shape() const {
    const Coordinates stored{plane_.rows.known.value_or(0), plane_.columns.known.value_or(0)};
    return plane_.is_transposed ? Coordinates{stored.column, stored.row} : stored;
  }

  void add_to(ir::Values& operands, unsigned term) const {
    operands.push_back(is_turned_ ? address_in(plane_, term, 0) : address_in(plane_, 0, term));
    operands.push_back(word_of(plane_.tile_columns * bytes_));
    operands.push_back(
        word_of(is_turned_ ? plane_.column_stride.known.value_or(0) * bytes_ : chunk_bytes));
  }

 private:
  const Plane& plane_;
  unsigned bytes_;
  bool is_turned_;
};

}  // namespace

void MatrixCore::add_product(const MatrixCore& left, const MatrixCore& right,
                             SourceLocation where) {
  Tracer& tracer = Tracer::at(where);
  const State& a = left.state();
  const State& b = right.state();
  require_product(tracer, state_->format, a.format, b.format);
  require_shapes(tracer, {rows(), columns()}, {left.rows(), left.columns()},
                 {right.rows(), right.columns()}, a.format);
  if (a.storage == Storage::registers && features().multiplies(a.held))
    return multiply_in_registers(*state_, a, b);
  const bool are_tiles = state_->storage == Storage::opaque && a.storage == Storage::opaque &&
                         b.storage == Storage::opaque && a.held == b.held;
  are_tiles ? multiply_tiles(*state_, a, b) : multiply_plainly(*state_, a, b);
}

void group_multiply(MatrixCore& sum, const GroupOperand& left, const GroupOperand& right,
                    const Bool& adds, SourceLocation where) {
  Tracer& tracer = tracer_with(&Features::warp_groups, "warp_groups", where);
  require_product(tracer, sum.state().format, left.format, right.format);
  if (sum.rows() != square || block_size() % (warps_per_group * warp_size()) != 0) {
    tracer.refuse("group_multiply needs whole groups of {} warps, each with a sum of {} rows",
                  warps_per_group, square);
  }
  if (sum.columns() % square != 0)
    tracer.refuse("group_multiply needs a multiple of {} columns, not {}", square, sum.columns());
  const SharedOperand b(tracer, right, true);
  std::optional<SharedOperand> a;
  if (left.plane != nullptr) a.emplace(tracer, left, false);
  const Coordinates left_shape =
      a ? a->shape() : Coordinates{warps_per_group * left.matrix->rows(), left.matrix->columns()};
  require_shapes(tracer, {warps_per_group * square, sum.columns()}, left_shape, b.shape(),
                 left.format);
  const auto transposed =
      static_cast<std::uint8_t>((a && a->is_turned() ? 1 : 0) | (b.is_turned() ? 2 : 0));

  std::vector<ir::Values> steps;
  for (unsigned term = 0; term < left_shape.column; term += terms_at_once(left.format)) {
    ir::Values& operands = steps.emplace_back(1, flag_of(term == 0 ? adds : Bool(true)));
    b.add_to(operands, term);
    a ? a->add_to(operands, term) : add_left_words(operands, left.matrix->state(), 0, term);
    for (unsigned column = 0; column < sum.columns(); column += narrow)
      add_sum_words(operands, sum.state(), 0, column);
  }
  emit_native({Instruction::group_begin});
  for (const ir::Values& operands : steps) {
    emit_native({Instruction::group_multiply, left.format, right.format, transposed, sum.columns()},
                operands);
  }
  emit_native({Instruction::group_commit});
}

}  // namespace tessel::detail
