// A recursive-descent parser. An error abandons its statement, and parsing resumes at the next.
#pragma once

#include <functional>
#include <map>

#include <tessel/ptx/syntax.hpp>

#include "ptx/syntax/lexer.hpp"

namespace tessel::ptx {

/// For each list in braces that has lost items, by where it begins: how many.
using Omissions = std::map<std::uint32_t, std::size_t>;

class Parser {
 public:
  explicit Parser(const std::string& text) : lexer_(text) { lexer_.read(token_, 1); }

  /// Is given each top-level statement as soon as it has been read, to use and to trim. With one,
  /// sections are left empty, and long runs of constants in initialisers are cut short.
  using Observer = std::function<void(Statement&)>;

  std::vector<Statement> module(const Observer& observer = {}) {
    is_transient_ = observer != nullptr;
    return statements(Place::module, observer);
  }

  /// Empties a block, and keeps the memory of its lists for later ones.
  void recycle(Block& block);

  std::vector<Diagnostic> errors;
  Omissions omissions;

 private:
  enum class Place : std::uint8_t { module, block, section };

  /// The spare room of a list this long is never touched, and a copy would double the peak.
  static constexpr std::size_t long_list = 16384;

  /// Thrown once the error has been recorded.
  struct Abandoned {};

  /// One level of recursion, while it lives.
  class Level {
   public:
    explicit Level(Parser& parser) : parser_(parser) { parser.limit_nesting(++parser.depth_); }
    Level(const Level&) = delete;
    ~Level() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  // Tokens and errors: statements.cpp.
  void advance() {
    previous_end_ = lexer_.span_of(token_).end;
    lexer_.read(token_);
  }
  Token take() {
    const Token taken = {token_.kind, token_.line_breaks, {token_.text.data(), token_.text.size()}};
    advance();
    return taken;
  }
  bool at(char symbol) const { return token_.text.size() == 1 && token_.text[0] == symbol; }
  bool at(std::string_view text) const { return token_.text == text; }
  bool at(TokenKind kind) const { return token_.kind == kind; }
  template <std::regular T>
  bool accept(T wanted) {
    if (!at(wanted)) return false;
    advance();
    return true;
  }
  void expect(char symbol) {
    if (!accept(symbol)) expected(std::string{'\'', symbol, '\''});
  }
  std::uint32_t here() const { return lexer_.span_of(token_).begin; }
  Span since(std::uint32_t begin) const { return {begin, previous_end_}; }
  void report(Span span, std::string message);
  [[noreturn]] void fail(Span span, std::string message);
  [[noreturn]] void expected(std::string_view what);
  void limit_nesting(unsigned levels);
  void recover(std::uint32_t begin, Place place);

  // Statements: statements.cpp.
  std::vector<Statement> statements(Place place, const Observer& observer = {});
  std::vector<Statement> braced(Place place);
  void keep_comments(std::vector<Statement>& list, std::uint32_t before, bool are_inside);
  void add_statement(Place place, std::vector<Statement>& list);
  Statement labelled(const Token& label);
  Instruction& add_instruction(const Token& opcode, std::vector<Statement>& list);
  Name joined(const Token& word);
  Name name(std::string_view what);

  // Directives and declarations: directives.cpp.
  Statement directive_statement(std::vector<Statement>& list);
  Directive directive();
  Directive data();
  Version version();
  Location location();
  SourcePoint source_point();
  File file();
  Function function(Linkage linkage, std::vector<Statement>& list);
  std::vector<Declaration> parameters();
  std::vector<Directive> header_directives();
  std::vector<Directive> attributes();
  Declaration declaration_head();
  Variable variable();

  // Expressions: expressions.cpp.
  Expression expression(int precedence = 0);
  Expression initializer();
  Expression unary();
  Expression parenthesized(std::uint32_t begin);
  Expression primary();
  void number(Expression& parsed);
  std::uint64_t integer();
  std::uint32_t small_integer();
  std::vector<Expression> expressions();
  void add_expressions(std::vector<Expression>& list);
  std::vector<Expression> enclosed(char close);
  template <Node T>
  Expression branch(T node, std::uint32_t begin, unsigned tallest_child);

  Lexer lexer_;
  Token token_;
  std::uint32_t previous_end_ = 0;
  bool has_given_up_ = false;
  /// There is an observer, so it does not pay to fit lists to their size.
  bool is_transient_ = false;
  /// Where a name may begin with a dot, and none is continued by a selector.
  bool names_sections_ = false;
  unsigned depth_ = 0;
  /// Of the tree, or the tallest of the list, that was parsed last.
  unsigned height_ = 0;
  std::vector<std::vector<Expression>> spare_lists_;
  std::vector<Statement> spare_statements_;
};

}  // namespace tessel::ptx
