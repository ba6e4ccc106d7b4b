find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(plugin_folder STATIC support/plugin_folder.cpp)
target_link_libraries(plugin_folder PUBLIC groundgate::io groundgate::targets)
add_library(test_support OBJECT fuzz/space_link.cpp fuzz/targets.cpp)
groundgate_batch_by_folder(test_support)
target_link_libraries(test_support PUBLIC plugin_folder groundgate::service)

if(GROUNDGATE_FUZZ)
  add_executable(fuzzer fuzz/main.cpp fuzz/xml_mutator.cpp)
  target_link_libraries(fuzzer PRIVATE test_support pugixml::pugixml -fsanitize=fuzzer)
endif()

add_executable(unit_tests
  accessors/binary_test.cpp
  accessors/cbor_test.cpp
  accessors/json_test.cpp
  accessors/text_test.cpp
  fuzz/seeds_test.cpp
  gateway/archive_test.cpp
  gateway/arrival_test.cpp
  gateway/client_budget_test.cpp
  gateway/definition_cache_test.cpp
  gateway/flood_meter_test.cpp
  gateway/history_test.cpp
  gateway/journal_test.cpp
  gateway/pause_test.cpp
  gateway/quality_test.cpp
  gateway/query_session_test.cpp
  gateway/reply_parser_test.cpp
  gateway/segment_ages_test.cpp
  gateway/throttle_test.cpp
  gateway/url_test.cpp
  protocols/amateur_test.cpp
  protocols/coding_test.cpp
  protocols/cop1_test.cpp
  protocols/length_protocol_test.cpp
  protocols/protocols_test.cpp
  protocols/sequence_tracker_test.cpp
  protocols/transfer_frames_test.cpp
  targets/command_builder_test.cpp
  targets/command_text_test.cpp
  targets/condition_test.cpp
  targets/format_string_test.cpp
  targets/identifier_test.cpp
  targets/language_test.cpp
  targets/packet_decoder_test.cpp
  targets/round_trip_test.cpp
  tools/bench_test.cpp
  tools/time_words_test.cpp
  tools/session_test.cpp)
groundgate_batch_by_folder(unit_tests)
# The code under test stays optimised; optimising the tests would only lengthen the build.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds")
target_link_libraries(unit_tests
  PRIVATE test_support groundgate::bench groundgate::recording groundgate::simulator GTest::gmock GTest::gtest_main)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)

# Apart, since it replaces operator new.
add_executable(allocation_test gateway/allocation_test.cpp)
target_compile_options(allocation_test PRIVATE -O0)
target_link_libraries(allocation_test PRIVATE test_support groundgate::bench GTest::gtest_main)
gtest_discover_tests(allocation_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)

# It takes in every object of the journal and of floors 3 to 6, but not hiredis. So it links only while they need none.
add_executable(simulation
  simulation/lab.cpp
  simulation/memory_journal.cpp
  simulation/pass_referee.cpp
  simulation/pass_schedule.cpp
  simulation/radio_referee.cpp
  simulation/radio_schedule.cpp
  simulation/referee.cpp
  simulation/schedule.cpp
  simulation/simulated_gateway.cpp
  simulation/simulation_test.cpp)
set(without_redis journal links settings telemetry archive commanding interfaces)
list(TRANSFORM without_redis PREPEND groundgate_)
target_link_libraries(simulation PRIVATE ${without_redis} plugin_folder GTest::gtest_main)
foreach(library IN LISTS without_redis)
  target_sources(simulation PRIVATE $<TARGET_OBJECTS:${library}>)
endforeach()
target_compile_definitions(simulation PRIVATE USUAL_SCHEDULES=$<IF:$<BOOL:${GROUNDGATE_SANITIZE}>,300,10000>)
groundgate_batch_by_folder(simulation)
gtest_discover_tests(simulation DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)

# These drive the executable. The system's Python comes first, since the packages are installed for it.
find_program(GROUNDGATE_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB pytest_files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS conformance/test_*.py integration/test_*.py
     lint/test_*.py)
foreach(file IN LISTS pytest_files)
  add_test(NAME ${file} COMMAND ${GROUNDGATE_PYTHON} -B -m pytest -q -p no:cacheprovider ${file}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${file} PROPERTIES ENVIRONMENT GROUNDGATE=$<TARGET_FILE:groundgate> TIMEOUT 900)
endforeach()

# CI repeats the labelled tests under the sanitizers: those in which objects come and go with connections and processes.
function(label_suites label)
  list(TRANSFORM ARGN REPLACE "(.+)" "integration/test_\\1.py")
  set_tests_properties(${ARGN} PROPERTIES LABELS ${label})
endfunction()
label_suites(network access code_classes code_links code_writes console_calls cop1 frames history influx ingest json_rpc links live_data mqtt queries routers transports)
label_suites(fault alarms archive queues verification claims cluster command_history deadlines disk_and_clock faults floods journal outcomes packed redis redis_memory
             redis_upkeep reload sentinel settings settings_shared size)
