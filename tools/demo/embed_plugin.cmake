# Writes a plugin's files into NAME.cpp, as the function NAME, so that the executable needs nothing beside it.
function(embed_plugin name folder)
  cmake_path(ABSOLUTE_PATH folder)
  file(GLOB_RECURSE files RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/*.txt)

  set(entries "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
    file(READ ${folder}/${file} content)
    string(APPEND entries "        {\"${file}\", R\"plugin(${content})plugin\"},\n")
  endforeach()

  file(CONFIGURE OUTPUT ${name}.cpp @ONLY CONTENT [[
#include "tools/demo/plugin_files.hpp"

std::vector<groundgate::tools::PluginFile> groundgate::tools::@name@() {
    return {
@entries@    };
}
]])
endfunction()
