#include "llm/sampler.hpp"

#include <cmath>

#include "llm/model_file.hpp"

namespace llm::test {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// A token whose expected share is 0 must never be drawn.
void expect_shares(const Sampling& sampling, std::vector<float> probabilities,
                   const std::vector<double>& expected) {
  constexpr int draws = 20'000;
  for (float& value : probabilities) value = std::log(value) + 500;
  Sampler sampler(sampling);
  std::vector<double> shares(expected.size());
  for (int i = 0; i < draws; ++i) shares.at(sampler.pick(probabilities)) += 1.0 / draws;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    EXPECT_NEAR(shares[i], expected[i], expected[i] == 0 ? 0 : 0.015) << "token " << i;
  }
}

TEST(Sampler, GreedyTakesTheFirstOfTheLargest) {
  EXPECT_EQ(Sampler({}).pick(std::vector<float>{-infinity, -3, -1, -2, -1}), 2U);
  expect_shares({.temperature = 1e-300}, {0.3F, 0.4F, 0.3F}, {0, 1, 0});
}

TEST(Sampler, TemperatureShapesTheDraws) {
  expect_shares({.temperature = 1}, {0.1F, 0.6F, 0, 0.3F}, {0.1, 0.6, 0, 0.3});
  expect_shares({.temperature = 0.5}, {0.25F, 0.75F}, {0.1, 0.9});
  expect_shares({.temperature = 2}, {0.1F, 0.9F}, {0.25, 0.75});
}

TEST(Sampler, TopPKeepsTheFewestThatReachIt) {
  const std::vector<float> probabilities = {0.15F, 0.5F, 0.05F, 0.3F};
  expect_shares({1, 0}, probabilities, {0, 1, 0, 0});
  expect_shares({1, 0.49}, probabilities, {0, 1, 0, 0});
  expect_shares({1, 0.51}, probabilities, {0, 0.625, 0, 0.375});
  expect_shares({1, 0.9}, probabilities, {0.158, 0.526, 0, 0.316});
  expect_shares({1, 0.96}, probabilities, {0.15, 0.5, 0.05, 0.3});
  expect_shares({1, 0.5}, {0.25F, 0.25F, 0.25F, 0.25F}, {0.5, 0.5, 0, 0});
}

TEST(Sampler, ASeedFixesTheDraws) {
  // Among 256 equals, a draw is the top byte of the engine's next number.
  const std::vector<float> equals(256);
  Sampler sampler({.temperature = 1, .seed = 42});
  std::mt19937_64 engine(42);
  for (int i = 0; i < 100; ++i) EXPECT_EQ(sampler.pick(equals), engine() >> 56);
}

TEST(Sampler, LogitsThatAreNotFiniteAreAnError) {
  for (const std::vector<float>& logits :
       {std::vector<float>{1, std::nanf(""), 2}, {0, infinity}, {-infinity, -infinity}}) {
    expect_refusal<std::runtime_error>([&] { Sampler({}).pick(logits); }, {"not finite"});
  }
}

TEST(Sampler, LogProbabilitiesSurviveLargeLogits) {
  EXPECT_NEAR(log_probability(std::vector<float>{1000, 1000, 1000, 1000}, 1), std::log(0.25), 1e-6);
  EXPECT_NEAR(log_probability(std::vector<float>{1000, 0}, 1), -1000, 1e-6);
}

}  // namespace
}  // namespace llm::test
