#include <stb_image_write.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <string>

#include "image.hpp"
#include "program.hpp"

namespace image {
namespace {

constexpr int jpeg_quality = 95;
constexpr unsigned jpeg_longest_side = 65535;

void append(void* file, void* bytes, int count) {
  static_cast<std::string*>(file)->append(static_cast<char*>(bytes),
                                          static_cast<std::size_t>(count));
}

// JPEG has no alpha, so for it the picture is laid over white.
std::vector<std::uint8_t> narrowed(const Image& picture, bool over_white) {
  std::vector<std::uint8_t> bytes(picture.samples.size());
  for (std::size_t pixel = 0; pixel < bytes.size(); pixel += picture.channels) {
    const std::size_t end = pixel + picture.channels;
    const float cover = over_white ? static_cast<float>(picture.samples[end - 1]) / full_scale : 1;
    for (std::size_t i = pixel; i < end; ++i) {
      const float value = static_cast<float>(picture.samples[i]) / full_scale;
      bytes[i] = static_cast<std::uint8_t>(std::lround(255 * (cover * value + 1 - cover)));
    }
  }
  return bytes;
}

std::string encode(const Image& picture, std::string extension) {
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto width = static_cast<int>(picture.width);
  const auto height = static_cast<int>(picture.height);
  const auto channels = static_cast<int>(picture.channels);
  std::string file;
  int encoded = 0;
  if (extension == ".png") {
    encoded = stbi_write_png_to_func(append, &file, width, height, channels,
                                     narrowed(picture, false).data(), 0);
  } else if (extension == ".jpg" || extension == ".jpeg") {
    if (std::max(picture.width, picture.height) > jpeg_longest_side) {
      throw std::runtime_error("a JPEG has at most 65,535 pixels a side; write a PNG");
    }
    encoded = stbi_write_jpg_to_func(append, &file, width, height, channels,
                                     narrowed(picture, picture.has_alpha()).data(), jpeg_quality);
  } else {
    throw std::runtime_error("its name must end in .png, .jpg or .jpeg");
  }
  if (encoded == 0) throw std::runtime_error("there is not enough memory to encode it");
  return file;
}

}  // namespace

void save(const Image& picture, const std::filesystem::path& path) {
  std::string file;
  try {
    file = encode(picture, path.extension());
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot write " + path.string() + ": " + error.what());
  }
  program::save_files({{path, {file}}});
}

}  // namespace image
