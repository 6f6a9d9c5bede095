// tessel-llm's transformer against the reference. The models share their shape where they can,
// since each new shape or type costs kernels.
#include "llm/model.hpp"

#include <cmath>

#include "conformance/llm/reference.hpp"
#include "llm/model_file.hpp"

namespace llm::test {
namespace {

using random_model::Scaling;
using tessel::test::Conformance;

/// Of the logits' root mean square. The model keeps its queries, keys and values in f16.
constexpr double tolerance = 1e-2;
/// Enough tokens to take the kernels for prompts.
constexpr std::size_t prompt_length = 19;

/// A generated model, a text, and the logits that the reference gives it.
class Trial {
 public:
  Trial(const tessel::Device& device, const Options& options, std::size_t length = 24)
      : Trial(device, options, describe(options), length) {}
  Trial(const tessel::Device& device, const Options& options, const Contents& contents,
        std::size_t length = 24)
      : file(ModelFile(contents).path),
        model(device, file, length),
        text_(tessel::test::tabulate<Token>(
            length, [&](Token i) { return options.vocabulary - 1 - i * 37 % options.vocabulary; })),
        expected_(reference::logits(file, options, text_)) {}

  /// Feeds the next tokens of the text together, and checks what follows the last.
  void feed(std::size_t count) {
    const Logits logits = model.feed(next(count));
    expect_logits(logits, model.position() - 1);
  }

  /// The same, but checks what follows each.
  void feed_checking_each(std::size_t count) {
    std::size_t position = model.position();
    model.feed(next(count), [&](Logits logits) { expect_logits(logits, position++); });
    EXPECT_EQ(position, model.position());
  }

  void decode_the_rest() {
    while (model.position() < text_.size()) feed(1);
  }

  void prompt_and_decode() {
    feed(prompt_length);
    decode_the_rest();
  }

  const Gguf file;
  Model model;
  double allowed = tolerance;

 private:
  std::span<const Token> next(std::size_t count) const {
    return std::span(text_).subspan(model.position(), count);
  }

  void expect_logits(Logits logits, std::size_t position) const {
    const reference::Vector& expected = expected_.at(position);
    ASSERT_EQ(logits.size(), expected.size());
    double squares = 0;
    for (const double logit : expected) squares += logit * logit;
    const double scale = std::sqrt(squares / static_cast<double>(expected.size()));
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_NEAR(logits[i], expected[i], allowed * scale) << "logit " << i << " at " << position;
    }
  }

