# Adds each library that is found to the kernels suite. A peer's files are */peers/<its name>*.

set(conda ${PROJECT_SOURCE_DIR}/.cache/conda)
file(GLOB suite_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)

# Finds a header and libraries on the host, and sets with_<PEER>.
function(tessel_bench_library peer header)
  if(NOT TESSEL_CPU)
    return()
  endif()
  find_path(TESSEL_${peer}_DIR ${header} HINTS ${conda}/include PATH_SUFFIXES openblas)
  foreach(name ${ARGN})
    find_library(TESSEL_${name}_LIBRARY ${name} HINTS ${conda}/lib)
    if(NOT TESSEL_${peer}_DIR OR NOT TESSEL_${name}_LIBRARY)
      return()
    endif()
    # As a flag, so that CMake lets the library's folder supply its newer libstdc++ and libgomp.
    cmake_path(GET TESSEL_${name}_LIBRARY PARENT_PATH folder)
    list(APPEND libraries -Wl,${TESSEL_${name}_LIBRARY},-rpath,${folder})
  endforeach()
  string(TOLOWER ${peer} prefix)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/peers/${prefix}*.cpp)
  target_sources(tessel-bench PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-isystem;${TESSEL_${peer}_DIR}")
  target_link_libraries(tessel-bench PRIVATE ${libraries})
  set(with_${peer} ON PARENT_SCOPE)
endfunction()

tessel_bench_library(ONEDNN oneapi/dnnl/dnnl_graph.h dnnl)
tessel_bench_library(OPENBLAS openblas_config.h openblas)
tessel_bench_library(GGML ggml-cpu.h ggml ggml-base ggml-cpu)
target_link_options(tessel-bench PRIVATE LINKER:--allow-shlib-undefined)

if(with_NVCC)
  file(GLOB cuda_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/peers/*.cu)
  foreach(source ${cuda_sources})
    tessel_bench_cuda_source(${source})
  endforeach()
  target_link_libraries(tessel-bench PRIVATE CUDA::cublas CUDA::cublasLt)
endif()

foreach(peer ONEDNN OPENBLAS GGML NVCC)
  set_property(SOURCE ${suite_sources} APPEND PROPERTY COMPILE_DEFINITIONS
    BENCH_WITH_${peer}=$<BOOL:${with_${peer}}>)
endforeach()
