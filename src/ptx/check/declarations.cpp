// Variables, their initialisers, and the headers of functions.
#include <algorithm>
#include <array>
#include <bit>
#include <set>

#include "ptx/check/context.hpp"
#include "ptx/constants.hpp"

namespace tessel::ptx {
namespace {

bool is_opaque(Type type) { return type >= Type::texref; }

class InitializerCheck {
 public:
  InitializerCheck(Context& context, const Declaration& declaration, const Variable& variable)
      : context_(context), type_(declaration.type) {
    for (const auto& dimension : variable.dimensions) {
      extents_.push_back(dimension ? integer_value(*dimension).value_or(0) : 0);
    }
    if (declaration.vector_length > 1) extents_.push_back(declaration.vector_length);
  }

  void check(const Expression& value, std::size_t level = 0) {
    const auto* vector = value.as<Vector>();
    if (is_opaque(type_) && vector != nullptr) return;
    if ((vector != nullptr) != (level < extents_.size())) {
      context_.report(value.span, vector != nullptr ? "expected one value, not a list in braces"
                                                    : "expected a list in braces");
    } else if (vector == nullptr) {
      check_scalar(value);
    } else if (extents_[level] != 0 && context_.length_of(value) > extents_[level]) {
      context_.report(value.span, fmt::format("there are {} values for {} elements",
                                              context_.length_of(value), extents_[level]));
    } else {
      for (const Expression& item : vector->items) check(item, level + 1);
    }
  }

 private:
  void check_scalar(const Expression& value) {
    const auto constant = evaluate(value);
    if (!constant) {
      check_address(value);
      return;
    }
    const ValueType::Class kind = value_type(type_).kind;
    if (type_ == Type::f16) return context_.report(value.span, "an .f16 cannot be initialised");
    const bool is_real = std::holds_alternative<Float>(*constant);
    if (kind != ValueType::Class::bits && is_real != (kind == ValueType::Class::real)) {
      context_.report(value.span, fmt::format("expected a .{} constant", to_string(type_)));
    }
  }

  void check_address(const Expression& value) {
    const auto* sum = value.as<Binary>();
    const auto* apply = value.as<Apply>();
    if (const auto* identifier = value.as<Identifier>()) {
      check_name(value.span, identifier->name);
    } else if (sum != nullptr && integer_value(sum->right) && !evaluate(sum->left)) {
      check_address(sum->left);
    } else if (apply != nullptr && integer_value(apply->function)) {
      context_.require(value.span, "a mask", "71");
      if (!integer_value(apply->argument)) check_address(apply->argument);
    } else if (apply != nullptr && to_string(apply->function) == "generic") {
      context_.require(value.span, "generic()", "31");
      check_address(apply->argument);
    } else {
      context_.report(value.span, "expected an address, or a constant that can be worked out");
    }
  }

  void check_name(Span span, std::string_view name) {
    const Symbol* symbol = context_.symbols.find(name);
    if (symbol == nullptr) {
      context_.report(span, fmt::format("'{}' is not declared", name));
    } else if (value_type(type_).kind == ValueType::Class::real) {
      context_.report(span, "an address is not a floating-point value");
    } else if (symbol->declaration != nullptr && symbol->declaration->space != Space::global &&
               symbol->declaration->space != Space::constant) {
      context_.report(span, "an initialiser can only name what is in .global or .const");
    }
  }

