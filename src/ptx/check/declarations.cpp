// Variables and parameters.
#include <algorithm>
#include <bit>

#include "ptx/check/context.hpp"
#include "ptx/constants.hpp"

namespace tessel::ptx {
namespace {

/// Nothing is set aside for the parameters of a prototype, and fewer rules hold for them.
bool takes_room(const Context& context, Role role) {
  return role == Role::variable || context.function->body;
}

/// What is wrong with a type in its state space, or else null.
const char* fault_of_type(const Context& context, const Declaration& declared, Role role) {
  const Space space = declared.space;
  if (declared.type == Type::bf16 || declared.type == Type::bf16x2) {
    return "this type is only for instructions; declare a .b16 or a .b32";
  }
  if (size_of(declared.type) * declared.vector_length > 16 || declared.vector_length > 4) {
    return "a vector has at most 4 elements and 128 bits";
  }
  if (declared.vector_length > 1 && declared.type >= Type::pred) return "this type has no vectors";
  if (declared.type == Type::samplerref && !context.has_independent_textures) {
    return "a .samplerref needs texmode_independent in .target";
  }
  if (!takes_room(context, role)) return nullptr;
  if (declared.type == Type::pred && space != Space::reg) return "a predicate must be in .reg";
  const bool is_array = !declared.variables.empty() && !declared.variables[0].dimensions.empty();
  if (space == Space::param && !is_array &&
      (declared.vector_length > 1 || declared.type == Type::f16x2)) {
    return "a vector cannot be in .param; declare an array";
  }
  const bool is_of_module =
      context.function == nullptr && (is_array || space == Space::global || space == Space::tex);
  const bool is_of_kernel = role == Role::parameter && context.function->is_entry;
  if (is_opaque(declared.type) && !is_of_module && !is_of_kernel &&
      (role == Role::variable || !is_array)) {
    return "a texture, sampler or surface must be in the module's .global, or a kernel's parameter";
  }
  return nullptr;
}

/// What else is wrong with a declaration apart from its names, or else null.
const char* fault_of(const Context& context, const Declaration& declared, Role role) {
  const Space space = declared.space;
  const bool is_global_scope = context.function == nullptr;
  const bool is_of_kernel = role == Role::parameter && context.function->is_entry;
  if (!std::has_single_bit(declared.alignment.value_or(1)) ||
      (declared.pointee && !std::has_single_bit(declared.pointee->alignment.value_or(1)))) {
    return "an alignment must be a power of two";
  }
  if (space == Space::sreg) return "special registers cannot be declared";
  if (const char* fault = fault_of_type(context, declared, role)) return fault;
  if (declared.pointee && !is_of_kernel) return "only a kernel's parameter can have .ptr";
  if (declared.pointee && declared.pointee->space == Space::param) return ".ptr cannot name .param";
  if (role != Role::variable) {
    if (is_of_kernel && space != Space::param) return "a kernel's parameter must be in .param";
    if (space != Space::param && space != Space::reg)
      return "a parameter must be in .param or .reg";
    return nullptr;
  }
  if (!is_global_scope && declared.linkage != Linkage::none) {
    return "only what is declared outside functions can have a linkage";
  }
  if (declared.linkage == Linkage::common && (space != Space::global || is_opaque(declared.type))) {
    return "a .common variable must be plain data in .global";
  }
  const bool has_abi = context.dialect.version >= Version{3, 0};
  if (is_global_scope &&
      (space == Space::param || (has_abi && (space == Space::reg || space == Space::local)))) {
    return "a variable in this state space must be declared in a function";
  }
  return nullptr;
}

/// What is wrong with the shape of one name, or else null.
const char* fault_of_shape(const Context& context, const Declaration& declared,
                           const Variable& variable, Role role) {
  const auto& dimensions = variable.dimensions;
  if (role != Role::variable && (variable.range || dimensions.size() > 1)) {
    return "a parameter is one value, or an array of one dimension";
  }
  if (dimensions.empty()) return nullptr;
  if (declared.space == Space::reg &&
      (takes_room(context, role) || declared.type == Type::pred || is_unsized(variable)))
    return "an array cannot be in .reg";
  if (!std::all_of(dimensions.begin() + 1, dimensions.end(),
                   [](const auto& each) { return each.has_value(); })) {
    return "only the first size of an array can be left out";
  }
  if (role == Role::variable) {
    const bool is_sized = bytes_of(declared, variable) > 0 || variable.initializer;
    return is_sized || declared.linkage == Linkage::external ? nullptr : "this array needs a size";
  }
  const bool may_be_unsized = role == Role::parameter && !context.function->is_entry;
  return is_unsized(variable) && !may_be_unsized ? "this array needs a size" : nullptr;
}

void check_variable(Context& context, const Declaration& declared, const Variable& variable,
                    Role role) {
  for (const auto& dimension : variable.dimensions) {
    if (dimension && dimension->as<Integer>() == nullptr &&
        dimension->as<Identifier>() == nullptr) {
      context.report(dimension->span, "the size of an array must be a plain integer");
    } else if (dimension && !integer_value(*dimension)) {
      context.report(dimension->span, "the size of an array must be a constant");
    }
  }
  if (const char* fault = fault_of_shape(context, declared, variable, role))
    context.report(variable.span, fault);
  if (!variable.initializer) return;
  if (declared.linkage == Linkage::external || variable.range ||
      (declared.space != Space::global && declared.space != Space::constant)) {
    context.report(variable.span,
                   "only a variable defined in .global or .const has an initialiser");
  } else {
    check_initializer(context, declared, variable, *variable.initializer);
  }
}

/// One of the two must be `.extern`, and what was declared so cannot then be private.
bool may_follow(const Symbol& earlier, const Declaration& declared, const Variable& variable) {
  if (earlier.declaration == nullptr) return false;
  const Declaration& first = *earlier.declaration;
  const bool is_linked = declared.linkage == Linkage::external ||
                         (first.linkage == Linkage::external && declared.linkage != Linkage::none);
  return is_linked && first.type == declared.type &&
         earlier.variable->dimensions.size() == variable.dimensions.size() &&
         (is_unsized(variable) || is_unsized(*earlier.variable) ||
          bytes_of(first, *earlier.variable) == bytes_of(declared, variable));
}

void check_attributes(Context& context, const Declaration& declared) {
  for (const Directive& attribute : declared.attributes) {
    if (attribute.name != "managed" && attribute.name != "unified") {
      context.report(attribute.span, "expected .managed or .unified");
    } else if (declared.space != Space::global) {
      context.report(attribute.span, "only a variable in .global can have an attribute");
    } else {
      context.require(attribute.span, "this attribute",
                      attribute.name == "managed" ? "40/30" : "80/90");
    }
  }
}

}  // namespace

bool is_unsized(const Variable& variable) {
  return !variable.dimensions.empty() &&
         (!variable.dimensions[0] || integer_value(*variable.dimensions[0]) == 0);
}

void check_declaration(Context& context, const Declaration& declared, Role role) {
  const Span span = declared.span;
  if (const char* fault = fault_of(context, declared, role)) context.report(span, fault);
  if (declared.space == Space::tex) context.require(span, ".tex", "-15");
  if (declared.bank) context.require(span, "a bank of constants", "-22");
  if (declared.type == Type::b128) context.require(span, ".b128", "83/70");
  if (declared.pointee) context.require(span, ".ptr", "22");
  if (declared.linkage == Linkage::weak) context.require(span, ".weak", "31");
  if (declared.linkage == Linkage::common) context.require(span, ".common", "50/20");
  check_attributes(context, declared);
  const bool is_scalar_register = declared.space == Space::reg && declared.vector_length == 1;
  for (const Variable& variable : declared.variables) {
    const Symbol symbol = {.declaration = &declared,
                           .variable = &variable,
                           .register_type = is_scalar_register ? bit_of(declared.type) : 0,
                           .is_parameter = role == Role::parameter,
                           .is_result = role == Role::result};
    const Symbol* earlier = variable.name == "_"
                                ? nullptr
                                : context.symbols.declare(variable.name, symbol, variable.range);
    if (earlier != nullptr && takes_room(context, role) &&
        !may_follow(*earlier, declared, variable)) {
      context.report(variable.span, fmt::format("'{}' is already declared", variable.name.view()));
    }
    check_variable(context, declared, variable, role);
  }
}

}  // namespace tessel::ptx
