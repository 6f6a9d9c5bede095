#include "stand_in/metal_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "stand_in/tokens.hpp"

namespace tessel::stand_in {
namespace {

using Kind = Finding::Kind;
using Words = std::set<std::string_view>;

constexpr unsigned slot_count = 31;
constexpr unsigned most_threads = 1024;

const Words slot_attributes{"buffer", "threadgroup"};
const Words position_attributes{"thread_position_in_grid",
                                "thread_position_in_threadgroup",
                                "threadgroup_position_in_grid",
                                "threadgroups_per_grid",
                                "threads_per_grid",
                                "threads_per_threadgroup"};
const Words count_attributes{"thread_index_in_threadgroup", "thread_index_in_simdgroup",
                             "simdgroup_index_in_threadgroup", "simdgroups_per_threadgroup",
                             "threads_per_simdgroup"};
const Words headers{"metal_stdlib",  "metal_math",      "metal_texture",          "metal_atomic",
                    "metal_compute", "metal_simdgroup", "metal_simdgroup_matrix", "metal_integer",
                    "metal_common",  "metal_matrix",    "metal_relational",       "metal_array"};
const Words pragmas{"fp math_mode ( safe )", "fp math_mode ( relaxed )", "fp math_mode ( fast )",
                    "fp contract ( off )",   "fp contract ( on )",       "fp contract ( fast )"};
const Words refused_words{"double", "goto", "vertex", "fragment", "register", "thread_local"};

struct Attribute {
  std::string_view name;
  std::optional<unsigned> number;
};

bool opens_attribute(Tokens tokens) {
  return tokens.size() > 1 && tokens[0] == "[" && tokens[1] == "[";
}

std::optional<unsigned> number_in(Tokens attribute) {
  if (attribute.size() != 4 || !attribute[2].is_number()) return std::nullopt;
  const std::string_view text = attribute[2].text;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const std::string_view suffix(end, text.data() + text.size());
  if (error != std::errc() || !(suffix.empty() || suffix == "u" || suffix == "U")) return {};
  return number;
}

class Reader {
 public:
  explicit Reader(std::string_view source) : tokens_(tokenize(source)), respelling_(source) {}

  MetalSource read() {
    for (Tokens rest = tokens_; !rest.empty(); rest = rest.subspan(1)) read_token(rest);
    if (!has_library_) report(Kind::compile, 1, "<metal_stdlib> is not included");
    std::erase_if(tokens_, [](const Token& token) { return token.is_directive(); });
    try {
      for (Tokens rest = tokens_; !rest.empty();) rest = read_declaration(rest);
    } catch (const Finding& finding) {
      result_.findings.push_back(finding);
    }
    result_.text = respelling_.text();
    return std::move(result_);
  }

 private:
  void report(Kind kind, int line, const std::string& message) {
    result_.findings.emplace_back(kind, line, message);
  }

  void read_token(Tokens rest) {
    const Token& token = rest[0];
    if (token.is_directive()) read_directive(token);
    if (refused_words.contains(token.text))
      report(Kind::compile, token.line, fmt::format("a Metal kernel cannot use `{}`", token.text));
    const bool long_literal =
        token.is_number() &&
        std::min(token.text.find("ll"), token.text.find("LL")) != token.text.npos;
    if (long_literal || (token == "long" && rest.size() > 1 && rest[1] == "long"))
      report(Kind::compile, token.line, "Metal has no `long long`");
  }

  void read_directive(const Token& token) {
    respelling_.drop_if_line_marker(token);
    const std::vector<Token> words = tokenize(token.text.substr(1));
    if (words.size() == 4 && words[0] == "include" && headers.contains(words[2].text)) {
      has_library_ |= words[2] == "metal_stdlib";
      respelling_.replace(token, "");
    }
    if (words.size() > 1 && words[0] == "pragma" && words[1] == "METAL" &&
        pragmas.contains(spelled(Tokens(words).subspan(2))))
      respelling_.replace(token, "");
  }

  /// Takes the attributes out of `tokens`, and gives what is left.
  std::vector<Token> take_attributes(Tokens tokens, std::vector<Attribute>& attributes) {
    std::vector<Token> rest;
    while (!tokens.empty()) {
      const Tokens next = opens_attribute(tokens) ? bracketed(tokens) : tokens.first(1);
      tokens = tokens.subspan(next.size());
      if (next.size() == 1) {
        rest.push_back(next[0]);
        continue;
      }
      for (const Tokens item : items_of(next.subspan(1, next.size() - 2)))
        attributes.push_back({item[0].text, number_in(item)});
      for (const Token& token : next) respelling_.replace(token, "");
    }
    return rest;
  }

