// The initial value of a variable against its type and its shape.
#include <bit>

#include "ptx/check/context.hpp"
#include "ptx/constants.hpp"

namespace tessel::ptx {
namespace {

class InitializerCheck {
 public:
  InitializerCheck(Context& context, const Declaration& declaration, const Variable& variable)
      : context_(context), type_(declaration.type), dimensions_(variable.dimensions.size()) {
    for (const auto& dimension : variable.dimensions) {
      extents_.push_back(dimension ? integer_value(*dimension).value_or(0) : 0);
    }
    if (declaration.vector_length > 1) extents_.push_back(declaration.vector_length);
  }

  void check(const Expression& value, std::size_t level = 0) {
    const auto* vector = value.as<Vector>();
    // NVIDIA's assembler does not look into the braces of a pair of halves.
    if (type_ == Type::f16x2 && vector != nullptr && level >= extents_.size()) return;
    if (is_opaque(type_) && vector != nullptr) return check_fields(*vector);
    if ((vector != nullptr) != (level < extents_.size())) {
      context_.report(value.span, vector != nullptr ? "expected one value, not a list in braces"
                                                    : "expected a list in braces");
    } else if (vector == nullptr) {
      check_scalar(value);
    } else if (extents_[level] != 0 && context_.length_of(value) > extents_[level]) {
      context_.report(value.span, fmt::format("there are {} values for {} elements",
                                              context_.length_of(value), extents_[level]));
    } else if (vector->items.size() < (level >= dimensions_   ? extents_[level]
                                       : extents_[level] == 0 ? 1
                                                              : 0)) {
      context_.report(value.span, "there are too few values");
    } else {
      for (const Expression& item : vector->items) check(item, level + 1);
    }
  }

 private:
  void check_fields(const Vector& fields) {
    for (const Expression& item : fields.items) {
      const auto* field = item.as<Binary>();
      if (const auto* inner = item.as<Vector>()) {
        check_fields(*inner);
      } else if (field == nullptr || field->op != BinaryOperator::assign) {
        context_.report(item.span, "expected a field, such as filter_mode = linear");
      }
    }
  }

  void check_scalar(const Expression& value) {
    const auto constant = evaluate(value);
    if (!constant) {
      check_address(value);
      return;
    }
    const ValueType::Class kind = value_type(type_).kind;
    if (type_ == Type::f16) return context_.report(value.span, "an .f16 cannot be initialised");
    if (type_ == Type::f16x2) return context_.report(value.span, "expected a list in braces");
    const bool is_real = std::holds_alternative<Float>(*constant);
    if (kind != ValueType::Class::bits && is_real != (kind == ValueType::Class::real)) {
      context_.report(value.span, fmt::format("expected a .{} constant", to_string(type_)));
    }
  }

  void check_address(const Expression& value, bool is_masked = false) {
    const auto* sum = value.as<Binary>();
    const auto* apply = value.as<Apply>();
    if (const auto* identifier = value.as<Identifier>()) {
      check_name(value.span, identifier->name, is_masked);
    } else if (sum != nullptr && integer_value(sum->right) && !evaluate(sum->left)) {
      check_address(sum->left, is_masked);
    } else if (apply != nullptr && integer_value(apply->function)) {
      context_.require(value.span, "a mask", "71");
      const std::uint64_t mask = integer_value(apply->function).value_or(0);
      if (mask != std::uint64_t{0xff} << (std::countr_zero(mask) & 56))
        context_.report(value.span, "a mask must select one byte");
      if (!integer_value(apply->argument)) check_address(apply->argument, true);
    } else if (apply != nullptr && to_string(apply->function) == "generic") {
      context_.require(value.span, "generic()", "31");
      const Symbol* symbol = context_.symbols.find(to_string(apply->argument));
      if (symbol != nullptr && symbol->function != nullptr)
        context_.report(value.span, "generic() is not for a function");
      check_address(apply->argument, is_masked);
    } else {
      context_.report(value.span, "expected an address, or a constant that can be worked out");
    }
  }

  void check_name(Span span, std::string_view name, bool is_masked) {
    const Symbol* symbol = context_.symbols.find(name);
    if (symbol == nullptr) {
      context_.report(span, fmt::format("'{}' is not declared", name));
    } else if (type_ != Type::u32 && type_ != Type::u64 && (type_ != Type::u8 || !is_masked)) {
      context_.report(span, "an address needs a .u32 or a .u64, or a mask in a .u8");
    } else if (symbol->declaration != nullptr && symbol->declaration->space != Space::global &&
               symbol->declaration->space != Space::constant) {
      context_.report(span, "an initialiser can only name what is in .global or .const");
    }
  }

  Context& context_;
  Type type_;
  /// 0 for one that is not stated.
  std::vector<std::uint64_t> extents_;
  /// Any further extent is that of a vector.
  std::size_t dimensions_;
};

}  // namespace

void check_initializer(Context& context, const Declaration& declared, const Variable& variable,
                       const Expression& value) {
  InitializerCheck(context, declared, variable).check(value);
}

}  // namespace tessel::ptx
