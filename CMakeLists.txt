cmake_minimum_required(VERSION 3.16)
project(ensue VERSION 0.1.0 LANGUAGES C)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ensue ${sources})
add_library(ensue::ensue ALIAS ensue)
target_include_directories(ensue PUBLIC include PRIVATE src)
set_target_properties(ensue PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
