cmake_minimum_required(VERSION 3.25)
project(tessel
  VERSION 0.1.0
  DESCRIPTION "Compute kernels written once in C++20, compiled at run time for CPU SIMD and CUDA"
  LANGUAGES CXX)

option(TESSEL_CPU "Build the CPU device (needs LLVM 19 and oneTBB)" ON)
option(TESSEL_CUDA "Build the CUDA and emulator devices (they need no toolkit)" ON)
option(TESSEL_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TESSEL_PROGRAMS "Build the command line and the examples" ${PROJECT_IS_TOP_LEVEL})
option(TESSEL_BENCHMARKS "Build tessel-bench" ${PROJECT_IS_TOP_LEVEL})
option(TESSEL_STATIC_DEPENDENCIES "Link fmt and xxHash statically" OFF)
option(TESSEL_PRECOMPILE_HEADERS "Precompile the standard and GoogleTest headers" OFF)
option(TESSEL_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/toolchain.cmake)
include(cmake/library.cmake)
include(cmake/install.cmake)

if(TESSEL_PROGRAMS OR TESSEL_BENCHMARKS)
  add_subdirectory(apps/program)
endif()
if(TESSEL_PROGRAMS)
  add_subdirectory(apps)
  add_subdirectory(examples)
endif()
if(TESSEL_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(TESSEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
