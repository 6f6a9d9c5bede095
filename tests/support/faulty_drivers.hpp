// Reaches the drivers that fail where a test tells them to. Each is loaded once in a process, and
// before any device is opened.
#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

namespace tessel::test {

/// Loads the library, if it must.
template <class Symbol>
Symbol* found_in(const char* library, const char* name) {
  return reinterpret_cast<Symbol*>(dlsym(dlopen(library, RTLD_NOW), name));
}

inline void use_layer(const std::filesystem::path& library) {
  setenv("VK_LAYER_PATH", library.parent_path().c_str(), 1);
  setenv("VK_INSTANCE_LAYERS", "VK_LAYER_TESSEL_faulty", 1);
  unsetenv("TESSEL_DEVICE");
}

}  // namespace tessel::test
