find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB bench_sources CONFIGURE_DEPENDS *.cpp compiler/*.cpp simd/*.cpp ptx/*.cpp kernels/*.cpp
  everyday/*.cpp llm/suite.cpp scaling/*.cpp)
add_executable(tessel-bench ${bench_sources} compiler/peers/missing.cpp)
target_include_directories(tessel-bench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tessel-bench PRIVATE tessel-program tessel-random-model nlohmann_json::nlohmann_json
  $<IF:$<BOOL:${TESSEL_STATIC_DEPENDENCIES}>,fmt::fmt-header-only,fmt::fmt>)
set_source_files_properties(compiler/overheads.cpp PROPERTIES COMPILE_DEFINITIONS
  "BENCH_COMPILER=\"${CMAKE_CXX_COMPILER}\";BENCH_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

set_source_files_properties(ptx/emulation.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-tree-vectorize")

include(peers.cmake)
foreach(peer OPENMP ISPC POCL NVCC HIGHWAY GLSL WGSL)
  set_property(SOURCE compiler/peers/missing.cpp simd/suite.cpp everyday/suite.cpp
    everyday/problems.cpp APPEND PROPERTY COMPILE_DEFINITIONS BENCH_WITH_${peer}=$<BOOL:${with_${peer}}>)
  if(NOT with_${peer})
    message(STATUS "tessel-bench will skip the peer ${peer}")
  endif()
endforeach()
include(kernels/peers.cmake)

tessel_bench_library(LLAMA llama.h llama)
set_property(SOURCE llm/suite.cpp PROPERTY COMPILE_DEFINITIONS
  BENCH_WITH_LLAMA=$<BOOL:${with_LLAMA}> BENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
