groundgate_library(accessors
  binary.cpp
  bits.cpp
  bytes.cpp
  cbor.cpp
  charsets.cpp
  coercion.cpp
  dates.cpp
  field.cpp
  json_document.cpp
  json_path.cpp
  json_query_parser.cpp
  json_writer.cpp
  libxml.cpp
  libxml_paths.cpp
  markup.cpp
  packed.cpp
  text.cpp
  text_buffer.cpp
  text_template.cpp
  value.cpp
  value_text.cpp
  wide_integer.cpp)
target_include_directories(groundgate_accessors SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})
target_link_libraries(groundgate_accessors PUBLIC fmt::fmt PRIVATE LibXml2::LibXml2 simdjson::simdjson)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  # Otherwise the newest fmt/core.h leaves out fmt::format.
  target_compile_definitions(groundgate_accessors PUBLIC FMT_DEPRECATED_HEAVY_CORE)
endif()
if(GROUNDGATE_SANITIZE)
  # RapidJSON 1.1 adds to a null pointer, harmlessly, when it first grows its stack.
  set_source_files_properties(json_writer.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
