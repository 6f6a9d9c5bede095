#include "conformance/random/program.hpp"

#include <cstring>
#include <stdexcept>

namespace tessel::test::fuzz {
namespace {

void mark(const Expression& e, std::vector<bool>& used) {
  if (e.op > Op::variable && e.op <= Op::get_or) used[e.value] = true;
  for (const Expression& operand : e.operands) mark(operand, used);
}

void mark(const Body& body, std::vector<bool>& used) {
  for (const Statement& s : body) {
    for (const Expression& operand : s.operands) mark(operand, used);
    mark(s.body, used);
    mark(s.otherwise, used);
  }
}

std::size_t checked_size(const Cell& cell, const Bytes& bytes) {
  const std::size_t size = detail::byte_size(cell.type);
  if (cell.offset + size > bytes.size()) throw std::logic_error("an index is out of bounds");
  return size;
}

}  // namespace

std::vector<bool> Program::used_memories() const {
  std::vector<bool> used(memories.size());
  mark(body, used);
  return used;
}

u64 Cell::read(const Bytes& bytes) const {
  u64 bits = 0;
  std::memcpy(&bits, bytes.data() + offset, checked_size(*this, bytes));
  return with_type(type, [&]<class T>(T) -> u64 { return detail::bits_of(from_bits<T>(bits)); });
}

void Cell::write(Bytes& bytes, u64 bits) const {
  std::memcpy(bytes.data() + offset, &bits, checked_size(*this, bytes));
}

std::vector<Cell> cells_of(const Memory& memory) {
  std::vector<Cell> cells;
  for (std::size_t element = 0; element < memory.size; ++element) {
    const std::size_t start = element * memory.element_bytes();
    if (memory.type) {
      cells.push_back({*memory.type, start});
      continue;
    }
    for (const Field& field : fields) {
      for (std::size_t i = 0; i < field.count; ++i)
        cells.push_back({field.type, start + field.offset + i * detail::byte_size(field.type)});
    }
  }
  return cells;
}

}  // namespace tessel::test::fuzz
