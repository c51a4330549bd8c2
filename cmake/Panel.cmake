# Bundles web/ with esbuild and embeds the result. Types are checked by scripts/lint, which keeps this step quick.

set(web ${PROJECT_SOURCE_DIR}/web)
set(pack ${PROJECT_BINARY_DIR}/panel.pack)
file(GLOB_RECURSE panel_sources CONFIGURE_DEPENDS ${web}/src/* ${web}/public/*)

add_custom_command(
  OUTPUT ${pack}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/npm-install .
  COMMAND node pack.js ${pack}
  DEPENDS ${panel_sources} ${web}/bundle.js ${web}/pack.js ${web}/package-lock.json ${web}/tsconfig.json
  WORKING_DIRECTORY ${web}
  COMMENT "Bundling the panel"
  VERBATIM)

agentd_embed_file(panel.pack ${pack})
