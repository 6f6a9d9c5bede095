// The arguments of one launch, flattened: the key of its kernel, and the values that it passes.
#pragma once

#include <string>
#include <vector>

#include <tessel/runtime/call.hpp>

#include "lang/tracing.hpp"
#include "runtime/geometry.hpp"

namespace tessel::runtime {

class DeviceState;

/// The bytes that a slice or a tensor may touch.
struct BufferUse {
  std::uint64_t address;
  std::uint64_t bytes;
  bool writable;
  /// The address of the whole buffer; 0 for none.
  std::uint64_t whole = 0;
};

struct KeyPart {
  std::size_t end;
  /// For an argument, as `end_argument` took it.
  const char* signature = nullptr;
};

class Arguments {
 public:
  /// Replaces the contents, and keeps their memory. With a device, every buffer must belong to it.
  void record(const detail::Call& call, const Grid& grid, const Geometry& geometry,
              const DeviceState* device);

  /// Equal for two launches exactly if they trace alike.
  std::string key;
  /// Where in the key the kernel's identity ends, and then the grid and each argument.
  std::vector<KeyPart> parts;
  std::vector<std::uint64_t> slots;
  std::vector<lang::Parameter> parameters;
  std::vector<BufferUse> buffers;
  /// Whether some slots hold no real value.
  bool has_placeholder = false;

  const DeviceState* owner = nullptr;
  SourceLocation where;
};

}  // namespace tessel::runtime
