// The table of forms, read from its text.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace tessel::ptx::table {

using Words = std::vector<std::string_view>;

struct Choice {
  std::string_view name;
  std::string_view requirement;
  /// 0 for none.
  unsigned factor;
  unsigned geometry;
};

struct Slot {
  std::vector<Choice> choices;
  bool is_optional;
};

struct Row {
  /// With the modifiers that must follow the mnemonic at once: "cp.async.bulk".
  std::string_view name;
  std::vector<Slot> slots;
  Words operands;
  Words rules;
};

std::span<const Row> rows_of(std::string_view mnemonic);

/// The parts that are not empty.
Words split(std::string_view text, char separator);
/// Cuts `text` at its first `mark`, and gives what followed the mark.
std::string_view cut(std::string_view& text, char mark);
Choice read_choice(std::string_view text);
/// 0 if it is not one.
unsigned read_count(std::string_view text);

}  // namespace tessel::ptx::table
