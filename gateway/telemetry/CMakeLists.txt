groundgate_library(telemetry
  current_packet.cpp
  current_values.cpp
  decode_worker.cpp
  document_queue.cpp
  injection.cpp
  intake.cpp
  large_packet.cpp
  packet_recorder.cpp
  quality.cpp
  type_decoder.cpp
  unknown_packets.cpp)
target_link_libraries(groundgate_telemetry PUBLIC groundgate::links groundgate::settings)
