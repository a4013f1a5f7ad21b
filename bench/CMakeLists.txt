find_package(OpenMP)
set(openmp $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
add_executable(fastrope-bench fastrope.cpp check.cpp data.cpp main.cpp suites.cpp workload.cpp)
target_link_libraries(fastrope-bench PRIVATE fastrope::fastrope benchmark::benchmark ${openmp})

# The loop and the floor get the compiler's best. fastrope itself is timed with no such flag.
include(CheckCXXCompilerFlag)
check_cxx_compiler_flag(-march=native FASTROPE_HAS_MARCH_NATIVE)
if(FASTROPE_HAS_MARCH_NATIVE)
  target_sources(fastrope-bench PRIVATE floor.cpp loop.cpp)
  set_source_files_properties(floor.cpp loop.cpp PROPERTIES COMPILE_OPTIONS
                              "-O3;-march=native;-fopenmp-simd")
endif()

set(FASTROPE_BASELINE "" CACHE PATH "The include folder of another checkout, to time in the same run")
if(FASTROPE_BASELINE)
  add_library(fastrope-baseline OBJECT fastrope.cpp)
  target_include_directories(fastrope-baseline PRIVATE ${FASTROPE_BASELINE})
  target_compile_definitions(fastrope-baseline PRIVATE FASTROPE_BENCH_BASELINE fastrope=fastrope_baseline)
  target_link_libraries(fastrope-baseline PRIVATE ${openmp})
  target_link_libraries(fastrope-bench PRIVATE fastrope-baseline)
endif()

if(ggml_FOUND)
  target_sources(fastrope-bench PRIVATE ggml.cpp)
  target_link_libraries(fastrope-bench PRIVATE ggml::ggml)

  add_executable(fastrope-bench-ggml ggml_layers.cpp plain_main.cpp)
  target_link_libraries(fastrope-bench-ggml PRIVATE fastrope::fastrope ggml::ggml benchmark::benchmark)
endif()

if(onnxruntime_FOUND)
  target_sources(fastrope-bench PRIVATE onnxruntime.cpp)
  target_link_libraries(fastrope-bench PRIVATE onnxruntime::onnxruntime)
  # conda-forge's build keeps its headers deeper than its package file says.
  get_target_property(folder onnxruntime::onnxruntime INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(fastrope-bench SYSTEM PRIVATE ${folder}/core/session)
endif()

set(FASTROPE_PEER_PYTHON "" CACHE FILEPATH "A Python with pybind11, and any of the peers of peers.py")
if(FASTROPE_PEER_PYTHON)
  set(Python_EXECUTABLE ${FASTROPE_PEER_PYTHON})
  find_package(Python REQUIRED COMPONENTS Interpreter Development)
  find_package(pybind11 CONFIG REQUIRED HINTS ${Python_SITELIB}/pybind11)
  target_sources(fastrope-bench PRIVATE python.cpp)
  target_link_libraries(fastrope-bench PRIVATE pybind11::embed)
  set_source_files_properties(python.cpp PROPERTIES COMPILE_DEFINITIONS
    "FASTROPE_PYTHON=\"${Python_EXECUTABLE}\";FASTROPE_BENCH_FOLDER=\"${CMAKE_CURRENT_SOURCE_DIR}\"")
endif()

add_executable(fastrope-bench-scores scores.cpp plain_main.cpp)
target_link_libraries(fastrope-bench-scores PRIVATE fastrope::fastrope benchmark::benchmark)

add_executable(fastrope-drift drift.cpp)
target_link_libraries(fastrope-drift PRIVATE fastrope::fastrope)

add_executable(fastrope-bench-analysis analysis.cpp plain_main.cpp)
target_link_libraries(fastrope-bench-analysis PRIVATE fastrope::fastrope Eigen3::Eigen benchmark::benchmark)

if(CMAKE_CUDA_COMPILER)
  add_library(fastrope-bench-cuda SHARED cuda_calls.cu)
  target_link_libraries(fastrope-bench-cuda PRIVATE fastrope::fastrope)
endif()
