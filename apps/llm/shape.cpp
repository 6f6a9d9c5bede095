#include "llm/shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

namespace llm {
namespace {

constexpr std::size_t largest_head = 512;
constexpr std::size_t largest_count = std::size_t{1} << 24;

/// The keys that start with the architecture's name.
class Settings {
 public:
  explicit Settings(const Gguf& file)
      : architecture(file.text("general.architecture").value_or("")), file_(file) {
    if (architecture == "llama" || architecture == "qwen2" || architecture == "qwen3") return;
    file.refuse(fmt::format("its architecture is {}, which is none of llama, qwen2 and qwen3",
                            shown(architecture)));
  }

  std::size_t count(std::string_view name, std::optional<std::size_t> usual = {}) const {
    const std::optional<std::uint64_t> given = file_.whole(key(name));
    if (!given && !usual) file_.refuse(fmt::format("it has no {}", key(name)));
    const std::uint64_t value = given.value_or(usual.value_or(0));
    require(value != 0 && value <= largest_count, name,
            fmt::format("{}, not from 1 to {}", value, largest_count));
    return value;
  }

  double real(std::string_view name, std::optional<double> usual = {}) const {
    const std::optional<double> given = file_.real(key(name));
    if (!given && !usual) file_.refuse(fmt::format("it has no {}", key(name)));
    const double value = given.value_or(usual.value_or(0));
    require(value >= 0 && value <= std::numeric_limits<float>::max(), name,
            fmt::format("{}", value));
    return value;
  }

  std::string_view text(std::string_view name, std::string_view usual) const {
    return file_.text(key(name)).value_or(usual);
  }

  void require(bool holds, std::string_view name, std::string_view what) const {
    if (!holds) file_.refuse(fmt::format("its {} is {}", key(name), what));
  }

  std::string key(std::string_view name) const { return fmt::format("{}.{}", architecture, name); }

  std::string_view architecture;

 private:
  const Gguf& file_;
};

/// Llama 3 slows each pair by a factor of its own.
std::vector<float> slowdowns_of(const Gguf& file, std::size_t pairs) {
  std::vector<float> slowdowns(pairs, 1);
  const FileTensor* own = file.find("rope_freqs.weight");
  if (own == nullptr) return slowdowns;
  if (own->type != TensorType::f32 || own->bytes.size() != pairs * sizeof(float))
    file.refuse(fmt::format("its tensor rope_freqs.weight is not {} of F32", pairs));
  std::memcpy(slowdowns.data(), own->bytes.data(), own->bytes.size());
  return slowdowns;
}

/// YaRN (Peng and others, 2023) leaves alone the pairs that turn 32 times within the first context,
/// stretches those that turn less than once, and blends between.
Rope rope_of(const Gguf& file, const Settings& settings, const Shape& shape) {
  const std::size_t turning = settings.count("rope.dimension_count", shape.head_size);
  settings.require(turning % 2 == 0 && turning <= shape.head_size, "rope.dimension_count",
                   "odd, or more than a head has");
  const double base = settings.real("rope.freq_base", 10000);
  settings.require(base > 1, "rope.freq_base", "not above 1");
  const std::string_view scaling = settings.text("rope.scaling.type", "linear");
  const bool is_yarn = scaling == "yarn";
  settings.require(is_yarn || scaling == "linear" || scaling == "none", "rope.scaling.type",
                   fmt::format("{}, which is none of none, linear and yarn", shown(scaling)));
  double stretch = settings.real("rope.scaling.factor", settings.real("rope.scale_linear", 1));
  if (stretch == 0 || scaling == "none") stretch = 1;

  const auto elements = static_cast<double>(turning);
  const auto first_context = static_cast<double>(
      settings.count("rope.scaling.original_context_length", shape.trained_context));
  const auto pair_that_turns = [&](double times) {
    return elements * std::log(first_context / (times * 2 * std::numbers::pi)) /
           (2 * std::log(base));
  };
  const double fast = std::max(std::floor(pair_that_turns(32)), 0.0);
  const double slow = std::min(std::ceil(pair_that_turns(1)), elements - 1);

  const double magnitude =
      settings.real("rope.scaling.attn_factor", 1) * (is_yarn ? 1 + 0.1 * std::log(stretch) : 1);
  Rope rope{slowdowns_of(file, turning / 2), static_cast<float>(magnitude),
            settings.architecture == "llama"};
  for (std::size_t i = 0; i < rope.frequencies.size(); ++i) {
    const auto pair = static_cast<double>(i);
    const double stretched =
        is_yarn ? std::clamp((pair - fast) / std::max(slow - fast, 1e-3), 0.0, 1.0) : 1;
    rope.frequencies[i] =
        static_cast<float>(std::pow(base, -2 * pair / elements) *
                           std::lerp(1, 1 / stretch, stretched) / rope.frequencies[i]);
  }
  const auto is_finite = [](float value) { return std::isfinite(value); };
  if (!is_finite(rope.magnitude) || !std::ranges::all_of(rope.frequencies, is_finite)) {
    file.refuse(
        fmt::format("its {} or its tensor rope_freqs.weight gives a number that is not finite",
                    settings.key("rope.scaling")));
  }
  return rope;
}

}  // namespace

Shape::Shape(const Gguf& file) {
  const Settings settings(file);
  layers = settings.count("block_count");
  width = settings.count("embedding_length");
  hidden = settings.count("feed_forward_length");
  heads = settings.count("attention.head_count");
  key_heads = settings.count("attention.head_count_kv", heads);
  head_size = settings.count("attention.key_length", width / heads);
  trained_context = settings.count("context_length");
  epsilon = static_cast<float>(settings.real("attention.layer_norm_rms_epsilon"));
  has_biases =
      file.find("blk.0.attn_q.bias") != nullptr || file.find("blk.0.attn_k.bias") != nullptr;
  normalizes_heads = settings.architecture == "qwen3";
  settings.require(file.flag(settings.key("attention.causal")).value_or(true), "attention.causal",
                   "false, so it cannot continue a text");
  settings.require(heads % key_heads == 0, "attention.head_count",
                   "no multiple of the heads of its keys");
  settings.require(head_size % 2 == 0 && head_size <= largest_head, "attention.key_length",
                   fmt::format("{}, which is odd or over {}", head_size, largest_head));
  settings.require(settings.count("attention.value_length", head_size) == head_size,
                   "attention.value_length", "not that of its keys");
  rope = rope_of(file, settings, *this);
}

}  // namespace llm
