# What `cmake --install` puts where, and the packages that CPack makes of that. scripts/package runs CPack.

include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})

# The binary writes its own man page, from its table of verbs.
add_custom_command(
  TARGET agentd POST_BUILD
  COMMAND $<TARGET_FILE:agentd> manual > agentd.1
  COMMAND gzip --best --no-name --force agentd.1
  BYPRODUCTS agentd.1.gz
  VERBATIM)

install(TARGETS agentd)
install(FILES ${PROJECT_BINARY_DIR}/agentd.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES templates/system/completion.bash DESTINATION ${share}/bash-completion/completions RENAME agentd)
install(FILES templates/system/completion.fish DESTINATION ${share}/fish/vendor_completions.d RENAME agentd.fish)
# Debian's zsh looks in the first below /usr, and in the second below /usr/local.
foreach(folder vendor-completions site-functions)
  install(FILES templates/system/completion.zsh DESTINATION ${share}/zsh/${folder} RENAME _agentd)
endforeach()
install(FILES packaging/agentd.desktop DESTINATION ${share}/applications)
install(FILES web/public/icon.svg DESTINATION ${share}/icons/hicolor/scalable/apps RENAME agentd.svg)
install(FILES web/public/icon-512.png DESTINATION ${share}/icons/hicolor/512x512/apps RENAME agentd.png)
# A build of only the target agentd, as by scripts/start, can be installed too.
install(FILES ${vsix} DESTINATION ${share}/agentd OPTIONAL)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs evals examples skills templates DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_PACKAGE_VENDOR "The agentd authors")
set(CPACK_PACKAGE_CONTACT "The agentd authors <agentd@localhost.invalid>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "run several coding agents on one repository")
set(CPACK_PACKAGE_DESCRIPTION [[
agentd gives each agent a task, a worktree and a scope of files. It audits
what changed, runs the checks itself, and leaves the result on a branch.
It has a command line, a browser panel, a REST API and an MCP server.]])
set(CPACK_PACKAGE_FILE_NAME agentd-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PROJECT_CONFIG_FILE ${PROJECT_SOURCE_DIR}/packaging/notices.cmake)
set(CPACK_AGENTD_NOTICES ${PROJECT_BINARY_DIR}/notices)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libcurl is loaded on first use, so dpkg-shlibdeps does not see it. git 2.38 brought `merge-tree --write-tree`.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git (>= 1:2.38), bubblewrap, libcurl4, ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "poppler-utils, poppler-data, xdg-utils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gh, bash-completion")
include(CPack)
