// The vendors' compilers. Each throws a std::runtime_error with its complaints.
#pragma once

#include <string>

namespace tessel::test {

bool has_nvcc();
/// Gives PTX.
std::string compile_cuda(const std::string& source,
                         const std::string& options = "-arch=compute_90");

bool has_hiprtc();
/// A code object for a GPU such as "gfx942".
std::string compile_hip(const std::string& source, const std::string& architecture);

}  // namespace tessel::test
