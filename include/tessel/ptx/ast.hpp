// The syntax tree of PTX. Every node is a plain value, which a program may copy, edit and print.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include <tessel/ptx/source.hpp>
#include <tessel/ptx/storage.hpp>

namespace tessel::ptx {

/// Holds one of several kinds of node.
template <Node... Kinds>
struct OneOf {
  /// The node, if it is a `T`; else null.
  template <Node T>
  const T* as() const {
    if constexpr ((std::same_as<T, Kinds> || ...)) {
      return std::get_if<T>(&node);
    } else {
      const auto* box = std::get_if<Box<T>>(&node);
      return box != nullptr ? box->get() : nullptr;
    }
  }
  template <Node T>
  T* as() {
    return const_cast<T*>(std::as_const(*this).template as<T>());
  }

  std::variant<Kinds...> node;
  Span span = {};
};

struct Expression;

/// A register, variable, label, function or section, or the sink `_`. Any selector is part of it:
/// `%tid.x`, `%r1.b0`.
struct Identifier {
  Name name;
};

struct Integer {
  std::uint64_t bits = 0;
  /// By a `U` suffix, or by not fitting 63 bits.
  bool is_unsigned = false;
  /// As it was written: 2, 8, 10 or 16.
  std::uint8_t radix = 10;
};

struct Float {
  enum class Form : std::uint8_t { decimal, hex_single, hex_double };

  /// Those of a `float` for `0f…`, and else of a `double`.
  std::uint64_t bits = 0;
  Form form = Form::decimal;
};

/// A quoted string, as it was written between its quotes.
struct String {
  Name text;
};

struct Unary;
struct Binary;
struct Conditional;
struct Address;
struct Element;
struct Vector;
struct List;
struct Apply;

/// An operand, an initialiser or a constant expression.
struct Expression
    : OneOf<Identifier, Integer, Float, String, Box<Unary>, Box<Binary>, Box<Conditional>,
            Box<Address>, Box<Element>, Box<Vector>, Box<List>, Box<Apply>> {};

enum class UnaryOperator : std::uint8_t { plus, minus, logical_not, bit_not, to_s64, to_u64 };

struct Unary {
  UnaryOperator op;
  Expression operand;
};

/// `bit_or` also joins two destinations, as in `%r1|%p1`; `assign` sets a field of a sampler.
enum class BinaryOperator : std::uint8_t {
  multiply,
  divide,
  remainder,
  add,
  subtract,
  shift_left,
  shift_right,
  less,
  greater,
  less_equal,
  greater_equal,
  equal,
  not_equal,
  bit_and,
  bit_xor,
  bit_or,
  logical_and,
  logical_or,
  assign
};

struct Binary {
  BinaryOperator op;
  Expression left;
  Expression right;
};

struct Conditional {
  Expression condition;
  Expression if_true;
  Expression if_false;
};

/// `[a + 4]`, or with more parts `[texture, sampler, {x, y}]`.
struct Address {
  std::vector<Expression> parts;
  /// `[a].unified`.
  bool is_unified = false;
};

/// `array[index]`.
struct Element {
  Name array;
  Expression index;
};

/// `{a, b}`: a vector operand, or the initialiser of an array.
struct Vector {
  std::vector<Expression> items;
};

/// `(a, b)`: the arguments or results of a call. With one item, it may be mere parentheses.
struct List {
  std::vector<Expression> items;
};

/// `generic(x)`, or a mask such as `0xFF00(x)`.
struct Apply {
  Expression function;
  Expression argument;
};

/// `@p` or `@!p`.
struct Guard {
  Name predicate;
  bool is_negated = false;
  Span span = {};
};

struct Instruction {
  /// With all its modifiers: "ld.global.v2.f32".
  Name opcode;
  std::vector<Expression> operands = {};
  Box<Guard> guard = {};

