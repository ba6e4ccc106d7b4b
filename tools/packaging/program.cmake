# The executable, its manual and completions, and the service. Nothing is written outside the prefix.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

set_target_properties(groundgate PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS groundgate)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
# For reading. The executable runs its own copy.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/gateway/hosts/python ${PROJECT_SOURCE_DIR}/gateway/hosts/ruby
        DESTINATION ${CMAKE_INSTALL_DOCDIR}/hosts PATTERN __pycache__ EXCLUDE)

if(NOT CMAKE_CROSSCOMPILING)
  set(generated ${PROJECT_BINARY_DIR}/tools/groundgate)
  set(bash_folder ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  install(FILES ${generated}.man DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME groundgate.1)
  install(FILES groundgatectl.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${generated}.bash DESTINATION ${bash_folder} RENAME groundgate)
  install(FILES ${generated}.bash DESTINATION ${bash_folder} RENAME groundgatectl)
  install(FILES ${generated}.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _groundgate)
  install(FILES ${generated}.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

install(PROGRAMS groundgatectl TYPE BIN)
install(FILES groundgate.env DESTINATION ${CMAKE_INSTALL_DATADIR}/groundgate)
install(FILES groundgate.sysusers DESTINATION lib/sysusers.d RENAME groundgate.conf)

# The unit names the executable in full, and `cmake --install --prefix` settles where that is only as it runs.
set(unit ${CMAKE_CURRENT_BINARY_DIR}/groundgate.service)
install(CODE "
  get_filename_component(prefix \"\${CMAKE_INSTALL_PREFIX}/\" ABSOLUTE)
  get_filename_component(executable \"${CMAKE_INSTALL_BINDIR}/groundgate\" ABSOLUTE BASE_DIR \"\${prefix}\")
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/groundgate.service.in\" \"${unit}\" @ONLY)")
install(FILES ${unit} DESTINATION lib/systemd/system)
