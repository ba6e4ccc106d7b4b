groundgate_library(interfaces
  automatic_commands.cpp
  interface.cpp
  interfaces.cpp
  qualities.cpp
  router.cpp)
target_link_libraries(groundgate_interfaces PUBLIC groundgate::commanding)
