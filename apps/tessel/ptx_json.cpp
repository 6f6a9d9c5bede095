#include "ptx_json.hpp"

#include <tessel/ptx/syntax.hpp>
#include <tessel/ptx/walk.hpp>

namespace commands {
namespace {

using namespace tessel::ptx;

template <class T>
concept Spelt = std::is_enum_v<T> && requires(T value) { to_string(value); };

class Converter {
 public:
  explicit Converter(const Source& source) : source_(source) {}

  Json of(const Statement& node) const {
    Json json = visit(node, [this](const auto& held) { return of(held); });
    json["span"] = of(node.span);
    return json;
  }

 private:
  Json of(const Expression& node) const {
    Json json = visit(node, [this](const auto& held) { return of(held); });
    // JSON has no infinities, and many readers no 64-bit integers.
    if (node.as<Integer>() != nullptr || node.as<Float>() != nullptr)
      json["text"] = to_string(node);
    json["span"] = of(node.span);
    return json;
  }

  Json of(Span span) const {
    const auto [line, column] = source_.position(span.begin);
    return {{"line", line}, {"column", column}, {"begin", span.begin}, {"end", span.end}};
  }

  Json of(const Name& name) const { return name.view(); }
  Json of(std::uint32_t number) const { return number; }
  template <Spelt T>
  Json of(T value) const {
    return to_string(value).empty() ? Json() : Json(to_string(value));
  }
  template <std::copyable T>
  Json of(const std::optional<T>& node) const {
    return node ? of(*node) : Json();
  }
  template <Node T>
  Json of(const std::vector<T>& nodes) const {
    Json list = Json::array();
    for (const T& node : nodes) list.push_back(of(node));
    return list;
  }

  /// Unlike a braced list, this moves its values, so that a deep tree is not copied at each level.
  template <std::destructible... Fields>
  Json object(const char* kind, const Fields&... fields) const {
    Json json = Json::object();
    json.get_ref<Json::object_t&>().reserve(sizeof...(fields) / 2 + 3);
    json["kind"] = kind;
    add(json, fields...);
    return json;
  }
  void add(Json& /*json*/) const {}
  template <std::destructible T, std::destructible... Fields>
  void add(Json& json, const char* key, const T& value, const Fields&... rest) const {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string_view>) {
      json[key] = value;
    } else {
      json[key] = of(value);
    }
    add(json, rest...);
  }

  Json of(const Identifier& n) const { return object("identifier", "name", n.name); }
  Json of(const Integer& n) const {
    return object("integer", "value", n.bits, "unsigned", n.is_unsigned);
  }
  Json of(const Float& n) const {
    return object("float", "bits", n.bits, "width", n.form == Float::Form::hex_single ? 32 : 64);
  }
  Json of(const String& n) const { return object("string", "text", n.text); }
  Json of(const Unary& n) const { return object("unary", "operator", n.op, "operand", n.operand); }
  Json of(const Binary& n) const {
    return object("binary", "operator", n.op, "left", n.left, "right", n.right);
  }
  Json of(const Conditional& n) const {
    return object("conditional", "condition", n.condition, "if_true", n.if_true, "if_false",
                  n.if_false);
  }
  Json of(const Address& n) const {
    return object("address", "parts", n.parts, "unified", n.is_unified);
  }
  Json of(const Element& n) const { return object("element", "array", n.array, "index", n.index); }
  Json of(const Vector& n) const { return object("vector", "items", n.items); }
  Json of(const List& n) const { return object("list", "items", n.items); }
  Json of(const Apply& n) const {
    return object("apply", "function", n.function, "argument", n.argument);
  }

  Json of(const Box<Guard>& n) const {
    return n ? object("guard", "predicate", n->predicate, "negated", n->is_negated) : Json();
  }
  Json of(const Instruction& n) const {
    const std::vector<std::string_view> modifiers = n.modifiers();
    return object("instruction", "opcode", n.opcode, "mnemonic", n.mnemonic(), "modifiers",
                  std::vector<Name>(modifiers.begin(), modifiers.end()), "guard", n.guard,
                  "operands", n.operands);
  }
  Json of(const Label& n) const { return object("label", "name", n.name); }
  Json of(const Comment& n) const {
    return object("comment", "text", n.text, "trailing", n.is_trailing);
  }
  Json of(const Version& n) const { return object("version", "major", n.major, "minor", n.minor); }
  Json of(const AddressSize& n) const { return object("address_size", "bits", n.bits); }
  Json of(const Target& n) const { return object("target", "names", n.names); }
  Json of(const Directive& n) const {
    return object("directive", "name", n.name, "operands", n.operands);
  }
  Json of(const Variable& n) const {
    return object("variable", "name", n.name, "range", n.range, "dimensions", n.dimensions,
                  "initializer", n.initializer, "span", n.span);
  }
  Json of(const Pointee& n) const {
    return object("pointee", "space", n.space, "alignment", n.alignment);
  }
  Json of(const Declaration& n) const {
    return object("declaration", "linkage", n.linkage, "space", n.space, "bank", n.bank,
                  "attributes", n.attributes, "alignment", n.alignment, "vector_length",
                  n.vector_length, "type", n.type, "pointee", n.pointee, "variables", n.variables,
                  "span", n.span);
  }
  Json of(const Signature& n) const {
    return object("signature", "results", n.results, "parameters", n.parameters, "directives",
                  n.directives);
  }
  Json of(const CallPrototype& n) const {
    return object("call_prototype", "name", n.name, "signature", n.signature);
  }
  Json of(const TargetList& n) const {
    return object(n.is_for_calls ? "call_targets" : "branch_targets", "name", n.name, "targets",
                  n.targets);
  }
  Json of(const SourcePoint& n) const {
    return {{"file", n.file}, {"line", n.line}, {"column", n.column}};
  }
  Json of(const Location& n) const {
    return object("location", "point", n.point, "function_name", n.function_name, "inlined_at",
                  n.inlined_at);
  }
  Json of(const File& n) const {
    return {{"kind", "file"}, {"index", n.index}, {"path", n.path}, {"details", n.details}};
  }
  Json of(const Block& n) const { return object("block", "statements", n.statements); }
  Json of(const Section& n) const {
    return object("section", "name", n.name, "statements", n.statements);
  }
  Json of(const Function& n) const {
    return object(n.is_entry ? "entry" : "function", "name", n.name, "linkage", n.linkage,
                  "attributes", n.attributes, "signature", n.signature, "body", n.body);
  }

  const Source& source_;
};

}  // namespace

std::string to_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void write_json(std::ostream& out, const Module& module) {
  const Converter converter(*module.source);
  out << R"({"format":1,"statements":[)";
  for (const Statement& statement : module.statements) {
    out << (&statement == module.statements.data() ? "\n" : ",\n")
        << to_text(converter.of(statement));
  }
  out << "\n]}\n";
}

}  // namespace commands
