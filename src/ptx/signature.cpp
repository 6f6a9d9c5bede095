#include "ptx/signature.hpp"

#include <algorithm>
#include <cstring>

#include "ptx/constants.hpp"
#include "ptx/emulator/floats.hpp"
#include "support/failure.hpp"

namespace tessel::ptx {
namespace {

using Kind = Argument::Kind;

std::string description_of(const Declaration& parameter) {
  const Variable& variable = parameter.variables.at(0);
  return fmt::format("{}, a .{}{}", variable.name.view(), to_string(parameter.type),
                     variable.dimensions.empty()
                         ? ""
                         : fmt::format(" array of {} bytes", bytes_of(parameter, variable)));
}

std::string description_of(const Argument& argument) {
  if (argument.kind() == Kind::address) return "a buffer";
  const char* what = argument.kind() == Kind::floating ? "a float"
                     : argument.kind() == Kind::bytes  ? "a value"
                                                       : "an integer";
  return fmt::format("{} of {} bytes", what, argument.bytes().size());
}

/// The bits of a number for a parameter of one element, unless it does not fit. Compilers declare
/// signed parameters as unsigned, so either reading of the bits will do.
std::optional<std::uint64_t> converted(const Argument& argument, Type type) {
  const auto size = static_cast<unsigned>(argument.bytes().size());
  std::uint64_t bits = 0;
  std::memcpy(&bits, argument.bytes().data(), size);
  const bool is_negative = argument.kind() == Kind::signed_integer && bits >> (8 * size - 1) != 0;
  if (is_negative) bits |= ~std::uint64_t{0} << (8 * size - 1);
  using emulator::Format;
  const Format format = emulator::format_of(type);
  constexpr auto nearest = emulator::Rounding::nearest;
  if (argument.kind() == Kind::floating) {
    const Format own = size == 8 ? Format::f64 : size == 4 ? Format::f32 : Format::f16;
    if (size == size_of(type) && (format == own || type <= Type::b64)) return bits;
    if (format == Format::none) return std::nullopt;
    return encode(format, decode(own, bits), nearest);
  }
  if (format != Format::none)
    return encode(format, is_negative, is_negative ? 0 - bits : bits, 0, nearest);
  if (size_of(type) > sizeof bits) return std::nullopt;
  const unsigned sign = 8 * size_of(type) - 1;
  return (is_negative ? ~bits >> sign : bits >> sign >> 1) == 0 ? std::optional(bits)
                                                                : std::nullopt;
}

bool put(std::byte* place, const Declaration& parameter, const Argument& argument) {
  const Variable& variable = parameter.variables.at(0);
  const std::uint64_t size = bytes_of(parameter, variable);
  const bool is_scalar = variable.dimensions.empty() && parameter.vector_length == 1;
  if (is_scalar && argument.kind() < Kind::bytes) {
    const std::optional<std::uint64_t> bits = converted(argument, parameter.type);
    if (bits) std::memcpy(place, &*bits, size);
    return bits.has_value();
  }
  if (argument.bytes().size() != size ||
      (argument.kind() == Kind::address && parameter.type == Type::f64))
    return false;
  std::ranges::copy(argument.bytes(), place);
  return true;
}

}  // namespace

const Function& find_kernel(const Module& module, std::string_view name) {
  const Function* found = module.find_function(name);
  if (found != nullptr && found->is_entry && found->body) return *found;
  std::string names;
  for (const Function* function : module.functions()) {
    if (function->is_entry && function->body)
      names.append(names.empty() ? "" : ", ").append(function->name);
  }
  fail<ArgumentError>({}, "the module has no kernel named \"{}\"; it has {}", name,
                      names.empty() ? "none" : names);
}

std::vector<std::uint32_t> parameter_offsets(const Function& kernel) {
  std::vector<std::uint32_t> offsets;
  std::uint64_t end = 0;
  for (const ByteRange& range : lay_out_parameters(kernel.signature)) {
    offsets.push_back(static_cast<std::uint32_t>(range.start));
    end = range.end;
  }
  if (end > max_parameter_bytes) {
    fail<ArgumentError>({}, "the parameters of {} exceed the {} bytes that a launch passes",
                        kernel.name.view(), grouped(max_parameter_bytes));
  }
  offsets.push_back(static_cast<std::uint32_t>(end));
  return offsets;
}

std::vector<std::byte> pack_arguments(const Function& kernel, std::span<const Argument> arguments,
                                      SourceLocation where) {
  const std::vector<Declaration>& parameters = kernel.signature.parameters;
  if (arguments.size() != parameters.size()) {
    fail<ArgumentError>(where, "{} takes {} arguments, not {}", kernel.name.view(),
                        parameters.size(), arguments.size());
  }
  const std::vector<std::uint32_t> offsets = parameter_offsets(kernel);
  std::vector<std::byte> bytes(offsets.back());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (put(bytes.data() + offsets[i], parameters[i], arguments[i])) continue;
    fail<ArgumentError>(where, "argument {} of {} is {}, which does not fit {}", i + 1,
                        kernel.name.view(), description_of(arguments[i]),
                        description_of(parameters[i]));
  }
  return bytes;
}

std::optional<Dim3> stated_extents(const Function& kernel, std::string_view name) {
  for (const Directive& directive : kernel.signature.directives) {
    if (directive.name != name) continue;
    std::array<std::uint32_t, 3> stated = {1, 1, 1};
    for (std::size_t i = 0; i < std::min(directive.operands.size(), stated.size()); ++i) {
      const std::uint64_t value = std::get<Integer>(evaluate(directive.operands[i]).value()).bits;
      // No launch has more along an axis, and three of these multiply with no overflow.
      stated[i] = static_cast<std::uint32_t>(std::min<std::uint64_t>(value, 1 << 20));
    }
    return Dim3{stated[0], stated[1], stated[2]};
  }
  return std::nullopt;
}

void check_block(const Function& kernel, Dim3 block, SourceLocation where) {
  for (const std::string_view name : {"reqntid", "maxntid"}) {
    const std::optional<Dim3> stated = stated_extents(kernel, name);
    if (!stated || (name == "reqntid" ? block == *stated : volume(block) <= volume(*stated)))
      continue;
    fail<ArgumentError>(where, "a block of {} x {} x {} breaks the .{} {}, {}, {} of {}", block.x,
                        block.y, block.z, name, stated->x, stated->y, stated->z,
                        kernel.name.view());
  }
}

}  // namespace tessel::ptx
