# The page's C blocks, in order, are the body of one function.
set(page ${PROJECT_SOURCE_DIR}/docs/c.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} rest)
set(blocks "")
while(rest MATCHES "```c\n([^`]*)```(.*)")
  string(APPEND blocks "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
file(CONFIGURE OUTPUT docs_blocks.inc CONTENT "${blocks}" @ONLY)

add_executable(c_test main.c calls_test.c docs_test.c models_test.c plans_test.c refusals_test.c
                      scores_test.c tables_test.c types_test.c reference.c support.cpp)
target_include_directories(c_test PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(c_test PRIVATE $<TARGET_PROPERTY:fastrope_c,COMPILE_DEFINITIONS>)
target_link_libraries(c_test PRIVATE fastrope::c nlohmann_json::nlohmann_json)
set_target_properties(c_test fastrope-quickstart-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF
                                                              EXPORT_COMPILE_COMMANDS OFF)
set_target_properties(fastrope_c PROPERTIES EXPORT_COMPILE_COMMANDS ON)
foreach(target c_test fastrope-quickstart-c)
  fastrope_gcc_options(${target} -Wall -Wextra -Wpedantic -Wconversion -Wshadow)
endforeach()
fastrope_gcc_options(c_test $<$<COMPILE_LANGUAGE:CXX>:-O0>)
add_test(NAME c_test COMMAND c_test)

# The score was computed with NumPy in float64.
add_test(NAME quickstart_c COMMAND fastrope-quickstart-c)
set_tests_properties(quickstart_c PROPERTIES PASS_REGULAR_EXPRESSION "offset 0: +-6.1290\n.*10\\^18: -6.1290")

# The limit holds for the build that the docs measure.
find_program(size_program size)
if(size_program AND CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_FLAGS_RELEASE STREQUAL "-O2 -DNDEBUG"
   AND CMAKE_BUILD_TYPE STREQUAL Release AND NOT CMAKE_CROSSCOMPILING
   AND NOT FASTROPE_WITH_JSON AND NOT FASTROPE_WITH_SCORES)
  add_test(NAME c_is_under_400_kb COMMAND ${size_program} --totals $<TARGET_FILE:fastrope_c>)
  set_tests_properties(c_is_under_400_kb PROPERTIES PASS_REGULAR_EXPRESSION
                       "\t *[1-3][0-9][0-9][0-9][0-9][0-9]\t *[0-9a-f]+\t.TOTALS")
endif()