  /// "ld".
  std::string_view mnemonic() const;
  /// "global", "v2" and "f32". They refer to `opcode`.
  std::vector<std::string_view> modifiers() const;
  bool has(std::string_view modifier) const;
};

struct Label {
  Name name;
};

enum class Space : std::uint8_t { reg, sreg, constant, global, local, param, shared, tex };
enum class Linkage : std::uint8_t { none, external, visible, weak, common };

/// The types that can be declared.
enum class Type : std::uint8_t {
  b8,
  b16,
  b32,
  b64,
  b128,
  u8,
  u16,
  u32,
  u64,
  s8,
  s16,
  s32,
  s64,
  f16,
  f16x2,
  bf16,
  bf16x2,
  f32,
  f64,
  pred,
  texref,
  samplerref,
  surfref
};

/// As PTX spells them, with no dot.
std::string_view to_string(Space space);
std::string_view to_string(Type type);
/// Empty for none.
std::string_view to_string(Linkage linkage);
std::string_view to_string(UnaryOperator op);
std::string_view to_string(BinaryOperator op);
/// In bytes. A predicate has 1, and an opaque type 8.
unsigned size_of(Type type);

/// A directive that is only a name and operands: `.maxntid 256, 1, 1`, `.noreturn`, `.pragma "…"`,
/// `.alias a, b`, `.unified(1, 2)`, or a line of data in a section.
struct Directive {
  /// With no dot.
  Name name;
  std::vector<Expression> operands = {};
  Span span = {};
};

/// One name of a declaration.
struct Variable {
  Name name;
  /// For `%r<99>`, which declares `%r0` to `%r98`.
  std::optional<std::uint32_t> range = {};
  /// The extent of each dimension; none for `[]`.
  std::vector<std::optional<Expression>> dimensions = {};
  std::optional<Expression> initializer = {};
  Span span = {};
};

/// `.ptr.global.align 16` on a kernel's parameter.
struct Pointee {
  std::optional<Space> space = {};
  std::optional<std::uint32_t> alignment = {};
};

/// Of variables, or of one parameter.
struct Declaration {
  Space space = Space::reg;
  Type type = Type::b32;
  std::vector<Variable> variables = {};
  Linkage linkage = Linkage::none;
  /// 2 for `.v2`.
  std::uint8_t vector_length = 1;
  std::optional<std::uint32_t> alignment = {};
  std::optional<Pointee> pointee = {};
  /// The bank of an old `.const[2]`.
  std::optional<std::uint32_t> bank = {};
  /// What `.attribute(…)` holds.
  std::vector<Directive> attributes = {};
  Span span = {};
};

/// What a function and a call prototype share.
struct Signature {
  std::vector<Declaration> results = {};
  std::vector<Declaration> parameters = {};
  /// Those that follow the parameters, such as `.noreturn` and `.maxntid`.
  std::vector<Directive> directives = {};
};

/// `name: .callprototype (…) _ (…);`
struct CallPrototype {
  Name name;
  Signature signature;
};

/// `name: .branchtargets …;` or `name: .calltargets …;`
struct TargetList {
  Name name;
  bool is_for_calls = false;
  /// Only a name, and perhaps a range, in each.
  std::vector<Variable> targets = {};
};

struct SourcePoint {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// `.loc`.
struct Location {
  SourcePoint point;
  /// Both or neither.
  std::optional<Expression> function_name = {};
  std::optional<SourcePoint> inlined_at = {};
};

/// `.file`.
struct File {
  std::uint32_t index = 0;
  /// As it was written between its quotes.
  std::string path;
  /// A timestamp and a size, or neither.
  std::vector<std::uint64_t> details = {};
};

/// `.version`.
struct Version {
  std::uint32_t major = 0;
  std::uint32_t minor = 0;

  auto operator<=>(const Version&) const = default;
};

/// `.target sm_90a, debug`.
struct Target {
  std::vector<Name> names;
};

/// `.address_size`.
struct AddressSize {
  std::uint32_t bits = 64;
};

/// One that stood within a statement is kept before it.
struct Comment {
  /// With its `//`, or its `/*` and `*/`. A `#line` or `@@DWARF` line is kept as one too.
  Name text;
  /// Whether it stands on the line where the statement before it ends.
  bool is_trailing = false;
};

struct Statement;

/// `{ … }`: a function's body, or a scope within one.
struct Block {
  std::vector<Statement> statements;

  /// Its own declarations, apart from its other statements.
  std::vector<const Declaration*> declarations() const;
};

/// `.section .debug_info { … }`, which holds labels and directives of data.
struct Section {
  Name name;
  std::vector<Statement> statements;
};

struct Function;

/// An item of a module, a block or a section.
struct Statement
    : OneOf<Instruction, Label, Comment, Version, AddressSize, Box<Target>, Box<Declaration>,
            Box<Directive>, Box<Location>, Box<File>, Box<CallPrototype>, Box<TargetList>,
            Box<Block>, Box<Section>, Box<Function>> {
  bool follows_blank_line = false;
};

/// `.entry` or `.func`.
struct Function {
  Name name;
  bool is_entry = false;
  Linkage linkage = Linkage::none;
  std::vector<Directive> attributes = {};
  Signature signature = {};
  /// None for a prototype.
  std::optional<Block> body = {};
  /// That of its name.
  Span span = {};
};

struct Module {
  std::vector<Statement> statements;
  /// What the spans refer to. Null if a program has made the module.
  std::shared_ptr<const Source> source = {};

  /// Its `.version`, `.target` and `.address_size`; null for one that it lacks.
  const Version* version() const;
  const Target* target() const;
  const AddressSize* address_size() const;
  /// Prototypes too.
  std::vector<const Function*> functions() const;
  /// The definition of that name, or else its prototype, or else null.
  const Function* find_function(std::string_view name) const;
};

}  // namespace tessel::ptx
