#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "accessors/text.hpp"
#include "tools/importing/plain_plugin.hpp"
#include "tools/importing/yamcs_mission.hpp"

namespace groundgate::importing {
namespace {

using Kind = targets::LeftOut::Kind;

struct LinkClass {
    std::string_view name;
    bool is_tcp;
    bool reads;
    bool writes;
    bool has_frames = false;
};

constexpr std::string_view downlink_frames_class = "org.yamcs.tctm.ccsds.UdpTmFrameLink";

constexpr auto link_classes = std::to_array<LinkClass>({
    {"org.yamcs.tctm.TcpTmDataLink", true, true, false},
    {"org.yamcs.tctm.TcpTcDataLink", true, false, true},
    {"org.yamcs.tctm.TcpTcTmDataLink", true, true, true},
    {"org.yamcs.tctm.UdpTmDataLink", false, true, false},
    {"org.yamcs.tctm.UdpTcDataLink", false, false, true},
    {"org.yamcs.tctm.UdpTcTmDataLink", false, true, true},
    {downlink_frames_class, false, true, false, true},
    {"org.yamcs.tctm.ccsds.UdpTcFrameLink", false, false, true, true},
});

std::string stream_name(const Setting& stream) {
    return stream.is_text() ? stream.text() : stream["name"].text();
}

/// These are carried over, or else only tune Yamcs itself.
constexpr auto known_options = std::to_array<std::string_view>({
    "args",
    "class",
    "commandPostprocessorArgs",
    "commandPostprocessorClassName",
    "enabledAtStartup",
    "host",
    "initialBytesToStrip",
    "initialDelay",
    "maxLength",
    "name",
    "packetInputStreamArgs",
    "packetInputStreamClassName",
    "packetPreprocessorArgs",
    "packetPreprocessorClassName",
    "port",
    "rcvBufSize",
    "stream",
    "tcMaxRate",
    "tcQueueSize",
    "tcStream",
    "tmStream",
});

/// The same, for a frame link and its virtual channels.
constexpr auto known_frame_options = std::to_array<std::string_view>({
    "badFrameStream",
    "bdAbsolutePriority",
    "clcwStream",
    "cltuEncoding",
    "cltuStartSequence",
    "cltuTailSequence",
    "cop1T1",
    "cop1TxLimit",
    "errorDetection",
    "frameHeaderErrorControlPresent",
    "frameLength",
    "frameMaxRate",
    "frameType",
    "goodFrameStream",
    "initialClcwWait",
    "insertZoneLength",
    "linkName",
    "mapId",
    "maxFrameLength",
    "maxPacketLength",
    "minFrameLength",
    "multiplePacketsPerFrame",
    "ocfPresent",
    "physicalChannelName",
    "priority",
    "priorityScheme",
    "randomizeCltu",
    "rawFrameDecoder",
    "service",
    "skipRandomizationForVcs",
    "slidingWindowWidth",
    "spacecraftId",
    "stripEncapsulationHeader",
    "useCop1",
    "vcId",
    "virtualChannels",
});

Processing datagram_framing(const Setting& link) {
    const double stripped = link["initialBytesToStrip"].number(0);
    return stripped > 0 ? Processing{.protocols = {fmt::format("BURST {}", stripped)}} : Processing();
}

class LinkReader {
public:
    explicit LinkReader(Mission& mission) : mission_(mission), streams_(mission.instance["streamConfig"]) {}

    void read(const Setting& listed) {
        const std::string class_name = listed["class"].text();
        const auto* kind = std::ranges::find(link_classes, class_name, &LinkClass::name);
        // Older projects keep a link's options under `args`.
        const Setting link = listed["args"] && !listed["port"] ? listed.with_first(listed["args"]) : listed;
        const std::string given = link["name"].text(class_name);
        if (kind == link_classes.end()) {
            mission_.leave_out(Kind::link, given, "groundgate cannot run " + class_name);
            return;
        }
        if (kind->has_frames) {
            kind->reads ? read_downlink(link, *kind, given) : read_uplink(link, *kind, given);
            return;
        }
        const std::string root = kind->reads ? root_of(link) : "";
        const Processing framing = !kind->reads   ? Processing()
                                   : kind->is_tcp ? read_input_stream(link, root)
                                                  : datagram_framing(link);
        if (open_interface(link, *kind, given, framing).empty()) {
            return;
        }
        if (kind->reads) {
            add_telemetry(link, root, given, is_dump(link));
        }
        if (kind->writes) {
            add_commands(link, given);
        }
        close_interface(link);
    }

private:
    /// Gives its name, or nothing if its framing has an obstacle, and it is left out.
    std::string open_interface(const Setting& link, const LinkClass& kind, const std::string& given,
                               const Processing& framing) {
        if (!framing.obstacle.empty()) {
            mission_.leave_out(Kind::link, given, framing.obstacle);
            return "";
        }
        const std::string name = unique_name(given);
        mission_.interfaces +=
            fmt::format("\nINTERFACE {} {}\n", accessors::to_upper(name), transport_of(link, kind, name));
        add_protocols(kind.reads ? "READ" : "WRITE", framing);
        leave_out_other_options(link, given, kind.has_frames);
        return accessors::to_upper(name);
    }

