# Writes the ```cuda blocks of the Markdown file PAGE, one after another, to OUTPUT.

cmake_minimum_required(VERSION 3.21)
file(READ ${PAGE} rest)
file(WRITE ${OUTPUT} "")
while(rest MATCHES "```cuda\n([^`]*)```(.*)")
  file(APPEND ${OUTPUT} "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
