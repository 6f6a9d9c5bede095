#include "llm/sampler.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace llm {
namespace {

Token likeliest(std::span<const float> logits) {
  Token best = 0;
  float largest = -std::numeric_limits<float>::infinity();
  for (Token token = 0; token < logits.size(); ++token) {
    // Few runs hold a new best, and a whole one is tested at once.
    constexpr Token run = 32;
    if (token % run == 0 && logits.size() - token >= run) {
      unsigned lower = 0;
      for (const float logit : logits.subspan(token).first<run>())
        lower += logit <= largest ? 1 : 0;
      if (lower == run) {
        token += run - 1;
        continue;
      }
    }
    if (logits[token] <= largest) continue;
    best = token;
    largest = logits[token];
    if (std::isnan(largest)) break;
  }
  if (!std::isfinite(largest)) {
    throw std::runtime_error("the model's logits are not finite; its weights may be damaged");
  }
  return best;
}

template <std::ranges::range Candidates>
double mass_of(const Candidates& candidates) {
  double mass = 0;
  for (const auto& candidate : candidates) mass += candidate.weight;
  return mass;
}

}  // namespace

Token Sampler::pick(std::span<const float> logits) {
  const Token best = likeliest(logits);
  if (sampling_.temperature == 0) return best;

  // The likeliest token weighs 1. A million below e^-32 would together be drawn once in 10^8 times.
  constexpr double negligible = -32;
  candidates_.clear();
  for (Token token = 0; token < logits.size(); ++token) {
    const double exponent = (logits[token] - logits[best]) / sampling_.temperature;
    if (exponent < negligible) continue;
    candidates_.push_back({std::exp(static_cast<float>(exponent)), token});
  }
  if (sampling_.top_p < 1) keep_likeliest(sampling_.top_p * mass_of(candidates_));

  double left = static_cast<double>(random_() >> 11) * 0x1p-53 * mass_of(candidates_);
  for (const Candidate& candidate : candidates_) {
    left -= candidate.weight;
    if (left < 0) return candidate.token;
  }
  return best;
}

/// Finds the last candidate that `mass` needs by halving, which spares sorting them.
void Sampler::keep_likeliest(double mass) {
  const auto is_likelier = [](const Candidate& a, const Candidate& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.token < b.token;
  };
  ranked_ = candidates_;
  std::span<Candidate> open = ranked_;
  while (open.size() > 1) {
    const std::span<Candidate> upper = open.first(open.size() / 2);
    std::ranges::nth_element(open, open.begin() + std::ssize(upper), is_likelier);
    if (const double upper_mass = mass_of(upper); upper_mass >= mass) {
      open = upper;
    } else {
      mass -= upper_mass;
      open = open.subspan(upper.size());
    }
  }
  std::erase_if(candidates_, [&](const Candidate& other) { return is_likelier(open[0], other); });
}

double log_probability(std::span<const float> logits, Token token) {
  const float largest = logits[likeliest(logits)];
  double sum = 0;
  for (const float logit : logits) sum += std::exp(logit - largest);
  return logits[token] - largest - std::log(sum);
}

}  // namespace llm
