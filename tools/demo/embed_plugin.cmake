# Writes the demo plugin into a source file, so that `groundgate demo` needs nothing beside the executable.
set(demo_plugin_source ${CMAKE_CURRENT_BINARY_DIR}/demo_plugin_files.cpp)
set(plugin_folder ${CMAKE_CURRENT_LIST_DIR}/plugin)
file(GLOB_RECURSE plugin_files RELATIVE ${plugin_folder} CONFIGURE_DEPENDS ${plugin_folder}/*.txt)

set(entries "")
foreach(name IN LISTS plugin_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_folder}/${name})
  file(READ ${plugin_folder}/${name} content)
  string(APPEND entries "        {\"${name}\", R\"plugin(${content})plugin\"},\n")
endforeach()

file(CONFIGURE OUTPUT ${demo_plugin_source} @ONLY CONTENT [[
#include "tools/demo/plugin_files.hpp"

std::vector<groundgate::tools::PluginFile> groundgate::tools::demo_plugin_files() {
    return {
@entries@    };
}
]])
