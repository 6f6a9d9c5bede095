# The library: every source file under src/, less the devices that are switched off.

file(GLOB_RECURSE tessel_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.cpp)
tessel_drop_disabled_devices(tessel_sources)

add_library(tessel STATIC ${tessel_sources})
add_library(tessel::tessel ALIAS tessel)
set_target_properties(tessel PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(tessel PUBLIC cxx_std_20)
target_include_directories(tessel PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(tessel PRIVATE -fno-semantic-interposition)
tessel_precompile_headers(tessel <fmt/format.h>)

# What code needs in order to include the headers in src/: the library and its tests.
add_library(tessel-internals INTERFACE)
target_link_libraries(tessel PRIVATE $<BUILD_INTERFACE:tessel-internals>)
target_include_directories(tessel-internals INTERFACE ${PROJECT_SOURCE_DIR}/src)
# Constant folding and reference results must round as the source is written.
target_compile_options(tessel-internals INTERFACE -ffp-contract=off)
target_compile_definitions(tessel-internals INTERFACE
  TESSEL_VERSION="${PROJECT_VERSION}"
  TESSEL_WITH_CPU=$<BOOL:${TESSEL_CPU}>
  TESSEL_WITH_CUDA=$<BOOL:${TESSEL_CUDA}>)

# No public header shows a dependency, so a user needs only these files, and only to link.
set(tessel_link_libraries -pthread -ldl)

# Finds a header and its library, which `package` provides on Debian.
function(tessel_depend name header library package)
  find_path(TESSEL_${name}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES include)
  find_library(TESSEL_${name}_LIBRARY ${library} HINTS ${ARGN} PATH_SUFFIXES lib)
  if(NOT TESSEL_${name}_INCLUDE_DIR OR NOT TESSEL_${name}_LIBRARY)
    message(FATAL_ERROR "${header} or its library is missing: install ${package} (`make build` "
                        "does), or add the place where it is installed to CMAKE_PREFIX_PATH")
  endif()
  target_include_directories(tessel-internals SYSTEM INTERFACE ${TESSEL_${name}_INCLUDE_DIR})
  list(APPEND tessel_link_libraries ${TESSEL_${name}_LIBRARY})
  return(PROPAGATE tessel_link_libraries)
endfunction()

if(TESSEL_STATIC_DEPENDENCIES)
  # Debian has no static fmt, so it is compiled in.
  find_package(fmt REQUIRED)
  target_link_libraries(tessel-internals INTERFACE fmt::fmt-header-only)
  tessel_depend(XXHASH_STATIC xxhash.h libxxhash.a libxxhash-dev)
else()
  tessel_depend(FMT fmt/format.h fmt libfmt-dev)
  tessel_depend(XXHASH xxhash.h xxhash libxxhash-dev)
endif()
if(TESSEL_CPU)
  tessel_depend(LLVM llvm-c/LLJIT.h LLVM-19 llvm-19-dev /usr/lib/llvm-19)
  tessel_depend(TBB oneapi/tbb.h tbb libtbb-dev)
endif()
target_link_libraries(tessel PRIVATE ${tessel_link_libraries})
