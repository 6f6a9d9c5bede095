#include <libexif/exif-data.h>
#include <stb_image.h>

#include <algorithm>
#include <array>
#include <climits>
#include <memory>
#include <string>
#include <string_view>

#include "image.hpp"
#include "program.hpp"

namespace image {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view png_signature = "\x89PNG\r\n\x1a\n";

const unsigned char* as_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// libexif finds the EXIF data in a JPEG by itself. A PNG keeps it in a chunk, without its heading.
std::string exif_in_png(std::string_view file) {
  constexpr std::size_t framing = 12;  // a chunk's length, type and checksum
  for (std::size_t at = png_signature.size(); at + framing <= file.size();) {
    const std::size_t length = exif_get_long(as_bytes(file) + at, EXIF_BYTE_ORDER_MOTOROLA);
    if (file.substr(at + 4, 4) == "eXIf") {
      return std::string("Exif\0\0"sv).append(file.substr(at + 8, length));
    }
    at += framing + length;
  }
  return {};
}

// The EXIF orientation, from 1 (upright) to 8.
unsigned orientation_in(std::string_view exif) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(as_bytes(exif), static_cast<unsigned>(exif.size())), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
  const unsigned value = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return value >= 1 && value <= 8 ? value : 1;
}

Image upright(const std::uint16_t* stored, unsigned width, unsigned height, unsigned channels,
              unsigned orientation) {
  // What to do to the stored picture, in this order.
  struct Turn {
    bool mirror_x, mirror_y, transpose;
  };
  constexpr std::array<Turn, 8> turns = {{{false, false, false},
                                          {true, false, false},
                                          {true, true, false},
                                          {false, true, false},
                                          {false, false, true},
                                          {false, true, true},
                                          {true, true, true},
                                          {true, false, true}}};
  const Turn turn = turns.at(orientation - 1);
  Image picture{turn.transpose ? height : width, turn.transpose ? width : height, channels};
  picture.samples.resize(std::size_t{width} * height * channels);
  for (std::size_t row = 0; row < height; ++row) {
    for (std::size_t column = 0; column < width; ++column) {
      const std::size_t x = turn.mirror_x ? width - 1 - column : column;
      const std::size_t y = turn.mirror_y ? height - 1 - row : row;
      const std::size_t pixel = turn.transpose ? x * height + y : y * width + x;
      std::copy_n(stored + (row * width + column) * channels, channels,
                  &picture.samples[pixel * channels]);
    }
  }
  return picture;
}

}  // namespace

Image load(const std::filesystem::path& path) {
  const std::string file = program::read_file(path, INT_MAX);
  int width = 0;
  int height = 0;
  int channels = 0;
  const std::unique_ptr<std::uint16_t, decltype(&stbi_image_free)> samples(
      stbi_load_16_from_memory(as_bytes(file), static_cast<int>(file.size()), &width, &height,
                               &channels, 0),
      stbi_image_free);
  if (!samples) {
    const char* reason = stbi_failure_reason();
    throw std::runtime_error("cannot read " + path.string() + ": it is not a whole PNG or JPEG (" +
                             (reason ? reason : "corrupt") + ")");
  }
  const unsigned orientation =
      file.starts_with(png_signature) ? orientation_in(exif_in_png(file)) : orientation_in(file);
  return upright(samples.get(), static_cast<unsigned>(width), static_cast<unsigned>(height),
                 static_cast<unsigned>(channels), orientation);
}

}  // namespace image
