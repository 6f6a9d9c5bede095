// The arguments of `tessel ptx run`, and their files.
#pragma once

#include <filesystem>
#include <span>

#include <tessel/ptx/emulator.hpp>
#include <tessel/tessel.hpp>

namespace commands {

struct KernelArgument {
  /// For a number or for bytes: the same value, for the emulator and for a device.
  std::optional<std::pair<tessel::ptx::Argument, tessel::PtxArgument>> value = {};
  /// For a buffer.
  std::vector<std::uint8_t> elements = {};
  /// Where it is to be saved, if anywhere, and what comes before its elements there.
  std::filesystem::path output = {};
  std::string header = {};
};

/// Reads the files that they name.
std::vector<KernelArgument> read_arguments(const std::vector<std::string>& words);
/// No file is replaced until all have been written.
void save_outputs(std::span<const KernelArgument> arguments);

}  // namespace commands
