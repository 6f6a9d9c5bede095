// Exports a kernel for index.html, as julia.wgsl and julia.json. It needs no device.
#include <filesystem>
#include <fstream>
#include <iostream>

#include <tessel/tessel.hpp>

using namespace tessel;

// One thread colours one pixel of a Julia set.
void julia(Slice<std::uint32_t> pixels, U32 width, U32 height, F32 turn) {
  constexpr unsigned most_steps = 85;
  F32 pixel = 2.6f / cast<float>(height);
  F32 x = (cast<float>(global_id()) - 0.5f * cast<float>(width)) * pixel;
  F32 y = (cast<float>(global_id(Axis::y)) - 0.5f * cast<float>(height)) * pixel;
  F32 shift_x = 0.7885f * cos(turn);
  F32 shift_y = 0.7885f * sin(turn);
  U32 steps = 0;
  While (steps < most_steps && x * x + y * y < 4) {
    F32 next_x = x * x - y * y + shift_x;
    y = 2 * x * y + shift_y;
    x = next_x;
    ++steps;
  }
  U32 red = 3 * steps;
  U32 green = min(8 * steps, 255);
  U32 blue = min(64 + 12 * steps, 255);
  pixels[global_id(Axis::y) * width + global_id()] = red | green << 8 | blue << 16 | 0xff000000;
}

int main(int count, char** arguments) {
  if (count != 2) {
    std::cerr << "usage: tessel-export-web FOLDER\n";
    return 2;
  }
  // A picture needs no exact division, which takes many lines of WGSL.
  Grid grid = Grid::cover(640, 480);
  grid.math = Math::fast;
  // With placeholders the kernel takes any arguments, and any number of threads.
  constexpr Placeholder any;
  const Exported kernel = export_kernel(Target::wgsl(), julia, grid, any, any, any, any);
  for (const auto& [name, text] :
       {std::pair("julia.wgsl", kernel.code), std::pair("julia.json", kernel.description)}) {
    const std::filesystem::path path = std::filesystem::path(arguments[1]) / name;
    if (std::ofstream(path) << text << std::flush) continue;
    std::cerr << path.string() << ": error: cannot write it\n";
    return 1;
  }
}
