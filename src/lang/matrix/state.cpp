#include "lang/matrix/state.hpp"

#include <algorithm>

namespace tessel::lang {
namespace {

unsigned lines_at_once() { return warp_size() / Distribution::lanes_in_line; }

/// The line of lane 0's element in a slot, and its place along that line.
template <detail::Whole Slot>
auto place_of(const Distribution& distribution, const Slot& slot) {
  const auto within = slot % distribution.slots_in_line();
  const unsigned run = distribution.run;
  return std::pair(slot / distribution.slots_in_line() * lines_at_once(),
                   within / run * run * Distribution::lanes_in_line + within % run);
}

/// A memory that all matrices of the kernel use in turn. The private ones have no number.
Node* shared_by_matrices(Kind kind, std::optional<unsigned> number, unsigned elements) {
  Tracer& tracer = Tracer::current();
  const auto bytes = static_cast<std::uint16_t>(detail::byte_size(kind));
  std::vector<ir::Memory>& memories = tracer.interface().memories;
  const auto [entry, is_new] = tracer.exchanges.try_emplace({kind, number.value_or(~0U)},
                                                            static_cast<unsigned>(memories.size()));
  if (is_new && number) detail::new_shared({kind, true, bytes, bytes}, elements, {});
  if (is_new && !number) {
    tracer.interface().add_memory(
        {.space = ir::Space::local, .bytes = 0, .alignment = chunk_bytes, .contents = nullptr});
  }
  std::uint64_t& size = memories[entry->second].bytes;
  size = std::max(size, std::uint64_t{elements} * bytes);
  return tracer.emit(Op::base, ir::Type::address_in(entry->second));
}

void fetch(const Plane& room, const Elements& elements, const Distribution& to, Coordinates first,
           Coordinates size = {square, square}) {
  for_elements(elements, to, first, size,
               [&](const Operand& own, const U32& row, const U32& column) {
                 detail::assign(own.handle, element_in(room, row, column));
               });
}

}  // namespace

unsigned Distribution::slots() const { return lines() / lines_at_once() * slots_in_line(); }

Coordinates Distribution::origin(unsigned slot) const {
  const auto [line, along] = place_of(*this, slot);
  return is_transposed ? Coordinates{along, line} : Coordinates{line, along};
}

unsigned Distribution::slot_at(Coordinates origin) const {
  const unsigned line = is_transposed ? origin.column : origin.row;
  const unsigned along = columns == 1 ? 0 : is_transposed ? origin.row : origin.column;
  return line / lines_at_once() * slots_in_line() + along / (run * lanes_in_line) * run +
         along % run;
}

std::pair<U32, U32> Distribution::lane_offsets() const {
  const U32 line = lane_id() / lanes_in_line;
  const U32 along = lane_id() % lanes_in_line * (columns == 1 ? 0 : run);
  return is_transposed ? std::pair(along, line) : std::pair(line, along);
}

void for_elements(const Elements& elements, const Distribution& distribution, Coordinates first,
                  Coordinates size, const ElementVisit& visit) {
  const Distribution part{size.row, size.column, distribution.run, distribution.is_transposed};
  const std::pair<U32, U32> lane = part.lane_offsets();
  Elements own;
  for (unsigned slot = 0; slot < part.slots(); ++slot) {
    const auto [row, column] = part.origin(slot);
    own.push_back(elements[distribution.slot_at({first.row + row, first.column + column})]);
    if (!features().prefers_short_code) visit(own.back(), lane.first + row, lane.second + column);
  }
  if (!features().prefers_short_code) return;

  Tracer& tracer = Tracer::current();
  const Kind kind = own[0].kind;
  const auto bytes = static_cast<std::uint16_t>(detail::byte_size(kind));
  Node* array = shared_by_matrices(kind, std::nullopt, part.slots());
  const auto cell = [&](const U32& slot) {
    const Place place{address_at(tracer, array, bytes, word_of(slot)), bytes, {}};
    return Operand(kind, tracer.add({kind, place}));
  };
  for (unsigned slot = 0; slot < own.size(); ++slot) detail::assign(cell(slot).handle, own[slot]);
  // A loop that starts at the lane is not unrolled again.
  For (number, lane_id(), part.slots() * warp_size(), warp_size()) {
    const U32 slot = number / warp_size();
    const auto [line, along] = place_of(part, slot);
    const Operand element = converted(cell(slot), kind);
    visit(element, lane.first + line, lane.second + along);
    detail::assign(cell(slot).handle, element);
  }
  for (unsigned slot = 0; slot < own.size(); ++slot) detail::assign(own[slot].handle, cell(slot));
}

Plane exchange(Kind kind, unsigned number, unsigned columns) {
  Tracer& tracer = Tracer::current();
  const auto bytes = static_cast<std::uint16_t>(detail::byte_size(kind));
  const unsigned size = square * square * (bytes == 1 ? 2 : 1);
  Node* all = shared_by_matrices(kind, number, size * warp_count());
  const Run own{address_at(tracer, all, bytes, word_of(warp_id() * size)), nullptr, bytes, bytes};
  return {tracer.add({kind, own}), size / columns, columns, columns, 1};
}

void put(const Plane& room, const Elements& elements, const Distribution& from, Coordinates first,
         Coordinates size) {
  for_elements(elements, from, first, size,
               [&](const Operand& own, const U32& row, const U32& column) {
                 detail::assign(element_in(room, row, column).handle, own);
               });
}

Elements zeros(unsigned count, Kind kind) {
  Elements elements;
  while (elements.size() < count) elements.push_back(converted(0, kind));
  return elements;
}

Elements redistributed(const Elements& elements, const Distribution& from, const Distribution& to,
                       Coordinates first) {
  Elements result = zeros(to.slots(), elements[0].kind);
  if (from.is_transposed == to.is_transposed && (from.run == to.run || from.columns == 1)) {
    for (unsigned slot = 0; slot < result.size(); ++slot) {
      const auto [row, column] = to.origin(slot);
      result[slot] = elements[from.slot_at({first.row + row, first.column + column})];
    }
    return result;
  }
  const Plane room = exchange(elements[0].kind, 0, square);
  for (unsigned row = 0; row < to.rows; row += square) {
    for (unsigned column = 0; column < to.columns; column += square) {
      warp_barrier();
      put(room, elements, from, {first.row + row, first.column + column});
      warp_barrier();
      fetch(room, result, to, {row, column});
    }
  }
  return result;
}

}  // namespace tessel::lang

