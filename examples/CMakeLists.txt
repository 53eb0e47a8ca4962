file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS examples)
    get_filename_component(name "${source}" NAME_WE)
    string(REPLACE "_" "-" name "example-${name}")
    ensue_add_program(${name} "${source}")
    ensue_add_output_test(${name} "-DEXAMPLE=${source}")
endforeach()

find_package(Threads REQUIRED)
target_link_libraries(example-search PRIVATE Threads::Threads)

# The battle's rules stand apart from its host, so that tests can use them too.
set(rules armies.c combat.c conditions.c effects.c rulebook.c)
set(host account.c explanation.c main.c options.c paths.c)
list(TRANSFORM rules PREPEND games/battle/)
list(TRANSFORM host PREPEND games/battle/)

add_library(battle_rules OBJECT ${rules})
target_include_directories(battle_rules INTERFACE games/battle)
target_link_libraries(battle_rules PUBLIC ensue::ensue)
ensue_add_warnings(battle_rules)
if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
    # A save can hold any numbers, so the rules' arithmetic must be defined for all of them.
    target_compile_options(battle_rules PRIVATE -fwrapv)
endif()

ensue_add_program(battle ${host})
target_link_libraries(battle PRIVATE battle_rules)
