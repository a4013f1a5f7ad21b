add_executable(fastrope-quickstart quickstart.cpp)
target_link_libraries(fastrope-quickstart PRIVATE fastrope::fastrope)

add_executable(fastrope-decoder decoder/main.cpp)
target_link_libraries(fastrope-decoder PRIVATE fastrope::fastrope Eigen3::Eigen CLI11::CLI11
                                               nlohmann_json::nlohmann_json)

if(ggml_FOUND)
  add_executable(fastrope-ggml-graph ggml_graph.cpp)
  target_link_libraries(fastrope-ggml-graph PRIVATE fastrope::fastrope ggml::ggml)
  add_test(NAME ggml_graph COMMAND fastrope-ggml-graph)
endif()
