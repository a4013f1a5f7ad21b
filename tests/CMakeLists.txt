include(GoogleTest)
find_package(Threads REQUIRED)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE .)
target_compile_definitions(test_support INTERFACE FASTROPE_TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_link_libraries(test_support INTERFACE GTest::gmock_main Eigen3::Eigen Threads::Threads)

# A GoogleTest program on `libraries`, which have the include folder or the single header. Each
# translation unit has its own copy of the kernels, so sources are compiled in batches, and each
# source has a namespace of its own.
function(fastrope_test name libraries label)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ${libraries} test_support)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
  gtest_discover_tests(${name} TEST_PREFIX ${name}. NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                       PROPERTIES LABELS ${label})
endfunction()

set(core_sources
    core/elements_test.cpp
    simd/isa_test.cpp
    plan/plan_test.cpp
    cpu/angles_test.cpp
    cpu/random_calls_test.cpp
    cpu/rounding_test.cpp
    call/refusals_test.cpp)
set(threaded_sources call/part_test.cpp call_test.cpp tables_test.cpp)
set(unit_sources
    ${core_sources}
    ${threaded_sources}
    cpu/pipeline_test.cpp
    cpu/quantised_test.cpp
    cpu/fused_test.cpp
    cpu/layouts_test.cpp
    call/overlap_test.cpp
    call/positions_test.cpp
    call/slots_test.cpp
    cpu/properties_test.cpp
    upkeep_test.cpp
    scores_test.cpp
    core/result_test.cpp
    plan/axes_test.cpp
    plan/runs_test.cpp
    plan/scaling_test.cpp
    plan/turns_test.cpp
    compat/compat_test.cpp
    model/gguf_test.cpp
    model/hf_config_test.cpp
    model/permute_test.cpp
    model/towers_test.cpp
    eigen_test.cpp
    testing/check_test.cpp
    testing/testing_test.cpp)
set(with_json fastrope::fastrope nlohmann_json::nlohmann_json)

# A preset for another platform or sanitizer builds one of these alone.
if(FASTROPE_ONLY_TESTS)
  fastrope_test(${FASTROPE_ONLY_TESTS}_test fastrope::fastrope library ${${FASTROPE_ONLY_TESTS}_sources})
  return()
endif()

# These also run under the sanitizers and on other processors.
fastrope_test(unit_test "${with_json}" library ${unit_sources})
fastrope_test(conformance_test "${with_json}" library conformance/angles_test.cpp
              conformance/engines_test.cpp conformance/gguf_test.cpp conformance/gguf_graphs_test.cpp
              conformance/model_types_test.cpp conformance/models_test.cpp
              conformance/diffusers_test.cpp conformance/prompts_test.cpp conformance/towers_test.cpp)
if(ggml_FOUND)
  target_link_libraries(conformance_test PRIVATE ggml::ggml)
  target_compile_definitions(conformance_test PRIVATE FASTROPE_HAS_GGML)
  fastrope_test(ggml_test "${with_json};ggml::ggml" native compat/ggml_test.cpp)
  if(ggml_VERSION VERSION_GREATER_EQUAL 0.21)
    target_compile_definitions(ggml_test PRIVATE FASTROPE_GGML_HAS_OFFSET)
  endif()
endif()
add_custom_target(library_tests DEPENDS unit_test conformance_test)

fastrope_test(examples_test "${with_json}" native examples/attention_test.cpp
              examples/comparison_test.cpp examples/decoder_test.cpp)
fastrope_test(analysis_test "${with_json}" native analysis/analysis_test.cpp
              analysis/diagnostics_test.cpp analysis/search_test.cpp)
fastrope_test(allocation_test fastrope::fastrope native allocation_test.cpp)

# Every C++ block in the documentation is compiled and run.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(
  OUTPUT docs_test.cpp
  COMMAND ${CMAKE_COMMAND} "-DPAGES=${pages}" -DOUTPUT=docs_test.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/docs/extract.cmake
  DEPENDS ${pages} docs/extract.cmake
  VERBATIM)
fastrope_test(docs_test "${with_json}" native ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cpp)
if(NOT MSVC)
  target_compile_options(docs_test PRIVATE -Wno-shadow -Wno-unused)
  target_compile_options(fastrope-quickstart PRIVATE -fno-exceptions -fno-rtti)
  # These take far longer to optimise than to run, and unit_test has the optimised kernels.
  foreach(target conformance_test docs_test)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
endif()
set_target_properties(docs_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

find_package(Python3 3.8 COMPONENTS Interpreter)
if(Python3_FOUND AND NOT MSVC)
  add_test(NAME decoder COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/examples/decoder_test.py
                                $<TARGET_FILE:fastrope-decoder>)
  add_test(NAME inspect COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/inspect_test.py
                                $<TARGET_FILE:fastrope-inspect> ${CMAKE_CXX_COMPILER})
  add_test(NAME search COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/tools/search_test.py
                               $<TARGET_FILE:fastrope-search>)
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

# A header inherits its user's flags. clang-tidy has seen these sources already.
fastrope_test(single_header_test "fastrope_single;nlohmann_json::nlohmann_json" extended ${core_sources}
              compat/compat_test.cpp model/gguf_test.cpp model/hf_config_test.cpp eigen_test.cpp
              testing/testing_test.cpp)
# With the portable path of compilers that lack generic vectors.
target_compile_definitions(single_header_test PRIVATE FASTROPE_SCALAR_LANES)
target_compile_options(single_header_test PRIVATE -O0 -UNDEBUG)

fastrope_test(no_exceptions_test "${with_json}" extended model/hf_config_test.cpp)
target_compile_options(no_exceptions_test PRIVATE -O0 -fno-exceptions)

fastrope_test(fast_math_test fastrope::fastrope extended cpu/angles_test.cpp plan/plan_test.cpp
              cpu/random_calls_test.cpp call/refusals_test.cpp)
target_compile_options(fast_math_test PRIVATE -O3 -ffast-math)
target_link_options(fast_math_test PRIVATE -ffast-math)
set_target_properties(single_header_test no_exceptions_test fast_math_test PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_subdirectory(packaging)
set_property(DIRECTORY packaging PROPERTY LABELS extended)
if(CMAKE_CUDA_COMPILER)
  add_subdirectory(cuda)
  set_property(DIRECTORY cuda PROPERTY LABELS extended)
endif()
