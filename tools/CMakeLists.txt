groundgate_library(simulator
  simulator/instrument.cpp
  simulator/modem.cpp
  simulator/session.cpp
  simulator/simulator.cpp
  simulator/spacecraft.cpp
  simulator/step_control.cpp)
target_link_libraries(groundgate_simulator PUBLIC groundgate::io groundgate::protocols)

groundgate_library(recording
  recording/coverage.cpp
  recording/csv_export.cpp
  recording/item_table.cpp
  recording/line_export.cpp
  recording/mcap_export.cpp
  recording/mcap_writer.cpp
  recording/report_contents.cpp
  recording/report_html.cpp
  recording/time_words.cpp)
target_link_libraries(groundgate_recording PUBLIC groundgate::archive groundgate::cosmos)

groundgate_library(importing
  importing/cosmos_import.cpp
  importing/plain_plugin.cpp
  importing/ruby.cpp
  importing/yamcs_config.cpp
  importing/yamcs_frames.cpp
  importing/yamcs_import.cpp
  importing/yamcs_links.cpp
  importing/yamcs_loaders.cpp
  importing/yamcs_processors.cpp)
target_link_libraries(groundgate_importing PUBLIC groundgate::targets PRIVATE groundgate::hosts groundgate::protocols PkgConfig::yaml)

add_subdirectory(bench)
include(demo/embed_plugin.cmake)
embed_plugin(demo_plugin_files demo/plugin)
embed_plugin(radio_plugin_files demo/radio)
embed_plugin(starter_plugin_files demo/starter)

add_executable(groundgate
  cli/alarms.cpp
  cli/bench.cpp
  cli/check.cpp
  cli/check_summary.cpp
  cli/class_trial.cpp
  cli/cmd.cpp
  cli/code_framing.cpp
  cli/command_sender.cpp
  cli/completion.cpp
  cli/decode.cpp
  cli/demo.cpp
  cli/encode.cpp
  cli/export.cpp
  cli/file_survey.cpp
  cli/framing.cpp
  cli/gateways.cpp
  cli/generate.cpp
  cli/hex_lines.cpp
  cli/http_options.cpp
  cli/import.cpp
  cli/influx_options.cpp
  cli/ingest.cpp
  cli/init.cpp
  cli/link.cpp
  cli/main.cpp
  cli/man_page.cpp
  cli/plugin_folder.cpp
  cli/plugin_options.cpp
  cli/queue.cpp
  cli/readiness.cpp
  cli/redis_options.cpp
  cli/reload.cpp
  cli/replay.cpp
  cli/report.cpp
  cli/run.cpp
  cli/selection_options.cpp
  cli/shown_quality.cpp
  cli/sim.cpp
  cli/space_link_status.cpp
  cli/stage_follower.cpp
  cli/status.cpp
  cli/survey.cpp
  cli/terminal.cpp
  cli/tlm.cpp
  cli/user.cpp
  cli/value_streams.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/demo_plugin_files.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/radio_plugin_files.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/starter_plugin_files.cpp)
groundgate_batch_by_folder(groundgate)
target_compile_definitions(groundgate PRIVATE GROUNDGATE_VERSION="${PROJECT_VERSION}")
target_link_libraries(groundgate PRIVATE groundgate::bench groundgate::importing groundgate::recording groundgate::service groundgate::simulator
                      CLI11::CLI11 LibArchive::LibArchive)
set_target_properties(groundgate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(groundgate PRIVATE LINKER:-z,relro,-z,now)

# The executable writes its own man page and completions, so they always match its options.
if(NOT CMAKE_CROSSCOMPILING)
  foreach(kind IN ITEMS man bash zsh fish)
    add_custom_command(TARGET groundgate POST_BUILD BYPRODUCTS groundgate.${kind}
                       COMMAND groundgate generate ${kind} > groundgate.${kind})
  endforeach()
endif()
