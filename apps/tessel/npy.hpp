// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace commands {

/// Where the elements start. Throws unless they are all there, little-endian and in C order.
std::size_t npy_header_size(std::string_view contents);
/// For one dimension of a type such as "<f4".
std::string npy_header(std::string_view type, std::size_t count);

}  // namespace commands
