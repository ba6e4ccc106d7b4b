# Each host's files are loaded in this order, so one may use only those before it.
set(host_parts channel packets scripting loading classes protocols interfaces simulation link main)
list(TRANSFORM host_parts REPLACE ".+" "groundgate_host/\\0.rb" OUTPUT_VARIABLE ruby_files)
list(TRANSFORM host_parts REPLACE ".+" "groundgate_host/\\0.py" OUTPUT_VARIABLE python_files)

# Writes the files into NAME.cpp, as the function NAME.
function(embed_host name folder)
  set(entries "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
    file(READ ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${file} content)
    string(APPEND entries "        {\"${file}\", R\"host(${content})host\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${name}.cpp @ONLY CONTENT [[
#include "gateway/hosts/host_sources.hpp"

std::vector<groundgate::gateway::HostSource> groundgate::gateway::@name@() {
    return {
@entries@    };
}
]])
endfunction()

embed_host(ruby_host_sources ruby ${ruby_files})
embed_host(python_host_sources python ${python_files})
embed_host(ruby_renderer_sources ruby renderer.rb)

groundgate_library(hosts
  action_hosts.cpp
  child_process.cpp
  class_hosts.cpp
  host.cpp
  host_context.cpp
  host_driver.cpp
  language_hosts.cpp
  packet_calls.cpp
  read_conversions.cpp
  write_conversions.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/python_host_sources.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/ruby_host_sources.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/ruby_renderer_sources.cpp)
target_link_libraries(groundgate_hosts PUBLIC groundgate::io groundgate::protocols groundgate::targets)
