cmake_minimum_required(VERSION 3.16...3.25)
project(ensue VERSION 0.1.0 LANGUAGES C)

# The flags below reach only this directory and its children, never a parent project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
    # Fused multiply-add would make results differ between processors.
    add_compile_options(-ffp-contract=off)
endif()

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    include(cmake/develop.cmake)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ensue ${sources})
add_library(ensue::ensue ALIAS ensue)
target_include_directories(ensue PUBLIC include PRIVATE src)
target_compile_features(ensue PUBLIC c_std_11)
set_target_properties(ensue PROPERTIES C_VISIBILITY_PRESET hidden)

if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    ensue_add_warnings(ensue -Wconversion -Wsign-conversion -Wmissing-prototypes -Wstrict-prototypes -Wundef -Wvla)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(bench)
    add_subdirectory(tests)
endif()
