# What find_package(groundgate) finds.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
set(include_folder ${CMAKE_INSTALL_INCLUDEDIR}/groundgate)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/groundgate)
# An installed header can never be withdrawn, so these stay the libraries' own business, as do some folders.
set(private_headers ax25_protocol big_endian charsets check_keywords code_folders cosmos4_project csp_protocol dates
    frame_layer hosted plugin_code identity_checks json_query kiss_protocol libxml libxml_paths line_reader named_arguments
    operations_file query_search records rule_keywords time_codes time_conversions time_scales unread_files whole_arguments
    wide_integer)
list(JOIN private_headers | private_headers)

foreach(name IN ITEMS accessors protocols targets)
  set_target_properties(groundgate_${name} PROPERTIES EXPORT_NAME ${name})
  if(GROUNDGATE_SANITIZE)
    target_link_options(groundgate_${name} INTERFACE $<INSTALL_INTERFACE:-fsanitize=address,undefined>)
  endif()
  install(TARGETS groundgate_${name} EXPORT groundgate INCLUDES DESTINATION ${include_folder})
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/${name} DESTINATION ${include_folder}
          FILES_MATCHING PATTERN *.hpp REGEX "/(${private_headers})[.]hpp$" EXCLUDE PATTERN xtce EXCLUDE
          PATTERN operations EXCLUDE PATTERN ccsds EXCLUDE PATTERN registry EXCLUDE)
endforeach()

install(EXPORT groundgate NAMESPACE groundgate:: DESTINATION ${package_folder} FILE groundgate-targets.cmake)
write_basic_package_version_file(groundgate-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES groundgate-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/groundgate-config-version.cmake
        DESTINATION ${package_folder})
