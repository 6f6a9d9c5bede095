// A transformer in plain doubles, which shares only the reader of files with tessel-llm.
#pragma once

#include <vector>

#include "random_model/random_model.hpp"

namespace llm::reference {

using Vector = std::vector<double>;

/// The logits that follow each token. The shape comes from `options`, and not from the metadata.
std::vector<Vector> logits(const Gguf& file, const random_model::Options& options,
                           std::span<const std::uint32_t> tokens);

}  // namespace llm::reference
