# CPack runs this on the staged files, to arrange them as Debian does.
set(program ${CPACK_TEMPORARY_DIRECTORY}/program/usr)
set(development ${CPACK_TEMPORARY_DIRECTORY}/development/usr)

file(GLOB pages ${program}/share/man/man1/*.1)
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${program}/share/zsh/site-functions ${program}/share/zsh/vendor-completions)
endif()

file(REMOVE ${program}/share/doc/groundgate/LICENSE)
foreach(folder IN ITEMS ${program}/share/doc/groundgate ${development}/share/doc/libgroundgate-dev)
  file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${folder} NO_SOURCE_PERMISSIONS)
  # These are compiled in, so their notices go along.
  file(GLOB notices /usr/share/doc/libcli11-dev/copyright /usr/share/doc/rapidjson-dev/copyright
       ${CPACK_GROUNDGATE_BUILD_FOLDER}/gateway/console/node_modules/uplot/LICENSE)
  foreach(notice IN LISTS notices)
    cmake_path(GET notice PARENT_PATH origin)
    cmake_path(GET origin FILENAME name)
    configure_file(${notice} ${folder}/notices/${name} COPYONLY NO_SOURCE_PERMISSIONS)
  endforeach()
endforeach()
