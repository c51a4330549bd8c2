# CPack reads this once for each kind of package. It adds the notices that scripts/package has gathered.
if(CPACK_GENERATOR STREQUAL "DEB")
  set(CPACK_INSTALLED_DIRECTORIES
    ${CPACK_AGENTD_NOTICES}/doc usr/share/doc/agentd ${CPACK_AGENTD_NOTICES}/lintian usr/share/lintian/overrides)
else()
  set(CPACK_INSTALLED_DIRECTORIES ${CPACK_AGENTD_NOTICES}/doc share/doc/agentd)
endif()
