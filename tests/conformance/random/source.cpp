// Prints a random program as the body of a kernel.
#include <fmt/format.h>

#include <map>

#include "conformance/random/program.hpp"

namespace tessel::test::fuzz {
namespace {

std::string host_type(std::optional<Type> type) {
  static const std::map<Type, const char*> floats = {
      {Type::f16, "Half"}, {Type::bf16, "BFloat16"}, {Type::f32, "float"}, {Type::f64, "double"}};
  if (!type) return "Record";
  return floats.contains(*type) ? floats.at(*type) : std::string(type_name(*type));
}

std::string variable(u64 number) {
  const char* builtins[] = {"thread", "global", "block", "x", "y", "small", "near_wrap"};
  return number < builtin_count ? builtins[number] : fmt::format("v{}", number);
}

std::string literal(const Expression& e) {
  const std::string text =
      with_type(e.type, [&]<class T>(T) { return fmt::format("{}", +from_bits<T>(e.value)); });
  if (e.type == Type::i32) return text;
  return e.type == Type::u32 ? text + 'u' : fmt::format("{}({})", host_type(e.type), text);
}

/// An operator, or the name of a function.
std::string_view spelling(Op op) {
  // clang-format off
  constexpr std::string_view spellings[] = {
      "select", "cond", "fma", "", "", "permute", "concatenate", "compress", "dot4", "reduce_sum",
      "reduce_min", "reduce_max", "count", "first_set", "sqrt", "floor", "ceil", "trunc", "rint",
      "round", "-", "abs", "~", "popcount", "countl_zero", "countr_zero", "bit_reverse", "+", "-",
      "*", "/", "min", "max", "%", "&", "|", "^", "<<", ">>", "rotl", "add_sat", "sub_sat", "<",
      "<=", "==", "!=", "&&", "||", "exchange", "compare_exchange", "shuffle", "shuffle_xor",
      "shuffle_up", "shuffle_down", "broadcast", "ballot", "any", "all"};
  // clang-format on
  static_assert(std::ssize(spellings) ==
                static_cast<int>(Op::all) - static_cast<int>(Op::select) + 1);
  return spellings[static_cast<int>(op) - static_cast<int>(Op::select)];
}

std::string_view atomic_name(Op op) {
  static const std::map<Op, const char*> names = {{Op::add, "add"},
                                                  {Op::subtract, "sub"},
                                                  {Op::bit_and, "and"},
                                                  {Op::bit_or, "or"},
                                                  {Op::bit_xor, "xor"}};
  return names.contains(op) ? names.at(op) : spelling(op);
}

class Printer {
 public:
  explicit Printer(const Program& program) : program_(program) {}

  std::string lines(const Body& body, const std::string& indent) const {
    std::string text;
    for (const Statement& s : body) text += indent + line(s, indent) + '\n';
    return text;
  }

 private:
  std::string list(std::span<const Expression> items) const {
    std::string all;
    for (const Expression& item : items) all += (all.empty() ? "" : ", ") + text(item);
    return all;
  }

  std::string place(const Expression& e) const {
    const Memory& memory = program_.memories[e.value];
    std::string name = fmt::format("m{}", e.value);
    const std::string operands = list(e.operands);
    switch (e.op) {
      case Op::run: return fmt::format("load<{}>({}, {})", e.lanes, name, operands);
      case Op::tail: return fmt::format("load_tail<{}>({}, {})", e.lanes, name, operands);
      case Op::gather: return fmt::format("gather({}, {})", name, operands);
      case Op::get_or: return fmt::format("{}.get_or({})", name, operands);
      case Op::view:
        if (e.type != memory.type)
          name = fmt::format("bit_cast_view<{}>({})", host_type(e.type), name);
        return fmt::format("strided<{}, {}>({}, {})", e.lanes, e.variant, name, operands);
      default: break;
    }
    if (memory.type || memory.space != Space::local) name += '[' + text(e.operands[0]) + ']';
    if (e.op != Op::field) return name;
    const Field& field = fields[e.variant];
    return name + '.' + field.name + (field.count > 1 ? '[' + text(e.operands[1]) + ']' : "");
  }

  std::string text(const Expression& e) const {
    if (e.op == Op::constant) return literal(e);
    if (e.op == Op::variable) return variable(e.value);
    if (e.op <= Op::get_or) return place(e);
    const std::string type = host_type(e.type);
    const std::string operands = list(e.operands);
    if (e.op == Op::cast) return fmt::format("cast<{}>({})", type, operands);
    if (e.op == Op::splat) return fmt::format("Simd<{}, {}>({})", type, e.lanes, operands);
    if (e.op == Op::iota)
      return fmt::format("Simd<u32, {}>::iota({}, {})", e.lanes, operands, e.variant);
    const std::string_view name = spelling(e.op);
    const bool is_infix = e.operands.size() == 2 && name.size() <= 2;
    const std::string result =
        is_infix ? fmt::format("({} {} {})", text(e.operands[0]), name, text(e.operands[1]))
                 : fmt::format("{}({})", name, operands);
    const bool is_promoted = is_integer(e.type) && e.op >= Op::reduce_sum &&
                             (detail::byte_size(e.type) < 4 || name.find("count") != name.npos);
    return is_promoted ? fmt::format("cast<{}>({})", type, result) : result;
  }

