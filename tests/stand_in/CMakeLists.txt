# Runs exported Metal and HIP source on the host. The files in include/ are for the shaders, and
# those named *_test.cpp belong to the unit tests.
add_library(tessel-stand-in STATIC hip.cpp metal.cpp metal_source.cpp tokens.cpp)
if(TESSEL_CPU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB engine_sources CONFIGURE_DEPENDS engine/*.cpp)
  target_sources(tessel-stand-in PRIVATE ${engine_sources})
else()
  target_sources(tessel-stand-in PRIVATE unavailable.cpp)
endif()
target_include_directories(tessel-stand-in PUBLIC ..)
target_link_libraries(tessel-stand-in PRIVATE tessel tessel-internals)
set_property(SOURCE engine/clang.cpp engine/jit.cpp PROPERTY COMPILE_DEFINITIONS
  TESSEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  TESSEL_STAND_IN_CACHE="${CMAKE_CURRENT_BINARY_DIR}/cache")
