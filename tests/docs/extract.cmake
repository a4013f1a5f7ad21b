# Writes each ```cpp block of the Markdown files in PAGES as a test, in OUTPUT. The blocks of a page
# that has a `main` are one program instead, which gets a namespace and one test.

cmake_minimum_required(VERSION 3.21)
set(includes "#include \"docs/engine.hpp\"\n")
set(tests "")
foreach(page IN LISTS PAGES)
  get_filename_component(name ${page} NAME_WE)
  string(MAKE_C_IDENTIFIER ${name} name)
  file(READ ${page} rest)
  string(FIND "${rest}" "\nint main() {" main_at)
  set(program "")
  set(number 0)
  while(rest MATCHES "```cpp\n([^`]*)```(.*)")
    set(block "${CMAKE_MATCH_1}")
    set(rest "${CMAKE_MATCH_2}")
    math(EXPR number "${number} + 1")
    string(REGEX MATCHALL "#include <[^>]+>\n" lines "${block}")
    string(APPEND includes ${lines})
    string(REGEX REPLACE "#include <[^>]+>\n" "" block "${block}")
    if(main_at EQUAL -1)
      string(APPEND tests "\nTEST_F(Docs, ${name}${number}) {\n${block}if (!status.ok()) fail(status.message());\n}\n")
    else()
      string(APPEND program "${block}")
    endif()
  endwhile()
  if(NOT program STREQUAL "")
    string(APPEND tests "\nnamespace ${name} {\n${program}}\nTEST_F(Docs, ${name}) { EXPECT_EQ(${name}::main(), 0); }\n")
  endif()
endforeach()
file(WRITE ${OUTPUT} "// NOLINTBEGIN
${includes}
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored \"-Wshadow\"
#pragma GCC diagnostic ignored \"-Wunused-variable\"
#pragma GCC diagnostic ignored \"-Wunused-but-set-variable\"
${tests}
#pragma GCC diagnostic pop
// NOLINTEND
")
