groundgate_library(links
  frames_in_flight.cpp
  hosted_link.cpp
  hosted_writer.cpp
  lent_protocols.cpp
  link.cpp
  link_code.cpp
  link_config.cpp
  link_host.cpp
  link_options.cpp
  link_reader.cpp
  packet_lookup.cpp
  query_session.cpp
  session.cpp
  transmitter.cpp
  wire_tap.cpp)
target_link_libraries(groundgate_links PUBLIC groundgate::hosts groundgate::protocols groundgate::transports)
