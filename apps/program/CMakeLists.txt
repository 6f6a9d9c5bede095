find_package(CLI11 REQUIRED)

add_library(tessel-program STATIC program.cpp)
target_include_directories(tessel-program PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(tessel-program PRIVATE TESSEL_VERSION="${PROJECT_VERSION}")
target_link_libraries(tessel-program PUBLIC tessel CLI11::CLI11)
