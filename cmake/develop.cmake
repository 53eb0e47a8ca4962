# Options and helpers for working on Ensue itself. A parent project never sees these.

if(PROJECT_SOURCE_DIR STREQUAL PROJECT_BINARY_DIR)
    message(FATAL_ERROR "Building here would overwrite the Makefile. Remove CMakeCache.txt and run: cmake -B build")
endif()

option(ENSUE_TESTS "Build the tests that need cmocka and a C++ compiler, and the samples in the docs" OFF)
option(ENSUE_PEERS "Build the benchmark's peers, where they are installed" OFF)
option(ENSUE_WERROR "Treat warnings as errors" OFF)
set(ENSUE_SANITIZE "" CACHE STRING "Sanitizers for everything, as -fsanitize takes them")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

if(ENSUE_SANITIZE)
    add_compile_options(-fsanitize=${ENSUE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -O1)
    add_link_options(-fsanitize=${ENSUE_SANITIZE})
endif()

# Turns on the usual warnings, and any more that follow the target's name.
function(ensue_add_warnings target)
    if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
        target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow ${ARGN}
                               $<$<BOOL:${ENSUE_WERROR}>:-Werror>)
    endif()
endfunction()

# A program made of the given sources, on the library.
function(ensue_add_program name)
    add_executable(${name} ${ARGN})
    target_link_libraries(${name} PRIVATE ensue::ensue)
    ensue_add_warnings(${name})
endfunction()

# A test that runs a program through check_output.cmake, with the given -D arguments.
function(ensue_add_output_test program)
    add_test(NAME ${program}
             COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${program}>
                     "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" ${ARGN}
                     -P "${PROJECT_SOURCE_DIR}/cmake/check_output.cmake")
endfunction()
