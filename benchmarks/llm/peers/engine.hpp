// What the llm suite asks of an inference engine.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>

namespace bench {

/// Keeps so many of the tokens that it has, appends others, and gives the logits for the next.
using Engine =
    std::function<std::span<const float>(std::size_t kept, std::span<const std::uint32_t> tokens)>;

Engine llama_engine(const std::filesystem::path& file, std::size_t context, unsigned threads,
                    bool fuses_attention);

}  // namespace bench