namespace tessel::detail {
namespace {

using namespace lang;
using State = MatrixCore::State;

void require_shape(Tracer& tracer, MatrixFormat format, MatrixUse use, unsigned rows,
                   unsigned columns) {
  constexpr unsigned max_extent = 256;
  const auto fits = [](unsigned extent) {
    return extent != 0 && extent % square == 0 && extent <= max_extent;
  };
  if (!fits(rows) || !(fits(columns) || (columns == 1 && use == MatrixUse::sum))) {
    tracer.refuse("a Matrix has multiples of {} rows and columns, up to {}, not {} by {}", square,
                  max_extent, rows, columns);
  }
  if (use != MatrixUse::sum && format >= MatrixFormat::f32 && !features().multiplies(format)) {
    tracer.refuse("a Matrix of {} can only be a sum here; TFloat32 is the nearest operand to float",
                  name_of(format));
  }
  if (block_size() % warp_size() != 0) {
    tracer.refuse("a Matrix needs whole warps, but a block has {} threads and a warp {}",
                  block_size(), warp_size());
  }
}

/// The shape of the driver's matrices for this format and use, if it has any.
std::optional<Coordinates> opaque_tile(const Settings& settings, MatrixFormat format,
                                       MatrixUse use) {
  for (const auto& [operand, size, depth] : settings.matrix_units) {
    const MatrixFormat sum = is_byte(operand) ? MatrixFormat::i32 : MatrixFormat::f32;
    if (format != (use == MatrixUse::sum ? sum : operand)) continue;
    return Coordinates{use == MatrixUse::right ? depth : size,
                       use == MatrixUse::left ? depth : size};
  }
  return std::nullopt;
}

unsigned slots_in_word(const State& state) { return 4 / byte_size(raw_kind(state.held)); }

}  // namespace

State::State(MatrixFormat of, MatrixUse as, unsigned rows, unsigned columns, SourceLocation where)
    : format(of), held(of), use(as), distribution{rows, columns, 2, false} {
  Tracer& tracer = Tracer::at(where);
  require_shape(tracer, format, use, rows, columns);
  lifetime = U32().handle();
  if (is_float8(format) && !features().multiplies(format) &&
      features().multiplies(MatrixFormat::f16)) {
    held = MatrixFormat::f16;
  }
  tile = opaque_tile(tracer.settings(), held, use).value_or(Coordinates{});
  ir::Fragment kind;
  if (features().ptx_capability != 0 && columns != 1) {
    storage = Storage::registers;
    if (use != MatrixUse::sum) distribution.run = slots_in_word(*this);
    distribution.is_transposed = use == MatrixUse::right;
    fragment_count = distribution.slots() / slots_in_word(*this);
  } else if (tile.row != 0 && rows % tile.row == 0 && columns % tile.column == 0) {
    storage = Storage::opaque;
    fragment_count = rows / tile.row * (columns / tile.column);
    kind = {held, static_cast<ir::Fragment::Use>(use), static_cast<std::uint8_t>(tile.row),
            static_cast<std::uint8_t>(tile.column)};
  } else {
    variables = zeros(distribution.slots(), raw_kind(held));
  }
  std::vector<ir::Fragment>& fragments = tracer.interface().fragments;
  first_fragment = static_cast<unsigned>(fragments.size());
  fragments.insert(fragments.end(), fragment_count, kind);
}

Node* State::fragment(unsigned number) const {
  Tracer& tracer = Tracer::current();
  tracer.find(lifetime);
  return tracer.constant(ir::i32, first_fragment + number);
}

Node* State::word_at(Coordinates origin) const {
  return fragment(distribution.slot_at(origin) / slots_in_word(*this));
}

Node* State::tile_at(Coordinates first) const {
  return fragment(first.row / tile.row * (distribution.columns / tile.column) +
                  first.column / tile.column);
}

std::vector<Coordinates> State::tiles() const {
  std::vector<Coordinates> all;
  for (unsigned row = 0; row < distribution.rows; row += tile.row) {
    for (unsigned column = 0; column < distribution.columns; column += tile.column)
      all.push_back({row, column});
  }
  return all;
}

void State::move_tile(Instruction how, Coordinates first, const Plane& plane) const {
  emit_native({.instruction = how, .transposed = plane.is_transposed},
              {address_in(plane, 0, 0), tile_at(first),
               word_of(plane.row_stride.value * byte_size(raw_kind(held)))});
}

Elements State::read_raw() const {
  const Kind kind = raw_kind(held);
  Elements elements;
  for (const Operand& variable : variables) elements.push_back(converted(variable, kind));
  if (storage == Storage::opaque) {
    elements = zeros(distribution.slots(), kind);
    const Plane room = exchange(kind, 0, tile.column);
    for (const Coordinates first : tiles()) {
      warp_barrier();
      move_tile(Instruction::fragment_store, first, room);
      warp_barrier();
      fetch(room, elements, distribution, first, tile);
    }
  }
  for (unsigned i = 0; storage == Storage::registers && i < fragment_count; ++i) {
    Tracer& tracer = Tracer::current();
    Node* word = emit_native({Instruction::fragment_get}, {fragment(i)}, ir::i32);
    for (unsigned bit = 0; bit < 32; bit += 8 * byte_size(kind)) {
      Node* part = from_word(tracer, tracer.binary(Op::lshr, word, bit), kind);
      elements.emplace_back(kind, hold(tracer, kind, part));
    }
  }
  return elements;
}

void State::write_raw(const Elements& elements) const {
  for (std::size_t i = 0; i < variables.size(); ++i) assign(variables[i].handle, elements[i]);
  if (storage == Storage::opaque) {
    const Plane room = exchange(raw_kind(held), 0, tile.column);
    for (const Coordinates first : tiles()) {
      warp_barrier();
      put(room, elements, distribution, first, tile);
      warp_barrier();
      move_tile(Instruction::fragment_load, first, room);
    }
  }
  for (unsigned i = 0; storage == Storage::registers && i < fragment_count; ++i) {
    Tracer& tracer = Tracer::current();
    const Kind kind = raw_kind(held);
    const unsigned count = slots_in_word(*this);
    Node* word = tracer.constant(ir::i32, 0);
    for (unsigned j = 0; j < count; ++j) {
      Node* bits = to_word(tracer, read(tracer, elements[i * count + j], kind), kind);
      if (kind == Kind::i8) bits = tracer.binary(Op::bit_and, bits, 0xff);
      word = tracer.binary(Op::bit_or, word, tracer.binary(Op::shl, bits, 32 / count * j));
    }
    emit_native({Instruction::fragment_set}, {fragment(i), word});
  }
}

Elements State::read_values() const {
  Elements values = read_raw();
  for (Operand& value : values) value = converted(to_value(held, value), value_kind(format));
  return values;
}

void State::write_values(const Elements& values) const {
  Elements elements;
  for (const Operand& value : values) elements.push_back(as_held(to_raw(format, value)));
  write_raw(elements);
}

Operand State::as_held(const Operand& raw) const {
  return held == format ? raw : to_raw(held, to_value(format, raw));
}

}  // namespace tessel::detail
