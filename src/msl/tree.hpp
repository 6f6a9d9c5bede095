// A shader as a tree, with every name resolved. Tokens lie in one array, so pointers to them
// compare as places in the text do.
#pragma once

#include <algorithm>
#include <concepts>
#include <deque>
#include <initializer_list>
#include <map>
#include <memory_resource>
#include <optional>
#include <unordered_map>

#include "msl/lexer.hpp"

namespace tessel::msl {

struct Node;
struct Symbol;

enum class Space : std::uint8_t { thread, threadgroup, device };

struct Type {
  /// Without `metal::`, and through any alias.
  std::string_view name;
  /// The struct or template parameter. Null for what Metal declares.
  const Symbol* symbol = nullptr;
  /// Of the template: nodes of the kind `type`, and expressions.
  std::vector<const Node*> arguments;
  /// These three describe what is left when pointers are followed. `constant` is `device` here.
  Space space = Space::thread;
  bool is_const = false;
  bool is_volatile = false;
  bool is_static = false;
  unsigned pointers = 0;
  bool is_reference = false;
  /// Declared with brackets.
  bool is_c_array = false;

  /// A value, which no pointer, reference or brackets lead to.
  bool is_plain() const { return pointers == 0 && !is_reference && !is_c_array; }
};

/// The size and alignment of a type, in bytes.
struct Layout {
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
};

/// An integer that means the same in 32 bits as in 64.
struct Constant {
  std::int64_t value = 0;
  bool is_unsigned = false;
};

/// What each has for children is in brackets. An absent child of a loop or a branch is `empty`.
enum class Kind : std::uint8_t {
  literal,
  name,         ///< [template arguments]
  type,         ///< []
  group,        ///< [what is in parentheses]
  braces,       ///< [elements]
  prefix,       ///< [operand]
  postfix,      ///< [operand]
  binary,       ///< [left, right]; also the comma
  assignment,   ///< [target, value]; also compound
  conditional,  ///< [condition, then, else]
  call,         ///< [callee, arguments...]
  subscript,    ///< [object, index]
  member,       ///< [object]; the text is `.` or `->`, and the last token is the field
  cast,         ///< [arguments]; any spelling, and constructors
  empty,
  expression,   ///< [expression], as a statement
  declaration,  ///< [variables]
  variable,     ///< [initializer], if it has one
  block,        ///< [statements]
  branch,       ///< [condition, then, else]
  loop,         ///< [start, condition, increment, body]; the text is `for`, `while` or `do`
  selection,    ///< [value, body]; a `switch`
  label,        ///< [value], unless it is `default`
  jump,         ///< [value], if it returns one; the text is `break`, `continue` or `return`
};

struct Node {
  Kind kind = Kind::empty;
  /// The levels from here down. The parser bounds it, so the tree may be walked by recursion.
  unsigned height = 1;
  /// The operator, keyword, name or literal.
  std::string_view text;
  const Token* first = nullptr;
  const Token* last = nullptr;
  const Node* parent = nullptr;
  std::span<const Node* const> children;
  /// Of a variable, or of a name unless Metal declares it.
  const Symbol* symbol = nullptr;
  /// Of a type or a cast. For a `return`, that of the function.
  const Type* type = nullptr;
  std::optional<Constant> constant;

  const Node& operator[](std::size_t index) const { return *children[index]; }
  bool is(Kind which, std::string_view spelling) const { return kind == which && text == spelling; }
  bool contains(const Node& other) const { return first <= other.first && other.last <= last; }
};

struct Function {
  const Symbol* symbol = nullptr;
  const Token* name = nullptr;
  bool is_kernel = false;
  bool is_template = false;
  std::vector<const Symbol*> parameters;
  /// The parenthesis after the parameters.
  const Token* close = nullptr;
  const Node* body = nullptr;
};

struct Symbol {
  enum class Role : std::uint8_t { variable, function, type };

  Role role = Role::variable;
  const Token* name = nullptr;
  /// Of a variable, or what the name of a type stands for.
  Type type;
  /// Of a variable or a parameter.
  const Node* declaration = nullptr;
  /// The names that refer to it, in the order of the text.
  std::vector<const Node*> mentions;

  /// The definitions of a function, and for each position whether any of them takes a reference.
  std::vector<const Function*> overloads;
  std::vector<bool> takes_reference;

  /// Of a struct. The layout is absent if it is not known.
  std::map<std::string_view, Type> fields;
  std::optional<Layout> layout;

  /// Of a variable, or null.
  const Node* initializer() const {
    return declaration != nullptr && !declaration->children.empty() ? declaration->children[0]
                                                                    : nullptr;
  }
};

/// Owns the tree. It points into the tokens, which must outlive it.
struct Shader {
  /// Holds the nodes and their lists of children, in the order of the text. Scattered over the
  /// heap, those of a long shader would miss the cache at each step of a walk.
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::deque<Node> nodes{&arena};
  std::pmr::deque<Type> types{&arena};
  std::pmr::deque<Symbol> symbols{&arena};
  /// In the order of the text, so that callees come before their callers.
  std::deque<Function> functions;
};

/// Declines the shader, naming the place of a token or a node.
[[noreturn]] void refuse(const Token& where, const std::string& reason);
[[noreturn]] void refuse(const Node& where, const std::string& reason);

/// What is inside any parentheses.
const Node& bare(const Node& node);
/// The outermost parentheses around a node, or the node.
const Node& wrapped(const Node& node);
/// The parent beyond any parentheses. A root, such as the extent in a type, has an `empty` one.
const Node& user_of(const Node& node);
/// The variable that an expression is, parentheses aside, or null.
const Symbol* variable_of(const Node& node);
/// The nearest ancestor of a kind, or null.
const Node* enclosing(const Node& node, Kind kind);
/// The statement that evaluates an expression or declares a variable whenever it runs, or null.
/// For the increment of a `for`, that is the increment itself.
const Node* statement_of(const Node& node);
/// Which argument of its parent, a call, a node is.
std::size_t argument_position(const Node& argument);
/// Tokens as one line of source.
std::string spell(const Token* first, const Token* last);
/// The start of an expression, in quotes, for a message.
std::string quote(const Node& node);

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

/// Visits a node and all below it, in the order of the text.
template <std::invocable<const Node&> Visit>
void for_each_node(const Node& node, const Visit& visit) {
  visit(node);
  for (const Node* child : node.children) for_each_node(*child, visit);
}

}  // namespace tessel::msl
