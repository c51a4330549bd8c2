set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
add_link_options(-Wl,--gc-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 reports overlaps that cannot happen inside std::string (GCC bug 105329).
  add_compile_options(-Wno-restrict)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

set(AGENTD_SANITIZERS "" CACHE STRING "Value for -fsanitize=")
if(AGENTD_SANITIZERS)
  add_compile_options(-fsanitize=${AGENTD_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Relocating the sanitizers' tables would take most of each start.
  add_link_options(-fsanitize=${AGENTD_SANITIZERS} -no-pie)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # As shared libraries they start more slowly, and each keeps its own copy of the code that prints reports.
    add_link_options(-static-libasan -static-libubsan)
  endif()
  set(sanitizer_log ${PROJECT_BINARY_DIR}/sanitizer.log)
else()
  add_link_options(-static-libstdc++ -static-libgcc)
endif()
set_source_files_properties(src/platform/sanitizer.cpp PROPERTIES
  COMPILE_DEFINITIONS AGENTD_SANITIZER_LOG="${sanitizer_log}" COMPILE_OPTIONS -fno-sanitize=all)