  /// `head` is what comes before an `=` outside functions and classes.
  void check_variable(Tokens head) {
    const auto has = [&](std::string_view word) {
      return std::ranges::count(head, word, &Token::text) != 0;
    };
    if (head.empty() || !head[0].is_word() || has("constant") || has("using") || has("template") ||
        has("namespace") || has("operator"))
      return;
    report(Kind::compile, head.back().line, "a variable outside functions must be `constant`");
  }

  /// Reads up to the end of the next parameter list, body or statement, and gives what follows.
  Tokens read_declaration(Tokens tokens) {
    std::size_t length = 0;
    bool is_kernel = false;
    while (length < tokens.size() && tokens[length] != "(") {
      const Tokens next = tokens.subspan(length);
      if (next[0] == "=") check_variable(tokens.first(length));
      if (next[0] == "{" && tokens[0] != "namespace") return next.subspan(bracketed(next).size());
      if (next[0] == ";" || next[0] == "{" || next[0] == "}") return next.subspan(1);
      const Tokens part = opens_attribute(next) ? bracketed(next) : next.first(1);
      is_kernel |= std::ranges::any_of(part, [](const Token& token) { return token == "kernel"; });
      length += part.size();
    }
    if (length == tokens.size()) return {};
    const Tokens list = bracketed(tokens.subspan(length));
    if (is_kernel) read_kernel(tokens.first(length), list);
    return tokens.subspan(length + list.size());
  }

  void read_kernel(Tokens head, Tokens list) {
    std::vector<Attribute> attributes;
    take_attributes(head, attributes);
    MetalKernel kernel{std::string(head.back().text), {}, most_threads, head.back().line};
    for (const auto& [name, number] : attributes) {
      if (name == "kernel") {
        respelling_.replace({name, kernel.line}, " kernel ");
      } else if (name == "max_total_threads_per_threadgroup" && number > 0u &&
                 number <= most_threads) {
        kernel.max_threads = *number;
      } else {
        report(Kind::compile, kernel.line, fmt::format("unknown or wrong attribute `{}`", name));
      }
    }
    for (const Tokens parameter : items_of(list)) read_parameter(parameter, kernel);
    result_.kernels.push_back(std::move(kernel));
  }

  void read_parameter(Tokens tokens, MetalKernel& kernel) {
    const int line = tokens.front().line;
    std::vector<Attribute> attributes;
    std::vector<Token> type = take_attributes(tokens, attributes);
    if (attributes.size() != 1 || type.empty())
      return report(Kind::binding, line, "a kernel's parameter needs one attribute");
    const auto& [name, slot] = attributes[0];
    if (type.size() > 1 && type.back().is_word()) type.pop_back();
    // A qualifier of the parameter itself is no part of the argument's type.
    while (type.size() > 1 &&
           (type.back() == "const" || type.back().text.starts_with("__restrict")))
      type.pop_back();
    if (slot_attributes.contains(name)) {
      if (!slot || *slot >= slot_count)
        return report(Kind::binding, line, fmt::format("`{}` needs a slot from 0 to 30", name));
    } else if (position_attributes.contains(name) || count_attributes.contains(name)) {
      if (type.size() > 1 && type.front() == "const") type.erase(type.begin());
    } else {
      return report(Kind::compile, line, fmt::format("unknown attribute `{}`", name));
    }
    kernel.parameters.push_back({spelled(type), std::string(name), slot, line});
    check_last_parameter(kernel.parameters);
  }

  void check_last_parameter(std::span<const MetalParameter> parameters) {
    const MetalParameter& last = parameters.back();
    const auto axes = [](const MetalParameter& p) {
      return p.type.back() == 't' ? '1' : p.type.back();
    };
    for (const MetalParameter& other : parameters.first(parameters.size() - 1)) {
      if (other.attribute == last.attribute && other.slot == last.slot) {
        const std::string slot = last.slot ? fmt::format("({})", *last.slot) : "";
        return report(
            Kind::binding, last.line,
            fmt::format("[[{}{}]] is already taken on line {}", last.attribute, slot, other.line));
      }
      if (position_attributes.contains(other.attribute) &&
          position_attributes.contains(last.attribute) && axes(other) != axes(last))
        return report(Kind::compile, last.line,
                      fmt::format("{} and {} must have the same number of axes", other.attribute,
                                  last.attribute));
    }
  }

  std::vector<Token> tokens_;
  Respelling respelling_;
  MetalSource result_;
  bool has_library_ = false;
};

}  // namespace

MetalSource read_metal(std::string_view source) { return Reader(source).read(); }

}  // namespace tessel::stand_in
