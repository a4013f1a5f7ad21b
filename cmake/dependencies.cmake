# Installed packages where they exist, pinned sources otherwise.

include(FetchContent)

macro(fastrope_require package target repository commit)
  if(NOT TARGET ${target})
    find_package(${package} CONFIG QUIET)
  endif()
  if(NOT TARGET ${target})
    FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${commit} ${ARGN})
    FetchContent_MakeAvailable(${package})
    # Keeps our warnings out of its headers. CMake 3.25.1 mistakes the SYSTEM keyword for a tag.
    if(TARGET ${target})
      get_target_property(real_target ${target} ALIASED_TARGET)
      set_target_properties(${real_target} PROPERTIES SYSTEM ON)
    endif()
  endif()
endmacro()

set(INSTALL_GTEST OFF)
set(BENCHMARK_ENABLE_TESTING OFF)
set(BENCHMARK_ENABLE_INSTALL OFF)

# Debian installs GoogleTest's sources too, which another platform or compiler needs.
set(debian_googletest /usr/src/googletest)
if((CMAKE_CROSSCOMPILING OR FASTROPE_ONLY_TESTS MATCHES "core|threaded") AND EXISTS ${debian_googletest})
  add_subdirectory(${debian_googletest} googletest EXCLUDE_FROM_ALL SYSTEM)
endif()

fastrope_require(GTest GTest::gmock_main https://github.com/google/googletest.git
                 52eb8108c5bdec04579160ae17225d66034bd723) # 1.17.0

# Eigen's own build would add its tests to ours, so only its headers are taken.
fastrope_require(Eigen3 Eigen3::Eigen https://gitlab.com/libeigen/eigen.git
                 3147391d946bb4b6c68edd901f2add6ac1f31f8c SOURCE_SUBDIR Eigen) # 3.4.0
if(NOT TARGET Eigen3::Eigen)
  add_library(Eigen3::Eigen INTERFACE IMPORTED)
  target_include_directories(Eigen3::Eigen INTERFACE ${eigen3_SOURCE_DIR})
endif()

if(FASTROPE_ONLY_TESTS MATCHES "core|threaded")
  return()
endif()

fastrope_require(nlohmann_json nlohmann_json::nlohmann_json https://github.com/nlohmann/json.git
                 9cca280a4d0ccf0c08f47a99aa71d1b0e52f8d03) # 3.11.3

if(FASTROPE_ONLY_TESTS)
  return()
endif()

fastrope_require(CLI11 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git
                 6c7b07a878ad834957b98d0f9ce1dbe0cb204fc9) # 2.4.2
if(FASTROPE_EXTENDED)
  fastrope_require(benchmark benchmark::benchmark https://github.com/google/benchmark.git
                   eddb0241389718a23a42db6af5f0164b6e0139af) # 1.9.4
endif()

# Peers, for benchmarks and comparisons. Point CMAKE_PREFIX_PATH at them.
find_package(ggml CONFIG QUIET)
find_package(onnxruntime CONFIG QUIET)
if(ggml_FOUND OR onnxruntime_FOUND)
  # conda-forge's builds bring a newer libstdc++, which is found only at run time.
  add_link_options($<$<PLATFORM_ID:Linux>:LINKER:--allow-shlib-undefined>)
endif()
