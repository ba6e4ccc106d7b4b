#include <array>
#include <functional>
#include <memory>
#include <string>

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include "tools/bench/statistics.hpp"
#include "tools/cli/generate.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

/// CLI11's own range check lets NaN through.
CLI::Validator between(double lowest, double highest) {
    const auto check = [=](const std::string& text) {
        double number = 0;
        const bool fits = CLI::detail::lexical_cast(text, number) && number >= lowest && number <= highest;
        return fits ? "" : fmt::format("must be a number from {} to {}, not '{}'", lowest, highest, text);
    };
    return {check, ""};
}

class CommandLine {
public:
    CommandLine() {
        app_.set_version_flag("--version", "groundgate " GROUNDGATE_VERSION);
        app_.footer("Start with:  groundgate demo\nEach subcommand has its own --help.");
        app_.require_subcommand(1);
        add_gateway_subcommands();
        add_cmd();
        add_queue();
        add_alarms();
        add_readers();
        add_controls();
        add_user();
        add_journal_tools();
        add_plugin_tools();
        add_stream_tools();
        add_sim();
        add_setup_tools();
        add_bench();
    }

    int run(int argc, char** argv) {
        try {
            app_.parse(argc, argv);
        } catch (const CLI::ParseError& error) {
            return app_.exit(error) == 0 ? 0 : usage_status;
        }
        return action_();
    }

private:
    template <typename Options>
    struct Subcommand {
        CLI::App& app;
        Options& options;

        template <typename Field>
        CLI::Option* option(const std::string& name, Field& field, const std::string& type, const std::string& help) {
            return app.add_option(name, field, help)->type_name(type);
        }
    };

    template <typename Options, typename Entry>
    Subcommand<Options> add(const std::string& name, const std::string& summary, const std::string& example,
                            Entry entry) {
        const auto options = std::make_shared<Options>();
        CLI::App& subcommand = *app_.add_subcommand(name, summary);
        subcommand.footer("Example:\n  " + example);
        subcommand.callback([this, options, entry] { action_ = [options, entry] { return entry(*options); }; });
        return {subcommand, *options};
    }

    static CLI::Option* add_plugin(CLI::App& app, PluginOptions& plugin, const std::string& name = "plugin") {
        app.add_option("--var", plugin.variables, "Set one of the plugin's VARIABLEs")
            ->type_name("NAME=VALUE")
            ->allow_extra_args(false);
        return app
            .add_option(name, plugin.folder,
                        "A folder with plugin.txt or targets/, a .gem, a COSMOS 4 project or an XTCE file")
            ->type_name("PATH");
    }

    static void add_code_flag(CLI::App& app, PluginOptions& plugin) {
        app.add_flag("--allow-plugin-code", plugin.allows_code,
                     "Run the plugin's own Ruby, Python and programs, with your rights");
    }

    static void add_redis(CLI::App& app, RedisOptions& redis, const std::string& without_it) {
        app.add_option("--redis", redis.url,
                       "redis[s]://[[user]:password@]host[:port][/database], "
                       "redis[s]+sentinel://.../service or unix:///path. Without it, " +
                           without_it)
            ->type_name("URL")
            ->envname("GROUNDGATE_REDIS");
        app.add_option("--streams-redis", redis.streams_url, "A second server for the streams, as COSMOS has")
            ->type_name("URL")
            ->envname("GROUNDGATE_STREAMS_REDIS");
        app.add_option("--scope", redis.scope, "What every key starts with (DEFAULT)")->type_name("NAME");
        app.add_option("--data-dir", redis.data_directory, "The gateway's folder ($XDG_STATE_HOME/groundgate)")
            ->type_name("DIR");
    }

    template <typename Options>
    static void add_publish(Subcommand<Options>& sub) {
        sub.option("--publish", sub.options.publish, "WHAT",
                   "all; raw leaves out the DECOM streams, and latest the TELEMETRY ones too; packed writes one PACKED "
                   "entry for many packets")
            ->check(CLI::IsMember({"all", "raw", "latest", "packed"}));
    }

