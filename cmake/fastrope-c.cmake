# fastrope::c, the C interface's implementation. It is built only if a target links to it, by the
# project's own compiler, so an installed package has this file too.

if(TARGET fastrope::c)
  return()
endif()

set(fastrope_c_source ${CMAKE_CURRENT_BINARY_DIR}/fastrope_c.cpp)
file(CONFIGURE OUTPUT ${fastrope_c_source}
     CONTENT "#define FASTROPE_IMPLEMENTATION\n#include <fastrope/fastrope.h>\n")
add_library(fastrope_c STATIC EXCLUDE_FROM_ALL ${fastrope_c_source})
add_library(fastrope::c ALIAS fastrope_c)
target_link_libraries(fastrope_c PUBLIC fastrope::fastrope)
set_target_properties(fastrope_c PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)

if(FASTROPE_WITH_SCORES)
  target_compile_definitions(fastrope_c PRIVATE FASTROPE_WITH_SCORES)
endif()

if(FASTROPE_WITH_JSON)
  if(NOT TARGET nlohmann_json::nlohmann_json)
    find_package(nlohmann_json 3.9 REQUIRED)
  endif()
  target_compile_definitions(fastrope_c PRIVATE FASTROPE_WITH_JSON)
  target_link_libraries(fastrope_c PRIVATE nlohmann_json::nlohmann_json)
endif()
