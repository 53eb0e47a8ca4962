add_compile_definitions(_POSIX_C_SOURCE=200809L)

# Sanitizers add globals of their own.
if(NOT ENSUE_SANITIZE AND NOT BUILD_SHARED_LIBS AND CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    add_test(NAME no-mutable-globals
             COMMAND ${CMAKE_COMMAND} "-DOBJDUMP=${CMAKE_OBJDUMP}" -DLIBRARY=$<TARGET_FILE:ensue>
                     -P "${PROJECT_SOURCE_DIR}/cmake/check_globals.cmake")
endif()

add_subdirectory(samples)
if(ENSUE_SANITIZE MATCHES "fuzzer" OR (ENSUE_TESTS AND NOT CMAKE_CROSSCOMPILING))
    find_path(XXHASH_INCLUDE_DIR xxhash.h)
    find_library(XXHASH_LIBRARY xxhash)
    if(NOT XXHASH_INCLUDE_DIR OR NOT XXHASH_LIBRARY)
        message(FATAL_ERROR "The tests need xxHash")
    endif()
    add_library(xxhash UNKNOWN IMPORTED)
    set_target_properties(xxhash PROPERTIES IMPORTED_LOCATION "${XXHASH_LIBRARY}"
                                            INTERFACE_INCLUDE_DIRECTORIES "${XXHASH_INCLUDE_DIR}")
    add_subdirectory(fuzz)
endif()

if(NOT ENSUE_TESTS)
    return()
endif()

ensue_add_program(kernels kernels.c)
target_include_directories(kernels PRIVATE "${PROJECT_SOURCE_DIR}/src")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    add_test(NAME kernels COMMAND kernels neon)
else()
    add_test(NAME kernels COMMAND kernels)
endif()

# The host's cmocka does not link for another target.
if(CMAKE_CROSSCOMPILING)
    return()
endif()

enable_language(CXX)
find_package(Threads REQUIRED)
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)
if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
    message(FATAL_ERROR "The tests need cmocka")
endif()

function(ensue_add_cmocka_test name source)
    ensue_add_program(${name} "${source}")
    target_include_directories(${name} SYSTEM PRIVATE "${CMOCKA_INCLUDE_DIR}")
    target_link_libraries(${name} PRIVATE "${CMOCKA_LIBRARY}" Threads::Threads m)
    add_test(NAME ${name} COMMAND ${name})
endfunction()

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
foreach(source IN LISTS tests)
    get_filename_component(name "${source}" NAME_WE)
    ensue_add_cmocka_test(${name} "${source}")
endforeach()

file(GLOB tests CONFIGURE_DEPENDS test_*.cpp)
foreach(source IN LISTS tests)
    get_filename_component(name "${source}" NAME_WE)
    foreach(standard 17 20)
        ensue_add_cmocka_test(${name}_${standard} "${source}")
        set_target_properties(${name}_${standard} PROPERTIES CXX_STANDARD ${standard})
    endforeach()
endforeach()

target_sources(test_types PRIVATE other_unit.c)
foreach(name test_damage test_feeds test_feeds_damage)
    target_link_libraries(${name} PRIVATE xxhash)
endforeach()
target_compile_definitions(test_samples PRIVATE SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")

foreach(name test_battle test_battle_files)
    target_compile_definitions(${name} PRIVATE BATTLE_PROGRAM="$<TARGET_FILE:battle>")
    add_dependencies(${name} battle)
endforeach()
target_link_libraries(test_battle_files PRIVATE battle_rules)

target_link_libraries(test_cards PRIVATE cards_rules)
target_compile_definitions(test_cards_program PRIVATE CARDS_PROGRAM="$<TARGET_FILE:cards>")
add_dependencies(test_cards_program cards)

include("${PROJECT_SOURCE_DIR}/cmake/doc_samples.cmake")
file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
foreach(page IN LISTS pages)
    ensue_add_doc_samples("${page}")
endforeach()
