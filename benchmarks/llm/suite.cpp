// tessel-llm's model: against llama.cpp on a CPU, and against a copy and PyTorch on a GPU.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <random>

#include "compiler/peers/peers.hpp"
#include "devices.hpp"
#include "llm/model.hpp"
#include "llm/peers/engine.hpp"
#include "llm/sampler.hpp"
#include "process.hpp"
#include "random_model/random_model.hpp"
#include "suites.hpp"
#include "temporary_folder.hpp"

namespace bench {
namespace {

namespace fs = std::filesystem;
using tessel::Device;

constexpr std::size_t prompt_tokens = 512;
/// Each is timed alone, after the prompt.
constexpr std::size_t decoded_tokens = 16;
constexpr std::size_t context = 1024;

bool is_gpu(const Device& device) {
  if (machine_of(device) == Machine::software || device.name().starts_with("emulator"))
    throw Unavailable("it would take hours");
  return machine_of(device) == Machine::gpu;
}

/// Llama 3 8B, or SmolLM2 135M.
random_model::Options shape_for(const Device& device) {
  if (is_gpu(device)) return {"llama", 32, 4096, 32, 8, 128, 14336, 128256, 8192, false};
  return {"llama", 30, 576, 9, 3, 64, 1536, 49152, 8192, true};
}

/// The file that TESSEL_BENCH_MODEL names, or else one of random Q8_0 weights that lasts this run.
fs::path model_file(const Device& device) {
  if (const char* given = std::getenv("TESSEL_BENCH_MODEL")) return given;
  static const TemporaryFolder folder;
  static const fs::path made = [&] {
    fs::path path = folder.path() / "random.gguf";
    random_model::write(path, random_model::describe(shape_for(device)));
    return path;
  }();
  return made;
}

std::string script(const char* name) {
  return fmt::format("{}/benchmarks/llm/{}", BENCH_SOURCE_DIR, name);
}

/// llama.cpp rounds what goes into each product to 8 bits.
void require_alike(std::span<const float> logits, std::span<const float> expected,
                   std::string_view what) {
  constexpr double tolerance = 0.1;
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(logits[i] - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  if (!(std::sqrt(error / size) < tolerance))
    throw std::runtime_error(fmt::format("the logits of {} are off by {:.3} of their size", what,
                                         std::sqrt(error / size)));
}

/// The model, and its peers. Each has taken the prompt, and been checked.
class Field {
 public:
  explicit Field(const Device& device) : file_(model_file(device)), model(device, file_, context) {
    std::minstd_rand random(1);
    while (tokens.size() < prompt_tokens)
      tokens.push_back(static_cast<llm::Token>(random() % model.vocabulary()));
    const llm::Logits logits = model.feed(prompt());
    expected_.assign(logits.begin(), logits.end());
    enter("Tessel", [this](std::size_t kept, std::span<const llm::Token> more) {
      model.rewind(kept);
      return model.feed(more);
    });
    if (is_gpu(device)) return;
    for (const bool fuses : {true, false}) {
      const char* name = fuses ? "llama.cpp" : "llama.cpp, plain attention";
      unless_unavailable(name, [&] {
        if constexpr (BENCH_WITH_LLAMA)
          return enter(name, llama_engine(model_file(device), context,
                                          device.features().processor_count, fuses));
        throw Unavailable("it was not found by the build");
      });
    }
  }

  std::span<const llm::Token> prompt() const { return std::span(tokens).first(prompt_tokens); }

  /// Gives the seconds for one of the `count` things that `work` does, and last those of the
  /// `others`.
  Row time(const std::string& name, const std::function<void(const Engine&)>& work, double count,
           const std::vector<std::pair<std::string, Job>>& others = {}) const {
    std::vector<Job> jobs;
    std::vector<Figure> figures;
    for (const auto& entry : engines_) {
      jobs.push_back({[&] { work(entry.second); }});
      figures.push_back({entry.first, 1 / count});
    }
    for (const auto& [other, job] : others) {
      jobs.push_back(job);
      figures.push_back({other, 1});
    }
    const std::vector<double> seconds = time_interleaved(jobs);
    for (std::size_t i = 0; i < figures.size(); ++i) figures[i].value *= seconds[i];
    return {name, figures[0].value, {figures.begin() + 1, figures.end()}};
  }

 private:
  /// The last token goes alone, so both ways are checked against a whole prompt.
  void enter(const std::string& name, const Engine& engine) {
    engine(0, prompt().first(prompt_tokens - 1));
    require_alike(engine(prompt_tokens - 1, prompt().last(1)), expected_, name);
    engines_.emplace_back(name, engine);
  }

  llm::Gguf file_;
  std::vector<float> expected_;
  std::vector<std::pair<std::string, Engine>> engines_;

 public:
  llm::Model model;
  std::vector<llm::Token> tokens;
};

Row measure_decode(const Device& device) {
  constexpr std::size_t copied = std::size_t{1} << 30;
  const Field field(device);
  const auto decode = [](const Engine& engine) {
    llm::Sampler greedy({});
    llm::Token token = 0;
    for (std::size_t i = 0; i < decoded_tokens; ++i) {
      token = greedy.pick(engine(prompt_tokens + i, {&token, 1}));
    }
  };
  std::vector<std::pair<std::string, Job>> copy;
  if (is_gpu(device)) {
    unless_unavailable("a copy", [&] {
      share_gpu_with_peers(device);
      copy.emplace_back("copy's rate", cuda_device_copy(copied));
    });
  }
  Row row = field.time("decode", decode, decoded_tokens, copy);
  const auto bytes = static_cast<double>(field.model.streamed_bytes());
  if (!copy.empty()) row.peers.back().value *= bytes / (2 * copied);
  row.details = {{"tokens/s", 1 / row.seconds}, {"GB/s", 1e-9 * bytes / row.seconds}};
  return row;
}

Row measure_prompt(const Device& device) {
  const Field field(device);
  Row row = field.time("prompt", [&](const Engine& engine) { engine(0, field.prompt()); }, 1);
  row.details = {{"tokens/s", prompt_tokens / row.seconds}};
  if (!is_gpu(device)) return row;
  unless_unavailable("PyTorch", [&] {
    if (output_of({"python3", "-c", "import importlib.util as u; print(u.find_spec('torch'))"}) ==
        "None\n")
      throw Unavailable("python3 does not have it");
    const random_model::Options shape = shape_for(device);
    std::vector<std::string> command = {"python3", script("peers/pytorch.py"),
                                        std::to_string(prompt_tokens)};
    for (const auto number :
         {shape.layers, shape.width, shape.heads, shape.key_heads, shape.hidden, shape.vocabulary})
      command.push_back(std::to_string(number));
    const auto seconds = nlohmann::json::parse(output_of(command));
    for (const auto& peer : seconds.items()) row.peers.push_back({peer.key(), peer.value()});
  });
  return row;
}

/// A whole run of tessel-llm, with nothing compiled. On a GPU the weights and the cache are not the
/// host's, and the driver's own memory there is left out.
Row measure_memory(const Device& device) {
  const fs::path file = model_file(device);
  if (is_gpu(device)) share_gpu_with_peers(device);
  const std::size_t before = is_gpu(device) ? cuda_used_bytes() : 0;
  const llm::Gguf contents(file);
  llm::Model model(device, contents, context);
  const auto allowed = static_cast<double>(fs::file_size(file) + model.cache_bytes());
  Row row{"memory"};
  std::string peak;
  // Each of these characters is a token, whatever the model.
  std::string prompt;
  while (prompt.size() < prompt_tokens) prompt += prompt.size() % 2 == 0 ? '7' : '\t';
  row.seconds = seconds_of([&] {
    peak = output_of({"python3", script("peak_memory.py"),
                      fs::read_symlink("/proc/self/exe").replace_filename("tessel-llm"), file,
                      "--device", device.name(), "--prompt", prompt, "--context",
                      std::to_string(context), "--tokens", std::to_string(decoded_tokens)});
  });
  if (!is_gpu(device)) {
    row.details = {{"MB beyond the file and the cache", 1e-6 * (std::stod(peak) - allowed)}};
    return row;
  }
  model.feed(std::vector<llm::Token>(prompt_tokens));
  model.feed(std::vector<llm::Token>(1));
  row.details = {{"MB of the GPU beyond the file and the cache",
                  1e-6 * (static_cast<double>(cuda_used_bytes() - before) - allowed)},
                 {"MB of the host", 1e-6 * std::stod(peak)}};
  return row;
}

}  // namespace

Suite llm_suite() {
  return {"llm",
          {},
          {{"memory", measure_memory}, {"decode", measure_decode}, {"prompt", measure_prompt}}};
}

}  // namespace bench
