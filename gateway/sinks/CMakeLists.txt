groundgate_library(sinks
  influx_follower.cpp
  influx_sink.cpp
  line_protocol.cpp
  sink_cursor.cpp)
target_link_libraries(groundgate_sinks PUBLIC groundgate::archive groundgate::http)
