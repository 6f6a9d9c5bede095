# A test for each case in misuse.cpp, which passes if an error of the compiler's has its message.
set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -w -I${PROJECT_SOURCE_DIR}/include)
set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})

add_test(NAME compile-fail.control
  COMMAND ${check_syntax} ${misuse} ${CMAKE_CURRENT_SOURCE_DIR}/no_short_macros.cpp)

file(STRINGS ${misuse} cases REGEX "^#if ")
foreach(case IN LISTS cases)
  if(NOT case MATCHES "^#if ([A-Z_]+) +// (.+)$")
    message(FATAL_ERROR "misuse.cpp: `${case}` needs a comment with the expected message")
  endif()
  set(macro ${CMAKE_MATCH_1})
  set(expected ${CMAKE_MATCH_2})
  string(TOLOWER compile-fail.${macro} name)
  add_test(NAME ${name} COMMAND ${check_syntax} -D${macro} ${misuse})
  # The message must be on the error's own line, since compilers quote the source too.
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT LC_ALL=C PASS_REGULAR_EXPRESSION "error: [^\n]*(${expected})")
endforeach()
