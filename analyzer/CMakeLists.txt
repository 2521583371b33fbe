# docs/architecture.md says what each layer is for. A layer can include only those that it names here.
ridgeline_layer(base USES ridgeline_schemas fmt::fmt Threads::Threads nlohmann_json::nlohmann_json )
ridgeline_layer(store USES ridgeline_base PRIVATE_USES SQLite::SQLite3)
ridgeline_layer(model USES ridgeline_store PRIVATE_USES simdjson::simdjson ${MUPARSER_LIBRARY})
ridgeline_layer(steps USES ridgeline_model)
ridgeline_layer(ingest USES ridgeline_steps)
ridgeline_layer(sources USES ridgeline_ingest
  PRIVATE_USES simdjson::simdjson ZLIB::ZLIB ${ZSTD_LIBRARY} ${IBERTY_LIBRARY} ${DW_LIBRARY} ${ELF_LIBRARY})
target_include_directories(ridgeline_sources SYSTEM PRIVATE ${PROTOZERO_HEADERS})
ridgeline_layer(query USES ridgeline_store)
ridgeline_layer(analysis USES ridgeline_query ridgeline_steps)
ridgeline_layer(table USES ridgeline_base)
ridgeline_layer(reports USES ridgeline_analysis ridgeline_table PRIVATE_USES SQLite::SQLite3)
ridgeline_layer(timeline USES ridgeline_reports)
ridgeline_layer(export USES ridgeline_reports PRIVATE_USES ZLIB::ZLIB)
# In a large unit, GCC runs out of room to inline the parser's comparisons, and an import takes a tenth longer.
set_source_files_properties(sources/chrome/event_parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
ridgeline_optimise_lightly(ridgeline_table)
ridgeline_optimise_lightly(ridgeline_reports)

add_executable(prof-analyze cli/main.cpp cli/commands.cpp cli/terminal_progress.cpp)
ridgeline_expose_headers(prof-analyze PRIVATE analyzer/cli)
target_link_libraries(prof-analyze PRIVATE ridgeline_sources ridgeline_export CLI11::CLI11)
ridgeline_command(prof-analyze tools)
