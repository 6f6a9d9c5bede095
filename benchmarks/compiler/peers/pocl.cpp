// Runs the kernels of kernels.cl on PoCL's CPU device.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <algorithm>
#include <string>

#include "compiler/constants.h"
#include "compiler/peers/peers.hpp"
#include "pocl_source.hpp"

namespace bench {
namespace {

constexpr std::size_t lanes = 16;

struct Range {
  std::size_t work_items;
  std::size_t group_size;
};

Range range_of(Case id, std::size_t n) {
  constexpr std::size_t matmul_tile = 64;
  switch (id) {
    case Case::saxpy:
    case Case::gelu:
    case Case::black_scholes: return {n / lanes, 256};
    case Case::mandelbrot: return {n * n / lanes, 16};
    case Case::n_body: return {n / lanes, 1};
    case Case::stencil: return {n, 1};
    case Case::reduction:
    case Case::histogram: return {n / CHUNK, 1};
    case Case::transpose: return {n * n / TRANSPOSE_TILE / TRANSPOSE_TILE, 1};
    case Case::matmul: break;
  }
  return {n * n / matmul_tile / matmul_tile, 1};
}

cl::Context open_pocl() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    throw Unavailable("no OpenCL platform is installed");
  }
  for (const cl::Platform& platform : platforms) {
    if (platform.getInfo<CL_PLATFORM_NAME>() != "Portable Computing Language") continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_CPU, &devices);
    if (!devices.empty()) return {devices.front()};
  }
  throw Unavailable("PoCL is not among the OpenCL platforms");
}

cl::Program build(const cl::Context& context, const std::string& kernels) {
  cl::Program program(context, pocl_constants + kernels);
  try {
    program.build("-w");
  } catch (const cl::BuildError& error) {
    throw std::runtime_error("PoCL cannot build the kernels: " + error.getBuildLog().at(0).second);
  }
  return program;
}

// The kernel works in the same kind of memory as the other peers.
cl::Buffer borrow(const cl::Context& context, const HostArray& array) {
  return {context, CL_MEM_USE_HOST_PTR, array.bytes(), array.data()};
}

}  // namespace

Contender pocl_contender(const Problem& problem) {
  static const cl::Context context = open_pocl();
  static const cl::Program program = build(context, pocl_kernels);
  std::string name(case_names[static_cast<std::size_t>(problem.id)]);
  std::ranges::replace(name, '-', '_');

  const auto out = std::make_shared<HostArray>(problem.outputs);
  std::array<cl::Buffer, 4> buffers;
  for (std::size_t i = 0; i < problem.inputs.size(); ++i) {
    buffers[i] = borrow(context, problem.inputs[i]);
  }
  buffers.back() = borrow(context, *out);
  cl::Kernel kernel(program, name.c_str());
  for (cl_uint i = 0; i < buffers.size(); ++i) kernel.setArg(i, buffers[i]);
  kernel.setArg(buffers.size(), problem.n);

  const cl::CommandQueue queue(context);
  const Range range = range_of(problem.id, problem.n);
  const auto launch = [=] {
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, range.work_items, range.group_size);
  };
  const auto results = [=] {
    Words words(out->values().size());
    queue.enqueueReadBuffer(buffers.back(), CL_TRUE, 0, out->bytes(), words.data());
    return words;
  };
  return {{launch, [=] { queue.finish(); }}, results};
}

double pocl_first_launch(unsigned count) {
  const cl::Context context = open_pocl();
  const cl::CommandQueue queue(context);
  const HostArray values(count);
  const cl::Buffer in = borrow(context, values);
  const cl::Buffer out(context, CL_MEM_WRITE_ONLY, values.bytes());
  return seconds_of([&] {
    const cl::Program program = build(context, R"(
        kernel void gelu(global const float* in, global float* out) {
          float x = in[get_global_id(0)];
          out[get_global_id(0)] = 0.5f * x * (1 + erf(x * SQRT_HALF));
        })");
    cl::Kernel kernel(program, "gelu");
    kernel.setArg(0, in);
    kernel.setArg(1, out);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
    queue.finish();
  });
}

}  // namespace bench