  std::string update(const Statement& s) const {
    const Expression& to = s.operands[0];
    std::string value = text(s.operands[1]);
    const bool is_call = to.op >= Op::run && to.op <= Op::gather;
    if (s.op == Op::compare_exchange) value = text(s.operands[2]) + ", " + value;
    if (!is_call && s.op == Op::constant) return fmt::format("{} = {};", text(to), value);
    const std::string name = s.op != Op::constant  ? fmt::format("atomic_{}", atomic_name(s.op))
                             : to.op == Op::gather ? "scatter"
                             : to.op == Op::tail   ? "store_tail"
                                                   : "store";
    if (!is_call) return fmt::format("{}({}, {});", name, text(to), value);
    return fmt::format("{}(m{}, {}, {}{});", name, to.value, text(to.operands[0]), value,
                       to.operands.size() > 1 ? ", " + text(to.operands[1]) : "");
  }

  std::string across_warp(const Statement& s) const {
    const std::string operands = list(s.operands);
    if (s.op >= Op::broadcast) return fmt::format("warp_{}({})", spelling(s.op), operands);
    if (s.op >= Op::shuffle)
      return fmt::format("warp_{}({}, {})", spelling(s.op), operands, s.width);
    const char* sweeps[] = {"", "inclusive_", "exclusive_"};
    return fmt::format("cast<{}>(warp_{}{}({}, {}))", host_type(s.operands[0].type),
                       sweeps[static_cast<int>(s.sweep)],
                       s.op == Op::add        ? "sum"
                       : s.op == Op::multiply ? "product"
                                              : spelling(s.op),
                       operands, s.width);
  }

  std::string line(const Statement& s, const std::string& indent) const {
    const auto braced = [&](const Body& body) {
      return " {\n" + lines(body, indent + "  ") + indent + '}';
    };
    const std::string name = variable(s.target);
    const std::string operands = list(s.operands);
    const auto type = [&] { return "Val<" + host_type(s.operands[0].type) + '>'; };
    switch (s.action) {
      case Action::declare: return fmt::format("{} {} = {};", type(), name, operands);
      case Action::store:
      case Action::atomic: return update(s);
      case Action::fetch: return name + " = " + update(s);
      case Action::warp: return fmt::format("{} = {};", name, across_warp(s));
      case Action::exchange:
        return fmt::format("{} barrier(); {} = {}; barrier();", update(s), name,
                           text(s.operands[2]));
      case Action::branch:
        return "If (" + operands + ')' + braced(s.body) +
               (s.otherwise.empty() ? "" : " else" + braced(s.otherwise));
      case Action::for_loop: return "For (" + name + ", " + operands + ')' + braced(s.body);
      case Action::unroll: return "Unroll (" + name + ", 0, " + operands + ')' + braced(s.body);
      case Action::while_loop: return "While (" + operands + ')' + braced(s.body);
      case Action::returning: {
        Body body = s.body;
        body.push_back({Action::return_value, 0, s.operands});
        return name + " = Returning<" + type() + ">([&]" + braced(body) + ");";
      }
      case Action::return_value: return "Return(" + operands + ");";
      case Action::break_loop: return "Break();";
      case Action::continue_loop: return "Continue();";
      default: return "Exit();";
    }
  }

  const Program& program_;
};

}  // namespace

std::string to_source(const Program& program) {
  std::string text = fmt::format(
      "// {} blocks of {}; the arguments are small = {} and near_wrap = {}\n", program.blocks,
      fmt::join(program.shape, " x "), program.small, program.near_wrap);
  const std::vector<bool> used = program.used_memories();
  for (std::size_t number = 0; number < used.size(); ++number) {
    const Memory& memory = program.memories[number];
    const char* forms[] = {"// Slice<{0}> m{1}, of {2}\n", "// Slice<{0}> m{1}, of {2}\n",
                           "Shared<{0}> m{1}({2});  // zeroed\n", "Array<{0}> m{1}({2});\n",
                           memory.type ? "Simd<{0}, {2}> m{1};\n" : "Val<{0}> m{1};\n"};
    if (used[number]) {
      text += fmt::format(fmt::runtime(forms[static_cast<int>(memory.space)]),
                          host_type(memory.type), number, memory.size);
    }
  }
  return text + Printer(program).lines(program.body, "");
}

}  // namespace tessel::test::fuzz
