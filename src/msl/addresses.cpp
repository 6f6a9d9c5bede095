#include "msl/addresses.hpp"

#include <fmt/core.h>

#include "msl/types.hpp"

namespace tessel::msl {
namespace {

/// How many operators and variables may lie between a load and its array.
constexpr unsigned max_depth = 64;

bool is_auto(const Type& type) { return type.name == "auto"; }

/// The same address, seen through a pointer or a reference of a type.
std::optional<Address> through(std::optional<Address> address, const Type& type) {
  if (!address || type.is_volatile || (type.space != Space::threadgroup && !is_auto(type)))
    return {};
  // `const auto` makes the pointer constant, and not what it points to.
  if (!(is_auto(type) && type.is_plain())) {
    address->is_const = type.is_const || (is_auto(type) && address->is_const);
  }
  return address;
}

std::optional<Address> as_elements(std::optional<Address> address, const Type& type) {
  const bool keeps_element =
      address && type.symbol == nullptr && !type.is_reference && !type.is_c_array &&
      (is_auto(type) || (type.pointers == 1 && type.name == element_name(*address->part)));
  return keeps_element ? through(std::move(address), type) : std::nullopt;
}

}  // namespace

std::string_view element_name(const Part& part) {
  const Type* element = element_of(part.variable->type);
  const bool is_usable =
      element != nullptr && is_scalar(*element) && !element->is_const && !element->is_volatile;
  return is_usable ? element->name : "";
}

Address Addresses::evaluate(const Node& address) {
  std::optional<Address> found = element_pointer(address, 0);
  if (!found || element_name(*found->part).empty()) {
    refuse(address, fmt::format("a matrix load reads {}, which is not known to be an element of "
                                "one of the kernel's threadgroup arrays",
                                quote(address)));
  }
  return *std::move(found);
}

std::optional<Address> Addresses::moved(std::optional<Address> address, const Node& index,
                                        bool subtracts) {
  if (address) address->index.add(indices_.evaluate(index), subtracts ? minus_one : 1);
  return address;
}

std::optional<Address> Addresses::element_pointer(const Node& expression, unsigned depth) {
  const Node& node = bare(expression);
  if (++depth > max_depth) return {};
  if (const Symbol* variable = variable_of(node)) return element_variable(*variable, depth);
  if (node.kind == Kind::cast && node.children.size() == 1) {
    return as_elements(element_pointer(node[0], depth), *node.type);
  }
  if (node.is(Kind::prefix, "&") && bare(node[0]).kind == Kind::subscript) {
    const Node& element = bare(node[0]);
    std::optional<Address> start = whole_array(element[0], depth);
    return moved(start ? std::move(start) : element_pointer(element[0], depth), element[1], false);
  }
  if (!node.is(Kind::binary, "+") && !node.is(Kind::binary, "-")) return {};
  std::optional<Address> left = element_pointer(node[0], depth);
  if (left || node.text == "-") return moved(std::move(left), node[1], node.text == "-");
  return moved(element_pointer(node[1], depth), node[0], false);
}

std::optional<Address> Addresses::element_variable(const Symbol& variable, unsigned depth) {
  if (variable.type.pointers == 0 && !is_auto(variable.type)) return {};
  const auto [known, is_new] = values_.try_emplace(&variable);
  if (!is_new) return known->second;
  const Node* value = fixed_value(variable);
  if (value == nullptr) return {};
  const std::optional<Address> address = as_elements(element_pointer(*value, depth), variable.type);
  // What a base was made from may have changed since it was hoisted.
  if (address && !address->index.terms.empty() && !induction_.body().contains(*value)) {
    refuse(*variable.name,
           fmt::format("the hoisted base '{}' is not at a constant place in its array",
                       variable.name->text));
  }
  return values_[&variable] = address;
}

const Node* Addresses::fixed_value(const Symbol& pointer) {
  if (const Node* change = induction_.uses().of(pointer).any_change()) {
    refuse(*change,
           fmt::format("'{}' leads to a matrix load, and may be written again here", change->text));
  }
  return pointer.type.is_static ? nullptr : pointer.initializer();
}

std::optional<Address> Addresses::whole_array(const Node& expression, unsigned depth) {
  const Node& node = bare(expression);
  if (++depth > max_depth) return {};
  if (node.is(Kind::prefix, "*")) return array_pointer(node[0], depth);
  const Symbol* variable = variable_of(node);
  if (const Part* part = scratch_.find(variable)) {
    return through(Address{part, false, {}}, variable->type);
  }
  if (variable == nullptr || !variable->type.is_reference || variable->initializer() == nullptr) {
    return {};
  }
  return through(whole_array(*variable->initializer(), depth), variable->type);
}

std::optional<Address> Addresses::array_pointer(const Node& expression, unsigned depth) {
  const Node& node = bare(expression);
  if (++depth > max_depth) return {};
  if (node.is(Kind::prefix, "&")) return whole_array(node[0], depth);
  if (node.kind == Kind::member) {
    const std::optional<Binding> binding = contexts_.binding_of(node);
    return binding ? through(array_pointer(*binding->value, depth), *binding->type) : std::nullopt;
  }
  const Symbol* variable = variable_of(node);
  const bool is_pointer =
      variable != nullptr && !variable->type.is_reference && !variable->type.is_c_array;
  const Node* value = is_pointer ? fixed_value(*variable) : nullptr;
  return value != nullptr ? through(array_pointer(*value, depth), variable->type) : std::nullopt;
}

}  // namespace tessel::msl
