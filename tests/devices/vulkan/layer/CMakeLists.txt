# A Vulkan layer in which the unit tests plant faults, and its manifest for the loader.
add_library(tessel-faulty-layer MODULE layer.cpp)
target_include_directories(tessel-faulty-layer SYSTEM PRIVATE ${TESSEL_VULKAN_INCLUDE_DIR})
target_include_directories(tessel-faulty-layer PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_features(tessel-faulty-layer PRIVATE cxx_std_20)
file(GENERATE OUTPUT $<TARGET_FILE_DIR:tessel-faulty-layer>/faulty.json CONTENT [[{
  "file_format_version": "1.1.0",
  "layer": {
    "name": "VK_LAYER_TESSEL_faulty",
    "type": "GLOBAL",
    "library_path": "./$<TARGET_FILE_NAME:tessel-faulty-layer>",
    "api_version": "1.3.0",
    "implementation_version": "1",
    "description": "Fails where a test tells it to",
    "functions": {"vkNegotiateLoaderLayerInterfaceVersion": "negotiate"}
  }
}
]])

add_dependencies(tessel-unit tessel-faulty-layer)
set_property(SOURCE ../faults_test.cpp TARGET_DIRECTORY tessel-unit APPEND PROPERTY
  COMPILE_DEFINITIONS TESSEL_FAULTY_LAYER="$<TARGET_FILE:tessel-faulty-layer>")
