add_executable(fastrope-bench main.cpp check.cpp workload.cpp summary.cpp fastrope.cpp baselines.cpp)
target_link_libraries(fastrope-bench PRIVATE fastrope::fastrope benchmark::benchmark)

# The baselines get the compiler's best. fastrope itself is timed with no such flag.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native FASTROPE_HAS_MARCH_NATIVE)
if(FASTROPE_HAS_MARCH_NATIVE)
  set_source_files_properties(baselines.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
endif()

if(ggml_FOUND)
  target_sources(fastrope-bench PRIVATE ggml.cpp)
  target_link_libraries(fastrope-bench PRIVATE ggml::ggml)
endif()

if(onnxruntime_FOUND)
  target_sources(fastrope-bench PRIVATE onnxruntime.cpp)
  target_link_libraries(fastrope-bench PRIVATE onnxruntime::onnxruntime)
  # conda-forge's build keeps its headers deeper than its package file says.
  get_target_property(folder onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(fastrope-bench SYSTEM PRIVATE ${folder}/core/session)
endif()

add_executable(fastrope-drift drift.cpp)
target_link_libraries(fastrope-drift PRIVATE fastrope::fastrope)

add_executable(fastrope-bench-analysis analysis.cpp)
target_link_libraries(fastrope-bench-analysis PRIVATE fastrope::fastrope Eigen3::Eigen benchmark::benchmark)
