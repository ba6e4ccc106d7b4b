# Run as a script. Writes the files of the folder DIST, if there is one, into the source file OUTPUT.
set(entries "")
foreach(name IN ITEMS index.html app.js app.css)
  if(DIST)
    file(READ ${DIST}/${name} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
    string(APPEND entries "    if (name == \"${name}\") {\n        static const unsigned char bytes[]{${bytes}};\n"
                          "        return {reinterpret_cast<const char*>(bytes), sizeof bytes};\n    }\n")
  endif()
endforeach()
file(WRITE ${OUTPUT} "#include \"gateway/http/console_files.hpp\"\n\n"
  "std::string_view groundgate::gateway::console_file([[maybe_unused]] std::string_view name) {\n${entries}    return {};\n}\n")
