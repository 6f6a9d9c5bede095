// Directives, declarations and the headers of functions.
#include <algorithm>
#include <charconv>

#include "ptx/syntax/operators.hpp"
#include "ptx/syntax/parser.hpp"

namespace tessel::ptx {
namespace {

using namespace std::string_view_literals;

constexpr std::array header_names = {
    ".maxntid"sv,        ".reqntid"sv,           ".minnctapersm"sv,    ".maxnctapersm"sv,
    ".maxnreg"sv,        ".noreturn"sv,          ".explicitcluster"sv, ".reqnctapercluster"sv,
    ".maxclusterrank"sv, ".blocksareclusters"sv, ".abi_preserve"sv,    ".abi_preserve_control"sv,
    ".pragma"sv};

template <class E>
concept Spelt = requires(E value) { to_string(value); };

/// The enumerator, up to `last`, that a token spells.
template <Spelt E>
std::optional<E> spelt_by(const Token& token, E last) {
  for (int i = 0; token.kind == TokenKind::dotted && i <= static_cast<int>(last); ++i) {
    if (to_string(static_cast<E>(i)) == token.text.substr(1)) return static_cast<E>(i);
  }
  return {};
}

}  // namespace

Statement Parser::directive_statement(std::vector<Statement>& list) {
  if (accept(".loc"sv)) return {{Box(location())}};
  if (accept(".file"sv)) return {{Box(file())}};
  if (accept(".version"sv)) return {{version()}};
  if (accept(".address_size"sv)) return {{AddressSize{small_integer()}}};
  if (accept(".target"sv)) {
    Target target;
    do {
      target.names.push_back(name("a target such as sm_90"));
    } while (accept(','));
    return {{Box(std::move(target))}};
  }
  if (accept(".section"sv)) {
    if (!at(TokenKind::dotted) && !at(TokenKind::word)) expected("the name of a section");
    Name section = joined(take());
    return {{Box(Section{std::move(section), braced(Place::section)})}};
  }
  if (at(".pragma") || at(".alias")) return {{Box(directive())}};

  const std::uint32_t begin = here();
  Linkage linkage = Linkage::none;
  const auto* named = std::ranges::find(linkages, token_.text.substr(1));
  if (named != linkages.end()) {
    linkage = static_cast<Linkage>(named - linkages.begin());
    take();
  }
  if (at(".entry") || at(".func")) return {{Box(function(linkage, list))}};
  Declaration declaration = declaration_head();
  declaration.linkage = linkage;
  do {
    declaration.variables.push_back(variable());
  } while (accept(','));
  expect(';');
  declaration.span = since(begin);
  return {{Box(std::move(declaration))}};
}

Directive Parser::directive() {
  const std::uint32_t begin = here();
  Directive parsed = {take().text.substr(1)};
  const bool is_statement = parsed.name == "pragma" || parsed.name == "alias";
  if (is_statement || at(TokenKind::number)) parsed.operands = expressions();
  if (is_statement) expect(';');
  parsed.span = since(begin);
  return parsed;
}

Directive Parser::data() {
  const std::uint32_t begin = here();
  if (!at(".b8") && !at(".b16") && !at(".b32") && !at(".b64")) expected(".b8, .b16, .b32 or .b64");
  Directive parsed = {take().text.substr(1)};
  names_sections_ = true;
  parsed.operands = expressions();
  names_sections_ = false;
  parsed.span = since(begin);
  return parsed;
}

Version Parser::version() {
  Version parsed;
  const char* last = std::to_address(token_.text.end());
  const auto [dot, error] =
      std::from_chars(std::to_address(token_.text.begin()), last, parsed.major);
  if (error != std::errc() || dot == last || *dot != '.' ||
      std::from_chars(dot + 1, last, parsed.minor) != std::from_chars_result{last, std::errc()}) {
    expected("a version such as 9.0");
  }
  take();
  return parsed;
}

SourcePoint Parser::source_point() { return {small_integer(), small_integer(), small_integer()}; }

Location Parser::location() {
  Location parsed = {source_point()};
  if (!accept(',')) return parsed;
  if (!accept("function_name"sv)) expected("'function_name'");
  names_sections_ = true;
  parsed.function_name = expression();
  names_sections_ = false;
  expect(',');
  if (!accept("inlined_at"sv)) expected("'inlined_at'");
  parsed.inlined_at = source_point();
  return parsed;
}

File Parser::file() {
  const std::uint32_t index = small_integer();
  if (!at(TokenKind::string)) expected("a path in quotes");
  const std::string_view quoted = take().text;
  File parsed = {index, std::string(quoted.substr(1, quoted.size() - 2))};
  while (parsed.details.size() < 2 && accept(',')) parsed.details.push_back(integer());
  return parsed;
}

Function Parser::function(Linkage linkage, std::vector<Statement>& list) {
  Function parsed = {.name = {}, .is_entry = take().text == ".entry", .linkage = linkage};
  if (at(".attribute")) parsed.attributes = attributes();
  if (!parsed.is_entry && at('(')) parsed.signature.results = parameters();
  parsed.span = lexer_.span_of(token_);
  parsed.name = name("the name of the function");
  if (at('(')) parsed.signature.parameters = parameters();
  parsed.signature.directives = header_directives();
  if (at('{')) {
    keep_comments(list, here(), true);
    parsed.body = Block{braced(Place::block)};
  } else if (!accept(';') && !at(TokenKind::dotted)) {
    expected("'{' or ';'");
  }
  return parsed;
}

std::vector<Declaration> Parser::parameters() {
  std::vector<Declaration> list;
  expect('(');
  if (accept(')')) return list;
  do {
    const std::uint32_t begin = here();
    list.push_back(declaration_head());
    list.back().variables.push_back(variable());
    list.back().span = since(begin);
  } while (accept(','));
  expect(')');
  return list;
}

std::vector<Directive> Parser::header_directives() {
  std::vector<Directive> list;
  while (std::ranges::count(header_names, token_.text) > 0) list.push_back(directive());
  return list;
}

std::vector<Directive> Parser::attributes() {
  std::vector<Directive> list;
  take();
  expect('(');
  do {
    const std::uint32_t begin = here();
    if (!at(TokenKind::dotted)) expected("an attribute such as .managed");
    list.push_back({take().text.substr(1)});
    if (accept('(')) list.back().operands = enclosed(')');
    list.back().span = since(begin);
  } while (accept(','));
  expect(')');
  return list;
}

Declaration Parser::declaration_head() {
  Declaration parsed;
  const auto qualifiers = [&] {
    while (at(".align") || at(".attribute")) {
      if (accept(".align"sv)) {
        parsed.alignment = small_integer();
      } else {
        std::ranges::move(attributes(), std::back_inserter(parsed.attributes));
      }
    }
  };
  qualifiers();
  const std::optional<Space> space = spelt_by(token_, Space::tex);
  if (!space) expected("a directive, or a state space such as .reg");
  take();
  parsed.space = *space;
  if (space == Space::constant && accept('[')) {
    parsed.bank = small_integer();
    expect(']');
  }
  qualifiers();
  if (at(".v2") || at(".v4") || at(".v8")) {
    parsed.vector_length = static_cast<std::uint8_t>(take().text[2] - '0');
  }
  const std::optional<Type> type = spelt_by(token_, Type::surfref);
  if (!type) expected("a type such as .b32");
  take();
  parsed.type = *type;
  if (space != Space::param) return parsed;
  if (accept(".ptr"sv)) {
    parsed.pointee = Pointee{spelt_by(token_, Space::tex)};
    if (parsed.pointee->space) take();
    if (accept(".align"sv)) parsed.pointee->alignment = small_integer();
  } else if (accept(".align"sv)) {
    parsed.alignment = small_integer();
  }
  return parsed;
}

Variable Parser::variable() {
  const std::uint32_t begin = here();
  Variable parsed = {name("a name")};
  if (accept('<')) {
    parsed.range = small_integer();
    expect('>');
  }
  while (!parsed.range && accept('[')) {
    parsed.dimensions.push_back(at(']') ? std::nullopt : std::optional(expression()));
    limit_nesting(static_cast<unsigned>(parsed.dimensions.size()));
    expect(']');
  }
  if (accept('=')) parsed.initializer = initializer();
  parsed.span = since(begin);
  return parsed;
}

}  // namespace tessel::ptx
