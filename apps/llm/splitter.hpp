// The pre-tokenizer, which cuts text into the words within which tokens may merge.
#pragma once

#include <memory>

#include "llm/gguf.hpp"

namespace llm {

class Splitter {
 public:
  /// Refuses a file whose `tokenizer.ggml.pre` is unknown.
  explicit Splitter(const Gguf& file);
  ~Splitter();

  /// Pieces that, joined, are the text, which must be valid UTF-8.
  std::vector<std::string_view> split(std::string_view text) const;

  /// Whether a word that is a token stays whole, even if no merges lead to it.
  bool prefers_whole_words() const { return prefers_whole_words_; }
  /// Whether text opens with the beginning token, in a file that does not say.
  bool adds_beginning() const { return adds_beginning_; }

 private:
  class Pattern;
  std::vector<Pattern> patterns_;
  bool prefers_whole_words_ = false;
  bool adds_beginning_ = false;
};

}  // namespace llm
