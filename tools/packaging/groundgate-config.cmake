# Defines groundgate::accessors, groundgate::protocols and groundgate::targets. They are static, so whoever links them
# links what they use.
include(CMakeFindDependencyMacro)
find_dependency(fmt CONFIG)
find_dependency(LibXml2)
find_dependency(pugixml CONFIG)
find_dependency(simdjson CONFIG)

include("${CMAKE_CURRENT_LIST_DIR}/groundgate-targets.cmake")
