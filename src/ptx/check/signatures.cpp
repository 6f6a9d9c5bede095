// The headers of functions.
#include <algorithm>
#include <array>
#include <set>

#include "ptx/check/context.hpp"
#include "ptx/constants.hpp"

namespace tessel::ptx {
namespace {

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
  const bool has_zero = std::ranges::any_of(
      directive.operands, [](const Expression& each) { return integer_value(each) == 0; });
  if (has_zero && is_entry && !name.ends_with("cluster") && name != ".maxclusterrank")
    report("cannot be 0");
  if (is_entry && !context.function->body) report("is not for a prototype");
  if (name == ".blocksareclusters" &&
      !(present.contains("reqntid") && present.contains("reqnctapercluster"))) {
    report("needs .reqntid and .reqnctapercluster");
  }
  if (present.contains(rule->excludes)) {
    report(fmt::format("cannot stand with .{}", rule->excludes));
  }
  if (directive.name == "noreturn" && !signature.results.empty()) {
    report("is not for a function with a result");
  }
}

void check_parameter_space(Context& context, const Signature& signature) {
  const std::vector<ByteRange> ranges = lay_out_parameters(signature);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i].end <= max_parameter_bytes) continue;
    return context.report(
        signature.parameters[i].span,
        fmt::format("a kernel's parameters may take only {} bytes", max_parameter_bytes));
  }
}

}  // namespace

void check_signature(Context& context, const Signature& signature, bool is_entry) {
  for (const Declaration& each : signature.results) check_declaration(context, each, Role::result);
  for (const Declaration& each : signature.parameters) {
    check_declaration(context, each, Role::parameter);
    if (!is_entry && &each != &signature.parameters.back() &&
        std::ranges::any_of(each.variables, is_unsized)) {
      context.report(each.span, "only the last parameter can be an array with no size");
    }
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
