#include <iostream>
#include <nlohmann/json.hpp>

#include <tessel/tessel.hpp>

#include "commands.hpp"

namespace commands {
namespace {

using Json = nlohmann::ordered_json;

std::vector<std::string> matrix_formats(const tessel::Features& features) {
  std::vector<std::string> names;
  unsigned format = 0;
  for (const char* name : {"f16", "bf16", "tf32", "e4m3", "e5m2", "i8", "u8"}) {
    if (features.multiplies(static_cast<tessel::MatrixFormat>(format++))) names.emplace_back(name);
  }
  return names;
}

Json to_json(const tessel::DeviceInfo& device) {
  const tessel::Features& features = device.features;
  return {{"name", device.name},
          {"description", device.description},
          {"features",
           {{"warp_size", features.warp_size},
            {"processor_count", features.processor_count},
            {"max_block_threads", features.max_block_threads},
            {"max_block_extent", features.max_block_extent},
            {"max_grid_extent", features.max_grid_extent},
            {"max_shared_bytes", features.max_shared_bytes},
            {"max_private_bytes", features.max_private_bytes},
            {"memory_bytes", features.memory_bytes},
            {"float64", features.float64},
            {"forward_progress", features.forward_progress},
            {"simd_bytes", features.simd_bytes},
            {"mapped_memory", features.mapped_memory},
            {"max_buffer_bytes", std::min(features.max_buffer_bytes, features.memory_bytes)},
            {"max_buffers", features.max_buffers},
            {"max_loop_iterations", features.max_loop_iterations},
            {"atomics64", features.atomics64},
            {"device_fences", features.device_fences},
            {"subnormals", features.subnormals},
            {"simd_registers", features.simd_registers},
            {"matrix_formats", matrix_formats(features)},
            {"async_copies", features.async_copies},
            {"bulk_copies", features.bulk_copies},
            {"warp_groups", features.warp_groups},
            {"max_cluster_blocks", features.max_cluster_blocks},
            {"ptx_capability", features.ptx_capability},
            {"prefers_short_code", features.prefers_short_code}}}};
}

void print_json(const std::vector<tessel::DeviceInfo>& devices) {
  Json list = Json::array();
  for (const tessel::DeviceInfo& device : devices) list.push_back(to_json(device));
  std::cout << list.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

void print_text(const std::vector<tessel::DeviceInfo>& devices) {
  if (devices.empty()) std::cout << "This build of Tessel finds no device here.\n";
  for (const auto& [name, description, features] : devices) {
    std::cout << name << "  " << description << "\n  " << features.processor_count
              << " processors, warps of " << features.warp_size << ", "
              << (features.memory_bytes >> 20) << " MiB of memory; a block has up to "
              << features.max_block_threads << " threads and " << (features.max_shared_bytes >> 10)
              << " KiB shared\n";
    const tessel::Features all;
    if (features.max_buffer_bytes < features.memory_bytes) {
      std::cout << "  a buffer has up to " << (features.max_buffer_bytes >> 20) << " MiB\n";
    }
    if (features.max_buffers != all.max_buffers) {
      std::cout << "  a kernel uses up to " << features.max_buffers << " buffers\n";
    }
    if (features.max_loop_iterations != all.max_loop_iterations) {
      std::cout << "  a warp's loops run up to " << features.max_loop_iterations
                << " iterations in all\n";
    }
    if (features.matrix_formats != 0) {
      std::cout << "  matrix hardware for";
      for (const std::string& format : matrix_formats(features)) std::cout << ' ' << format;
      std::cout << '\n';
    }
    if (!features.float64) std::cout << "  no F64\n";
    if (!features.atomics64) std::cout << "  no 64-bit atomics\n";
    if (!features.device_fences) std::cout << "  no fences between blocks\n";
    if (!features.subnormals) std::cout << "  subnormal numbers may become zero\n";
  }
}

}  // namespace

void add_devices(CLI::App& app) {
  CLI::App* command = app.add_subcommand("devices", "List the devices, fastest first");
  const CLI::Option* json =
      command->add_flag("--json")->description("Print JSON, with all features");
  command->callback([json] { (*json ? print_json : print_text)(tessel::Device::list()); });
}

}  // namespace commands
