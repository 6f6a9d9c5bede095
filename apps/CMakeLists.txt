find_package(nlohmann_json REQUIRED)

file(GLOB command_sources CONFIGURE_DEPENDS tessel/*.cpp)
add_executable(tessel-cli ${command_sources})
set_target_properties(tessel-cli PROPERTIES OUTPUT_NAME tessel)
target_link_libraries(tessel-cli PRIVATE tessel-program nlohmann_json::nlohmann_json)
install(TARGETS tessel-cli)