    static void add_gateway_options(Subcommand<RunOptions> sub) {
        add_redis(sub.app, sub.options.redis, "a private server starts");
        sub.option("--interface", sub.options.interfaces, "NAME",
                   "Serve only this interface and its targets. Repeat it for more")
            ->allow_extra_args(false);
        add_publish(sub);
        sub.option("--retention", sub.options.retention_seconds, "SECONDS", "How long stream entries are kept (600)")
            ->check(between(1, 1e8));
        sub.option("--retention-mb", sub.options.retention_megabytes, "MB", "The streams' memory budget in Redis (256)")
            ->check(between(1, 1e7));
        sub.option("--journal-age", sub.options.journal_seconds, "SECONDS",
                   "Delete what is published once it is so old. Without it, only --journal-mb deletes")
            ->check(between(1, 1e9));
        sub.option("--journal-mb", sub.options.journal_megabytes, "MB",
                   "The most disk that the journal takes, with its archive (4000)")
            ->check(between(1, 1e9));
        sub.option("--max-command-age", sub.options.max_command_age, "SECONDS", "Older requests are not sent (10)")
            ->check(between(0.1, 86400));
        sub.app.add_flag("--no-commands", sub.options.no_commands, "Write nothing to any link");
        sub.app.add_flag("--allow-raw", sub.options.allow_raw,
                         "Take requests to write bytes that are no known command");
        sub.app.add_flag("--allow-restricted", sub.options.allow_restricted,
                         "Send RESTRICTED commands like any others");
        sub.option(
            "--http", sub.options.http, "HOST:PORT|off",
            "For the console, scripts and metrics (127.0.0.1:2901). Beyond loopback it needs GROUNDGATE_PASSWORD");
        sub.option("--http-host", sub.options.http_hosts, "NAME", "A name by which browsers reach it")
            ->allow_extra_args(false);
        CLI::Option* certificate =
            sub.option("--http-cert", sub.options.http_certificate, "FILE", "For TLS: the certificate chain, in PEM");
        certificate->needs(sub.option("--http-key", sub.options.http_key, "FILE", "Its key")->needs(certificate));
        sub.app.add_flag("--no-hazardous-rpc", sub.options.no_hazardous_rpc,
                         "Refuse hazardous commands from COSMOS scripts, even if confirmed");
        sub.option("--log-format", sub.options.log_format, "NAME", "text or json")
            ->check(CLI::IsMember({"text", "json"}));
        add_influx(sub);
    }

    static void add_influx(Subcommand<RunOptions> sub) {
        CLI::Option* url = sub.option("--influx", sub.options.influx, "URL",
                                      "Also write telemetry there, in InfluxDB's line protocol. Any token goes in "
                                      "GROUNDGATE_INFLUX_TOKEN");
        sub.option("--influx-packet", sub.options.influx_packets, "NAME",
                   "Only this TARGET, or \"TARGET PACKET\". Repeat it for more")
            ->allow_extra_args(false)
            ->needs(url);
        sub.option("--influx-by", sub.options.influx_by, "NAME", "Which time the points get (packet-time)")
            ->check(CLI::IsMember({"received", "packet-time"}))
            ->needs(url);
        sub.option("--influx-from", sub.options.influx_from, "TIME", "The first time, start there and not now")
            ->needs(url);
    }

    void add_gateway_subcommands() {
        auto shown = add<RunOptions>("demo", "Run the gateway on two simulated instruments", "groundgate demo", demo);
        shown.app.add_flag("--radio", shown.options.radio, "Put one on a spacecraft, behind a radio that loses frames");
        add_gateway_options(shown);
        auto sub = add<RunOptions>("run", "Run the gateway", "groundgate run my-plugin --redis redis://127.0.0.1:6379",
                                   tools::run);
        add_plugin(sub.app, sub.options.plugin)->required();
        add_code_flag(sub.app, sub.options.plugin);
        add_gateway_options(sub);
    }

    template <typename Options>
    static void add_command_text(Subcommand<Options> sub, const std::string& help) {
        sub.option("command", sub.options.words, "TEXT", "\"TARGET COMMAND with NAME VALUE, NAME 'text'\"" + help);
        sub.app.add_flag("--raw", sub.options.raw, "Give values as they go on the wire: no state names or conversions");
        sub.app.add_flag("--no-range-check", sub.options.no_range_check, "Waive the checks of ranges and states");
    }

    template <typename Options>
    static void add_consents(Subcommand<Options> sub) {
        sub.app.add_flag("--confirm", sub.options.confirm, "Send it even if it is hazardous");
        sub.option("--waive", sub.options.waivers, "NUMBER|validator|all",
                   "Send it even if this precondition does not hold. That is recorded")
            ->allow_extra_args(false);
    }

