groundgate_library(bench
  arrivals.cpp
  child.cpp
  command_suite.cpp
  cpu_suite.cpp
  instrument.cpp
  plot.cpp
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
target_link_libraries(groundgate_bench PUBLIC groundgate::gateway)
# It shares the processor with what it measures, but only these handle each packet.
set_source_files_properties(
  child.cpp command_suite.cpp cpu_suite.cpp plot.cpp report.cpp results.cpp rig.cpp suites.cpp system.cpp
  telemetry_suites.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
