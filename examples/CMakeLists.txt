add_executable(fastrope-quickstart quickstart.cpp)
target_link_libraries(fastrope-quickstart PRIVATE fastrope::fastrope)
