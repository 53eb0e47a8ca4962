# Fails if the ELF archive LIBRARY has a symbol in writable memory. The loader alone writes .data.rel.ro.
cmake_minimum_required(VERSION 3.16...3.25)

execute_process(COMMAND "${OBJDUMP}" -t "${LIBRARY}" RESULT_VARIABLE status OUTPUT_VARIABLE table)
if(NOT status STREQUAL "0" OR NOT table MATCHES " ens_create_world\n")
    message(FATAL_ERROR "Could not read the symbols of ${LIBRARY}")
endif()

string(REGEX MATCHALL " (\\.[st]?(data|bss)[^\t\n]*|\\*COM\\*)\t[^\n]*" symbols "${table}")
list(FILTER symbols EXCLUDE REGEX "^ \\.data\\.rel\\.ro")
# Empty sections have symbols too.
list(FILTER symbols EXCLUDE REGEX "\t0+ ")
if(symbols)
    list(JOIN symbols "\n" symbols)
    message(FATAL_ERROR "The library has mutable globals:\n${symbols}")
endif()