    void close_interface(const Setting& link) {
        mission_.interfaces += link["enabledAtStartup"].flag(true) ? "" : "  DONT_CONNECT\n";
    }

    static std::string channel_name(const Setting& channel, const std::string& link) {
        return fmt::format("virtual channel {} of {}", channel["vcId"].number(), link);
    }

    /// Yamcs treats each channel's packets in a way of its own, and an interface treats all of them alike. So this
    /// takes the channels that are like the first.
    DownlinkChannels choose_channels(const Setting& link, const std::string& given) {
        const auto treatment = [this](const Setting& channel) {
            const Setting arguments = channel["packetPreprocessorArgs"];
            return std::tuple(arguments["rootContainer"].text(telemetry_stream(channel)["rootContainer"].text()),
                              channel["packetPreprocessorClassName"].text(), arguments.as_yaml(),
                              channel["stripEncapsulationHeader"].flag(false));
        };
        DownlinkChannels channels;
        for (const Setting& channel : link["virtualChannels"].each()) {
            std::string obstacle = obstacle_to_channel(channel);
            if (obstacle.empty() && !channels.read.empty() && treatment(channel) != treatment(channels.read.front())) {
                obstacle = "its packets have another root container or preprocessor than the first channel's";
            }
            if (channel["ocfPresent"].flag(false)) {
                channels.with_ocf.push_back(channel);
            }
            if (obstacle.empty()) {
                channels.read.push_back(channel);
                leave_out_other_options(channel, channel_name(channel, given), true);
            } else if (accessors::to_upper(channel["service"].text()) != "IDLE") {
                mission_.leave_out(Kind::other, channel_name(channel, given), obstacle);
            }
        }
        std::ranges::copy_if(channels.read, std::back_inserter(channels.stored),
                             [this](const Setting& channel) { return is_dump(channel); });
        return channels;
    }

    void read_downlink(const Setting& link, const LinkClass& kind, const std::string& given) {
        const DownlinkChannels channels = choose_channels(link, given);
        const std::string name =
            open_interface(link, kind, given,
                           channels.read.empty() ? Processing{.obstacle = "none of its channels can be read"}
                                                 : read_downlink_frames(link, channels));
        if (name.empty()) {
            return;
        }
        if (link["clcwStream"] &&
            (accessors::to_upper(link["frameType"].text()) != "AOS" || !channels.with_ocf.empty())) {
            clcw_links_.try_emplace(link["clcwStream"].text(), name);
        }
        const Setting first = link.with_first(channels.read.front());
        add_telemetry(first, root_of(first), given, false);
        close_interface(link);
    }

    /// A target's commands go by one channel: that of the first stream, or else the first.
    void read_uplink(const Setting& link, const LinkClass& kind, const std::string& given) {
        const std::vector<Setting> channels = link["virtualChannels"].each();
        const std::vector<Setting> streams = streams_["tc"].each();
        auto chosen = std::ranges::find(channels, streams.empty() ? "" : stream_name(streams.front()),
                                        [](const Setting& channel) { return channel["stream"].text(); });
        chosen = chosen != channels.end() ? chosen : channels.begin();
        if (chosen == channels.end()) {
            mission_.leave_out(Kind::link, given, "it has no virtual channel");
            return;
        }
        const std::string& clcw_link = clcw_links_[(*chosen)["clcwStream"].text()];
        Processing framing = read_uplink_frames(link, *chosen, clcw_link);
        if (framing.obstacle.empty() && (*chosen)["useCop1"].flag(false) &&
            !cop1_channels_.emplace(clcw_link, (*chosen)["vcId"].number()).second) {
            framing.obstacle = "an earlier link runs COP-1 on the same channel";
        }
        if (open_interface(link, kind, given, framing).empty()) {
            return;
        }
        for (const Setting& channel : channels) {
            if (&channel == &*chosen) {
                leave_out_other_options(channel, channel_name(channel, given), true);
            } else {
                mission_.leave_out(Kind::other, channel_name(channel, given), "a target's commands go by one channel");
            }
        }
        add_commands(link.with_first(*chosen), given);
        close_interface(link);
    }

