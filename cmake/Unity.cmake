# With CMAKE_UNITY_BUILD, files of one folder are compiled together, so that they share the work on the JSON and standard
# headers: a build from cold takes a third of the time. So a folder's file-local names must differ, which a test checks.

function(agentd_group_sources target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  # These compile a library, and set its macros first.
  list(FILTER sources EXCLUDE REGEX "/util/(format|log)\\.cpp$")
  foreach(source IN LISTS sources)
    # A large folder is divided by first letter, so that a new file changes only its own group.
    string(REGEX MATCH "/src/([a-z]+)/(.)[^/]*$" found ${source})
    set(group ${CMAKE_MATCH_1})
    set(letter ${CMAKE_MATCH_2})
    if(group MATCHES "^(api|cli|core|engine|tools)$")
      foreach(range a-b c-d e-l m-p q-r s-z)
        if(letter MATCHES "[${range}]")
          string(APPEND group _${range})
        endif()
      endforeach()
    endif()
    string(MAKE_C_IDENTIFIER ${group} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