    void add_cmd() {
        auto sub = add<CmdOptions>("cmd", "Send a command, and wait for its outcome",
                                   "groundgate cmd \"INST SET_HEATER with SETPOINT 30\"", cmd);
        CmdOptions& options = sub.options;
        add_command_text(sub, ", or - for one command a line on standard input");
        sub.option("--file", options.file, "FILE", "One command a line. All are checked before any is sent");
        add_consents(sub);
        sub.app.add_flag("--dry-run", options.dry_run, "Check it and show its bytes, but send nothing");
        sub.app.add_flag("--no-wait", options.no_wait, "Fire and forget");
        sub.option("--until", options.until, "STAGE", "Wait for this stage (written). The status is 0 only if it comes")
            ->check(CLI::IsMember({"written", "acknowledged", "accepted", "completed"}));
        sub.app.add_flag("--bypass", options.bypass, "Send it past COP-1: at once, one time, and unacknowledged");
        sub.option("--timeout", options.timeout, "SECONDS", "How long to wait for each outcome (30). 0 is --no-wait")
            ->check(between(0, 86400));
        sub.option("--interval", options.interval, "SECONDS", "Pause between commands")->check(between(0, 86400));
        add_redis(sub.app, options.redis, "the running gateway's");
    }

    void add_queue() {
        auto sub = add<QueueOptions>("queue", "Make commands ready for a pass, and release them in order",
                                     "groundgate queue add \"INST SET_MODE with MODE SCIENCE\" --expires +10m", queue);
        QueueOptions& options = sub.options;
        sub.option("action", options.action, "ACTION", "")
            ->required()
            ->check(CLI::IsMember({"add", "list", "remove", "release", "hold"}));
        add_command_text(sub, " to add, or the ID to remove");
        sub.option("--target", options.target, "NAME", "Whose queue. It is needed only if several have commands");
        sub.option("--not-before", options.not_before, "TIME", "It stays until then: 2031-04-09T17:05:09Z, or +10m");
        sub.option("--expires", options.expires, "TIME", "It is not sent after that");
        add_consents(sub);
        sub.app.add_flag("--json", options.json, "As JSON");
        add_redis(sub.app, options.redis, "the running gateway's");
    }

    void add_alarms() {
        auto sub =
            add<AlarmsOptions>("alarms", "List, acknowledge and shelve alarms",
                               "groundgate alarms ack INST HEALTH_STATUS DETECTOR_TEMP --note \"Heater cut\"", alarms);
        AlarmsOptions& options = sub.options;
        sub.option("action", options.action, "ACTION", "")->check(CLI::IsMember({"list", "ack", "shelve", "unshelve"}));
        sub.option("item", options.words, "TEXT", "TARGET PACKET ITEM");
        sub.app.add_flag("--all", options.all, "Every alarm that is not acknowledged, in place of an item");
        sub.option("--note", options.note, "TEXT", "To go with an acknowledgement");
        sub.option("--for", options.seconds, "SECONDS", "How long to shelve it (3600)")->check(between(0.001, 604800));
        sub.app.add_flag("--json", options.json, "As JSON");
        add_redis(sub.app, options.redis, "the running gateway's");
    }

    void add_user() {
        auto sub = add<UserOptions>("user", "Add, list and remove those who can log in",
                                    "groundgate user add night-shift --role operator", user);
        sub.option("action", sub.options.action, "ACTION", "")
            ->required()
            ->check(CLI::IsMember({"add", "list", "remove"}));
        sub.option("name", sub.options.name, "NAME", "");
        sub.option("--role", sub.options.role, "NAME", "A viewer can change nothing")
            ->check(CLI::IsMember({"operator", "viewer"}));
        sub.app.add_flag("--json", sub.options.json, "As JSON");
        add_data_directory(sub);
    }

    void add_readers() {
        auto values = add<TlmOptions>("tlm", "Show current values", "groundgate tlm INST HEALTH_STATUS --follow", tlm);
        values.option("target", values.options.target, "NAME", "")->required();
        values.option("packet", values.options.packet, "NAME", "Without it, every packet of the target");
        values.option("item", values.options.item, "NAME", "Without it, every item of the packet");
        values.app.add_flag("-f,--follow", values.options.follow, "Keep showing them as they change");
        values.app.add_flag("--json", values.options.json, "One line of JSON a packet");
        add_redis(values.app, values.options.redis, "the running gateway's");

        auto state = add<StatusOptions>("status", "Show links, rates, backlog and losses", "groundgate status", status);
        state.app.add_flag("--json", state.options.json, "As JSON");
        add_redis(state.app, state.options.redis, "the running gateway's");
    }

