# Adds each peer whose compiler is found to tessel-bench, and sets with_<PEER> for it.

set(peers ${CMAKE_CURRENT_SOURCE_DIR}/compiler/peers)
set(constants ${CMAKE_CURRENT_SOURCE_DIR}/compiler/constants.h)

if(TESSEL_CPU)
  find_package(OpenMP QUIET)
  find_package(OpenCL QUIET)
  find_path(TESSEL_OPENCL_HPP_DIR CL/opencl.hpp)
  find_package(Vulkan QUIET COMPONENTS glslangValidator)
  set(conda ${PROJECT_SOURCE_DIR}/.cache/conda)
  find_program(TESSEL_ISPC ispc HINTS ${conda}/bin)
  # Debian's Highway has no dot products of bytes. This header came with version 1.2.
  find_path(TESSEL_HIGHWAY_DIR hwy/abort.h HINTS ${conda}/include)
endif()
if(TESSEL_CUDA)
  find_package(CUDAToolkit 12.5 QUIET)
endif()

if(OpenMP_CXX_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  set(with_OPENMP ON)
  target_sources(tessel-bench PRIVATE ${peers}/openmp.cpp)
  target_link_libraries(tessel-bench PRIVATE OpenMP::OpenMP_CXX)
  # The last flags let it vectorise square roots and conditions; they change no result.
  set(flags -O3 -march=native -ffp-contract=fast -fno-math-errno -fno-trapping-math)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    list(APPEND flags -mprefer-vector-width=512)
  endif()
  set_source_files_properties(${peers}/openmp.cpp everyday/loops.cpp PROPERTIES
    COMPILE_OPTIONS "${flags}")
else()
  set_source_files_properties(everyday/loops.cpp PROPERTIES COMPILE_OPTIONS -Wno-unknown-pragmas)
endif()

if(with_OPENMP AND TESSEL_ISPC)
  set(with_ISPC ON)
  # Left to itself, ISPC takes narrower vectors on a processor that is newer than it is.
  include(CheckCXXSymbolExists)
  set(CMAKE_REQUIRED_FLAGS -march=native)
  check_cxx_symbol_exists(__AVX512BW__ "" TESSEL_HOST_HAS_AVX512)
  unset(CMAKE_REQUIRED_FLAGS)
  add_custom_command(OUTPUT ispc_kernels.o
    COMMAND ${TESSEL_ISPC} -O3 --pic --wno-perf --opt=disable-assertions
      --target=$<IF:$<BOOL:${TESSEL_HOST_HAS_AVX512}>,avx512skx-i32x16,host>
      ${peers}/kernels.ispc -o ispc_kernels.o
    DEPENDS ${peers}/kernels.ispc ${constants}
    VERBATIM)
  target_sources(tessel-bench PRIVATE ${peers}/ispc.cpp ispc_kernels.o)
endif()

if(with_OPENMP AND TESSEL_HIGHWAY_DIR)
  set(with_HIGHWAY ON)
  target_sources(tessel-bench PRIVATE simd/peers/highway.cpp)
  set_source_files_properties(simd/peers/highway.cpp PROPERTIES
    COMPILE_OPTIONS "${flags};-isystem;${TESSEL_HIGHWAY_DIR}"
    COMPILE_DEFINITIONS HWY_COMPILE_ONLY_STATIC)
endif()

if(OpenCL_FOUND AND TESSEL_OPENCL_HPP_DIR)
  set(with_POCL ON)
  file(READ ${constants} pocl_constants)
  file(READ ${peers}/kernels.cl pocl_kernels)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${constants} ${peers}/kernels.cl)
  configure_file(${peers}/pocl_source.hpp.in pocl_source.hpp @ONLY)
  target_sources(tessel-bench PRIVATE ${peers}/pocl.cpp)
  target_include_directories(tessel-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(tessel-bench PRIVATE OpenCL::OpenCL)
endif()

function(tessel_bench_cuda_source source)
  cmake_path(GET source STEM name)
  add_custom_command(OUTPUT ${name}.cu.o
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 -arch=${TESSEL_NVCC_ARCHITECTURE}
      --default-stream per-thread --expt-relaxed-constexpr
      -Xcompiler -fPIC -I${CMAKE_CURRENT_SOURCE_DIR}
      -MD -MF ${name}.cu.d -c ${source} -o ${name}.cu.o
    DEPENDS ${source}
    DEPFILE ${name}.cu.d
    VERBATIM)
  target_sources(tessel-bench PRIVATE ${name}.cu.o)
endfunction()

if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(with_NVCC ON)
  set(TESSEL_NVCC_ARCHITECTURE sm_90 CACHE STRING "The GPU for which the CUDA peers are compiled")
  tessel_bench_cuda_source(${peers}/nvcc.cu)
  tessel_bench_cuda_source(${CMAKE_CURRENT_SOURCE_DIR}/everyday/everyday.cu)
  target_link_libraries(tessel-bench PRIVATE CUDA::cudart_static)
endif()

if(Vulkan_FOUND AND Vulkan_glslangValidator_FOUND)
  set(with_GLSL ON)
  foreach(kernel saxpy reduction matmul)
    add_custom_command(OUTPUT glsl_${kernel}.h
      COMMAND Vulkan::glslangValidator --quiet --target-env vulkan1.2 -DKERNEL_${kernel}
        -I${CMAKE_CURRENT_SOURCE_DIR} --vn glsl_${kernel} -o glsl_${kernel}.h ${peers}/kernels.comp
      DEPENDS ${peers}/kernels.comp ${constants}
      VERBATIM)
    target_sources(tessel-bench PRIVATE glsl_${kernel}.h)
  endforeach()
  target_sources(tessel-bench PRIVATE ${peers}/glsl.cpp)
  target_include_directories(tessel-bench SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(tessel-bench PRIVATE Vulkan::Vulkan)
endif()

if(tessel_with_webgpu AND TESSEL_WGPU_LIBRARY)
  set(with_WGSL ON)
  file(READ ${peers}/kernels.wgsl wgsl_kernels)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${peers}/kernels.wgsl)
  configure_file(${peers}/wgsl_source.hpp.in wgsl_source.hpp @ONLY)
  target_sources(tessel-bench PRIVATE ${peers}/wgsl.cpp)
  tessel_use_webgpu_headers(${peers}/wgsl.cpp)
  set_source_files_properties(${peers}/wgsl.cpp PROPERTIES
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
endif()
