# A CUDA driver in which the unit tests plant faults. Once it is loaded, it answers to the real
# one's name.
add_library(tessel-faulty-driver MODULE driver.cpp)
target_include_directories(tessel-faulty-driver PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_features(tessel-faulty-driver PRIVATE cxx_std_20)
target_link_options(tessel-faulty-driver PRIVATE LINKER:-soname,libcuda.so.1)

add_dependencies(tessel-unit tessel-faulty-driver)
set_property(SOURCE ../faults_test.cpp TARGET_DIRECTORY tessel-unit APPEND PROPERTY
  COMPILE_DEFINITIONS TESSEL_FAULTY_DRIVER="$<TARGET_FILE:tessel-faulty-driver>")