    void add_controls() {
        auto reloader =
            add<RedisOptions>("reload", "Make the gateway load its plugin's files again", "groundgate reload", reload);
        add_redis(reloader.app, reloader.options, "the running gateway's");

        auto sub = add<LinkOptions>("link", "Control an interface or its COP-1, or watch its bytes",
                                    "groundgate link inhibit INST_INT", tools::link);
        sub.option("action", sub.options.action, "ACTION", "")
            ->required()
            ->check(CLI::IsMember({"connect", "disconnect", "inhibit", "allow", "watch", "cop1"}));
        sub.option("interface", sub.options.name, "NAME", "")->required();
        sub.option("directive", sub.options.directive, "DIRECTIVE",
                   "For cop1: unlock, initiate, initiate-unchecked, set-vr, set-vs, terminate, resume, window, t1, "
                   "limit or timeout");
        sub.option("value", sub.options.value, "VALUE", "For a directive that sets something");
        sub.app.add_flag("--json", sub.options.json, "For cop1: as JSON");
        add_redis(sub.app, sub.options.redis, "the running gateway's");
    }

    template <typename Options>
    static void add_selection(Subcommand<Options> sub) {
        SelectionOptions& selection = sub.options.selection;
        sub.option("--from", selection.from, "TIME", "2031-04-09T17:05:09Z, seconds since 1970, or --from=-10m");
        sub.option("--to", selection.to, "TIME", "The same, and not included");
        sub.option("--target", selection.target, "NAME", "Only this target");
        sub.option("--packet", selection.packet, "NAME", "Only this packet");
    }

    template <typename Options>
    static void add_data_directory(Subcommand<Options> sub) {
        sub.option("--data-dir", sub.options.data_directory, "DIR",
                   "The gateway's folder ($XDG_STATE_HOME/groundgate)");
    }

    /// Gives `--item`.
    template <typename Options>
    static CLI::Option* add_history_options(Subcommand<Options> sub, const std::string& use_of_item) {
        add_selection(sub);
        add_plugin(sub.app, sub.options.selection.plugin, "--plugin")
            ->description("Decode with these definitions, and not with those of the time");
        sub.option("-o,--output", sub.options.output, "FILE", "Without it, standard output");
        add_data_directory(sub);
        return sub.option("--item", sub.options.items, "NAME",
                          use_of_item + ": ITEM, ITEM[2] or \"TARGET PACKET ITEM\". Repeat it for more");
    }

    void add_journal_tools() {
        auto exporter =
            add<ExportOptions>("export", "Write what the journal holds to a file",
                               "groundgate export --from=-10m --target INST --output pass.mcap", export_journal);
        CLI::Option* item = add_history_options(exporter, "A narrow table of this item");
        exporter
            .option("--buckets", exporter.options.buckets, "COUNT", "The minimum, mean and maximum in so many steps")
            ->check(between(1, 1e6))
            ->needs(item);
        exporter.app.add_flag("--raw", exporter.options.raw, "The items' raw values")->needs(item);
        exporter
            .option("--by", exporter.options.selection.by, "NAME",
                    "The time that --from, --to and the order go by (received)")
            ->check(CLI::IsMember({"received", "packet-time"}));
        exporter
            .option("--format", exporter.options.format, "NAME",
                    "Without it, by the output's ending, or else jsonl, or csv for items")
            ->check(CLI::IsMember({"raw", "hex", "jsonl", "csv", "mcap"}));
        CLI::Option* commands = exporter.app.add_flag("--commands", exporter.options.commands,
                                                      "Commands and their stages, in place of telemetry");
        CLI::Option* changes =
            exporter.app.add_flag("--alarms", exporter.options.alarms, "Each change of an alarm, as jsonl or csv");
        exporter.app.add_flag("--events", exporter.options.events, "The vehicles' events, as jsonl or csv")
            ->excludes(commands, changes->excludes(commands), item->excludes(commands, changes));

        auto reporter =
            add<ReportOptions>("report", "Write the page that one sends after a pass or a test",
                               "groundgate report --from=-1h --item DETECTOR_TEMP --output pass.html", report);
        add_history_options(reporter, "Plot this item");
        reporter.option("--by", reporter.options.selection.by, "NAME", "The time that the plots go by (received)")
            ->check(CLI::IsMember({"received", "packet-time"}));
        reporter.option("--title", reporter.options.title, "TEXT", "Its heading");
        reporter
            .option("--format", reporter.options.format, "NAME", "Without it, by the output's ending, or else text")
            ->check(CLI::IsMember({"text", "html"}));

        auto ingester = add<IngestOptions>("ingest", "Hand a recorded file to the gateway, as stored telemetry",
                                           "groundgate ingest dump.bin --target INST", ingest);
        add_stream_options({ingester.app, ingester.options.stream});
        add_packet_options({ingester.app, ingester.options.stream});
        ingester.app.add_flag("--dry-run", ingester.options.dry_run, "Count what is new, but add nothing");
        ingester.app.add_flag("--force", ingester.options.force,
                              "Even if it seems misread, or is large beside the journal");
        ingester.app.add_flag("--json", ingester.options.json, "As JSON");
        add_data_directory(ingester);

        auto player = add<ReplayOptions>("replay", "Publish telemetry from the journal into a scope of its own",
                                         "groundgate replay --from=-10m --speed 10 --scope REPLAY", replay);
        add_selection(player);
        player
            .option("--speed", player.options.speed, "TIMES", "Against real time (1). 0 is as fast as Redis takes it")
            ->check(between(0, 1e9));
        add_publish(player);
        add_redis(player.app, player.options.redis, "the running gateway's");
        player.app.get_option("--scope")->description("The scope to publish into (REPLAY)");
    }

