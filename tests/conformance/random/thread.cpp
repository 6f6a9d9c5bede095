#include "conformance/random/thread.hpp"

#include <cmath>
#include <stdexcept>

#include "conformance/random/arithmetic.hpp"

namespace tessel::test::fuzz {
namespace {

u64 widened(Type type, u64 bits) { return cast_bits(Type::u64, type, bits); }

}  // namespace

Thread::Thread(const Program& program, Evaluation& launch, Contents& of_block, u32 block_number,
               u32 number)
    : program_(program), launch_(launch), of_block_(of_block), own_(of_block) {
  for (const u32 builtin :
       {number, block_number * program.threads() + number, block_number, number % program.shape[0],
        number / program.shape[0] % program.shape[1], program.small, program.near_wrap})
    variables_.emplace_back(Type::u32, builtin);
  variables_.resize(program.variable_count, {Type::u32, 0});
}

Bytes& Thread::memory(u64 number) {
  const Memory& declared = program_.memories[number];
  if (declared.is_buffer()) return launch_.buffers[number];
  return declared.space == Space::shared ? of_block_[number] : own_[number];
}

u64 Thread::noted(Type type, u64 bits) {
  const int kind = class_of(type, bits);
  launch_.has_subnormal |= kind == FP_SUBNORMAL;
  launch_.has_infinity_or_nan |= kind == FP_INFINITE || kind == FP_NAN;
  return bits;
}

void Thread::declare(u32 variable, Type type, u64 bits) { variables_[variable] = {type, bits}; }

void Thread::assign(u32 variable, Type type, u64 bits) {
  auto& [own_type, held] = variables_[variable];
  held = noted(own_type, cast_bits(own_type, type, noted(type, bits)));
}

std::vector<std::optional<Cell>> Thread::cells(const Expression& place) {
  const std::vector<u64> at = lanes(place.operands[0]);
  const std::size_t size = detail::byte_size(place.type);
  std::vector<std::optional<Cell>> all;
  if (place.op == Op::record) {
    for (const Cell& cell : cells_of({Space::local, {}, 1}))
      all.emplace_back(Cell{cell.type, at[0] * sizeof(Record) + cell.offset});
    return all;
  }
  if (place.op == Op::field) {
    const Field& field = fields[place.variant];
    const u64 within = value(place.operands[1]);
    if (within >= field.count) throw std::logic_error("an index is outside its field");
    return {Cell{place.type, at[0] * sizeof(Record) + field.offset + within * size}};
  }
  const std::vector<u64> mask =
      place.operands.size() > 1 ? lanes(place.operands[1]) : std::vector<u64>(place.lanes + 1, 1);
  for (u64 lane = 0; lane < std::max(place.lanes, 1U); ++lane) {
    const u64 index =
        place.op == Op::gather ? at[lane] : at[0] + lane * std::max(place.variant, 1U);
    const bool is_past = place.op == Op::tail && index >= program_.memories[place.value].size;
    all.push_back(mask[lane] == 0 || is_past ? std::nullopt
                                             : std::optional(Cell{place.type, index * size}));
  }
  return all;
}

std::vector<u64> Thread::across_lanes(const Expression& e) {
  const Type type = e.operands[0].type;
  std::vector<u64> a = lanes(e.operands[0]);
  const std::vector<u64> b = e.operands.size() > 1 ? lanes(e.operands[1]) : a;
  std::vector<u64> result(std::max(e.lanes, 1U));
  switch (e.op) {
    case Op::splat:
    case Op::iota:
      for (u32 i = 0; i < e.lanes; ++i)
        result[i] = e.op == Op::splat ? a[0] : static_cast<u32>(a[0]) + i * e.variant;
      return result;
    case Op::permute:
      for (u32 i = 0; i < e.lanes; ++i) result[i] = a.at(b[i]);
      return result;
    case Op::concatenate: a.insert(a.end(), b.begin(), b.end()); return a;
    case Op::compress:
      for (u32 i = 0, next = 0; i < e.lanes; ++i) {
        if (b[i] != 0) result[next++] = a[i];
      }
      return result;
    case Op::dot4:
      for (u32 i = 0; i < a.size(); ++i) {
        const u64 product = widened(type, a[i]) * widened(e.operands[1].type, b[i]);
        result[i / 4] = compute(Op::add, Type::i32, result[i / 4], product);
      }
      return result;
    case Op::count: return {static_cast<u64>(std::ranges::count(a, 1U))};
    case Op::first_set: return {static_cast<u64>(std::ranges::find(a, 1U) - a.begin())};
    default: break;
  }
  const Op op = e.op == Op::reduce_sum ? Op::add : e.op == Op::reduce_min ? Op::min : Op::max;
  for (std::size_t kept = 0; a.size() > 1; a.resize(kept)) {
    kept = (a.size() + 1) / 2;
    for (std::size_t i = kept; i < a.size(); ++i)
      a[i - kept] = noted(type, compute(op, type, a[i - kept], a[i]));
  }
  return a;
}

std::vector<u64> Thread::lane_by_lane(const Expression& e) {
  std::array<std::vector<u64>, 3> all = {{{0}, {0}, {0}}};
  for (std::size_t i = 0; i < e.operands.size(); ++i) all.at(i) = lanes(e.operands[i]);
  // A choice between records has a lane for each of their cells.
  std::vector<u64> result(std::max(all[0].size(), all[1].size()));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto [a, b, c] =
        std::array{all[0][i % all[0].size()], all[1][i % all[1].size()], all[2][i % all[2].size()]};
    result[i] = e.op == Op::select        ? (a != 0 ? b : c)
                : e.op == Op::cast        ? cast_bits(e.type, e.operands[0].type, a)
                : e.op == Op::logical_and ? a & b
                : e.op == Op::logical_or  ? a | b
                                          : compute(e.op, e.operands[0].type, a, b, c);
  }
  return result;
}

