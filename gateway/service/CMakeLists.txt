groundgate_library(service
  command_authority.cpp
  gateway.cpp
  ingest_requests.cpp
  lifecycle.cpp
  link_status.cpp
  plugin_code_runner.cpp
  redis_view.cpp
  reloader.cpp
  status_report.cpp
  tool_requests.cpp)
target_link_libraries(groundgate_service PUBLIC groundgate::api groundgate::sinks)
