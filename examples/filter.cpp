// Blurs or sharpens a PNG or a JPEG, or finds its edges.
#include <cmath>
#include <filesystem>
#include <iostream>
#include <map>

#include <tessel/tessel.hpp>

#include "image/image.hpp"
#include "program.hpp"

using namespace tessel;

namespace {

enum class Effect : std::uint8_t { blur, sharpen, edges };

// The kernels work on tensors of (y, x, channel), and each thread takes one pixel. The number of
// channels is a trace-time value, so each kind of picture gets kernels of its own.
Grid each_pixel(const image::Image& picture) { return Grid::cover(picture.width, picture.height); }
bool has_alpha(unsigned channels) { return channels % 2 == 0; }
unsigned colours_in(unsigned channels) { return has_alpha(channels) ? channels - 1 : channels; }

// Weighs colours by alpha, so that the colour of an invisible pixel does not spread.
void premultiply(Tensor<const std::uint16_t> in, Tensor<float> out, unsigned channels) {
  U32 x = global_id(Axis::x);
  U32 y = global_id(Axis::y);
  F32 alpha = 1;
  if (has_alpha(channels)) {
    alpha = in(y, x, channels - 1) / image::full_scale;
    out(y, x, channels - 1) = alpha;
  }
  Unroll (c, 0U, colours_in(channels)) out(y, x, c) = in(y, x, c) / image::full_scale * alpha;
}

// Convolves along one axis. Pixels beyond an edge repeat the one on it.
void convolve(Tensor<const float> in, Slice<const float> weights, Tensor<float> out, Axis axis,
              unsigned channels) {
  U32 x = global_id(Axis::x);
  U32 y = global_id(Axis::y);
  I32 first = global_id(axis) - weights.size() / 2;
  I32 last = in.shape(axis == Axis::y ? 0 : 1) - 1;
  Array<float> sums(channels);
  For (tap, 0, cast<int>(weights.size())) {
    I32 at = clamp(first + tap, 0, last);
    Unroll (c, 0U, channels) {
      sums[c] += weights[tap] * (axis == Axis::y ? in(at, x, c) : in(y, at, c));
    }
  }
  Unroll (c, 0U, channels) out(y, x, c) = sums[c];
}

// Every effect is a mix of the picture and its blur.
void combine(Tensor<const float> sharp, Tensor<const float> blurred, Tensor<std::uint16_t> out,
             Effect effect, unsigned channels) {
  constexpr float edge_gain = 4;
  U32 x = global_id(Axis::x);
  U32 y = global_id(Axis::y);
  const auto store = [&](unsigned c, const F32& value) {
    out(y, x, c) = rint(clamp(value, 0, 1) * image::full_scale);
  };
  const auto colour = [&](const Tensor<const float>& from, unsigned c) -> F32 {
    if (!has_alpha(channels)) return from(y, x, c);
    F32 alpha = from(y, x, channels - 1);
    return select(alpha > 0, from(y, x, c) / alpha, 0);
  };
  Unroll (c, 0U, colours_in(channels)) {
    F32 detail = colour(sharp, c) - colour(blurred, c);
    switch (effect) {
      case Effect::blur: store(c, colour(blurred, c)); break;
      case Effect::sharpen: store(c, colour(sharp, c) + detail); break;
      case Effect::edges: store(c, edge_gain * abs(detail)); break;
    }
  }
  if (has_alpha(channels)) {
    store(channels - 1, (effect == Effect::blur ? blurred : sharp)(y, x, channels - 1));
  }
}

// A bell curve out to three standard deviations, whose sum is 1.
std::vector<float> gaussian(double sigma) {
  const int radius = static_cast<int>(std::ceil(3 * sigma));
  std::vector<float> weights;
  float sum = 0;
  for (int i = -radius; i <= radius; ++i) {
    sum += weights.emplace_back(i == 0 ? 1 : std::exp(-0.5 * i * i / (sigma * sigma)));
  }
  for (float& weight : weights) weight /= sum;
  return weights;
}

void apply(const Device& device, image::Image& picture, Effect effect, double sigma) {
  const unsigned channels = picture.channels;
  const std::array shape = {picture.height, picture.width, channels};
  const auto new_tensor = [&] {
    return device.alloc_uninitialized<float>(picture.samples.size()).tensor(shape);
  };
  const TensorView<std::uint16_t> samples = device.upload(picture.samples).tensor(shape);
  const TensorView<float> sharp = new_tensor();
  const TensorView<float> across = new_tensor();
  const TensorView<float> blurred = new_tensor();
  const Buffer<float> weights = device.upload(gaussian(sigma));

  const Grid grid = each_pixel(picture);
  device.launch(premultiply, grid, samples, sharp, channels);
  device.launch(convolve, grid, sharp, weights, across, Axis::x, channels);
  device.launch(convolve, grid, across, weights, blurred, Axis::y, channels);
  device.launch(combine, grid, sharp, blurred, samples, effect, channels);
  samples.buffer().read(picture.samples);
}

struct Options {
  std::string input;
  std::string output;
  std::string effect = "blur";
  double sigma = 2;
  std::string device;
};

const std::map<std::string, Effect>& effects() {
  static const std::map<std::string, Effect> by_name = {
      {"blur", Effect::blur}, {"sharpen", Effect::sharpen}, {"edges", Effect::edges}};
  return by_name;
}

void run(const Options& options) {
  if (!(options.sigma >= 0 && options.sigma <= 1000)) {
    throw CLI::ValidationError("--sigma", "must be from 0 to 1000");
  }
  if (std::error_code absent; std::filesystem::equivalent(options.input, options.output, absent)) {
    throw std::runtime_error(options.output + " is the input itself; name another output");
  }
  image::Image picture = image::load(options.input);
  const Device device = options.device.empty() ? Device::open() : Device::open(options.device);
  apply(device, picture, effects().at(options.effect), options.sigma);
  image::save(picture, options.output);
  std::cout << "Wrote " << options.output << " (" << picture.width << " x " << picture.height
            << "), filtered on " << device.name() << '\n';
}

void describe(CLI::App& app) {
  const auto options = std::make_shared<Options>();
  app.description("Filters a picture. The result has 8 bits a sample, and no metadata or profile.");
  app.add_option("input", options->input, "A PNG or a JPEG")->required();
  app.add_option("output", options->output, "The .png or .jpg to write")->required();
  app.add_option("--effect", options->effect, "What to do")
      ->check(CLI::IsMember(effects()))
      ->capture_default_str();
  app.add_option("--sigma", options->sigma, "Its reach, in pixels")->capture_default_str();
  app.add_option("--device", options->device, "Such as cpu or cuda:0; by default the fastest");
  app.callback([options] { run(*options); });
}

}  // namespace

int main(int argc, char** argv) { return program::run("tessel-filter", describe, argc, argv); }
