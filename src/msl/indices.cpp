#include "msl/indices.hpp"

#include <fmt/core.h>

#include "msl/constants.hpp"
#include "msl/types.hpp"

namespace tessel::msl {
namespace {

// Limits that keep the stack small and the time linear, whatever the input.
constexpr unsigned max_depth = 256;
constexpr std::size_t max_terms = 16;
constexpr std::size_t max_term_length = 1024;

void refuse_if_intricate(const Node& node, bool is_intricate) {
  if (is_intricate) refuse(node, "the index of a matrix load is too intricate to follow");
}

[[noreturn]] void refuse_index(const Node& node) {
  refuse(node,
         fmt::format("the index of a matrix load does not move by a fixed step, because of {}",
                     quote(node)));
}

std::uint32_t residue(std::int64_t value) { return static_cast<std::uint32_t>(value); }

Index scaled(const Index& index, std::uint32_t factor) {
  Index result;
  result.add(index, factor);
  return result;
}

/// Only the kernel's own statements can change it.
bool is_private(const Type& type) {
  return type.is_plain() && !type.is_volatile && (type.space == Space::thread || type.is_const);
}

bool is_integer_field(const Type& object, std::string_view field) {
  if (object.symbol == nullptr) {
    return is_integer_vector(object) && is_one_of(field, {"x", "y", "z", "w"});
  }
  const auto found = object.symbol->fields.find(field);
  return found != object.symbol->fields.end() && is_integer(found->second);
}

/// It cannot fail when it is moved out of a branch and ahead of the loop.
bool is_total(const Node& binary) {
  if (is_one_of(binary.text, {"/", "%"}))
    return binary[1].constant && binary[1].constant->value > 0;
  return is_one_of(binary.text, {"+", "-", "*", "&", "|", "^", "<<", ">>"});
}

}  // namespace

void Index::add(const Index& other, std::uint32_t factor) {
  constant += other.constant * factor;
  stride += other.stride * factor;
  for (const auto& [text, each] : other.terms) {
    terms[text] += each * factor;
    if (terms[text] == 0) terms.erase(text);
  }
}

Index Indices::evaluate(const Node& expression, unsigned depth) {
  const Node& node = bare(expression);
  if (node.constant) return {{}, residue(node.constant->value), 0};
  refuse_if_intricate(node, depth > max_depth);
  if (std::optional<Index> index = evaluate_linear(node, depth + 1)) {
    refuse_if_intricate(node, index->terms.size() > max_terms);
    return *std::move(index);
  }
  const std::string text = respell(node, depth);
  return {{{node.kind == Kind::binary ? "(" + text + ")" : text, 1}}, 0, 0};
}

std::optional<Index> Indices::evaluate_linear(const Node& node, unsigned depth) {
  if (node.kind == Kind::name) return evaluate_variable(node, depth);
  if (node.kind == Kind::cast && node.children.size() == 1 && is_wide_integer(*node.type)) {
    return evaluate(node[0], depth);
  }
  const std::uint32_t sign = node.text == "-" ? minus_one : 1;
  const bool is_sum = node.text == "+" || node.text == "-";
  if (node.kind == Kind::prefix && is_sum) return scaled(evaluate(node[0], depth), sign);
  if (node.kind != Kind::binary) return {};
  if (is_sum) {
    Index sum = evaluate(node[0], depth);
    sum.add(evaluate(node[1], depth), sign);
    return sum;
  }
  const std::optional<Constant>& left = node[0].constant;
  const std::optional<Constant>& right = node[1].constant;
  if (node.text == "*" && left) return scaled(evaluate(node[1], depth), residue(left->value));
  if (node.text == "*" && right) return scaled(evaluate(node[0], depth), residue(right->value));
  if (node.text == "<<" && right && residue(right->value) < 32) {
    return scaled(evaluate(node[0], depth), 1U << right->value);
  }
  return {};
}

std::optional<Index> Indices::evaluate_variable(const Node& name, unsigned depth) {
  const Symbol* variable = variable_of(name);
  if (variable == nullptr || !is_wide_integer(variable->type)) return {};
  if (induction_.body().contains(*variable->declaration)) {
    const auto found = values_.find(variable);
    if (found != values_.end()) return found->second;
    return values_[variable] = evaluate(induction_.definition_of(*variable), depth);
  }
  const std::optional<Step> step = outer_step(name);
  if (!step) return {};
  const bool is_after_step =
      name.first > step->update->last && step->update->first > induction_.body().first;
  const std::uint32_t stride = residue(step->amount);
  return Index{{{std::string(name.text), 1}}, is_after_step ? stride : 0, stride};
}

std::optional<Step> Indices::outer_step(const Node& name) {
  const Symbol& variable = *name.symbol;
  if (!is_private(variable.type)) refuse_index(name);
  const Node& start = induction_.loop()[0];
  if (induction_.loop().contains(*variable.declaration) ||
      !induction_.uses().of(variable).writes_between(start.first, start.last).empty()) {
    refuse(name, fmt::format("'{}' is set within the loop, so no pointer can be seeded from it; "
                             "set it before the loop",
                             name.text));
  }
  return induction_.step_of(variable);
}

std::string Indices::respell_variable(const Node& name, unsigned depth) {
  const Symbol* variable = variable_of(name);
  if (variable == nullptr || !is_integer(variable->type)) refuse_index(name);
  if (!induction_.body().contains(*variable->declaration)) {
    if (outer_step(name)) refuse_index(user_of(name));
    return std::string(name.text);
  }
  const auto found = spellings_.find(variable);
  if (found != spellings_.end()) return found->second;
  const std::string value = respell(induction_.definition_of(*variable), depth + 1);
  return spellings_[variable] = fmt::format("{}({})", variable->type.name, value);
}

std::string Indices::respell(const Node& node, unsigned depth) {
  refuse_if_intricate(node, depth > max_depth);
  const auto operand = [&](std::size_t position) { return respell(node[position], depth + 1); };
  const Symbol* object = node.is(Kind::member, ".") ? variable_of(node[0]) : nullptr;
  std::string text;
  if (node.kind == Kind::literal && node.constant) {
    text = node.text;
  } else if (node.kind == Kind::name) {
    text = respell_variable(node, depth);
  } else if (node.kind == Kind::group) {
    text = fmt::format("({})", operand(0));
  } else if (node.kind == Kind::cast && node.children.size() == 1 && is_integer(*node.type)) {
    text = fmt::format("{}({})", node.type->name, operand(0));
  } else if (node.kind == Kind::prefix && is_one_of(node.text, {"+", "-", "~"})) {
    text = fmt::format("({}{})", node.text, operand(0));
  } else if (node.kind == Kind::binary && is_total(node)) {
    text = operand(0);
    text += fmt::format(" {} {}", node.text, operand(1));
  } else if (object != nullptr && is_integer_field(object->type, node.last->text) &&
             !outer_step(bare(node[0]))) {
    text = fmt::format("{}.{}", object->name->text, node.last->text);
  } else {
    refuse_index(node);
  }
  refuse_if_intricate(node, text.size() > max_term_length);
  return text;
}

}  // namespace tessel::msl
