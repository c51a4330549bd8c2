# Packs the extension for VS Code and Cursor. It follows the panel, whose step installs web/node_modules.

set(vsix ${PROJECT_BINARY_DIR}/agentd.vsix)
file(GLOB_RECURSE extension_sources CONFIGURE_DEPENDS ${web}/extension/*)

add_custom_command(
  OUTPUT ${vsix}
  COMMAND node extension/pack.js ${vsix}
  DEPENDS ${pack} ${extension_sources} ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/CMakeLists.txt
  WORKING_DIRECTORY ${web}
  COMMENT "Packing the editor extension"
  VERBATIM)
add_custom_target(extension ALL DEPENDS ${vsix})
