groundgate_library(protocols
  arguments.cpp
  burst_protocol.cpp
  cfs_protocols.cpp
  crc_protocol.cpp
  length_protocol.cpp
  named_protocols.cpp
  protocol_stack.cpp
  query_protocols.cpp
  registry.cpp
  sequence_tracker.cpp
  stuffing_protocols.cpp
  sync_pattern.cpp
  terminated_protocol.cpp)
target_link_libraries(groundgate_protocols PUBLIC groundgate::accessors)
