// The standard form of a module. Parsing it and printing again gives the same text.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include <tessel/ptx/syntax.hpp>
#include <tessel/ptx/walk.hpp>

#include "ptx/syntax/operators.hpp"

namespace tessel::ptx {
namespace {

int precedence_of(const Expression& expression) {
  if (const auto* binary = expression.as<Binary>()) {
    return binary_operators.at(static_cast<std::size_t>(binary->op)).precedence;
  }
  return expression.as<Conditional>() != nullptr ? conditional_precedence : unary_precedence;
}

class Printer {
 public:
  void put(const Module& module) {
    lines(module.statements);
    if (!text.empty()) text += '\n';
  }

  void put(const Statement& statement) {
    visit(statement, [this](const auto& node) { put(node); });
    if (statement.as<Declaration>() != nullptr) put(";");
  }

  void put(const Expression& expression) {
    visit(expression, [this](const auto& node) { put(node); });
  }

  std::string text;

 private:
  void put(std::string_view piece) { text += piece; }
  void put(const char* piece) { text += piece; }
  void put(const Name& name) { text += name.view(); }
  template <std::integral T>
  void put(T number) {
    text += fmt::format_int(number).c_str();
  }
  template <std::destructible... Pieces>
  void put_all(const Pieces&... pieces) {
    (put(pieces), ...);
  }
  template <std::copyable T>
  void list(const std::vector<T>& items, const char* open = "", const char* close = "") {
    put(open);
    for (const T& item : items) put_all(&item == items.data() ? "" : ", ", item);
    put(close);
  }

  /// Indentation stops growing, so that the text stays in proportion to the tree.
  void new_line(unsigned depth) {
    if (!text.empty()) text += '\n';
    text.append(std::size_t{2} * std::min(depth, 16U), ' ');
    is_in_comment_ = false;
  }

  void lines(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) {
      const auto* comment = statement.as<Comment>();
      if (comment != nullptr && comment->is_trailing && !is_in_comment_ && !text.empty()) {
        put("  ");
      } else {
        if (statement.follows_blank_line && &statement != statements.data()) text += '\n';
        new_line(statement.as<Label>() != nullptr && depth_ > 0 ? depth_ - 1 : depth_);
      }
      put(statement);
    }
  }

  void braced(const std::vector<Statement>& statements) {
    put("{");
    ++depth_;
    lines(statements);
    new_line(--depth_);
    put("}");
  }

  /// A tree that a program has made may need parentheses that it does not hold.
  void operand(const Expression& expression, int precedence) {
    const bool needs_parentheses = precedence_of(expression) < precedence;
    put_all(needs_parentheses ? "(" : "", expression, needs_parentheses ? ")" : "");
  }

  void put(const Identifier& node) { put(node.name); }
  void put(const String& node) { put_all("\"", node.text, "\""); }

  void put(const Integer& node) {
    switch (node.radix) {
      case 2: text += fmt::format("0b{:b}", node.bits); break;
      case 8: text += fmt::format("0{:o}", node.bits); break;
      case 16: text += fmt::format("0x{:X}", node.bits); break;
      default: put(node.bits);
    }
    if (node.is_unsigned && node.bits >> 63 == 0) put("U");
  }

  void put(const Float& node) {
    const auto value = std::bit_cast<double>(node.bits);
    if (node.form == Float::Form::hex_single) {
      text += fmt::format("0f{:08X}", node.bits);
    } else if (node.form == Float::Form::hex_double || !std::isfinite(value)) {
      text += fmt::format("0d{:016X}", node.bits);
    } else {
      const std::string shortest = fmt::format("{}", value);
      text += shortest;
      if (shortest.find_first_of(".e") == std::string::npos) put(".0");
    }
  }

  void put(const Unary& node) {
    put(to_string(node.op));
    operand(node.operand, unary_precedence);
  }

  void put(const Binary& node) {
    const auto& [spelling, precedence] = binary_operators.at(static_cast<std::size_t>(node.op));
    // As compilers write `[a+4]` and `%r1|%p1`.
    const char* gap =
        node.op == BinaryOperator::add || node.op == BinaryOperator::bit_or ? "" : " ";
    operand(node.left, precedence);
    put_all(gap, spelling, gap);
    operand(node.right, precedence + 1);
  }

  void put(const Conditional& node) {
    operand(node.condition, conditional_precedence + 1);
    put_all(" ? ", node.if_true, " : ", node.if_false);
  }

  void put(const Address& node) { list(node.parts, "[", node.is_unified ? "].unified" : "]"); }
  void put(const Element& node) { put_all(node.array, "[", node.index, "]"); }
  void put(const Vector& node) { list(node.items, "{", "}"); }
  void put(const List& node) { list(node.items, "(", ")"); }
  void put(const Apply& node) { put_all(node.function, "(", node.argument, ")"); }

  void put(const Instruction& node) {
    if (node.guard) put_all(node.guard->is_negated ? "@!" : "@", node.guard->predicate, " ");
    put(node.opcode);
    list(node.operands, node.operands.empty() ? "" : " ", ";");
  }