  std::vector<Token> text_;
  std::vector<reference::Vector> expected_;
};

/// Gives the matrices whose names hold a word its type, and the others Q8_0.
auto types_by_word(std::map<std::string_view, TensorType> types) {
  return [types](std::string_view name) {
    for (const auto& [word, type] : types) {
      if (name.find(word) != name.npos) return type;
    }
    return TensorType::q8_0;
  };
}

TEST_P(Conformance, ALlamaGivesTheSameLogitsInBatchesAndTokenByToken) {
  Trial trial(device, {});
  trial.decode_the_rest();
  trial.model.rewind();
  trial.feed_checking_each(prompt_length);
  trial.feed_checking_each(1);
  trial.model.rewind();
  trial.feed(3);
  trial.feed(prompt_length);
  trial.decode_the_rest();
}

TEST_P(Conformance, ALlamaForgetsWhatIsRewound) {
  Trial trial(device, {});
  trial.feed(prompt_length);
  for (const Token other : {1U, 2U, 3U}) trial.model.feed({&other, 1});
  trial.model.rewind(prompt_length - 2);
  EXPECT_EQ(trial.model.position(), prompt_length - 2);
  trial.decode_the_rest();
}

TEST_P(Conformance, ALlamaScalesItsRopeInEachWay) {
  for (const Scaling scaling : {Scaling::linear, Scaling::yarn, Scaling::llama3}) {
    SCOPED_TRACE(static_cast<int>(scaling));
    Trial(device, {.context = 1024, .rope = {.base = 500, .scaling = scaling}}).prompt_and_decode();
  }
}

TEST_P(Conformance, AQwen2HasBiasesTiedEmbeddingsAndMixedKBlocks) {
  const auto types = types_by_word({{"token_embd", TensorType::q6_k},
                                    {"0.attn_q", TensorType::q4_k},
                                    {"0.attn_k", TensorType::q4_k},
                                    {"0.attn_v", TensorType::q5_k}});
  Trial(device, {.architecture = "qwen2", .tied = true, .type_of = types}).prompt_and_decode();
}

TEST_P(Conformance, AQwen3HasNormedHeadsOfItsOwnSizeThatTurnInPart) {
  const auto types = types_by_word({{"0.ffn_gate", TensorType::q4_0},
                                    {"0.ffn_up", TensorType::q5_0},
                                    {"0.ffn_down", TensorType::q4_1},
                                    {"token_embd", TensorType::q5_1}});
  Trial(device, {.architecture = "qwen3",
                 .heads = 3,
                 .key_heads = 1,
                 .head_size = 32,
                 .vocabulary = 301,
                 .rope = {.dimensions = 24},
                 .type_of = types})
      .prompt_and_decode();
}

TEST_P(Conformance, ALlamaTakesPlainFloatWeights) {
  const auto types = types_by_word({{"token_embd", TensorType::f16},
                                    {"0.attn_output", TensorType::f16},
                                    {"0.ffn_down", TensorType::bf16},
                                    {"1.attn_output", TensorType::f32}});
  Trial trial(device, {.type_of = types});
  // What BF16 weights multiply is rounded to their eight bits.
  trial.allowed = 2 * tolerance;
  trial.prompt_and_decode();
}

TEST_P(Conformance, ALlamaKeepsNumbersPastTheRangeOfHalves) {
  Contents contents = describe({});
  for (random_model::Tensor& tensor : contents.tensors) {
    if (tensor.name == "blk.0.ffn_norm.weight") tensor.mean = 1000;
    if (tensor.name == "blk.0.ffn_down.weight") tensor.deviation /= 100;
  }
  Trial(device, {}, contents).prompt_and_decode();
}

TEST_P(Conformance, ALlamaRunsPastABatchAndPastARecording) {
  Trial trial(device, {.layers = 1, .context = 1024}, 512 + prompt_length + 1);
  trial.feed(512 + prompt_length);
  trial.decode_the_rest();
  trial.model.rewind(255);
  for (int i = 0; i < 3; ++i) trial.feed(1);
}

TEST_P(Conformance, ALlamaRefusesTokensThatDoNotFit) {
  Trial trial(device, {});
  expect_refusal<std::exception>([&] { trial.model.feed(std::vector<Token>(25)); }, {"25", "24"});
  expect_refusal<std::exception>([&] { trial.model.feed(std::vector<Token>{320}); }, {"320"});
  EXPECT_EQ(trial.model.position(), 0U);
  trial.feed(1);
}

TEST_P(Conformance, AFileThatIsNoLlamaIsRefusedByName) {
  const auto expect_refused = [&](const Contents& contents, const std::vector<std::string>& texts) {
    expect_refusal([&] { Model(device, Gguf(ModelFile(contents).path), 0); }, texts);
  };
  const Options small = {.layers = 1, .width = 32, .head_size = 8, .hidden = 32};
  expect_refused(describe({.architecture = "mamba"}), {"architecture", "mamba"});
  Contents both_ways = describe(small);
  both_ways.metadata["llama.attention.causal"] = false;
  expect_refused(both_ways, {"llama.attention.causal"});
  for (const char* architecture : {"llama", "qwen2", "qwen3"}) {
    Options options = small;
    options.architecture = architecture;
    options.tied = true;
    const Contents whole = describe(options);
    for (auto i = 0; i < std::ssize(whole.tensors); ++i) {
      Contents contents = whole;
      const std::string name = contents.tensors.begin()[i].name;
      contents.tensors.begin()[i].dimensions[0] *= 2;
      expect_refused(contents, {name});
      contents.tensors.erase(contents.tensors.begin() + i);
      expect_refused(contents, {name});
    }
  }
  for (const std::string key : {"block_count", "embedding_length", "attention.head_count"}) {
    Contents contents = describe(small);
    contents.metadata["llama." + key] = std::uint64_t{1} << 40;
    expect_refused(contents, {key});
    contents.metadata["llama." + key] = 0U;
    expect_refused(contents, {key});
    contents.metadata.erase("llama." + key);
    expect_refused(contents, {key});
  }
}

}  // namespace
}  // namespace llm::test
