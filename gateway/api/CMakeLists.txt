groundgate_library(api
  call.cpp
  command_methods.cpp
  console_commands.cpp
  console_methods.cpp
  console_status.cpp
  control_socket.cpp
  limits_methods.cpp
  link_methods.cpp
  live_feed.cpp
  metrics.cpp
  model_methods.cpp
  readings.cpp
  repeats.cpp
  service.cpp
  telemetry_methods.cpp)
target_link_libraries(groundgate_api PUBLIC groundgate::cosmos groundgate::http)
