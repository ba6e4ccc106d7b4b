groundgate_library(protocols
  arguments.cpp
  length_protocol.cpp
  protocol_stack.cpp
  registry.cpp
  sequence_tracker.cpp
  sync_pattern.cpp)
target_link_libraries(groundgate_protocols PUBLIC groundgate::accessors)
