add_library(tessel-random-model STATIC random_model.cpp write.cpp)
target_include_directories(tessel-random-model PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(tessel-random-model PUBLIC tessel-llm-core)
