find_package(Catch2 REQUIRED)

# Every build has the fuzz targets, as the unit tests replay their inputs.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(agentd_fuzz_targets OBJECT ${fuzz_sources})
target_link_libraries(agentd_fuzz_targets PUBLIC agentd_lib)
target_compile_options(agentd_fuzz_targets PRIVATE -O0)
if(AGENTD_SANITIZERS MATCHES fuzzer)
  add_executable(agentd_fuzz)
  target_link_libraries(agentd_fuzz PRIVATE agentd_fuzz_targets -fsanitize=fuzzer)
endif()

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(agentd_tests ${unit_sources})
target_link_libraries(agentd_tests PRIVATE agentd_lib agentd_fuzz_targets Catch2::Catch2)
# Optimising the tests would take far longer than running them.
target_compile_options(agentd_tests PRIVATE -O0)
set_target_properties(agentd_tests PROPERTIES UNITY_BUILD OFF)

add_executable(agentd_planted_fault sanitizers/planted_fault.cpp)
target_link_libraries(agentd_planted_fault PRIVATE agentd_lib)
if(NOT AGENTD_SANITIZERS)
  set_target_properties(agentd_planted_fault PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_test(NAME unit COMMAND agentd_tests "~[recorded]" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# These read recorded data that may lie beside the checkout. Catch2 v2 cannot skip a test, so CTest does.
add_test(NAME recorded COMMAND agentd_tests "[recorded]" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(recorded PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: there is no")