    void add_plugin_tools() {
        auto checker =
            add<CheckOptions>("check", "Load a plugin and report on it", "groundgate check my-plugin", check);
        add_plugin(checker.app, checker.options.plugin)->required();
        add_code_flag(checker.app, checker.options.plugin);
        checker.app.add_flag("--json", checker.options.json, "As JSON");

        auto importer =
            add<ImportOptions>("import", "Make a plain plugin of a Yamcs project, or of a plugin that needs Ruby",
                               "groundgate import my-plugin my-plugin-plain", import_plugin);
        add_plugin(importer.app, importer.options.plugin)->required();
        importer.option("output", importer.options.output, "DIR", "A folder that is new, or empty")->required();
        importer.option("--instance", importer.options.instance, "NAME",
                        "Which instance of a Yamcs project, if it has several");

        auto encoder = add<EncodeOptions>("encode", "Show a command's bytes in hexadecimal",
                                          "groundgate encode my-plugin \"INST SET_MODE with MODE SAFE\"", encode);
        add_plugin(encoder.app, encoder.options.plugin)->required();
        add_code_flag(encoder.app, encoder.options.plugin);
        add_command_text(encoder, "");
        encoder.app.add_flag("--json", encoder.options.json, "Read one JSON request a line, and reply with one each");
    }

    static void add_stream_options(Subcommand<StreamOptions> sub) {
        sub.option("file", sub.options.file, "FILE", "Without it, standard input");
        sub.option("--protocol", sub.options.protocols, "WORDS",
                   "As in \"LENGTH 32 16 7\". The first is nearest the wire")
            ->allow_extra_args(false);
        sub.option("--target", sub.options.target, "NAME", "The target, whose interface's protocols are the default");
    }

    static void add_packet_options(Subcommand<StreamOptions> sub) {
        sub.option("--root", sub.options.roots, "CONTAINER", "Only the packets derived from this container of XTCE")
            ->allow_extra_args(false);
        sub.app.add_flag("--hex", sub.options.hex, "Read one packet a line, in hexadecimal")->excludes("--protocol");
    }

    void add_stream_tools() {
        auto decoder = add<StreamOptions>("decode", "Decode captured bytes into one line of JSON a packet",
                                          "groundgate decode my-plugin capture.bin --target INST", decode);
        add_plugin(decoder.app, decoder.options.plugin)->required();
        add_code_flag(decoder.app, decoder.options.plugin);
        add_stream_options(decoder);
        decoder.option("--packet", decoder.options.packet, "NAME", "Only this packet");
        add_packet_options(decoder);
        decoder.option("--format", decoder.options.format, "NAME", "jsonl, or csv for one packet type")
            ->check(CLI::IsMember({"jsonl", "csv"}));
        decoder.app.add_flag("--commands", decoder.options.commands, "The packets are commands, not telemetry");

        auto cutter = add<StreamOptions>("deframe", "Cut bytes into packets: one a line, in hexadecimal",
                                         "groundgate deframe --protocol \"LENGTH 32 16 7\" capture.bin", deframe);
        CLI::Option* json = cutter.app.add_flag("--json", cutter.options.json,
                                                "One line of JSON a packet, with what its framing says of it");
        cutter.app
            .add_flag("--counts", cutter.options.counts,
                      "No packets, but one line of JSON that counts them and their frames")
            ->excludes(json);
        for (auto sub :
             {cutter, add<StreamOptions>("frame", "Turn packets, one a line in hexadecimal, into bytes for the wire",
                                         "echo 7b7d | groundgate frame --plugin my-plugin --target INST2", frame)}) {
            add_stream_options(sub);
            add_plugin(sub.app, sub.options.plugin, "--plugin");
        }
    }

