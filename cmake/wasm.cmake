# Cross-compiles for WebAssembly with Debian's Emscripten, and runs the tests under Node.
include(/usr/share/emscripten/cmake/Modules/Platform/Emscripten.cmake)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-sSINGLE_FILE -sALLOW_MEMORY_GROWTH")
set(CMAKE_EXE_LINKER_FLAGS_RELEASE -O1 CACHE STRING "" FORCE) # Leaves the JavaScript alone.
set(Eigen3_DIR /usr/share/eigen3/cmake)
set(gtest_disable_pthreads ON CACHE BOOL "")
