# A test for each case in these files, which passes if an error of the compiler's has its message.
set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -w -I${PROJECT_SOURCE_DIR}/include)
file(GLOB sources *.cpp)
add_test(NAME compile-fail.control COMMAND ${check_syntax} ${sources})

# Any further arguments are properties of the tests.
function(tessel_add_refusals file)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${file}.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(STRINGS ${source} cases REGEX "^#if ")
  foreach(case IN LISTS cases)
    if(NOT case MATCHES "^#if ([A-Z_]+) +// (.+)$")
      message(FATAL_ERROR "${file}.cpp: `${case}` needs a comment with the expected message")
    endif()
    set(macro ${CMAKE_MATCH_1})
    set(expected ${CMAKE_MATCH_2})
    string(TOLOWER compile-fail.${file}.${macro} name)
    add_test(NAME ${name} COMMAND ${check_syntax} -D${macro} ${source})
    # The message must be on the error's own line, since compilers quote the source too.
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT LC_ALL=C PASS_REGULAR_EXPRESSION "error: [^\n]*(${expected})" ${ARGN})
  endforeach()
endfunction()

tessel_add_refusals(misuse)
tessel_add_refusals(harness FAIL_REGULAR_EXPRESSION "error: .*error: ")
