// Prints a random program as the body of a kernel.
#include <sstream>

#include "random_program.hpp"

namespace tessel::test::fuzz {
namespace {

std::string host_type(Type type) {
  if (detail::is_float(type)) return type == Type::f32 ? "float" : "double";
  return std::string(type_name(type));
}

std::string variable(u64 number) {
  const char* builtins[] = {"thread", "global", "block", "x", "y", "small", "near_wrap"};
  return number < builtin_count ? builtins[number] : 'v' + std::to_string(number);
}

std::string literal(const Expression& e) {
  std::ostringstream text;
  text.precision(e.type == Type::f32 ? 9 : 17);
  with_type(e.type, [&]<class T>(T) { text << +from_bits<T>(e.value); });
  if (e.type == Type::i32) return text.str();
  return e.type == Type::u32 ? text.str() + 'u' : host_type(e.type) + '(' + text.str() + ')';
}

std::string spelling(Op op) {
  // clang-format off
  const char* spellings[] = {
      "", "", "", "get_or", "cast", "select", "cond",
      "+", "-", "*", "/", "min", "max", "%", "&", "|", "^", "<<",
      ">>", "<", "<=", "==", "!=", "&&", "||"};
  // clang-format on
  return spellings[static_cast<int>(op)];
}

std::string source(const Expression& e);

std::string list(const std::vector<Expression>& items) {
  std::string text;
  for (const Expression& item : items) text += (text.empty() ? "" : ", ") + source(item);
  return text;
}

std::string element(u64 memory, const Expression& index) {
  return 'm' + std::to_string(memory) + '[' + source(index) + ']';
}

std::string source(const Expression& e) {
  const std::string cast = "cast<" + host_type(e.type) + '>';
  switch (e.op) {
    case Op::constant: return literal(e);
    case Op::variable: return variable(e.value);
    case Op::load: return element(e.value, e.operands[0]);
    case Op::get_or: return 'm' + std::to_string(e.value) + ".get_or(" + list(e.operands) + ')';
    case Op::cast: return cast + '(' + list(e.operands) + ')';
    case Op::select:
    case Op::cond:
    case Op::min:
    case Op::max: return spelling(e.op) + '(' + list(e.operands) + ')';
    default:
      return (e.type == Type::i8 || e.type == Type::u16 ? cast : "") + '(' + source(e.operands[0]) +
             ' ' + spelling(e.op) + ' ' + source(e.operands[1]) + ')';
  }
}

std::string source(const Program& program, const std::vector<Statement>& body,
                   const std::string& indent);

std::string atomic_name(Op op) {
  if (op == Op::min || op == Op::max) return "atomic_" + spelling(op);
  return op == Op::add ? "atomic_add" : op == Op::bit_or ? "atomic_or" : "atomic_xor";
}

std::string source(const Program& program, const Statement& s, const std::string& indent) {
  const auto braced = [&](const std::vector<Statement>& body) {
    return " {\n" + source(program, body, indent + "  ") + indent + '}';
  };
  const std::string name = variable(s.target);
  const std::string operands = list(s.operands);
  const auto type = [&] { return "Val<" + host_type(s.operands[0].type) + '>'; };
  switch (s.action) {
    case Action::declare: return type() + ' ' + name + " = " + operands + ';';
    case Action::assign: return name + " = " + operands + ';';
    case Action::store:
      return element(s.target, s.operands[0]) + " = " + source(s.operands[1]) + ';';
    case Action::atomic:
      return atomic_name(program.memories[s.target].update) + '(' +
             element(s.target, s.operands[0]) + ", " + source(s.operands[1]) + ");";
    case Action::branch:
      return "If (" + operands + ')' + braced(s.body) +
             (s.otherwise.empty() ? "" : " else" + braced(s.otherwise));
    case Action::for_loop: return "For (" + name + ", " + operands + ')' + braced(s.body);
    case Action::unroll: return "Unroll (" + name + ", 0, " + operands + ')' + braced(s.body);
    case Action::while_loop: return "While (" + operands + ')' + braced(s.body);
    case Action::returning: {
      std::vector<Statement> body = s.body;
      body.push_back({Action::return_value, 0, s.operands});
      return name + " = Returning<" + type() + ">([&]" + braced(body) + ");";
    }
    case Action::return_value: return "Return(" + operands + ");";
    case Action::break_loop: return "Break();";
    case Action::continue_loop: return "Continue();";
    case Action::exit: return "Exit();";
    default: return "barrier();";
  }
}

std::string source(const Program& program, const std::vector<Statement>& body,
                   const std::string& indent) {
  std::string text;
  for (const Statement& s : body) text += indent + source(program, s, indent) + '\n';
  return text;
}

}  // namespace

std::string to_source(const Program& program) {
  std::ostringstream text;
  text << "// " << program.blocks << " blocks of " << program.shape[0] << " x " << program.shape[1]
       << " x " << program.shape[2] << "; the arguments are small = " << program.small
       << " and near_wrap = " << program.near_wrap << '\n';
  for (u32 number = 0; const Memory& memory : program.memories) {
    const char* containers[] = {"// Slice", "// Slice", "Shared", "Array"};
    text << containers[static_cast<int>(memory.space)] << '<' << host_type(memory.type) << "> m"
         << number++ << '(' << memory.size << ");\n";
  }
  return text.str() + source(program, program.body, "");
}

}  // namespace tessel::test::fuzz
