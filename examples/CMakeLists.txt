file(GLOB examples CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS examples)
    get_filename_component(name "${source}" NAME_WE)
    string(REPLACE "_" "-" name "example-${name}")
    ensue_add_program(${name} "${source}")
    ensue_add_output_test(${name} "-DEXAMPLE=${source}")
endforeach()

find_package(Threads REQUIRED)
target_link_libraries(example-search PRIVATE Threads::Threads)

add_library(games_common STATIC games/common/arguments.c games/common/outcome.c games/common/paths.c)
target_include_directories(games_common INTERFACE games/common)
target_link_libraries(games_common PUBLIC ensue::ensue)
ensue_add_warnings(games_common)

# A game in games/NAME. Its RULES stand apart from its HOST, as the library NAME_rules, so that tests can use them too.
function(ensue_add_game name)
    cmake_parse_arguments(PARSE_ARGV 1 game "" "" "RULES;HOST")
    list(TRANSFORM game_RULES PREPEND games/${name}/)
    list(TRANSFORM game_HOST PREPEND games/${name}/)

    add_library(${name}_rules OBJECT ${game_RULES})
    target_include_directories(${name}_rules INTERFACE games/${name})
    target_link_libraries(${name}_rules PUBLIC ensue::ensue)
    ensue_add_warnings(${name}_rules)
    if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
        # A save or recording can hold any numbers, so the rules' arithmetic must be defined for all of them.
        target_compile_options(${name}_rules PRIVATE -fwrapv)
    endif()

    ensue_add_program(${name} ${game_HOST})
    target_link_libraries(${name} PRIVATE ${name}_rules games_common)
endfunction()

ensue_add_game(battle
               RULES armies.c combat.c conditions.c effects.c rulebook.c
               HOST account.c explanation.c main.c options.c)

# The tests also seat the bot and the display at duels of their own.
ensue_add_game(cards
               RULES abilities.c cards.c combat.c rulebook.c sight.c turns.c bot.c display.c moves.c preview.c words.c
               HOST main.c options.c prompt.c)
ensue_add_output_test(cards "-DEXPECTED=${CMAKE_CURRENT_SOURCE_DIR}/games/cards/transcript.txt")
