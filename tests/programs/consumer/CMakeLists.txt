# A user's project, built against an installed Tessel.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(tessel 0.1 REQUIRED)
add_executable(consumer ../../../examples/readme.cpp)
target_link_libraries(consumer PRIVATE tessel::tessel)
