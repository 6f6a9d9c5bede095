#include <tessel/lang/debug.hpp>

#include <fmt/format.h>

#include "lang/values.hpp"

namespace tessel::detail {
namespace {

using namespace lang;

/// Adds the values' bits to `words`, and gives the number of the site that shows them.
std::uint32_t describe(Tracer& tracer, const Format& format, std::initializer_list<Operand> values,
                       ir::Values& words) {
  Site site{format.where, std::string(format.text), {}, false};
  for (const Operand& value : values) {
    site.kinds.push_back(value.kind);
    words.push_back(to_word(tracer, read(tracer, value, value.kind), value.kind));
  }
  try {
    site.text(std::vector<std::uint64_t>(values.size()));
  } catch (const fmt::format_error& error) {
    tracer.refuse("the format \"{}\" does not fit its {} values: {}", format.text, values.size(),
                  error.what());
  }
  return tracer.add_site(std::move(site));
}

}  // namespace

void print(const Format& format, std::initializer_list<Operand> values) {
  Tracer& tracer = Tracer::at(format.where);
  ir::Values words;
  const std::uint32_t site = describe(tracer, format, values, words);
  for (Node*& word : words) {
    if (word->type != ir::i64) word = tracer.emit(Op::zext, ir::i64, {word});
  }
  tracer.emit(Op::print, ir::none, words, site);
}

void check(const Operand& condition, const Format& format, std::initializer_list<Operand> values) {
  Tracer& tracer = Tracer::at(format.where);
  ir::Values operands = {read(tracer, condition, Kind::boolean)};
  const std::uint32_t site = describe(tracer, format, values, operands);
  tracer.emit(Op::check, ir::none, operands, site);
}

}  // namespace tessel::detail
