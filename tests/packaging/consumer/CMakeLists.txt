# A user's project, which takes fastrope by the route that ROUTE names from the place that FROM does.
cmake_minimum_required(VERSION 3.21)
project(consumer LANGUAGES CXX)
enable_testing()

if(ROUTE STREQUAL "find_package")
  find_package(fastrope 0.2 CONFIG REQUIRED PATHS ${FROM} NO_DEFAULT_PATH)
elseif(ROUTE STREQUAL "FetchContent")
  include(FetchContent)
  FetchContent_Declare(fastrope GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(fastrope)
else()
  add_subdirectory(${FROM} fastrope)
endif()

add_executable(quickstart quickstart.cpp)
target_link_libraries(quickstart PRIVATE fastrope::fastrope)
