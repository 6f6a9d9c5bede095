// Changes of single bytes would hardly ever spell a new instruction, so these come from the
// checker's own table.
#include <fmt/format.h>

#include <array>
#include <set>

#include "fuzz/targets.hpp"
#include "ptx/forms/forms.hpp"
#include "ptx/forms/rows.hpp"
#include "ptx/forms/table.hpp"

namespace tessel::fuzz {
namespace {

namespace table = ptx::table;

template <std::ranges::random_access_range List>
auto one_of(const List& list, Random& random) {
  return list[below(std::size(list), random)];
}

const std::vector<const table::Row*>& all_rows() {
  static const auto rows = [] {
    std::set<std::string_view> mnemonics;
    for (const std::string_view part : {table::arithmetic, table::conversion, table::memory,
                                        table::synchronization, table::matrix}) {
      for (const std::string_view line : table::split(part, '\n')) {
        for (const std::string_view name : table::split(line.substr(0, line.find(' ')), '|'))
          mnemonics.insert(name.substr(0, name.find('.')));
      }
    }
    std::vector<const table::Row*> all;
    for (const std::string_view mnemonic : mnemonics) {
      for (const table::Row& row : table::rows_of(mnemonic)) all.push_back(&row);
    }
    return all;
  }();
  return rows;
}

/// Now and then it has a modifier that the checker passes over.
std::string opcode_from(const table::Row& row, Random& random) {
  std::string opcode(row.name);
  for (const table::Slot& slot : row.slots) {
    if (below(100, random) == 0) {
      opcode += fmt::format(".{}", one_of(table::split(table::ignored_by_matrices, '|'), random));
    }
    if (below(100, random) == 0) opcode += ".pred";
    if (slot.is_optional && below(3, random) != 0) continue;
    opcode += fmt::format(".{}", one_of(slot.choices, random).name);
  }
  return opcode;
}

std::string register_for(ptx::ValueType type, Random& random) {
  const char letter = type.kind == ptx::ValueType::Class::predicate ? 'p'
                      : type.bits == 8                              ? 'c'
                      : type.bits == 16                             ? 'h'
                      : type.bits == 64                             ? 'd'
                      : type.bits == 128                            ? 'q'
                                                                    : 'r';
  return fmt::format("{}{}", letter, 2 + below(6, random));
}

std::string vector_for(ptx::ValueType type, std::size_t count, Random& random) {
  std::vector<std::string> items(count);
  for (std::string& item : items) item = register_for(type, random);
  return fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string operand_for(const ptx::OperandForm& form, Random& random) {
  constexpr std::array odd = {"_",      "-1",   "1.5",   "%tid.x",  "tile", "tile+4", "!p2",
                              "r2|p3",  "{r2}", "v",     "v.w",     "r2.w", "[r2.z]", "tile[r0]",
                              "{v, v}", "f",    "[v.x]", "{_, r2}", "q2",   "f+4"};
  if (below(30, random) == 0) return one_of(odd, random);
  if (form.allows('~') && below(4, random) == 0)
    return vector_for(form.type, 1 + below(12, random), random);
  if (form.kind == 'm') {
    if (form.space == ptx::Space::shared) return one_of(std::array{"[tile]", "[r1]"}, random);
    return one_of(std::array{"[d0]", "[d1]", "[d1+16]"}, random);
  }
  if (form.kind == 'l') return "end";
  if (form.kind == '_') return "_";
  if (!form.values.empty()) {
    return std::string(table::split(one_of(table::split(form.values, ','), random), '-').back());
  }
  if (form.kind == 'i') return std::to_string(below(4, random));
  if (form.count) {
    const std::size_t count = *form.count != 0 ? *form.count : 1 + below(5, random);
    const std::string vector = vector_for(form.type, count, random);
    return form.kind == 'T' ? "[d0, " + vector + "]" : vector;
  }
  if (form.kind == 'a' && form.type.name == "b32" && below(2, random) == 0) return "-1";
  const bool has_flag = form.allows('&') || (form.allows('|') && below(2, random) == 0);
  return register_for(form.type, random) + (has_flag ? "|p2" : "");
}

/// Its registers are those that the kernels in seeds/ declare.
std::string random_instruction(Random& random) {
  ptx::Dialect dialect;
  dialect.version = {9, 0};
  dialect.set_target("sm_90a");
  while (true) {
    const ptx::Instruction instruction = {opcode_from(*one_of(all_rows(), random), random)};
    const ptx::Forms found = find_forms(instruction, dialect);
    if (found.forms.empty() || found.forms[0].unavailable) continue;
    std::vector<std::string> operands;
    for (const ptx::OperandForm& form : one_of(found.forms, random).operands) {
      if (!form.allows('?') || below(2, random) == 0) operands.push_back(operand_for(form, random));
    }
    return fmt::format("{}{} {};\n", below(8, random) == 0 ? "@p0 " : "", instruction.opcode.view(),
                       fmt::join(operands, ", "));
  }
}

}  // namespace

void mutate_ptx(std::string& text, Random& random) {
  const std::size_t first = text.find("// start");
  if (first == text.npos || below(3, random) != 0) return mutate_text(text, random);
  const std::size_t end = text.find('\n', first + below(text.size() - first, random));
  if (end != text.npos) text.insert(end + 1, random_instruction(random));
}

}  // namespace tessel::fuzz
