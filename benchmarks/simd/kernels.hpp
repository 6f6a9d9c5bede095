// The simd suite in Tessel.
#pragma once

#include <tessel/tessel.hpp>

#include "simd/problem.hpp"

namespace bench::simd {

Contender tessel_contender(const tessel::Device& device, const Problem& problem,
                           tessel::Bounds bounds);
std::string tessel_code(const tessel::Target& target, const tessel::Device& device,
                        const Problem& problem, tessel::Bounds bounds);

}  // namespace bench::simd