    void add_sim() {
        auto sub = add<SimOptions>("sim", "Play the demo plugin's two instruments", "groundgate sim --stepped", sim);
        SimOptions& options = sub.options;
        sub.option("--host", options.host, "ADDRESS", "Where to listen (127.0.0.1)");
        sub.option("--inst-port", options.inst_port, "PORT", "For INST (7778). Port 0 takes a free one");
        sub.option("--inst2-port", options.inst2_port, "PORT", "For INST2 (7780)");
        sub.option("--housekeeping", options.housekeeping_rate, "HZ", "Reports a second (2). 0 for none")
            ->check(between(0, 10000));
        CLI::Option* stepped = sub.app.add_flag("--stepped", options.stepped,
                                                "Move the clock only on a line step(SECONDS) to the step port");
        sub.option("--step-port", options.step_port, "PORT", "For --stepped (7779)");
        CLI::Option* radio =
            sub.app.add_flag("--radio", options.radio, "Also play a modem, with a second INST on a spacecraft")
                ->excludes(stepped);
        sub.option("--radio-port", options.radio_port, "PORT", "For the modem (7781)")->needs(radio);
        sub.option("--loss", options.loss_percent, "PERCENT", "Of the radio's frames, each way (10)")
            ->check(between(0, 100))
            ->needs(radio);
        sub.option("--seed", options.seed, "NUMBER", "For the radio's losses (1)")->needs(radio);
    }

    void add_setup_tools() {
        auto starter =
            add<std::string>("init", "Write a small plugin to start from", "groundgate init my-plugin", init);
        starter.option("folder", starter.options, "DIR", "A folder that is new, or empty")->required();

        auto writer =
            add<std::string>("generate", "Print the man page, or a shell's completion script",
                             "source <(groundgate generate bash)", std::bind_front(generate, std::cref(app_)));
        writer.option("kind", writer.options, "NAME", "")
            ->required()
            ->check(CLI::IsMember({"man", "bash", "zsh", "fish"}));
    }

    void add_bench() {
        auto sub = add<BenchOptions>("bench", "Measure a gateway of its own on this machine",
                                     "groundgate bench telemetry commands --output before.json", benchmark);
        BenchOptions& options = sub.options;
        const std::array measuring{
            sub.option("suite", options.suites, "NAME",
                       "telemetry latest packed flood scale commands links sizes large replay source cpu operations "
                       "frames (all of these), history or soak"),
            sub.option("--runs", options.runs, "COUNT", "Of each figure (5)")->check(between(1, bench::most_runs)),
            sub.option("--seconds", options.seconds, "SECONDS", "Of each timed part (1)")->check(between(0.01, 600)),
            sub.option("--soak-minutes", options.soak_minutes, "MINUTES", "Of the soak (20)")
                ->check(between(0.01, 1440)),
            sub.app.add_flag("--quick", options.quick, "About a minute: one run of half a second, and fewer rungs")};
        const std::array delivering{
            sub.app.add_flag("--json", options.json, "Print JSON in place of tables"),
            sub.option("-o,--output", options.output, "FILE", "Also write the JSON there"),
            sub.option("--plot", options.plot, "FILE", "Draw the telemetry ladder there, as SVG"),
            sub.option("--show", options.show, "FILE", "Take the results from --output's file, and measure nothing")};
        CLI::Option* compare =
            sub.option("--compare", options.compare, "FILE", "Set two such files side by side")->expected(2);
        for (CLI::Option* option : measuring) {
            option->excludes(compare, delivering.back());
        }
        for (CLI::Option* option : delivering) {
            option->excludes(compare);
        }
    }

    CLI::App app_{"A ground-station command and telemetry gateway.", "groundgate"};
    std::function<int()> action_;
};

}  // namespace
}  // namespace groundgate::tools

int main(int argc, char** argv) {
    using namespace groundgate::tools;
    try {
        const int exit_status = CommandLine().run(argc, argv);
        flush_output();
        return exit_status;
    } catch (const UsageError& error) {
        complain(error.what());
        return usage_status;
    } catch (const std::exception& error) {
        complain(error.what());
        return failure_status;
    }
}
