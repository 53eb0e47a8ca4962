# Runs PROGRAM, which must exit with 0. With EXPECTED, it must print that file. With EXAMPLE, it must print what that
# source's closing "Output:" comment holds, and nothing on stderr.
cmake_minimum_required(VERSION 3.16...3.25)

if(EXAMPLE)
    file(READ "${EXAMPLE}" source)
    if(NOT source MATCHES "\n/\\* Output:\n(.*\n)?\\*/\n$")
        message(FATAL_ERROR "${EXAMPLE} must end with a line \"/* Output:\", what it prints, and a line \"*/\"")
    endif()
    set(expected "${CMAKE_MATCH_1}")
elseif(EXPECTED)
    file(READ "${EXPECTED}" expected)
endif()

execute_process(COMMAND ${EMULATOR} "${PROGRAM}" RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)

# NOTICE prints text as it is, where FATAL_ERROR would wrap it.
if(NOT status STREQUAL "0" OR (EXAMPLE AND NOT errors STREQUAL ""))
    message(NOTICE "--- stdout\n${output}--- stderr\n${errors}---")
    message(FATAL_ERROR "${PROGRAM} failed or wrote to stderr (exit status: ${status})")
endif()
if(DEFINED expected AND NOT output STREQUAL expected)
    message(NOTICE "--- expected\n${expected}--- printed\n${output}---")
    message(FATAL_ERROR "${PROGRAM} printed something else")
endif()
