#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

// Each subcommand's options, and its entry point. That returns the exit status, or throws: UsageError gives status 2,
// and anything else 1.
namespace groundgate::tools {

class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

struct PluginOptions {
    std::string folder;
    std::vector<std::string> variables;  ///< NAME=VALUE
    bool allows_code = false;
};

/// What is empty is found through the data directory, or has its default.
struct RedisOptions {
    std::string url;
    std::string streams_url;
    std::string scope;
    std::string data_directory;
};

struct RunOptions {
    PluginOptions plugin;
    RedisOptions redis;
    std::vector<std::string> interfaces;  ///< Empty for all.
    std::string publish = "all";
    double retention_seconds = 600;
    std::uint64_t retention_megabytes = 256;
    double journal_seconds = 0;  ///< 0 for no limit.
    std::uint64_t journal_megabytes = 4000;
    double max_command_age = 10;
    bool no_commands = false;
    bool allow_raw = false;
    bool allow_restricted = false;
    std::string http;  ///< Empty for the default.
    std::vector<std::string> http_hosts;
    std::string http_certificate;
    std::string http_key;
    bool no_hazardous_rpc = false;
    std::string log_format = "text";
    std::string influx;
    std::vector<std::string> influx_packets;
    std::string influx_by = "packet-time";
    std::string influx_from;
    bool radio = false;  ///< Only for `demo`.
};
int run(const RunOptions& options);
int demo(RunOptions options);

struct CmdOptions {
    RedisOptions redis;
    std::vector<std::string> words;
    std::string file;
    double timeout = 30;
    double interval = 0;
    bool no_wait = false;
    bool confirm = false;
    bool dry_run = false;
    std::string until = "written";
    bool bypass = false;
    std::vector<std::string> waivers;
    bool raw = false;
    bool no_range_check = false;
};
int cmd(const CmdOptions& options);

struct QueueOptions {
    RedisOptions redis;
    std::string action;
    std::vector<std::string> words;
    std::string target;
    std::string not_before;
    std::string expires;
    std::vector<std::string> waivers;
    bool confirm = false;
    bool raw = false;
    bool no_range_check = false;
    bool json = false;
};
int queue(const QueueOptions& options);

struct AlarmsOptions {
    RedisOptions redis;
    std::string action = "list";
    std::vector<std::string> words;
    std::string note;
    double seconds = 3600;
    bool all = false;
    bool json = false;
};
int alarms(const AlarmsOptions& options);

struct UserOptions {
    std::string data_directory;
    std::string action;
    std::string name;
    std::string role;
    bool json = false;
};
int user(const UserOptions& options);

struct TlmOptions {
    RedisOptions redis;
    std::string target;
    std::string packet;
    std::string item;
    bool follow = false;
    bool json = false;
};
int tlm(const TlmOptions& options);

struct StatusOptions {
    RedisOptions redis;
    bool json = false;
};
int status(const StatusOptions& options);

int reload(const RedisOptions& options);

struct LinkOptions {
    RedisOptions redis;
    std::string action;
    std::string name;
    std::string directive;
    std::string value;
    bool json = false;
};
int link(const LinkOptions& options);

struct SelectionOptions {
    std::string from;
    std::string to;
    std::string target;
    std::string packet;
    std::string by = "received";
    PluginOptions plugin;  ///< With no folder, packets are decoded as they were when they came.
};

struct ExportOptions {
    std::string data_directory;
    SelectionOptions selection;
    std::string format;  ///< Empty to go by the output's name.
    std::string output = "-";
    bool commands = false;
    bool alarms = false;
    bool events = false;
    std::vector<std::string> items;
    std::size_t buckets = 0;  ///< 0 for samples.
    bool raw = false;
};
int export_journal(const ExportOptions& options);

struct ReportOptions {
    std::string data_directory;
    SelectionOptions selection;
    std::vector<std::string> items;
    std::string title = "Report";
    std::string format;  ///< Empty to go by the output's name.
    std::string output = "-";
};
int report(const ReportOptions& options);

struct ReplayOptions {
    RedisOptions redis;  ///< Its scope is the one to publish into.
    SelectionOptions selection;
    double speed = 1;
    std::string publish;  ///< Empty leaves it to the recorded PUBLISH lines.
};
int replay(const ReplayOptions& options);

struct CheckOptions {
    PluginOptions plugin;
    bool json = false;
};
int check(const CheckOptions& options);

int init(const std::string& folder);

struct ImportOptions {
    PluginOptions plugin;
    std::string output;
    std::string instance;
};
int import_plugin(const ImportOptions& options);

/// For `decode`, `deframe` and `frame`.
struct StreamOptions {
    std::vector<std::string> roots;
    PluginOptions plugin;
    std::string file = "-";
    std::string target;
    std::vector<std::string> protocols;
    std::string packet;
    std::string format = "jsonl";
    bool hex = false;
    bool commands = false;
    bool json = false;
    bool counts = false;
};
int decode(const StreamOptions& options);
int deframe(const StreamOptions& options);
int frame(const StreamOptions& options);

struct IngestOptions {
    std::string data_directory;
    StreamOptions stream;  ///< Its plugin is the gateway's.
    bool dry_run = false;
    bool force = false;
    bool json = false;
};
int ingest(const IngestOptions& options);

struct EncodeOptions {
    PluginOptions plugin;
    std::vector<std::string> words;
    bool json = false;
    bool raw = false;
    bool no_range_check = false;
};
int encode(const EncodeOptions& options);

struct SimOptions {
    std::string host = "127.0.0.1";
    std::uint16_t inst_port = 7778;
    std::uint16_t inst2_port = 7780;
    std::uint16_t step_port = 7779;
    std::uint32_t housekeeping_rate = 2;
    bool stepped = false;
    bool radio = false;
    std::uint16_t radio_port = 7781;
    double loss_percent = 10;
    std::uint64_t seed = 1;
};
int sim(const SimOptions& options);

struct BenchOptions {
    std::vector<std::string> suites;
    std::size_t runs = 0;  ///< 0 for the default.
    double seconds = 0;    ///< The same.
    double soak_minutes = 20;
    bool quick = false;
    bool json = false;
    std::string output;
    std::string plot;
    std::string show;
    std::vector<std::string> compare;
};
int benchmark(const BenchOptions& options);

}  // namespace groundgate::tools
