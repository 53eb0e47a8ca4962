add_compile_definitions(_POSIX_C_SOURCE=200809L)

ensue_add_program(ensue-bench ensue_bench.c)
ensue_add_program(ensue-bench-history history_bench.c)
ensue_add_program(ensue-bench-views view_bench.c)

# The checksums are the peers', for 1,000 entities and seed 1. The workloads are too long for sanitizers.
function(ensue_add_checksum_test workload checksum)
    if(NOT ENSUE_SANITIZE)
        add_test(NAME checksum-${workload} COMMAND ensue-bench ${workload} 1000 1)
        set_tests_properties(checksum-${workload} PROPERTIES
                             PASS_REGULAR_EXPRESSION "^${workload}\t1000\t[0-9.]+\t${checksum}\n$")
    endif()
endfunction()

ensue_add_checksum_test(observe 14286367754873536224)
ensue_add_checksum_test(scan 103965737996964427)
ensue_add_checksum_test(churn 3798971800851433275)
ensue_add_checksum_test(spawn 200100006003000)
ensue_add_checksum_test(iterate 177357094)
ensue_add_checksum_test(scattered 87353494)
ensue_add_checksum_test(lookup 1799885305034)
ensue_add_checksum_test(cascade 51476941537)
ensue_add_checksum_test(timers 8180998885962186754)
ensue_add_checksum_test(rollback 7879042013847045469)
ensue_add_checksum_test(save_load 202203965695165)
ensue_add_checksum_test(cells 248144905)

add_custom_target(compare-costs
                  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/costs.sh" $<TARGET_FILE:ensue-bench>
                          $<TARGET_FILE:ensue-bench-history> $<TARGET_FILE:ensue-bench-views>
                  USES_TERMINAL VERBATIM)

if(NOT ENSUE_PEERS)
    return()
endif()

set(ENTT_PREFIX "" CACHE PATH "Where EnTT is installed")
set(FLECS_PREFIX "" CACHE PATH "Where flecs is installed")
set(peers "")

# Search afresh, so that a changed prefix takes effect.
unset(ENTT_INCLUDE_DIR CACHE)
unset(FLECS_INCLUDE_DIR CACHE)
unset(FLECS_LIBRARY CACHE)
list(PREPEND CMAKE_PREFIX_PATH ${ENTT_PREFIX} ${FLECS_PREFIX})
find_path(ENTT_INCLUDE_DIR entt/entt.hpp)
find_path(FLECS_INCLUDE_DIR flecs.h)
find_library(FLECS_LIBRARY NAMES flecs_static libflecs.a flecs)

if(ENTT_INCLUDE_DIR)
    enable_language(CXX)
    add_executable(peer-entt peer_entt.cpp)
    set_target_properties(peer-entt PROPERTIES CXX_STANDARD 20)
    target_include_directories(peer-entt SYSTEM PRIVATE "${ENTT_INCLUDE_DIR}")
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        # With every workload in one file, gcc would otherwise stop inlining, which is unfair to EnTT.
        target_compile_options(peer-entt PRIVATE --param=inline-unit-growth=1000 -finline-limit=2000)
    endif()
    ensue_add_warnings(peer-entt)
    list(APPEND peers EnTT=$<TARGET_FILE:peer-entt>)
elseif(ENTT_PREFIX)
    message(WARNING "There is no include/entt/entt.hpp in ENTT_PREFIX (${ENTT_PREFIX})")
endif()

if(FLECS_INCLUDE_DIR AND FLECS_LIBRARY)
    find_package(Threads REQUIRED)
    add_executable(peer-flecs peer_flecs.c)
    target_include_directories(peer-flecs SYSTEM PRIVATE "${FLECS_INCLUDE_DIR}")
    target_link_libraries(peer-flecs PRIVATE "${FLECS_LIBRARY}" Threads::Threads m)
    # flecs descriptors are meant to be filled in part.
    ensue_add_warnings(peer-flecs -Wno-missing-field-initializers)
    list(APPEND peers flecs=$<TARGET_FILE:peer-flecs>)
elseif(FLECS_PREFIX)
    message(WARNING "There is no flecs header and library in FLECS_PREFIX (${FLECS_PREFIX})")
endif()

if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/signals/node_modules/alien-signals")
    list(APPEND peers "alien=${CMAKE_CURRENT_SOURCE_DIR}/signals/peer.js")
endif()

add_custom_target(compare
                  COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/compare.sh" $<TARGET_FILE:ensue-bench> ${peers}
                  USES_TERMINAL VERBATIM)
