#include <fnmatch.h>

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/language/text_file.hpp"
#include "tools/importing/yamcs_mission.hpp"

namespace groundgate::importing {
namespace {

namespace fs = std::filesystem;
using Kind = targets::LeftOut::Kind;

class LoaderReader {
public:
    LoaderReader(fs::path home, Mission& mission) : home_(std::move(home)), mission_(mission) {}

    void read(const Setting& loaders, const std::string& parent, std::size_t depth) {
        constexpr std::size_t deepest = 32;
        constexpr std::size_t most_loaders = 10'000;
        for (const Setting& loader : loaders.each()) {
            if (depth > deepest || ++count_ > most_loaders) {
                throw targets::ConfigError(loader.where(), "there are at most {} loaders, nested {} deep", most_loaders,
                                           deepest);
            }
            const std::string system = read_one(loader, parent);
            if (!system.empty()) {
                read(loader["subLoaders"], fmt::format("{}/{}", parent, system), depth + 1);
            } else if (loader["subLoaders"]) {
                mission_.leave_out(Kind::other, fmt::format("the subLoaders of line {}", loader.where().line),
                                   "the system that holds them is left out");
            }
        }
    }

private:
    /// Gives the name of the system that it loads, or nothing.
    std::string read_one(const Setting& loader, const std::string& parent) {
        const std::string type = loader["type"].text();
        const Setting arguments = loader["args"];
        if (type == "emptyNode" || type.ends_with(".EmptyNodeLoader")) {
            return arguments["name"].text(loader["spec"].text());
        }
        const std::string file = arguments["file"].text(loader["spec"].text());
        if (type != "xtce" && !type.ends_with(".XtceLoader")) {
            mission_.leave_out(
                Kind::other, file.empty() ? type : file,
                fmt::format("only XTCE is read, and its loader is '{}'; Yamcs can export its database as XTCE", type));
            return "";
        }
        for (const Setting& pattern : arguments["fileset"].each()) {
            add_matches(pattern.text(), parent);
        }
        if (arguments["fileset"]) {
            return "";
        }
        if (!fs::is_regular_file(home_ / file)) {
            mission_.leave_out(Kind::other, file,
                               file.find("${") != std::string::npos
                                   ? "its property has no value; give one with --var, and import again"
                                   : "there is no such file");
            return "";
        }
        mission_.sources.files.push_back({(home_ / file).string(), parent});
        return targets::outermost_system_in({.files = {{(home_ / file).string()}},
                                             .dialect = targets::XtceDialect::yamcs,
                                             .read = targets::read_text_file});
    }

    void add_matches(const fs::path& pattern, const std::string& parent) {
        std::vector<fs::path> files;
        std::error_code ignored;
        for (const fs::directory_entry& entry : fs::directory_iterator(home_ / pattern.parent_path(), ignored)) {
            const fs::path name = entry.path().filename();
            if (entry.is_regular_file() &&
                (name == pattern.filename() || ::fnmatch(pattern.filename().c_str(), name.c_str(), 0) == 0)) {
                files.push_back(entry.path());
            }
        }
        std::ranges::sort(files);
        for (const fs::path& file : files) {
            mission_.sources.files.push_back({file.string(), parent});
        }
        if (files.empty()) {
            mission_.leave_out(Kind::other, pattern.string(), "no file is like it");
        }
    }

    fs::path home_;
    Mission& mission_;
    std::size_t count_ = 0;
};

}  // namespace

void read_loaders(const Setting& loaders, const fs::path& home, Mission& mission) {
    LoaderReader(home, mission).read(loaders, "", 0);
}

}  // namespace groundgate::importing
