// A file only names its pre-tokenizer. The names, and the cuts that each makes, are llama.cpp's.
#include "llm/splitter.hpp"

#include <fmt/format.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <limits>

namespace llm {
namespace {

struct Rules {
  std::vector<std::string_view> names;
  /// Each cuts the pieces that the one before left, at both ends of every match.
  std::vector<std::string> patterns;
  bool prefers_whole_words = false;
  bool adds_beginning = false;
};

std::vector<Rules> all_rules() {
  // Unicode's white space. PCRE2's `\s` has U+180E too.
  const std::string blank = R"(\t-\r\x85\pZ)";
  const std::string symbols = " ?[^" + blank + R"(\pL\pN]+)";
  // The last blank of a run is left for the word that follows.
  const std::string blanks = fmt::format("[{0}]+(?![^{0}])|[{0}]", blank);
  const std::string lines = "[" + blank + R"(]*[\r\n]|)" + blanks;
  const std::string gpt2 = R"('(?:[stmd]|re|ve|ll)| ?\pL+| ?\pN+|)" + symbols + "|" + blanks;
  const std::string lead = R"([^\r\n\pL\pN]?)";
  const auto gpt4 = [&](std::string_view digits) {
    return fmt::format(R"('(?:[stmdSTMD]|[rvRV][eE]|[lL][lL])|{}\pL+|{}|{}[\r\n]*|{})", lead,
                       digits, symbols, lines);
  };
  // Letters and marks, of which only those of ASCII are taken to have a case.
  const std::string upper = R"([^a-z\pN\pP\pS\pZ\pC])";
  const std::string lower = R"([^A-Z\pN\pP\pS\pZ\pC])";
  const std::string tekken =
      fmt::format(R"({0}{1}*{2}+|{0}{1}+|\pN|{3}[\r\n/]*|{4})", lead, upper, lower, symbols, lines);
  const std::string asian = R"([\x{800}-\x{9fa5}\x{ac00}-\x{d7ff}])";
  return {
      {{"default"}, {R"([\pP$+<=>^~|]+)", gpt2, R"(\pN+)", "[0-9]{3}"}},
      {{"gpt-2", "olmo"}, {gpt2}},
      {{"smollm", "starcoder", "refact", "minerva-7b"}, {R"(\pN)", gpt2}},
      {{"llama-bpe", "llama3", "llama-v3", "falcon3"}, {gpt4(R"(\pN{1,3})")}, true, true},
      {{"smaug-bpe", "dbrx"}, {gpt4(R"(\pN{1,3})")}},
      {{"qwen2", "deepseek-r1-qwen"}, {gpt4(R"(\pN)")}},
      {{"tekken"}, {tekken}, true, true},
      {{"deepseek-coder"},
       {R"([\r\n])", "[" + blank + R"(]?\pL+)", "[" + blank + R"(]?\pP+)",
        R"((?:(?!\pZ))" + asian + ")++", R"(\pN)"}},
  };
}

[[noreturn]] void fail(int status) {
  std::array<PCRE2_UCHAR, 256> message = {};
  pcre2_get_error_message(status, message.data(), message.size());
  throw std::runtime_error(
      fmt::format("cannot split the text: {}", reinterpret_cast<const char*>(message.data())));
}

PCRE2_SPTR units(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

class Splitter::Pattern {
 public:
  explicit Pattern(std::string_view pattern) {
    int status = 0;
    std::size_t offset = 0;
    code_ = {pcre2_compile(units(pattern), pattern.size(), PCRE2_UTF, &status, &offset, nullptr),
             pcre2_code_free};
    if (!code_) fail(status);
    // A long run of blanks is scanned in linear time, but counts against the limit.
    pcre2_set_match_limit(limits_.get(), std::numeric_limits<std::uint32_t>::max());
  }

  std::vector<std::string_view> cut(const std::vector<std::string_view>& texts) const {
    const std::shared_ptr<pcre2_match_data> match(pcre2_match_data_create(1, nullptr),
                                                  pcre2_match_data_free);
    const std::size_t* ends = pcre2_get_ovector_pointer(match.get());
    std::vector<std::string_view> pieces;
    for (std::string_view rest : texts) {
      while (!rest.empty()) {
        const int status = pcre2_match(code_.get(), units(rest), rest.size(), 0, PCRE2_NO_UTF_CHECK,
                                       match.get(), limits_.get());
        if (status == PCRE2_ERROR_NOMATCH) break;
        if (status < 0) fail(status);
        if (ends[0] > 0) pieces.push_back(rest.substr(0, ends[0]));
        pieces.push_back(rest.substr(ends[0], ends[1] - ends[0]));
        rest.remove_prefix(ends[1]);
      }
      if (!rest.empty()) pieces.push_back(rest);
    }
    return pieces;
  }

 private:
  std::shared_ptr<pcre2_code> code_;
  std::shared_ptr<pcre2_match_context> limits_{pcre2_match_context_create(nullptr),
                                               pcre2_match_context_free};
};

Splitter::Splitter(const Gguf& file) {
  const std::string_view name = file.text("tokenizer.ggml.pre").value_or("default");
  std::vector<std::string_view> known;
  for (const Rules& rules : all_rules()) {
    known.insert(known.end(), rules.names.begin(), rules.names.end());
    if (std::ranges::count(rules.names, name) == 0) continue;
    for (const std::string& pattern : rules.patterns) patterns_.emplace_back(pattern);
    prefers_whole_words_ = rules.prefers_whole_words;
    adds_beginning_ = rules.adds_beginning;
    return;
  }
  file.refuse(fmt::format("the pre-tokenizer {} is unknown; the known ones are {}", shown(name),
                          fmt::join(known, ", ")));
}

Splitter::~Splitter() = default;

std::vector<std::string_view> Splitter::split(std::string_view text) const {
  std::vector<std::string_view> pieces = {text};
  for (const Pattern& pattern : patterns_) pieces = pattern.cut(pieces);
  return pieces;
}

}  // namespace llm
