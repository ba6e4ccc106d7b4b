groundgate_library(commanding
  command.cpp
  command_form.cpp
  command_history.cpp
  command_queue.cpp
  dispatcher.cpp
  read_back.cpp
  rehearsal.cpp
  safeguards.cpp)
target_link_libraries(groundgate_commanding PUBLIC groundgate::telemetry)
