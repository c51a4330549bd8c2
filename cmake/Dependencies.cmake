# Libraries are linked statically: loading shared ones would take longer than the rest of start-up.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 REQUIRED COMPONENTS url)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)
find_library(BOOST_JSON_LIBRARY NAMES libboost_json.a boost_json REQUIRED)
find_library(SQLITE_LIBRARY NAMES libsqlite3.a sqlite3 REQUIRED)
find_library(SODIUM_LIBRARY NAMES libsodium.a sodium REQUIRED)
find_library(YAML_LIBRARY NAMES libyaml-cpp.a yaml-cpp REQUIRED)
find_library(RE2_LIBRARY NAMES libre2.a re2 REQUIRED)
find_library(GUMBO_LIBRARY NAMES libgumbo.a gumbo REQUIRED)
find_library(MINIZIP_LIBRARY NAMES libminizip.a minizip REQUIRED)
find_library(ZLIB_LIBRARY NAMES libz.a z REQUIRED)
find_library(EXPAT_LIBRARY NAMES libexpat.a expat REQUIRED)
find_library(CMARK_EXTENSIONS_LIBRARY NAMES libcmark-gfm-extensions.a cmark-gfm-extensions REQUIRED)
find_library(CMARK_LIBRARY NAMES libcmark-gfm.a cmark-gfm REQUIRED)
find_library(CSV_LIBRARY NAMES libcsv.a csv REQUIRED)
find_library(STB_LIBRARY NAMES libstb.a stb REQUIRED)
find_library(EXIF_LIBRARY NAMES libexif.a exif REQUIRED)
find_library(WEBP_DEMUX_LIBRARY NAMES libwebpdemux.a webpdemux REQUIRED)
find_library(WEBP_LIBRARY NAMES libwebp.a webp REQUIRED)
find_library(ABSL_TIME_LIBRARY NAMES libabsl_time.a absl_time REQUIRED)
find_library(ABSL_TIME_ZONE_LIBRARY NAMES libabsl_time_zone.a absl_time_zone REQUIRED)
find_library(ABSL_INT128_LIBRARY NAMES libabsl_int128.a absl_int128 REQUIRED)

# Only its header: libcurl is loaded on first use, as it would add 10 ms to every start.
find_path(CURL_INCLUDE curl/curl.h REQUIRED)

# These are used as headers; src/util/log.cpp and src/util/format.cpp compile the first two once.
find_path(SPDLOG_INCLUDE spdlog/spdlog.h REQUIRED)
find_path(FMT_INCLUDE fmt/core.h REQUIRED)
find_path(CLI11_INCLUDE CLI/CLI.hpp REQUIRED)
find_path(TOML_INCLUDE toml++/toml.h REQUIRED)

add_library(agentd_dependencies INTERFACE)
target_include_directories(agentd_dependencies SYSTEM INTERFACE
  ${SPDLOG_INCLUDE} ${FMT_INCLUDE} ${CLI11_INCLUDE} ${TOML_INCLUDE} ${CURL_INCLUDE})
target_compile_definitions(agentd_dependencies INTERFACE SPDLOG_FMT_EXTERNAL JSON_DISABLE_ENUM_SERIALIZATION=1)
target_link_libraries(agentd_dependencies INTERFACE
  Boost::url nlohmann_json::nlohmann_json Threads::Threads
  ${BOOST_JSON_LIBRARY} ${SQLITE_LIBRARY} ${SODIUM_LIBRARY} ${YAML_LIBRARY} ${RE2_LIBRARY}
  ${GUMBO_LIBRARY} ${MINIZIP_LIBRARY} ${ZLIB_LIBRARY} ${EXPAT_LIBRARY} ${CSV_LIBRARY}
  ${CMARK_EXTENSIONS_LIBRARY} ${CMARK_LIBRARY}
  ${STB_LIBRARY} ${EXIF_LIBRARY} ${WEBP_DEMUX_LIBRARY} ${WEBP_LIBRARY}
  ${ABSL_TIME_LIBRARY} ${ABSL_TIME_ZONE_LIBRARY} ${ABSL_INT128_LIBRARY} ${CMAKE_DL_LIBS} m)