std::vector<u64> Thread::unnoted(const Expression& e) {
  const auto operand = [&](std::size_t i) { return value(e.operands[i]); };
  if (e.op == Op::constant) return {e.value};
  if (e.op == Op::variable) return {variables_[e.value].second};
  if (e.op <= Op::view) {
    std::vector<u64> loaded;
    for (const std::optional<Cell>& cell : cells(e))
      loaded.push_back(cell ? cell->read(memory(e.value)) : 0);
    return loaded;
  }
  if (e.op == Op::get_or) {
    const u64 index = widened(e.operands[0].type, operand(0));
    const u64 fallback = operand(1);
    if (index >= program_.memories[e.value].size) return {fallback};
    return {Cell{e.type, index * detail::byte_size(e.type)}.read(memory(e.value))};
  }
  if (e.op == Op::cond) return {operand(operand(0) != 0 ? 1 : 2)};
  if (e.op >= Op::logical_and && e.lanes == 0) {
    const bool decides = (operand(0) != 0) == (e.op == Op::logical_or);
    return {decides ? u64{e.op == Op::logical_or} : operand(1)};
  }
  return e.op >= Op::splat && e.op <= Op::first_set ? across_lanes(e) : lane_by_lane(e);
}

std::vector<u64> Thread::lanes(const Expression& e) {
  std::vector<u64> result = unnoted(e);
  for (const u64 bits : result) noted(e.type, bits);
  return result;
}

u64 Thread::update(const Statement& s) {
  const Expression& place = s.operands[0];
  const std::vector<u64> values = lanes(s.operands[1]);
  if (place.op == Op::variable) return std::exchange(variables_[place.value].second, values[0]);
  const u64 expected = s.op == Op::compare_exchange ? value(s.operands[2]) : 0;
  u64 old = 0;
  for (std::size_t i = 0; const std::optional<Cell>& cell : cells(place)) {
    u64 bits = values[i++];
    if (!cell) continue;
    old = cell->read(memory(place.value));
    if (s.op == Op::compare_exchange && old != expected) continue;
    if (s.op > Op::constant && s.op < Op::exchange)
      bits = noted(place.type, compute(s.op, place.type, old, bits));
    cell->write(memory(place.value), bits);
  }
  return old;
}

}  // namespace tessel::test::fuzz
