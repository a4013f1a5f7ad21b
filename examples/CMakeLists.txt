add_executable(fastrope-quickstart quickstart.cpp)
target_link_libraries(fastrope-quickstart PRIVATE fastrope::fastrope)

add_executable(fastrope-quickstart-c quickstart.c)
target_link_libraries(fastrope-quickstart-c PRIVATE fastrope::c)

add_executable(fastrope-multimodal multimodal.cpp)
target_link_libraries(fastrope-multimodal PRIVATE fastrope::fastrope CLI11::CLI11 nlohmann_json::nlohmann_json)

foreach(example comparison decoder inspect search)
  add_executable(fastrope-${example} ${example}/main.cpp)
  target_link_libraries(fastrope-${example} PRIVATE fastrope::fastrope Eigen3::Eigen CLI11::CLI11
                                                    nlohmann_json::nlohmann_json)
endforeach()

set_target_properties(fastrope-inspect PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fastrope-inspect COMPONENT inspect)

if(ggml_FOUND)
  target_link_libraries(fastrope-inspect PRIVATE ggml::ggml)
  target_compile_definitions(fastrope-inspect PRIVATE FASTROPE_HAS_GGML)

  add_executable(fastrope-ggml-graph ggml_graph.cpp)
  target_link_libraries(fastrope-ggml-graph PRIVATE fastrope::fastrope ggml::ggml)
  add_test(NAME ggml_graph COMMAND fastrope-ggml-graph)
endif()
