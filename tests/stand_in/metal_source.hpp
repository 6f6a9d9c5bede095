// Reads what Metal has and C++ for OpenCL lacks: attributes, pragmas and headers.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "stand_in/finding.hpp"

namespace tessel::stand_in {

struct MetalParameter {
  std::string type;
  std::string attribute;
  /// Present for `buffer` and `threadgroup`.
  std::optional<unsigned> slot;
  int line;
};

struct MetalKernel {
  std::string name;
  std::vector<MetalParameter> parameters;
  unsigned max_threads;
  int line;
};

struct MetalSource {
  /// C++ for OpenCL, line for line.
  std::string text;
  std::vector<MetalKernel> kernels;
  /// What Metal would refuse, and the compiler would not notice in `text`.
  std::vector<Finding> findings;
};

MetalSource read_metal(std::string_view source);

}  // namespace tessel::stand_in
