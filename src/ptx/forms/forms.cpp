#include "ptx/forms/forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "ptx/forms/rows.hpp"
#include "ptx/forms/table.hpp"

namespace tessel::ptx {
namespace {

using namespace table;
using enum ValueType::Class;

constexpr std::size_t longest_opcode = 1000;

constexpr auto value_types = std::to_array<ValueType>(
    {{bits, 1, "b1"},         {bits, 8, "b8"},          {bits, 16, "b16"},
     {bits, 32, "b32"},       {bits, 64, "b64"},        {bits, 128, "b128"},
     {bits, 1024, "b1024"},   {integer, 2, "u2"},       {integer, 4, "u4"},
     {integer, 8, "u8"},      {integer, 16, "u16"},     {integer, 32, "u32"},
     {integer, 64, "u64"},    {integer, 2, "s2"},       {integer, 4, "s4"},
     {integer, 8, "s8"},      {integer, 16, "s16"},     {integer, 32, "s32"},
     {integer, 64, "s64"},    {real, 16, "f16"},        {real, 32, "f32"},
     {real, 64, "f64"},       {half_pair, 32, "f16x2"}, {predicate, 1, "pred"},
     {packed, 16, "bf16"},    {packed, 32, "bf16x2"},   {packed, 32, "tf32"},
     {packed, 64, "f32x2"},   {packed, 32, "u16x2"},    {packed, 32, "s16x2"},
     {packed, 8, "e4m3"},     {packed, 8, "e5m2"},      {packed, 8, "e3m2"},
     {packed, 8, "e2m3"},     {packed, 8, "e2m1"},      {packed, 8, "ue8m0"},
     {packed, 8, "ue4m3"},    {packed, 8, "e2m1x2"},    {packed, 16, "e4m3x2"},
     {packed, 16, "e5m2x2"},  {packed, 16, "e3m2x2"},   {packed, 16, "e2m3x2"},
     {packed, 16, "ue8m0x2"}, {packed, 16, "e2m1x4"},   {packed, 32, "e4m3x4"},
     {packed, 32, "e5m2x4"},  {packed, 32, "e3m2x4"},   {packed, 32, "e2m3x4"}});

std::optional<Space> find_space(std::string_view modifier) {
  cut(modifier, ':');
  using enum Space;
  for (const Space space : {constant, global, local, param, shared}) {
    if (to_string(space) == modifier) return space;
  }
  return {};
}

/// Modifiers of one sequence other than 0 keep their order.
std::size_t sequence_of(std::string_view modifier) {
  if (find_type(modifier)) return 1;
  if (find_space(modifier)) return 2;
  return modifier == "row" || modifier == "col" ? 3 : 0;
}

/// `a|b@78` as ".a or .b".
std::string in_words(std::span<const Choice> choices) {
  constexpr std::size_t most = 12;
  std::string text;
  for (std::size_t i = 0; i < std::min(choices.size(), most); ++i) {
    text += fmt::format("{}.{}",
                        i == 0                   ? ""
                        : i + 1 < choices.size() ? ", "
                                                 : " or ",
                        choices[i].name);
  }
  return choices.size() > most ? text + " or the like" : text;
}

/// One row of the table, tried against the modifiers of an opcode.
class Attempt {
 public:
  Attempt(const Row& row, Words modifiers, const Dialect& dialect)
      : row_(row), modifiers_(std::move(modifiers)), dialect_(dialect) {
    fill_slots();
    for (const std::string_view rule : row.rules) {
      if (faults == 0) apply(rule);
    }
  }

  Form form() const {
    Form made = {.has_idle_type = has_idle_type_};
    for (const auto& [subject, requirement] : requirements_) {
      const std::optional<std::string> lack = dialect_.lacks(requirement);
      if (!lack || made.unavailable) continue;
      made.unavailable = subject.empty() ? *lack : fmt::format("{}, for .{}", *lack, subject);
    }
    std::size_t addresses = 0;
    for (std::string_view text : row_.operands) {
      const std::string_view condition = cut(text, '@');
      if (!condition.empty() && present(condition).empty()) continue;
      OperandForm& operand = made.operands.emplace_back(read_operand(text));
      made.optional_operands += operand.allows('?') ? 1 : 0;
      if (operand.kind == 'T') ++addresses;
      if (operand.kind == 'm' && addresses < spaces_.size()) operand.space = spaces_[addresses++];
    }
    return made;
  }

  /// How far the opcode is from the row.
  unsigned faults = 0;
  std::string error;

 private:
  void fault(unsigned weight, std::string message) {
    if (faults == 0) error = std::move(message);
    faults += weight;
  }

  void fill_slots() {
    std::vector<bool> is_filled(row_.slots.size());
    std::array<std::size_t, 4> first_free = {};
    for (const std::string_view modifier : modifiers_) {
      const std::size_t sequence = sequence_of(modifier);
      const Choice* choice = nullptr;
      for (std::size_t i = first_free[sequence]; choice == nullptr && i < is_filled.size(); ++i) {
        const auto found = std::ranges::find(row_.slots[i].choices, modifier, &Choice::name);
        if (is_filled[i] || found == row_.slots[i].choices.end()) continue;
        choice = &*found;
        is_filled[i] = true;
        if (sequence != 0) first_free[sequence] = i + 1;
      }
      if (choice != nullptr) {
        take(*choice);
      } else if (is_passed_over(modifier)) {
        has_idle_type_ |= sequence == 1;
      } else {
        fault(sequence == 1 ? 4 : 3, fmt::format("cannot have .{} here", modifier));
      }
    }
    for (std::size_t i = 0; i < is_filled.size(); ++i) {
      if (is_filled[i] || row_.slots[i].is_optional) continue;
      fault(2, "needs " + in_words(row_.slots[i].choices));
    }
  }

