find_package(GTest REQUIRED)

# `tessel-tests` builds all that CTest runs.
add_custom_target(tessel-tests)

file(GLOB_RECURSE unit_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE conformance_sources CONFIGURE_DEPENDS conformance/*.cpp)
file(GLOB_RECURSE support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB_RECURSE standalone_sources CONFIGURE_DEPENDS compile_fail/*.cpp programs/*.cpp
  devices/cuda/driver/*.cpp devices/vulkan/layer/*.cpp fuzz/libfuzzer.cpp stress/*.cpp)
file(GLOB_RECURSE stand_in_sources CONFIGURE_DEPENDS stand_in/*.cpp)
list(FILTER stand_in_sources EXCLUDE REGEX "_test\\.cpp$")
list(REMOVE_ITEM unit_sources ${conformance_sources} ${support_sources} ${standalone_sources}
  ${stand_in_sources})
tessel_drop_disabled_devices(unit_sources)
tessel_use_webgpu_headers(devices/webgpu/webgpu_test.cpp)
string(REGEX MATCH " -s " strips " ${CMAKE_EXE_LINKER_FLAGS} ")
set_property(SOURCE runtime/kernel_name_test.cpp PROPERTY
  COMPILE_DEFINITIONS "TESSEL_IS_STRIPPED=$<BOOL:${strips}>")

add_subdirectory(stand_in)

add_library(tessel-test-settings INTERFACE)
target_include_directories(tessel-test-settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tessel-test-settings INTERFACE
  tessel tessel-internals tessel-stand-in tessel-random-model GTest::gmock GTest::gtest_main)
target_compile_definitions(tessel-test-settings INTERFACE TESSEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Test code mostly traces kernels: optimising it further costs more time than it saves.
target_compile_options(tessel-test-settings INTERFACE $<$<CONFIG:Release>:-O1>)

add_library(tessel-test-support OBJECT ${support_sources})
target_link_libraries(tessel-test-support PRIVATE tessel-test-settings)

function(tessel_add_test_program name)
  add_executable(tessel-${name} ${ARGN})
  target_link_libraries(tessel-${name} PRIVATE tessel-test-settings tessel-test-support)
  tessel_precompile_headers(tessel-${name} <gtest/gtest.h> <gmock/gmock.h>)
  add_dependencies(tessel-tests tessel-${name})
  add_test(NAME ${name} COMMAND tessel-${name})
endfunction()

tessel_add_test_program(unit ${unit_sources} ${PROJECT_SOURCE_DIR}/apps/tessel/npy.cpp
  ${PROJECT_SOURCE_DIR}/apps/tessel/ptx_json.cpp)
# The preset `fuzz` builds it. Here it is only so that the linter sees it.
add_library(tessel-fuzz-entry OBJECT EXCLUDE_FROM_ALL fuzz/libfuzzer.cpp)
target_link_libraries(tessel-fuzz-entry PRIVATE tessel-test-settings)
target_compile_definitions(tessel-fuzz-entry PRIVATE TESSEL_FUZZ_TARGET=ptx_syntax)
if(TESSEL_CUDA)
  add_subdirectory(devices/cuda/driver)
endif()
if(TESSEL_VULKAN)
  add_subdirectory(devices/vulkan/layer)
endif()
add_subdirectory(stress)
tessel_add_test_program(conformance ${conformance_sources})
if(TESSEL_CPU AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_test(NAME conformance-avx2 COMMAND tessel-conformance)
  set_tests_properties(conformance-avx2 PROPERTIES ENVIRONMENT "TESSEL_CPU_ISA=avx2;GTEST_FILTER=*/cpu_0")
endif()

# The graphics devices have tests of their own, which run beside the rest. Software drivers take
# minutes to compile some kernels of wide vectors, so those are among the slow tests.
set(wide "*Of32Lanes/*:*Of67Lanes/*:*MathsFunctionsWorkOnEachLane/*")
set_tests_properties(conformance PROPERTIES ENVIRONMENT "GTEST_FILTER=-*/vulkan_*:*/webgpu_*:*/msl_*:*/hip??_*:*/nvcc_*")
add_test(NAME conformance-webgpu COMMAND tessel-conformance --gtest_filter=*/webgpu_*-${wide})
set_tests_properties(conformance-webgpu PROPERTIES SKIP_REGULAR_EXPRESSION "Running 0 tests" COST 900)
foreach(device vulkan webgpu)
  string(REPLACE "/*" "/${device}_*" filter "${wide}")
  add_test(NAME conformance-${device}-wide COMMAND tessel-conformance --gtest_filter=${filter})
  set_tests_properties(conformance-${device}-wide PROPERTIES
    SKIP_REGULAR_EXPRESSION "Running 0 tests" LABELS slow)
endforeach()

# Exported source. HIP and CUDA C++ share nearly all their text, and their vendors' compilers take a
# second for each kernel. So the whole suite goes through those only among the slow tests.
function(tessel_add_export_test name device environment)
  list(JOIN ARGN "*/${device}_*:*" filter)
  add_test(NAME conformance-${name} COMMAND tessel-conformance --gtest_filter=*${filter}*/${device}_*)
  set_tests_properties(conformance-${name} PROPERTIES
    ENVIRONMENT "${environment}" SKIP_REGULAR_EXPRESSION "Running 0 tests" COST 300)
endfunction()
tessel_add_export_test(msl msl "" Conformance)
tessel_add_export_test(hip64 hip64 TESSEL_RANDOM_SEEDS=40 Conformance)
tessel_add_export_test(hip32 hip32 "" Warp Shuffle Votes Sort)
tessel_add_export_test(nvcc nvcc TESSEL_RANDOM_SEEDS=8
  Atomic Votes .Operators StrictMath Overlap Random EveryPlan)
foreach(device hip32 hip64 nvcc)
  tessel_add_export_test(${device}-compiled ${device} TESSEL_TEST_HIPRTC=1 Conformance)
  set_tests_properties(conformance-${device}-compiled PROPERTIES LABELS slow)
endforeach()

if(TESSEL_VULKAN)
  add_test(NAME conformance-vulkan COMMAND tessel-conformance --gtest_filter=*/vulkan_*-${wide})
  # What is emulated on a device that has no optional feature: warps, floats and atomics.
  set(emulated *Warp* *Shuffle* *Votes* *Collective* *Atomic* *.Operators* *Exact* *MathKeeps* *Random*)
  list(JOIN emulated "/vulkan_*:" filter)
  add_test(NAME conformance-vulkan-baseline COMMAND tessel-conformance --gtest_filter=${filter}/vulkan_*-${wide})
  set(layers VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
  set_tests_properties(conformance-vulkan conformance-vulkan-baseline conformance-vulkan-wide
    PROPERTIES
    ENVIRONMENT "${layers}"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)|SYNC-HAZARD"
    SKIP_REGULAR_EXPRESSION "Running 0 tests"
    COST 900)
  set_property(TEST conformance-vulkan-baseline APPEND PROPERTY
    ENVIRONMENT TESSEL_VULKAN_FEATURES=baseline TESSEL_RANDOM_SEEDS=40)

  # Debian's lavapipe and validation layers predate cooperative matrices.
  set(conda ${PROJECT_SOURCE_DIR}/.cache/conda)
  # HIP brings another build of LLVM 19 there, whose symbols clash with those of lavapipe's.
  get_filename_component(llvm "${TESSEL_LLVM_LIBRARY}" DIRECTORY)
  string(JOIN ":" libraries ${llvm} ${conda}/lib)
  set(newer VK_ICD_FILENAMES=${conda}/share/vulkan/icd.d/lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json
    VK_LAYER_PATH=${conda}/share/vulkan/explicit_layer.d LD_LIBRARY_PATH=${libraries}
    VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation)
  add_test(NAME conformance-vulkan-matrices COMMAND tessel-conformance
    --gtest_filter=*Matrices*/vulkan_*:*ReachAMatrix*/vulkan_*:*Epilogue*/vulkan_*)
  set_tests_properties(conformance-vulkan-matrices PROPERTIES
    ENVIRONMENT "${newer}"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)"
    SKIP_REGULAR_EXPRESSION "Running 0 tests"
    COST 200)
endif()

add_subdirectory(compile_fail)

file(GLOB accuracy_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/accuracy/*.cpp)
add_executable(tessel-accuracy ${accuracy_sources})
target_link_libraries(tessel-accuracy PRIVATE tessel-test-settings tessel-test-support)

add_subdirectory(programs)
add_subdirectory(docs)
