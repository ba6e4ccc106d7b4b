#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// Whose reading to follow where tools disagree.
enum class XtceDialect { unnamed, standard, yamcs, cosmos };
inline constexpr std::array<std::string_view, 3> named_dialects{"STANDARD", "YAMCS", "COSMOS"};

struct XtceFile {
    std::string path;
    std::string parent_system;  ///< That which its outermost SpaceSystem is put in, as in `/Sat/Power`. May be empty.
    SourceLocation where;       ///< The line that names it, if one does.
};

/// Gives a file as UTF-8. Throws ConfigError.
using TextReader = std::string (*)(const std::filesystem::path&);

/// The files of one target, which may refer to each other.
struct XtceSources {
    std::vector<XtceFile> files;
    XtceDialect dialect = XtceDialect::unnamed;
    TextReader read = nullptr;
};

/// Adds their containers and commands. A target without a name takes that of the first SpaceSystem. Throws ConfigError.
void read_xtce_files(const XtceSources& sources, Target& target, Warnings& warnings);

/// The name of the first SpaceSystem, as it is written. Throws ConfigError.
std::string outermost_system_in(const XtceSources& sources);

/// The paths of all the containers that have no base. Yamcs takes the first for a link that names none. Throws
/// ConfigError.
std::vector<std::string> root_containers_in(const XtceSources& sources);

}  // namespace groundgate::targets