    void leave_out_other_options(const Setting& link, const std::string& name, bool has_frames) {
        for (const std::string& key : link.keys()) {
            if (std::ranges::count(known_options, key) == 0 &&
                (!has_frames || std::ranges::count(known_frame_options, key) == 0)) {
                mission_.leave_out(Kind::other, fmt::format("the option {} of {}", key, name),
                                   "groundgate has nothing like it");
            }
        }
    }

    /// A name in lower case that no other link has. It is also the prefix of the link's variables.
    std::string unique_name(std::string_view given) {
        std::string name = plain_name(given, "link");
        std::ranges::transform(name, name.begin(),
                               [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
        const std::string stem = name;
        for (int number = 2; !names_.insert(name).second; ++number) {
            name = fmt::format("{}_{}", stem, number);
        }
        return name;
    }

    std::string variable(const std::string& name, const std::string& value) {
        mission_.variables += fmt::format("VARIABLE {} {}\n", name, as_word(value));
        return fmt::format("<%= {} %>", name);
    }

    std::string transport_of(const Setting& link, const LinkClass& kind, const std::string& name) {
        const std::string port = variable(name + "_port", fmt::format("{}", link["port"].number()));
        if (!kind.is_tcp && !kind.writes) {
            mission_.variables += "# Yamcs listens on every address. For that, make this 0.0.0.0.\n";
            return fmt::format("udp_interface.rb 127.0.0.1 nil {}\n  OPTION LISTEN_ADDRESS {}", port,
                               variable(name + "_listen_address", "127.0.0.1"));
        }
        const std::string host = variable(name + "_host", link["host"].text("localhost"));
        if (kind.is_tcp) {
            return fmt::format("tcpip_client_interface.rb {} {} {} 10 nil", host, kind.writes ? port : "nil",
                               kind.reads ? port : "nil");
        }
        if (!kind.reads) {
            return fmt::format("udp_interface.rb {} {} nil", host, port);
        }
        mission_.variables +=
            "# Commands leave from this port, and telemetry comes back to it. Any that is free will do.\n";
        const double peer = link["port"].number();
        return fmt::format("udp_interface.rb {0} {1} {2} {2}", host, port,
                           variable(name + "_local_port", fmt::format("{}", peer < 65535 ? peer + 1 : peer - 1)));
    }

    Setting telemetry_stream(const Setting& link) const {
        for (const Setting& stream : streams_["tm"].each()) {
            if (stream_name(stream) == link["tmStream"].text(link["stream"].text())) {
                return stream;
            }
        }
        return link["tmStream"];
    }

    /// Empty if the link may read any packet.
    std::string root_of(const Setting& link) {
        const std::string named =
            link["packetPreprocessorArgs"]["rootContainer"].text(telemetry_stream(link)["rootContainer"].text());
        std::string root = !named.empty() || mission_.roots.size() < 2 ? named : mission_.roots.front();
        const auto is_under_it = [name = accessors::to_upper(root)](const targets::Packet& packet) {
            return packet.descends_from(name);
        };
        if (root.empty() || std::ranges::any_of(mission_.target.telemetry, is_under_it)) {
            return root;
        }
        mission_.leave_out(Kind::other, fmt::format("the root container {} of {}", root, link["name"].text()),
                           "no packet is derived from it, so the link may read any");
        return "";
    }

    Processing read_input_stream(const Setting& link, const std::string& root) const {
        const std::string class_name = link["packetInputStreamClassName"].text("org.yamcs.tctm.CcsdsPacketInputStream");
        const Setting arguments = link["packetInputStreamArgs"];
        if (class_name == "org.yamcs.tctm.CcsdsPacketInputStream") {
            return {.protocols = {"LENGTH 32 16 7"}};
        }
        if (class_name == "org.yamcs.tctm.GenericPacketInputStream") {
            return {.protocols = {fmt::format("LENGTH {} {} {} 1 {} {}", 8 * arguments["lengthFieldOffset"].number(),
                                              8 * arguments["lengthFieldLength"].number(),
                                              arguments["lengthAdjustment"].number(),
                                              as_word(arguments["byteOrder"].text("BIG_ENDIAN")),
                                              arguments["initialBytesToStrip"].number(0))}};
        }
        if (class_name != "org.yamcs.tctm.FixedPacketInputStream") {
            return {.obstacle = "groundgate cannot run " + class_name};
        }
        // FIXED takes the size from the definition.
        const double size = arguments["packetSize"].number();
        const auto is_of_that_size = [&, name = accessors::to_upper(root)](const targets::Packet& packet) {
            return (!root.empty() && !packet.descends_from(name)) ||
                   static_cast<double>(packet.defined_bytes()) == size;
        };
        return {.protocols = {fmt::format("FIXED {}", size)},
                .obstacle =
                    std::ranges::all_of(mission_.target.telemetry, is_of_that_size)
                        ? ""
                        : fmt::format(
                              "it cuts packets of {} bytes, and groundgate would cut each to the size of its container",
                              size)};
    }

    void add_protocols(std::string_view direction, const Processing& processing) {
        for (const std::string& protocol : processing.protocols) {
            mission_.interfaces += fmt::format("  PROTOCOL {} {}\n", direction, protocol);
        }
    }

    bool is_dump(const Setting& link) const {
        const Setting stream = telemetry_stream(link);
        return stream_name(stream).ends_with("dump") && !stream["processor"];
    }

    void add_telemetry(const Setting& link, const std::string& root, const std::string& name, bool is_stored) {
        const Processing processing = read_preprocessor(link, root, mission_);
        add_protocols("READ", processing);
        if (!processing.obstacle.empty()) {
            mission_.leave_out(Kind::action, "the preprocessor of " + name,
                               processing.obstacle + ", so packets are decoded as they come");
        }
        mission_.interfaces += fmt::format(
            "{}{}  MAP_TLM_TARGET {}\n", root.empty() ? "" : fmt::format("  OPTION ROOT_CONTAINER {}\n", as_word(root)),
            is_stored ? "  OPTION STORED_TELEMETRY TRUE\n" : "", mission_.target.name);
    }

    /// Why Yamcs would not send every command by this link. Empty if it would.
    std::string doubt_about_route(const Setting& link, const std::string& name) {
        const std::vector<Setting> streams = streams_["tc"].each();
        if (std::ranges::any_of(streams,
                                [](const Setting& stream) { return static_cast<bool>(stream["tcPatterns"]); })) {
            return "tcPatterns choose a link for each command, and groundgate has one for each target";
        }
        if (!streams.empty() && stream_name(streams.front()) != link["tcStream"].text(link["stream"].text())) {
            return "commands go to the first stream, and this link has another";
        }
        if (!link["enabledAtStartup"].flag(true)) {
            return "";
        }
        command_link_ = command_link_.empty() ? name : command_link_;
        return command_link_ == name ? ""
                                     : fmt::format("a command leaves by one link, and {} comes first", command_link_);
    }

    /// A command could do harm if its fields are not filled in as Yamcs would, or if it leaves by another link. In
    /// either case the mapping is written as DISABLED, for a person to check.
    void add_commands(const Setting& link, const std::string& name) {
        const Processing processing = read_postprocessor(link);
        const std::string route = doubt_about_route(link, name);
        add_protocols("WRITE", processing);
        if (const double rate = link["tcMaxRate"].number(link["frameMaxRate"].number(0)); rate > 0) {
            mission_.interfaces += fmt::format("  OPTION COMMAND_GAP {}\n", 1 / rate);
        }
        const std::string doubt = processing.obstacle.empty() ? route : processing.obstacle;
        if (processing.protocols.empty() && !processing.obstacle.empty()) {
            mission_.interfaces +=
                "  # If the postprocessor fills in the CCSDS length and count, as most do, these do the same:\n"
                "  # PROTOCOL WRITE LENGTH 32 16 7 1 BIG_ENDIAN 0 nil nil TRUE\n  # PROTOCOL WRITE CCSDS_SEQUENCE\n";
        }
        mission_.interfaces +=
            fmt::format("  MAP_CMD_TARGET {}{}\n", mission_.target.name, doubt.empty() ? "" : " DISABLED");
        if (!doubt.empty()) {
            mission_.leave_out(Kind::other, "commanding on " + name,
                               doubt + "; it is DISABLED in plugin.txt until you have seen to that");
        }
    }

    Mission& mission_;
    Setting streams_;
    std::set<std::string> names_;
    std::string command_link_;
    std::map<std::string, std::string> clcw_links_;  ///< By the stream that Yamcs puts their CLCWs on.
    std::set<std::pair<std::string, double>> cop1_channels_;
};

}  // namespace

void read_data_links(Mission& mission) {
    LinkReader reader(mission);
    // An uplink has to name the interface that reads its CLCWs, so those come first.
    for (const bool reads_frames : {true, false}) {
        for (const Setting& link : mission.instance["dataLinks"].each()) {
            if ((link["class"].text() == downlink_frames_class) == reads_frames) {
                reader.read(link);
            }
        }
    }
}

}  // namespace groundgate::importing
