// Tokens are runs of bytes that may end within a character; a reader wants whole characters.
#pragma once

#include <string>
#include <string_view>

namespace llm {

/// The offset of the first byte that is not part of a whole UTF-8 character, or the text's size.
std::size_t valid_prefix(std::string_view text);

class Utf8Stream {
 public:
  /// The characters that `bytes` complete. Bytes that can be no character become U+FFFD.
  std::string push(std::string_view bytes);
  /// U+FFFD if the stream ends within a character.
  std::string finish();

 private:
  std::string pending_;
};

}  // namespace llm
