groundgate_library(archive
  buckets.cpp
  chosen_items.cpp
  compactor.cpp
  corrected_definitions.cpp
  held_packets.cpp
  history.cpp
  occurrences.cpp
  packet_sorter.cpp)
target_link_libraries(groundgate_archive PUBLIC groundgate::telemetry)
