cmake_minimum_required(VERSION 3.22)
project(agentd VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Compiler.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Panel.cmake)
include(cmake/Extension.cmake)
include(cmake/Unity.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/main.cpp)

# One library, so that the binary and the tests link the same code.
add_library(agentd_lib STATIC ${sources})
target_include_directories(agentd_lib PUBLIC include)
target_link_libraries(agentd_lib PUBLIC agentd_dependencies)
set_source_files_properties(src/util/version.cpp PROPERTIES COMPILE_DEFINITIONS AGENTD_VERSION="${PROJECT_VERSION}")
agentd_group_sources(agentd_lib)

agentd_embed_folder(evals)
agentd_embed_folder(skills)
agentd_embed_folder(templates)
agentd_write_embedded(agentd_lib)

add_executable(agentd src/main.cpp)
target_link_libraries(agentd PRIVATE agentd_lib)
include(cmake/Layout.cmake)

add_subdirectory(bench EXCLUDE_FROM_ALL)

include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