  Context& context_;
  Type type_;
  /// 0 for one that is not stated.
  std::vector<std::uint64_t> extents_;
};

/// What is wrong with a declaration apart from its names, or else null.
const char* fault_of(const Context& context, const Declaration& declared, Role role) {
  const Space space = declared.space;
  const bool is_global_scope = context.function == nullptr;
  const bool is_of_kernel = role == Role::parameter && context.function->is_entry;
  if (declared.alignment && !std::has_single_bit(*declared.alignment)) {
    return "an alignment must be a power of two";
  }
  if (declared.pointee && !std::has_single_bit(declared.pointee->alignment.value_or(1))) {
    return "an alignment must be a power of two";
  }
  if (space == Space::sreg) return "special registers cannot be declared";
  if (declared.type == Type::bf16 || declared.type == Type::bf16x2) {
    return "this type is only for instructions; declare a .b16 or a .b32";
  }
  if (declared.type == Type::pred && (space != Space::reg || declared.vector_length > 1)) {
    return "a predicate must be a scalar in .reg";
  }
  if (size_of(declared.type) * declared.vector_length > 16 || declared.vector_length > 4) {
    return "a vector has at most 4 elements and 128 bits";
  }
  if (declared.pointee && !is_of_kernel) return "only a kernel's parameter can have .ptr";
  if (is_opaque(declared.type) && space != Space::global && space != Space::param &&
      space != Space::tex) {
    return "a texture, sampler or surface must be in .global, or be a parameter";
  }
  if (declared.type == Type::samplerref && !context.has_independent_textures) {
    return "a .samplerref needs texmode_independent in .target";
  }
  if (role != Role::variable) {
    if (is_of_kernel && space != Space::param) return "a kernel's parameter must be in .param";
    if (space != Space::param && space != Space::reg)
      return "a parameter must be in .param or .reg";
    return nullptr;
  }
  if (!is_global_scope && declared.linkage != Linkage::none) {
    return "only what is declared outside functions can have a linkage";
  }
  if (declared.linkage == Linkage::common && space != Space::global) {
    return "a .common variable must be in .global";
  }
  const bool has_abi = context.dialect.version >= Version{3, 0};
  if (is_global_scope &&
      (space == Space::param || (has_abi && (space == Space::reg || space == Space::local)))) {
    return "a variable in this state space must be declared in a function";
  }
  return nullptr;
}

void check_variable(Context& context, const Declaration& declared, const Variable& variable,
                    Role role) {
  const bool is_external = declared.linkage == Linkage::external;
  for (const auto& dimension : variable.dimensions) {
    if (dimension && dimension->as<Integer>() == nullptr &&
        dimension->as<Identifier>() == nullptr) {
      context.report(dimension->span, "the size of an array must be a plain integer");
    } else if (dimension && !integer_value(*dimension)) {
      context.report(dimension->span, "the size of an array must be a constant");
    }
  }
  if (!variable.dimensions.empty() && declared.space == Space::reg) {
    context.report(variable.span, "an array cannot be in .reg");
  } else if (bytes_of(declared, variable) == 0 && !variable.initializer && !is_external &&
             (role == Role::variable || (context.function->is_entry && !variable.dimensions[0]))) {
    context.report(variable.span, "this array needs a size");
  }
  if (!variable.initializer) return;
  if (is_external || variable.range ||
      (declared.space != Space::global && declared.space != Space::constant)) {
    context.report(variable.span,
                   "only a variable defined in .global or .const has an initialiser");
  } else {
    InitializerCheck(context, declared, variable).check(*variable.initializer);
  }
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

struct HeaderRule {
  std::string_view name;
  bool is_for_entry;
  std::size_t most_operands;
  std::string_view requirement;
  std::string_view excludes = {};
};

constexpr auto header_rules = std::to_array<HeaderRule>({
    {"maxnreg", true, 1, ""},
    {"maxntid", true, 3, "", "reqntid"},
    {"reqntid", true, 3, "21"},
    {"minnctapersm", true, 1, "20"},
    {"maxnctapersm", true, 1, "-21"},
    {"reqnctapercluster", true, 3, "78/90"},
    {"explicitcluster", true, 0, "78/90"},
    {"maxclusterrank", true, 1, "78/90", "reqnctapercluster"},
    {"blocksareclusters", true, 0, "90/90"},
    {"noreturn", false, 0, "64/30"},
    {"abi_preserve", false, 1, "90/80"},
    {"abi_preserve_control", false, 1, "90/80"},
});

void check_header(Context& context, const Signature& signature, const Directive& directive,
                  const std::set<std::string_view>& present, bool is_entry) {
  const std::string name = fmt::format(".{}", directive.name.view());
  const auto* rule = std::ranges::find(header_rules, directive.name.view(), &HeaderRule::name);
  const auto report = [&](std::string_view what) {
    context.report(directive.span, fmt::format("{} {}", name, what));
  };
  if (rule == header_rules.end() || rule->is_for_entry != is_entry) {
    return report(is_entry ? "is not for a kernel" : "is not for a .func");
  }
  context.require(directive.span, name, rule->requirement);
  const std::size_t count = directive.operands.size();
  if (count > rule->most_operands || (count == 0 && rule->most_operands > 0) ||
      !std::ranges::all_of(directive.operands, [](const Expression& each) {
        return integer_value(each).has_value();
      })) {
    report(rule->most_operands == 0   ? "takes no operand"
           : rule->most_operands == 1 ? "takes one integer"
                                      : "takes one to three integers");
  }
  if (present.contains(rule->excludes)) {
    report(fmt::format("cannot stand with .{}", rule->excludes));
  }
  if (directive.name == "noreturn" && !signature.results.empty()) {
    report("is not for a function with a result");
  }
}

void check_parameter_space(Context& context, const Signature& signature) {
  constexpr std::uint64_t most = 32764;
  std::uint64_t bytes = 0;
  for (const Declaration& each : signature.parameters) {
    for (const Variable& variable : each.variables)
      bytes += std::min(bytes_of(each, variable), most + 1);
    if (bytes <= most) continue;
    return context.report(each.span,
                          fmt::format("a kernel's parameters may take only {} bytes", most));
  }
}

}  // namespace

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
    const bool is_redeclared = earlier != nullptr && earlier->declaration != nullptr &&
                               (earlier->declaration->linkage == Linkage::external ||
                                declared.linkage == Linkage::external);
    if (earlier != nullptr && !is_redeclared) {
      context.report(variable.span, fmt::format("'{}' is already declared", variable.name.view()));
    }
    check_variable(context, declared, variable, role);
  }
}

void check_signature(Context& context, const Signature& signature, bool is_entry) {
  for (const Declaration& each : signature.results) check_declaration(context, each, Role::result);
  for (const Declaration& each : signature.parameters) {
    check_declaration(context, each, Role::parameter);
  }
  if (is_entry) check_parameter_space(context, signature);
  std::set<std::string_view> present;
  for (const Directive& directive : signature.directives) present.insert(directive.name);
  for (const Directive& directive : signature.directives) {
    if (directive.name == "pragma") {
      check_pragma(context, directive);
    } else if (context.errors.size() < max_errors) {
      check_header(context, signature, directive, present, is_entry);
    }
  }
}

void check_pragma(Context& context, const Directive& pragma) {
  for (const Expression& operand : pragma.operands) {
    if (operand.as<String>() == nullptr) context.report(operand.span, "expected a string");
  }
}

}  // namespace tessel::ptx
