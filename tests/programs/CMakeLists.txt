# The programs, run as a user runs them. Tests labelled slow belong to `make test-full`.

function(tessel_has_modules result python)
  execute_process(COMMAND ${python} -c "import PIL, numpy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(TESSEL_PYTHON python3 VALIDATOR tessel_has_modules REQUIRED
  DOC "A Python that has Pillow and NumPy (on Debian, python3-pil and python3-numpy)")

# Runs NAME_test.py, which finds the programs in $TESSEL_BUILD/bin.
function(tessel_add_script_test name)
  add_test(NAME ${name} COMMAND ${TESSEL_PYTHON} -B -m unittest -v ${name}_test
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_property(TEST ${name} PROPERTY ENVIRONMENT
    TESSEL_BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER})
  set_property(TEST ${name} PROPERTY LABELS ${ARGN})
endfunction()

if(TESSEL_PROGRAMS)
  get_property(examples GLOBAL PROPERTY TESSEL_SELF_CHECKING_EXAMPLES)
  foreach(example ${examples})
    string(REPLACE tessel- "" name ${example})
    add_test(NAME ${name} COMMAND ${example})
    set_property(TEST ${name} PROPERTY ENVIRONMENT TESSEL_CACHE=off)
  endforeach()
  tessel_add_script_test(cache)
  tessel_add_script_test(command_line)
  tessel_add_script_test(demo)
  tessel_add_script_test(extension)
  tessel_add_script_test(filter)
  tessel_add_script_test(heat)
  tessel_add_script_test(msl)
  tessel_add_script_test(profiling)
  tessel_add_script_test(ptx)
  tessel_add_script_test(ptx_run)
  tessel_add_script_test(packaging)
  tessel_add_script_test(subproject)
  tessel_add_script_test(headers)
  tessel_add_script_test(rebuild slow)
  # unittest succeeds when it has skipped every case.
  set_tests_properties(extension heat PROPERTIES
    SKIP_REGULAR_EXPRESSION "the module was not built;there is no Open MPI")
  add_dependencies(tessel-tests ${examples} tessel-cli tessel-demo tessel-filter)

  foreach(example tessel-heat tessel_example tessel-example-cublas)
    if(TARGET ${example})
      add_dependencies(tessel-tests ${example})
    endif()
  endforeach()
  if(TARGET tessel-example-cublas)
    add_test(NAME example-cublas COMMAND tessel-example-cublas)
    set_tests_properties(example-cublas PROPERTIES
      ENVIRONMENT TESSEL_CACHE=off SKIP_REGULAR_EXPRESSION "cannot open the device")
  endif()

  add_executable(tessel-llm-sample llm_sample.cpp)
  target_link_libraries(tessel-llm-sample PRIVATE tessel-random-model)
  tessel_add_script_test(limits)
  tessel_add_script_test(llm)
  tessel_add_script_test(saved_files)
  add_dependencies(tessel-tests tessel-llm tessel-llm-sample)
endif()

add_executable(tessel-cache-user cache_user.cpp)
target_link_libraries(tessel-cache-user PRIVATE tessel tessel-internals)
tessel_add_script_test(cache_faults)
add_dependencies(tessel-tests tessel-cache-user)

if(TESSEL_PROGRAMS AND TESSEL_CUDA)
  add_executable(tessel-browser-samples browser/samples.cpp)
  target_link_libraries(tessel-browser-samples PRIVATE tessel tessel-internals)
  tessel_add_script_test(browser slow)
endif()

if(TESSEL_BENCHMARKS)
  tessel_add_script_test(bench slow)
endif()

add_test(NAME bugs-can-be-planted
  COMMAND ${TESSEL_PYTHON} -B ${PROJECT_SOURCE_DIR}/tools/plant_bugs.py ${PROJECT_BINARY_DIR} --check)
add_test(NAME conformance-long COMMAND tessel-conformance)
set_tests_properties(conformance-long PROPERTIES
  ENVIRONMENT "TESSEL_RANDOM_SEEDS=500;GTEST_FILTER=*Random*-*/nvcc_*:*/hip32_*" LABELS slow)
