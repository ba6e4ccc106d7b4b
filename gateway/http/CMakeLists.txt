include(console.cmake)

groundgate_library(http
  access.cpp
  client.cpp
  server.cpp
  users.cpp)
target_link_libraries(groundgate_http PUBLIC groundgate::io PRIVATE Boost::headers OpenSSL::SSL)
target_sources(groundgate_http PRIVATE ${console_source})
# Beast is slow to optimise, and nothing waits on its speed.
set_source_files_properties(client.cpp server.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
