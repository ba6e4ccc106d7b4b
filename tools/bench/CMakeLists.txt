groundgate_library(bench
  arrivals.cpp
  child.cpp
  command_suite.cpp
  cpu_suite.cpp
  flood_suite.cpp
  frames_suite.cpp
  history_suite.cpp
  instrument.cpp
  large_suite.cpp
  operations_suite.cpp
  plot.cpp
  recorded_day.cpp
  report.cpp
  results.cpp
  rig.cpp
  soak_suite.cpp
  source_suite.cpp
  statistics.cpp
  suites.cpp
  system.cpp
  telemetry_suites.cpp
  trials.cpp
  waiting.cpp
  wire.cpp
  workload.cpp)
target_link_libraries(groundgate_bench PUBLIC groundgate::service PRIVATE fec)
target_include_directories(groundgate_bench SYSTEM PRIVATE ${LIBFEC_INCLUDE_DIR})
