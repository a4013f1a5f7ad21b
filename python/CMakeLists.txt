# The Python module. pip builds it, through ../pyproject.toml.

cmake_minimum_required(VERSION 3.21)
project(fastrope_python LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)
find_path(JSON_INCLUDE nlohmann/json.hpp PATH_SUFFIXES nlohmann_json/include REQUIRED NO_CACHE)

nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS src/models.cpp src/calls.cpp src/check.cpp
                    src/plans.cpp src/arrays.cpp src/module.cpp)
target_include_directories(_core PRIVATE ../include)
target_include_directories(_core SYSTEM PRIVATE ${JSON_INCLUDE})
if(MSVC)
  target_compile_options(_core PRIVATE /bigobj /utf-8)
else()
  # These run once for a model, and would take most of the build's time to optimise.
  set_source_files_properties(src/models.cpp src/plans.cpp PROPERTIES COMPILE_OPTIONS -O0)
  set_source_files_properties(src/calls.cpp src/check.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()
install(TARGETS _core DESTINATION fastrope)
