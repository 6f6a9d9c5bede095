# It checks itself, and takes no arguments. tests/docs builds the lessons from their pages.
add_executable(tessel-example-readme readme.cpp)
target_link_libraries(tessel-example-readme PRIVATE tessel::tessel)
set_property(GLOBAL APPEND PROPERTY TESSEL_SELF_CHECKING_EXAMPLES tessel-example-readme)

# The folder web/ of the build gets the page, its script and its kernel.
add_executable(tessel-export-web web/export.cpp)
target_link_libraries(tessel-export-web PRIVATE tessel::tessel)
foreach(file index.html tessel.js)
  configure_file(web/${file} ${PROJECT_BINARY_DIR}/web/${file} COPYONLY)
endforeach()
add_custom_command(TARGET tessel-export-web POST_BUILD
  COMMAND tessel-export-web ${PROJECT_BINARY_DIR}/web)

find_path(TESSEL_STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb REQUIRED)
add_library(tessel-image STATIC image/save.cpp image/stb.cpp)
target_include_directories(tessel-image SYSTEM PUBLIC ${TESSEL_STB_INCLUDE_DIR})
target_link_libraries(tessel-image PUBLIC tessel-program)
set_source_files_properties(image/stb.cpp PROPERTIES COMPILE_OPTIONS -w)

add_executable(tessel-demo demo.cpp)
target_link_libraries(tessel-demo PRIVATE tessel-image)
# Its plain C++ must round as it is written.
target_compile_options(tessel-demo PRIVATE -ffp-contract=off)

find_package(PkgConfig REQUIRED)
pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
add_executable(tessel-filter filter.cpp image/load.cpp)
target_link_libraries(tessel-filter PRIVATE tessel-image
  $<IF:$<BOOL:${TESSEL_STATIC_DEPENDENCIES}>,-l:libexif.a,PkgConfig::EXIF>)

# Each of these is left out where its other library is missing.
add_subdirectory(cublas)
add_subdirectory(heat)
add_subdirectory(python)
