find_package(Catch2 REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(agentd_tests ${unit_sources})
target_link_libraries(agentd_tests PRIVATE agentd_lib Catch2::Catch2)
# Optimising the tests would take far longer than running them.
target_compile_options(agentd_tests PRIVATE -O0)
set_target_properties(agentd_tests PROPERTIES UNITY_BUILD OFF)

add_test(NAME unit COMMAND agentd_tests "~[recorded]" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# These read recorded data that may lie beside the checkout. Catch2 v2 cannot skip a test, so CTest does.
add_test(NAME recorded COMMAND agentd_tests "[recorded]" WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(recorded PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: there is no")
