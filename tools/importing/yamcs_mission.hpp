#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "targets/xtce/xtce_files.hpp"
#include "tools/importing/yamcs_config.hpp"

namespace groundgate::importing {

/// The plugin that an instance of Yamcs is becoming.
struct Mission {
    Setting instance;
    targets::Target target;
    targets::XtceSources sources;    ///< As the project has them.
    std::vector<std::string> roots;  ///< The containers that have no base, Yamcs's default first.

    // Lines of plugin.txt and of operations.txt.
    std::string variables;
    std::string interfaces;
    std::string operations;
    std::vector<targets::LeftOut> left_out;

    void leave_out(targets::LeftOut::Kind kind, std::string what, std::string why) {
        left_out.push_back({.kind = kind, .what = std::move(what), .why = std::move(why)});
    }
};

/// Finds the XTCE files that `loaders` name. Their paths lead from `home`. Throws ConfigError.
void read_loaders(const Setting& loaders, const std::filesystem::path& home, Mission& mission);
/// Turns the instance's dataLinks into interfaces. The target must have its packets already. Throws ConfigError.
void read_data_links(Mission& mission);

/// The protocols of one direction of a link.
struct Processing {
    std::vector<std::string> protocols;  ///< Each with its arguments, nearest the wire first.
    std::string obstacle;                ///< What Yamcs does that these do not, if anything.
};

/// `root` is the container that the link's packets start with. May add a PACKET_TIME line. Throws ConfigError.
Processing read_preprocessor(const Setting& link, const std::string& root, Mission& mission);
Processing read_postprocessor(const Setting& link);

/// The virtual channels of a frame link that matter here.
struct DownlinkChannels {
    std::vector<Setting> read;  ///< At least one.
    std::vector<Setting> stored;
    std::vector<Setting> with_ocf;
};

// These throw ConfigError.
/// Why the packets of a virtual channel cannot be read or sent, or nothing.
std::string obstacle_to_channel(const Setting& channel);
Processing read_downlink_frames(const Setting& link, const DownlinkChannels& channels);
/// `clcw_link` is the interface that has the channel's CLCWs, if any has.
Processing read_uplink_frames(const Setting& link, const Setting& channel, const std::string& clcw_link);

}  // namespace groundgate::importing
