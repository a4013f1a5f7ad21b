# A header inherits its user's flags. clang-tidy has seen these sources already.
function(fastrope_retest name libraries)
  list(TRANSFORM ARGN PREPEND ../)
  fastrope_test(${name} "${libraries}" ${ARGN})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

fastrope_retest(single_header_test "fastrope_single;nlohmann_json::nlohmann_json" ${core_sources}
                compat/compat_test.cpp model/gguf_test.cpp model/hf_config_test.cpp eigen_test.cpp
                testing/testing_test.cpp)
# With the portable path of compilers that lack generic vectors.
target_compile_definitions(single_header_test PRIVATE FASTROPE_SCALAR_LANES)
target_compile_options(single_header_test PRIVATE -O0 -UNDEBUG)

fastrope_retest(no_exceptions_test "${with_json}" model/hf_config_test.cpp)
target_compile_options(no_exceptions_test PRIVATE -O0 -fno-exceptions)

fastrope_retest(fast_math_test fastrope::fastrope cpu/angles_test.cpp plan/plan_test.cpp
                cpu/random_calls_test.cpp call/refusals_test.cpp)
target_compile_options(fast_math_test PRIVATE -O3 -ffast-math)
target_link_options(fast_math_test PRIVATE -ffast-math)

if(Python3_FOUND)
  add_test(NAME install_routes COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/routes_test.py
                                       ${CMAKE_CXX_COMPILER} ${CMAKE_C_COMPILER} $<TARGET_FILE:fastrope_c>)
  set(folders $<TARGET_PROPERTY:no_exceptions_test,INCLUDE_DIRECTORIES>)
  set(folders "$<FILTER:${folders},EXCLUDE,^(/usr|${PROJECT_SOURCE_DIR})/include$>")
  add_test(NAME headers COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/headers_test.py
                                ${CMAKE_CXX_COMPILER} "-isystem$<JOIN:${folders},;-isystem>"
           COMMAND_EXPAND_LISTS)
endif()

# The linker keeps the first copy of a shared function, and at -O0 it has the most to choose from.
find_program(qemu qemu-x86_64)
if(NOT qemu OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()
foreach(level O0 O2)
  foreach(unit baseline with_avx2)
    add_library(${unit}_${level} OBJECT mixed_flags/${unit}.cpp)
    target_link_libraries(${unit}_${level} PRIVATE fastrope::fastrope)
    target_compile_options(${unit}_${level} PRIVATE -${level})
  endforeach()
  target_compile_options(with_avx2_${level} PRIVATE -mavx2 -march=haswell)

  set(firsts baseline with_avx2)
  set(seconds with_avx2 baseline)
  foreach(first second IN ZIP_LISTS firsts seconds)
    set(name mixed_flags_${level}_${first}_first)
    add_executable(${name} $<TARGET_OBJECTS:${first}_${level}> $<TARGET_OBJECTS:${second}_${level}>)
    add_test(NAME ${name} COMMAND ${qemu} -cpu Nehalem $<TARGET_FILE:${name}>)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "ok baseline 0.5403 0.8415")
  endforeach()
endforeach()
set_target_properties(baseline_O2 with_avx2_O2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
