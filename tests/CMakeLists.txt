include(GoogleTest)
find_package(Threads REQUIRED)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_compile_definitions(test_support INTERFACE FASTROPE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_support INTERFACE GTest::gmock_main Eigen3::Eigen Threads::Threads)

# A GoogleTest program on `libraries`, which have the include folder or the single header. Each
# translation unit pays again for the kernels, the readers and Eigen, so a program is compiled as
# one, and each source has a namespace of its own.
function(fastrope_test name libraries)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${libraries} test_support)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  gtest_discover_tests(${name} TEST_PREFIX ${name}. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
endfunction()

# A preset for another platform or sanitizer may build one of these lists alone.
set(core_sources
    core/elements_test.cpp
    simd/isa_test.cpp
    plan/plan_test.cpp
    cpu/angles_test.cpp
    cpu/random_calls_test.cpp
    cpu/rounding_test.cpp
    call/refusals_test.cpp)
set(threaded_sources call/part_test.cpp call_test.cpp tables_test.cpp)
if(DEFINED ${FASTROPE_ONLY_TESTS}_sources)
  fastrope_test(${FASTROPE_ONLY_TESTS}_test fastrope::fastrope ${${FASTROPE_ONLY_TESTS}_sources})
  return()
endif()

set(with_json fastrope::fastrope nlohmann_json::nlohmann_json)

# The kernels' results, optimised as users build them.
fastrope_test(kernel_test fastrope::fastrope
    core/elements_test.cpp
    call/part_test.cpp
    cpu/angles_test.cpp
    cpu/fused_test.cpp
    cpu/layouts_test.cpp
    cpu/pipeline_test.cpp
    cpu/properties_test.cpp
    cpu/quantised_test.cpp
    cpu/random_calls_test.cpp
    cpu/rounding_test.cpp
    scores_test.cpp
    tables_test.cpp)
fastrope_gcc_options(kernel_test -fno-exceptions)

# The readers of models' files, and the cases recorded from other programs.
fastrope_test(conformance_test "${with_json}"
    plan/scaling_test.cpp
    model/gguf_test.cpp
    model/hf_config_test.cpp
    model/permute_test.cpp
    model/towers_test.cpp
    conformance/angles_test.cpp
    conformance/diffusers_test.cpp
    conformance/engines_test.cpp
    conformance/gguf_graphs_test.cpp
    conformance/gguf_test.cpp
    conformance/model_types_test.cpp
    conformance/models_test.cpp
    conformance/prompts_test.cpp
    conformance/towers_test.cpp)
fastrope_gcc_options(conformance_test -O0)
if(ggml_FOUND)
  target_link_libraries(conformance_test PRIVATE ggml::ggml)
  target_compile_definitions(conformance_test PRIVATE FASTROPE_HAS_GGML)
endif()

# Everything else.
fastrope_test(unit_test "${with_json}"
    core/result_test.cpp
    simd/isa_test.cpp
    plan/axes_test.cpp
    plan/plan_test.cpp
    plan/runs_test.cpp
    plan/turns_test.cpp
    call/overlap_test.cpp
    call/positions_test.cpp
    call/refusals_test.cpp
    call/slots_test.cpp
    compat/compat_test.cpp
    testing/check_test.cpp
    testing/testing_test.cpp
    call_test.cpp
    eigen_test.cpp
    upkeep_test.cpp)

if(FASTROPE_ONLY_TESTS STREQUAL library)
  return()
endif()

# Its build is as quick as at -O0, and its scans of long contexts are many times faster.
fastrope_gcc_options(unit_test -Og)
target_sources(unit_test PRIVATE
    analysis/analysis_test.cpp
    analysis/diagnostics_test.cpp
    analysis/search_test.cpp
    examples/attention_test.cpp
    examples/comparison_test.cpp
    examples/decoder_test.cpp)
if(ggml_FOUND)
  target_sources(unit_test PRIVATE compat/ggml_test.cpp)
  target_link_libraries(unit_test PRIVATE ggml::ggml)
  if(ggml_VERSION VERSION_GREATER_EQUAL 0.21)
    target_compile_definitions(unit_test PRIVATE FASTROPE_GGML_HAS_OFFSET)
  endif()
endif()

# Every C++ block in the documentation is compiled and run. They come last, as they have global names.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(
  OUTPUT docs_test.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_test.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/extract.cmake
  DEPENDS ${pages} docs/extract.cmake
  VERBATIM)
target_sources(unit_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cpp)

fastrope_test(allocation_test fastrope::fastrope allocation_test.cpp)
fastrope_gcc_options(allocation_test -O0)

find_package(Python3 3.8 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT MSVC)
  add_test(NAME decoder COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/examples/decoder_test.py
                                $<TARGET_FILE:fastrope-decoder>)
  add_test(NAME inspect COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/inspect_test.py
                                $<TARGET_FILE:fastrope-inspect> ${CMAKE_CXX_COMPILER})
endif()

# The score was computed with NumPy in float64.
add_test(NAME quickstart COMMAND fastrope-quickstart)
set_tests_properties(quickstart PROPERTIES PASS_REGULAR_EXPRESSION "offset 0: +-6.1290\n.*10\\^18: -6.1290")

add_subdirectory(c)

# These scores are sums of cosines, computed in Python.
add_test(NAME multimodal COMMAND fastrope-multimodal ${CMAKE_CURRENT_SOURCE_DIR}/data/towers/qwen2_5_vl.json 285 415)
set_tests_properties(multimodal PROPERTIES PASS_REGULAR_EXPRESSION
                     "600 tokens, heads of 80, q.k 51.122\n.*154 tokens, heads of 128, q.k 106.525\n.* at 19\n")

if(NOT FASTROPE_EXTENDED)
  return()
endif()

add_test(NAME longest_contexts COMMAND unit_test --gtest_filter=Analysis.TheLengthToBaseTable)
set_tests_properties(longest_contexts PROPERTIES LABELS extended ENVIRONMENT FASTROPE_SLOW_TESTS=1
                                                 PASS_REGULAR_EXPRESSION "PASSED  ] 1 test")
if(Python3_FOUND)
  add_test(NAME search COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/search_test.py
                               $<TARGET_FILE:fastrope-search>)
  set_tests_properties(search PROPERTIES LABELS extended)
endif()

add_subdirectory(packaging)
set_property(DIRECTORY packaging PROPERTY LABELS extended)
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
  set_property(DIRECTORY cuda PROPERTY LABELS extended)
endif()