  void put(const Label& node) { put_all(node.name, ":"); }

  void put(const Comment& node) {
    const std::string_view whole = node.text;
    for (std::size_t i = 0; i < whole.size();) {
      // Carriage returns before a line feed belong to the line ending.
      const std::size_t end = std::min(whole.find_first_not_of('\r', i), whole.size() - 1);
      put(whole[end] == '\n' ? "\n" : whole.substr(i, end + 1 - i));
      i = end + 1;
    }
    is_in_comment_ = !whole.starts_with("/*");
  }

  void put(const Version& node) { put_all(".version ", node.major, ".", node.minor); }
  void put(const AddressSize& node) { put_all(".address_size ", node.bits); }
  void put(const Target& node) { list(node.names, ".target "); }
  void put(const SourcePoint& node) { put_all(node.file, " ", node.line, " ", node.column); }

  void put(const Location& node) {
    put_all(".loc ", node.point);
    if (node.function_name) put_all(", function_name ", *node.function_name);
    if (node.inlined_at) put_all(", inlined_at ", *node.inlined_at);
  }

  void put(const File& node) {
    put_all(".file ", node.index, " \"", std::string_view(node.path), "\"");
    for (const std::uint64_t detail : node.details) put_all(", ", detail);
  }

  void put(const Directive& node) {
    put_all(".", node.name);
    const bool is_statement = node.name == "pragma" || node.name == "alias";
    list(node.operands, node.operands.empty() ? "" : " ", is_statement ? ";" : "");
  }

  /// Unlike any other directive, an attribute has its operands in parentheses.
  void attributes(const std::vector<Directive>& nodes, const char* open, const char* close) {
    for (const Directive& node : nodes) {
      put_all(&node == nodes.data() ? open : ", ", ".", node.name);
      if (!node.operands.empty()) list(node.operands, "(", ")");
    }
    if (!nodes.empty()) put(close);
  }

  void put(Linkage linkage) {
    if (linkage != Linkage::none) put_all(".", to_string(linkage), " ");
  }

  void put(const Variable& node) {
    put(node.name);
    if (node.range) put_all("<", *node.range, ">");
    for (const auto& dimension : node.dimensions) {
      dimension ? put_all("[", *dimension, "]") : put("[]");
    }
    if (node.initializer) put_all(" = ", *node.initializer);
  }

  void put(const Declaration& node) {
    put_all(node.linkage, ".", to_string(node.space));
    if (node.bank) put_all("[", *node.bank, "]");
    attributes(node.attributes, " .attribute(", ")");
    if (node.alignment) put_all(" .align ", *node.alignment);
    if (node.vector_length > 1) put_all(" .v", unsigned{node.vector_length});
    put_all(" .", to_string(node.type));
    if (node.pointee) {
      put(" .ptr");
      if (node.pointee->space) put_all(" .", to_string(*node.pointee->space));
      if (node.pointee->alignment) put_all(" .align ", *node.pointee->alignment);
    }
    list(node.variables, " ");
  }

  void put(const CallPrototype& node) {
    put_all(node.name, ": .callprototype ");
    if (!node.signature.results.empty()) list(node.signature.results, "(", ") ");
    list(node.signature.parameters, "_ (", ")");
    for (const Directive& directive : node.signature.directives) put_all(" ", directive);
    put(";");
  }

  void put(const TargetList& node) {
    put(node.name);
    list(node.targets, node.is_for_calls ? ": .calltargets " : ": .branchtargets ", ";");
  }

  void put(const Block& node) { braced(node.statements); }

  void put(const Section& node) {
    put_all(".section ", node.name);
    new_line(depth_);
    braced(node.statements);
  }

  void put(const Function& node) {
    const auto& [results, parameters, directives] = node.signature;
    put_all(node.linkage, node.is_entry ? ".entry " : ".func ");
    attributes(node.attributes, ".attribute(", ") ");
    if (!results.empty()) list(results, "(", ") ");
    put_all(node.name, "(");
    for (const Declaration& parameter : parameters) {
      new_line(depth_ + 1);
      put_all(parameter, &parameter == &parameters.back() ? "" : ",");
    }
    if (!parameters.empty()) new_line(depth_);
    put(")");
    for (const Directive& directive : directives) {
      new_line(depth_);
      put(directive);
    }
    if (!node.body) return put(";");
    new_line(depth_);
    put(*node.body);
  }

  unsigned depth_ = 0;
  /// Whether the line ends in a comment that would swallow anything more.
  bool is_in_comment_ = false;
};

template <Node T>
std::string printed(const T& node) {
  Printer printer;
  printer.put(node);
  return std::move(printer.text);
}

}  // namespace

std::string to_string(const Module& module) { return printed(module); }
std::string to_string(const Statement& statement) { return printed(statement); }
std::string to_string(const Expression& expression) { return printed(expression); }

}  // namespace tessel::ptx
