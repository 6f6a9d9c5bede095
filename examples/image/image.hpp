// Reading and writing pictures, for the examples.
#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

namespace image {

/// Rows of sRGB pixels from the top down. A pixel is grey or red, green and blue, and then alpha
/// if the number of channels is even. Alpha is not premultiplied.
struct Image {
  unsigned width = 0;
  unsigned height = 0;
  unsigned channels = 0;
  std::vector<std::uint16_t> samples{};

  bool has_alpha() const { return channels % 2 == 0; }
};

/// The value of a sample that is white, or opaque.
inline constexpr float full_scale = 65535;

/// Reads a PNG or a JPEG, turned upright as its EXIF orientation says.
Image load(const std::filesystem::path& path);

/// Writes 8 bits a sample, as PNG or JPEG by the extension. On failure an existing file is intact.
void save(const Image& picture, const std::filesystem::path& path);

}  // namespace image
