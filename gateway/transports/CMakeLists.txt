groundgate_library(transports
  line_words.cpp
  mqtt.cpp
  mqtt_client.cpp
  registry.cpp
  serial.cpp
  tcp_client.cpp
  tcp_server.cpp
  transport.cpp
  udp.cpp)
target_link_libraries(groundgate_transports PUBLIC groundgate::io groundgate::targets PRIVATE OpenSSL::SSL PkgConfig::mosquitto)
