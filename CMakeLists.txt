cmake_minimum_required(VERSION 3.21)

file(STRINGS ${CMAKE_CURRENT_SOURCE_DIR}/include/fastrope/core/version.hpp version
     REGEX "^#define FASTROPE_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(fastrope VERSION ${version} DESCRIPTION "Exact, fast rotary position embedding" LANGUAGES CXX)

add_library(fastrope INTERFACE)
add_library(fastrope::fastrope ALIAS fastrope)
target_include_directories(fastrope INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(fastrope INTERFACE cxx_std_17)

option(FASTROPE_WITH_JSON "Let fastrope::c read config.json" OFF)
option(FASTROPE_WITH_SCORES "Let fastrope::c compute attention scores" OFF)

option(FASTROPE_INSTALL "Install the headers and package files" ${PROJECT_IS_TOP_LEVEL})
if(FASTROPE_INSTALL)
  include(cmake/install.cmake)
endif()

option(FASTROPE_DEVELOP "Build the tests, benchmarks and examples" ${PROJECT_IS_TOP_LEVEL})
if(FASTROPE_DEVELOP)
  include(cmake/develop.cmake)
endif()

include(cmake/fastrope-c.cmake)

if(FASTROPE_DEVELOP)
  enable_testing()
  if(NOT FASTROPE_ONLY_TESTS)
    enable_language(C)
    add_subdirectory(examples)
    add_subdirectory(tools)
  endif()
  add_subdirectory(tests)
  if(FASTROPE_EXTENDED)
    add_subdirectory(bench)
  endif()
endif()
