# The kernel maps a binary in blocks of 64 KiB or more. With the functions that every start needs side by side, a daemon
# and a bridge keep a third as much of it resident. scripts/order-functions lists them; a name that is gone does no harm.
if(NOT CMAKE_BUILD_TYPE STREQUAL "Release")
  return()
endif()

set(list_file ${CMAKE_CURRENT_LIST_DIR}/resident-functions.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list_file})
file(STRINGS ${list_file} functions REGEX "^[^#]")
list(TRANSFORM functions REPLACE ".+" "*(.text.\\0)" OUTPUT_VARIABLE code)
list(TRANSFORM functions REPLACE ".+" "*(.rodata.\\0 .rodata.\\0.str1.1 .rodata.\\0.str1.8)" OUTPUT_VARIABLE constants)
list(JOIN code "\n" code)
list(JOIN constants "\n" constants)
set(script ${PROJECT_BINARY_DIR}/layout.ld)
file(CONFIGURE OUTPUT ${script} @ONLY CONTENT [[
SECTIONS { .text.resident : { *(.text.startup .text.startup.*) @code@ } } INSERT BEFORE .text;
SECTIONS { .rodata.resident : { @constants@ } } INSERT BEFORE .rodata;
]])
# Only GNU ld, which comes with the compiler, takes such a script as an addition to its own.
target_link_options(agentd PRIVATE -fuse-ld=bfd LINKER:--script=${script})
set_property(TARGET agentd APPEND PROPERTY LINK_DEPENDS ${script})

# Every start reads all relocations. Packed ones need glibc 2.36, which only running a program shows.
include(CheckCXXSourceRuns)
set(CMAKE_REQUIRED_LINK_OPTIONS -fuse-ld=bfd -Wl,--fatal-warnings,-z,pack-relative-relocs)
check_cxx_source_runs("int main() {}" AGENTD_PACKS_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(AGENTD_PACKS_RELOCATIONS)
  target_link_options(agentd PRIVATE LINKER:-z,pack-relative-relocs)
endif()
