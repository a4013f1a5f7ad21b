add_executable(cuda_test host_test.cpp gpu_test.cu)
target_link_libraries(cuda_test PRIVATE ${with_json} test_support CUDA::cudart_static)
# Assertions stand in for the GPU's faults on misaligned memory.
target_compile_options(cuda_test PRIVATE -UNDEBUG)
gtest_discover_tests(cuda_test TEST_PREFIX cuda_test. DISCOVERY_TIMEOUT 60)

# The single header's copy, and the CUDA blocks of the documentation. They are only compiled, for an
# older GPU.
add_custom_command(
  OUTPUT docs_test.cu
  COMMAND ${CMAKE_COMMAND} -DPAGE=${PROJECT_SOURCE_DIR}/docs/cuda.md -DOUTPUT=docs_test.cu
          -P ${CMAKE_CURRENT_SOURCE_DIR}/extract.cmake
  DEPENDS ${PROJECT_SOURCE_DIR}/docs/cuda.md extract.cmake)
add_library(cuda_docs OBJECT ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cu)
target_link_libraries(cuda_docs PRIVATE fastrope_single)
set_target_properties(cuda_docs PROPERTIES CUDA_ARCHITECTURES 80-real)
