#include <tessel/ptx/ast.hpp>

#include <algorithm>
#include <array>

#include "ptx/syntax/operators.hpp"

namespace tessel::ptx {
namespace {

struct TypeRow {
  std::string_view name;
  unsigned bytes;
};

constexpr std::array<TypeRow, 23> types = {
    {{"b8", 1},  {"b16", 2},  {"b32", 4},    {"b64", 8},        {"b128", 16},  {"u8", 1},
     {"u16", 2}, {"u32", 4},  {"u64", 8},    {"s8", 1},         {"s16", 2},    {"s32", 4},
     {"s64", 8}, {"f16", 2},  {"f16x2", 4},  {"bf16", 2},       {"bf16x2", 4}, {"f32", 4},
     {"f64", 8}, {"pred", 1}, {"texref", 8}, {"samplerref", 8}, {"surfref", 8}}};

constexpr std::array<std::string_view, 8> spaces = {"reg",   "sreg",  "const",  "global",
                                                    "local", "param", "shared", "tex"};

template <Node T>
std::vector<const T*> all_of_kind(const std::vector<Statement>& statements) {
  std::vector<const T*> found;
  for (const Statement& statement : statements) {
    if (const T* node = statement.as<T>()) found.push_back(node);
  }
  return found;
}

template <Node T>
const T* first_of_kind(const std::vector<Statement>& statements) {
  const auto found = std::ranges::find_if(
      statements, [](const Statement& each) { return each.as<T>() != nullptr; });
  return found != statements.end() ? found->template as<T>() : nullptr;
}

}  // namespace

std::string_view to_string(Space space) { return spaces.at(static_cast<std::size_t>(space)); }
std::string_view to_string(Type type) { return types.at(static_cast<std::size_t>(type)).name; }
std::string_view to_string(Linkage linkage) {
  return linkages.at(static_cast<std::size_t>(linkage));
}
std::string_view to_string(UnaryOperator op) {
  return unary_operators.at(static_cast<std::size_t>(op));
}
std::string_view to_string(BinaryOperator op) {
  return binary_operators.at(static_cast<std::size_t>(op)).spelling;
}
unsigned size_of(Type type) { return types.at(static_cast<std::size_t>(type)).bytes; }

std::string_view Instruction::mnemonic() const {
  return opcode.view().substr(0, opcode.view().find('.'));
}

std::vector<std::string_view> Instruction::modifiers() const {
  std::vector<std::string_view> found;
  std::string_view rest = opcode.view().substr(mnemonic().size());
  while (!rest.empty()) {
    found.push_back(rest.substr(1, rest.find('.', 1) - 1));
    rest.remove_prefix(found.back().size() + 1);
  }
  return found;
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::count(modifiers(), modifier) > 0;
}

std::vector<const Declaration*> Block::declarations() const {
  return all_of_kind<Declaration>(statements);
}

const Version* Module::version() const { return first_of_kind<Version>(statements); }
const Target* Module::target() const { return first_of_kind<Target>(statements); }
const AddressSize* Module::address_size() const { return first_of_kind<AddressSize>(statements); }
std::vector<const Function*> Module::functions() const { return all_of_kind<Function>(statements); }

const Function* Module::find_function(std::string_view name) const {
  const Function* found = nullptr;
  for (const Function* function : functions()) {
    if (function->name == name && (found == nullptr || function->body)) found = function;
  }
  return found;
}

}  // namespace tessel::ptx
