# The programs that scripts/bench runs beside agentd. They share its compiler options and libraries, and none of its code.
foreach(program bare_server load_client)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE agentd_dependencies)
endforeach()
