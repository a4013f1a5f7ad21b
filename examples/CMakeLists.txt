add_executable(fastrope-quickstart quickstart.cpp)
target_link_libraries(fastrope-quickstart PRIVATE fastrope::fastrope)
fastrope_gcc_options(fastrope-quickstart -fno-exceptions -fno-rtti)

add_executable(fastrope-quickstart-c quickstart.c)
target_link_libraries(fastrope-quickstart-c PRIVATE fastrope::c)

add_executable(fastrope-multimodal multimodal.cpp)
target_link_libraries(fastrope-multimodal PRIVATE fastrope::fastrope CLI11::CLI11 nlohmann_json::nlohmann_json)
fastrope_gcc_options(fastrope-multimodal -Og) # It is nearly all parsing.

foreach(example comparison decoder)
  add_executable(fastrope-${example} ${example}/main.cpp)
  target_link_libraries(fastrope-${example} PRIVATE fastrope::fastrope Eigen3::Eigen CLI11::CLI11
                                                    nlohmann_json::nlohmann_json)
endforeach()

if(ggml_FOUND)
  add_executable(fastrope-ggml-graph ggml_graph.cpp)
  target_link_libraries(fastrope-ggml-graph PRIVATE fastrope::fastrope ggml::ggml)
  add_test(NAME ggml_graph COMMAND fastrope-ggml-graph)
endif()
