#include "ptx/forms/rows.hpp"

#include <fmt/format.h>

#include <charconv>
#include <deque>
#include <map>
#include <string>

#include "ptx/forms/table.hpp"

namespace tessel::ptx::table {
namespace {

constexpr std::size_t none = std::string_view::npos;

/// Replaces each choice such as `m64n{8}k16` with all that it stands for.
void expand_shapes(std::string& line) {
  for (std::size_t open = line.find('{'); open != none; open = line.find('{', open)) {
    const std::size_t begin = line.rfind('m', open);
    const std::size_t close = line.find('}', open);
    const std::size_t end = std::min(line.find_first_of(" |>", close), line.size());
    const std::string_view text = line;
    const unsigned step = read_count(text.substr(open + 1));
    std::string shapes;
    for (unsigned n = step; n <= 256; n += step) {
      shapes += fmt::format("|{0}{1}{2}={1}", text.substr(begin, open - begin), n,
                            text.substr(close + 1, end - close - 1));
    }
    line.replace(begin, end - begin, shapes, 1);
  }
}

class Table {
 public:
  Table() {
    for (const auto text : {arithmetic, conversion, memory, synchronization, matrix, texture}) {
      std::string row;
      for (const std::string_view line : split(text, '\n')) {
        if (line.starts_with(' ')) {
          row += line.substr(row.ends_with('|') ? 2 : 1);
        } else if (!line.starts_with('#')) {
          add(row);
          row = line;
        }
      }
      add(row);
    }
  }

  std::map<std::string_view, std::vector<Row>> rows;

 private:
  std::string expand(std::string_view text) const {
    std::string line;
    for (std::size_t at = text.find('$'); at != none; at = text.find('$')) {
      const std::size_t end = std::min(
          text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_", at + 1), text.size());
      line += text.substr(0, at);
      line += macros_.at(std::string(text.substr(at, end - at)));
      text.remove_prefix(end);
    }
    line += text;
    expand_shapes(line);
    return line;
  }

  void add(std::string_view text) {
    if (text.empty()) return;
    if (const std::size_t equals = text.find(" = "); equals != none) {
      macros_[std::string(text.substr(0, equals))] = expand(text.substr(equals + 3));
      return;
    }
    std::string_view pattern = lines_.emplace_back(expand(text));
    std::string_view operands = cut(pattern, ';');
    const std::string_view rules = cut(operands, ';');
    Row row = {{}, {}, split(operands, ' '), split(rules, ' ')};
    for (std::string_view word : split(cut(pattern, ' '), ' ')) {
      Slot& slot = row.slots.emplace_back(Slot{{}, word.ends_with('?')});
      cut(word, '?');
      for (const auto choice : split(word, '|')) slot.choices.push_back(read_choice(choice));
    }
    for (const std::string_view name : split(pattern, '|')) {
      row.name = name;
      rows[name.substr(0, name.find('.'))].push_back(row);
    }
  }

  /// One may be defined again, for the rows that follow.
  std::map<std::string, std::string> macros_;
  std::deque<std::string> lines_;
};

}  // namespace

std::span<const Row> rows_of(std::string_view mnemonic) {
  static const Table table;
  const auto found = table.rows.find(mnemonic);
  if (found == table.rows.end()) return {};
  return found->second;
}

Words split(std::string_view text, char separator) {
  Words parts;
  while (!text.empty()) {
    const std::string_view rest = cut(text, separator);
    if (!text.empty()) parts.push_back(text);
    text = rest;
  }
  return parts;
}

std::string_view cut(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == none) return {};
  const std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

Choice read_choice(std::string_view text) {
  const std::string_view requirement = cut(text, '@');
  const unsigned factor = read_count(cut(text, '='));
  const unsigned geometry = read_count(cut(text, '#'));
  return {text, requirement, factor, geometry};
}

unsigned read_count(std::string_view text) {
  unsigned count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return count;
}

}  // namespace tessel::ptx::table