  bool is_passed_over(std::string_view modifier) const {
    const auto is_in = [&](std::string_view list) {
      return std::ranges::count(split(list, '|'), modifier) > 0;
    };
    const bool is_of_matrices = row_.name.find("mma") != std::string_view::npos ||
                                row_.name.ends_with("matrix") || row_.name.starts_with("tcgen05");
    return is_in(ignored) || (is_of_matrices && is_in(ignored_by_matrices)) ||
           (is_in(repeatable) && std::ranges::count(modifiers_, modifier) > 1);
  }

  void take(const Choice& choice) {
    if (!choice.requirement.empty()) requirements_.emplace_back(choice.name, choice.requirement);
    if (choice.factor != 0) product_ = product_.value_or(1) * choice.factor;
    if (choice.geometry != 0) geometry_ = choice.geometry;
    if (const auto type = find_type(choice.name)) types_.push_back(*type);
    if (const auto space = find_space(choice.name)) spaces_.push_back(*space);
  }

  /// The first of `a|b|c` that the opcode has, or else an empty name.
  std::string_view present(std::string_view choices) const {
    for (const std::string_view choice : split(choices, '|')) {
      const std::string_view name = read_choice(choice).name;
      if (std::ranges::count(modifiers_, name) > 0) return name;
    }
    return {};
  }

  void apply(std::string_view rule) {
    if (rule.starts_with('@')) {
      requirements_.emplace(requirements_.begin(), "", rule.substr(1));
      return;
    }
    const char relation = rule[rule.find_first_of(">!^")];
    std::string_view object = cut(rule, relation);
    if (relation == '>' && dialect_.lacks(cut(object, '^'))) return;
    std::string_view subject;
    for (const std::string_view condition : split(rule, '&')) {
      subject = present(condition);
      if (subject.empty()) return;
    }
    const std::string_view other = present(object);
    if (relation == '^') {
      requirements_.emplace_back(subject, object);
    } else if (relation == '!' && !other.empty()) {
      fault(1, fmt::format("cannot have both .{} and .{}", subject, other));
    } else if (relation == '>' && object.empty()) {
      fault(1, fmt::format("cannot have .{} here", subject));
    } else if (relation == '>' && other.empty()) {
      std::vector<Choice> choices;
      for (const auto choice : split(object, '|')) choices.push_back(read_choice(choice));
      fault(1, fmt::format("needs {} with .{}", in_words(choices), subject));
    }
  }

  ValueType read_type(std::string_view text) const {
    if (text.size() > 1) return find_type(text).value_or(ValueType());
    if (text == "w") {
      return *find_type(fmt::format("{}{}", types_[0].name.front(), 2 * types_[0].bits));
    }
    return read_count(text) < types_.size() ? types_[read_count(text)] : ValueType();
  }

  OperandForm read_operand(std::string_view text) const {
    OperandForm operand = {text.front()};
    operand.flags = cut(text, '/');
    operand.values = cut(text, '=');
    std::string_view count = cut(text, '*');
    const std::string_view type = cut(text, ':');
    operand.type = operand.kind == 'm' && type.empty() ? ValueType{integer} : read_type(type);
    const unsigned divisor = std::max(read_count(cut(count, '%')), 1U);
    if (count == "n") {
      if (product_) operand.count = *product_ / divisor;
    } else if (!count.empty()) {
      operand.count = count == "g" ? geometry_ : read_count(count);
    }
    return operand;
  }

  const Row& row_;
  Words modifiers_;
  const Dialect& dialect_;
  /// Each with the modifier that has it, if one does.
  std::vector<std::pair<std::string_view, std::string_view>> requirements_;
  std::vector<ValueType> types_;
  std::vector<Space> spaces_;
  std::optional<unsigned> product_;
  unsigned geometry_ = 0;
  bool has_idle_type_ = false;
};

}  // namespace

std::optional<ValueType> find_type(std::string_view name) {
  const auto* found = std::ranges::find(value_types, name, &ValueType::name);
  if (found == value_types.end()) return {};
  return *found;
}

Forms find_forms(const Instruction& instruction, const Dialect& dialect) {
  Forms found = {.error = "is not an instruction"};
  const std::string_view opcode = instruction.opcode;
  unsigned fewest_faults = ~0U;
  for (const Row& row : rows_of(instruction.mnemonic())) {
    if (!opcode.starts_with(row.name)) continue;
    const std::string_view rest = opcode.substr(row.name.size());
    if (!rest.empty() && rest.front() != '.') continue;
    if (rest.size() > longest_opcode) return {.error = "has too many modifiers"};
    const Attempt attempt(row, split(rest, '.'), dialect);
    if (attempt.faults == 0) found.forms.push_back(attempt.form());
    if (attempt.faults < fewest_faults) {
      fewest_faults = attempt.faults;
      found.error = attempt.error;
    }
  }
  return found;
}

}  // namespace tessel::ptx
