foreach(tool inspect search)
  add_executable(fastrope-${tool} ${tool}/main.cpp)
  target_link_libraries(fastrope-${tool} PRIVATE fastrope::fastrope Eigen3::Eigen CLI11::CLI11
                                                 nlohmann_json::nlohmann_json)
endforeach()

set_target_properties(fastrope-search PROPERTIES EXCLUDE_FROM_ALL $<NOT:$<BOOL:${FASTROPE_SEARCH}>>)

# It is nearly all parsing and text. Its longest scans take a second or two at this level.
fastrope_gcc_options(fastrope-inspect -Og)
set_target_properties(fastrope-inspect PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fastrope-inspect COMPONENT inspect)

if(ggml_FOUND)
  target_link_libraries(fastrope-inspect PRIVATE ggml::ggml)
  target_compile_definitions(fastrope-inspect PRIVATE FASTROPE_HAS_GGML)
endif()
