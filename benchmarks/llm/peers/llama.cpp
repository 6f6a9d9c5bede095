// llama.cpp, through its C interface.
#include <llama.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "llm/peers/engine.hpp"

// Only the latest versions have what replaces `llama_batch_get_one`.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace bench {

Engine llama_engine(const std::filesystem::path& file, std::size_t context, unsigned threads,
                    bool fuses_attention) {
  llama_log_set([](ggml_log_level, const char*, void*) {}, nullptr);
  llama_backend_init();
  const std::shared_ptr<llama_model> model(
      llama_model_load_from_file(file.c_str(), llama_model_default_params()), llama_model_free);
  if (model == nullptr) throw std::runtime_error("llama.cpp cannot load " + file.string());
  llama_context_params options = llama_context_default_params();
  options.n_ctx = static_cast<std::uint32_t>(context);
  options.n_threads = options.n_threads_batch = static_cast<int>(threads);
  options.flash_attn_type =
      fuses_attention ? LLAMA_FLASH_ATTN_TYPE_ENABLED : LLAMA_FLASH_ATTN_TYPE_DISABLED;
  const std::shared_ptr<llama_context> state(llama_init_from_model(model.get(), options),
                                             [model](llama_context* own) { llama_free(own); });
  if (state == nullptr) throw std::runtime_error("llama.cpp cannot make a context");
  const auto vocabulary =
      static_cast<std::size_t>(llama_vocab_n_tokens(llama_model_get_vocab(model.get())));
  return [state, vocabulary](std::size_t kept, std::span<const std::uint32_t> tokens) {
    llama_memory_seq_rm(llama_get_memory(state.get()), 0, static_cast<llama_pos>(kept), -1);
    std::vector<llama_token> own(tokens.begin(), tokens.end());
    if (llama_decode(state.get(), llama_batch_get_one(own.data(), static_cast<int>(own.size()))) !=
        0)
      throw std::runtime_error("llama.cpp cannot decode");
    return std::span<const float>(llama_get_logits_ith(state.get(), -1), vocabulary);
  };
}

}  // namespace bench
