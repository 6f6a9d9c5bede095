// Compares code on Simd values with a model that works on one lane at a time.
#pragma once

#include <random>

#include <tessel/testing.hpp>

#include "support/fixture.hpp"

namespace tessel::test {

/// What a model gives: every number that the device function does, in order.
struct Expected : std::vector<i64> {
  template <class Lane>
  void lanes(u32 count, const Lane& lane) {
    for (u32 i = 0; i < count; ++i) push_back(static_cast<i64>(lane(i)));
  }
};

/// A warp operation makes a CPU spend its vectors on threads, and give each lane a scalar as a GPU
/// does. So each function is run both with and without one.
template <class R, class... P>
auto with_optional_warp(R (*function)(P...)) {
  static R (*chosen)(P...) = nullptr;
  chosen = function;
  // The address is part of the key, so that functions of one type are told apart.
  return [](std::uintptr_t, bool in_warp, P... parameters) {
    if (in_warp) check(warp_sum(U32(1)) > 0);
    return chosen(parameters...);
  };
}

template <class Function, class Model, class... A>
void expect_model(const Device& device, const Function& function, const Model& model,
                  const A&... inputs) {
  const auto reference = [&](std::uintptr_t, bool, const auto&... input) {
    return model(input...);
  };
  for (const bool in_warp : {false, true}) {
    const Comparison found =
        compare_with_host({.devices = {device}}, with_optional_warp(+function), reference,
                          reinterpret_cast<std::uintptr_t>(+function), in_warp, inputs...);
    EXPECT_EQ(found.report(), "") << (in_warp ? "with" : "without") << " a warp operation";
  }
}

/// More than two warps, and no whole number of them.
inline constexpr u32 model_threads = 75;

/// A vector of random bits for each thread. The first is all zeros, the second all ones, and the
/// third has only its last lane set.
template <class T, unsigned N>
std::vector<std::array<T, N>> random_lanes(u32 seed) {
  std::mt19937_64 random(seed);
  std::vector<std::array<T, N>> threads(model_threads);
  for (u32 t = 1; t < model_threads; ++t) {
    for (u32 i = 0; i < N; ++i) {
      const u64 bits = t == 1 ? ~u64{0} : t == 2 ? u64{i == N - 1} : random();
      threads[t][i] = static_cast<T>(std::same_as<T, bool> ? bits & 1 : bits);
    }
  }
  return threads;
}

/// A number up to `most` for each thread, with both ends among them.
inline std::vector<u32> offsets_up_to(u32 most) {
  return tabulate<u32>(model_threads, [most](u32 t) { return t == 5 ? most : t * 7 % (most + 1); });
}

#define TESSEL_TEST_AT_EACH_WIDTH(Name, check)                \
  TEST_P(Conformance, Name##Of1Lane) { check<1>(device); }    \
  TEST_P(Conformance, Name##Of8Lanes) { check<8>(device); }   \
  TEST_P(Conformance, Name##Of32Lanes) { check<32>(device); } \
  TEST_P(Conformance, Name##Of67Lanes) { check<67>(device); }

}  // namespace tessel::test
