# Two components, each of which is a Debian package: `program`, and `development` for the three lower libraries.
include(program.cmake)
include(libraries.cmake)
include(debian/packages.cmake)
