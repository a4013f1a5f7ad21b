# Settings for fastrope's own programs. None of this reaches a project that uses the library.

cmake_minimum_required(VERSION 3.25)

set(CMAKE_CXX_STANDARD 17 CACHE STRING "The C++ standard of the tests, benchmarks and examples")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(FASTROPE_EXTENDED "Also build the benchmarks, and test other flags, install routes and CUDA" OFF)
option(FASTROPE_SEARCH "Build fastrope-search without being asked for it by name" ON)
set(FASTROPE_ONLY_TESTS "" CACHE STRING "Build nothing but the `library`, `core` or `threaded` tests")
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)

if(MSVC)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:/W3;/bigobj;/utf-8>")
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wconversion;-Wsign-conversion;-Wshadow>")
endif()
option(FASTROPE_WERROR "Treat warnings as errors" OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${FASTROPE_WERROR})

# Options for GCC and Clang. An -O among them replaces the build type's.
function(fastrope_gcc_options target)
  if(NOT MSVC)
    target_compile_options(${target} PRIVATE ${ARGN})
  endif()
endfunction()

option(FASTROPE_CUDA "Build the CUDA tests and benchmark if nvcc is found" ON)
if(FASTROPE_CUDA AND FASTROPE_EXTENDED)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER AND FASTROPE_EXTENDED)
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs to compile for")
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

# The generated header, with stand-ins for the other public headers, under the usual paths.
set(stand_ins gguf.hpp hf_config.hpp eigen.hpp testing.hpp analysis.hpp matchers.hpp cuda.cuh)
set(libraries NOTHING JSON EIGEN EIGEN EIGEN GMOCK CUDA)
foreach(header library IN ZIP_LISTS stand_ins libraries)
  file(CONFIGURE OUTPUT single/fastrope/${header}
       CONTENT "#define FASTROPE_WITH_${library}\n#include <fastrope/fastrope.hpp>\n")
endforeach()
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*)
set(single_header ${PROJECT_BINARY_DIR}/single/fastrope/fastrope.hpp)
add_custom_command(
  OUTPUT ${single_header}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${single_header} -P ${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake
  DEPENDS ${headers} ${CMAKE_CURRENT_LIST_DIR}/amalgamate.cmake)
add_library(fastrope_single INTERFACE ${single_header})
target_include_directories(fastrope_single INTERFACE ${PROJECT_BINARY_DIR}/single)
