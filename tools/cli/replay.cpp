#include <optional>

#include "gateway/cosmos/gateway_client.hpp"
#include "gateway/io/data_directory.hpp"
#include "gateway/io/random_token.hpp"
#include "gateway/service/redis_view.hpp"
#include "gateway/telemetry/packet_recorder.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/selection_options.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;
using gateway::Clock;
using namespace std::chrono_literals;

class ScratchFolder {
public:
    ScratchFolder() {
        fs::create_directories(path_);
        fs::permissions(path_, fs::perms::owner_all);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    const fs::path& path() const { return path_; }

private:
    fs::path path_ = fs::temp_directory_path() / ("groundgate-replay-" + gateway::random_token());
};

/// A copy in which all telemetry is published in one way, whatever the recorded PUBLISH lines say.
std::shared_ptr<const targets::Catalog> published_as(const targets::Catalog& catalog, targets::Publish publish) {
    // The last is UNKNOWN, which a catalog adds by itself.
    std::vector<targets::Target> copies(catalog.targets().begin(), std::prev(catalog.targets().end()));
    for (targets::Target& target : copies) {
        for (targets::Packet& packet : target.telemetry) {
            packet.publish = publish;
        }
    }
    return std::make_shared<const targets::Catalog>(std::move(copies));
}

/// The publishing half of a gateway, on a small journal of its own. It has no link and reads no request, so it cannot
/// send a command.
class Player {
public:
    Player(const RedisPlace& place, double speed, std::optional<targets::Publish> publish)
        : speed_(speed),
          publish_(publish),
          journal_(loop_, log_, disk_, scratch_.path(), {.bytes = 16'000'000}),
          redis_(
              loop_, log_, journal_, settings_, current_values_, decode_worker_,
              {.tables = place.tables,
               .streams = place.tables.shown() != place.streams.shown() ? std::optional(place.streams) : std::nullopt,
               .scope = place.keys.scope(),
               .gateway_id = gateway::random_token(),
               .follows_other_tools = false},
              {.on_fault = [this](const gateway::RedisFault& fault) { end_ = fault.reason; },
               .on_cosmos = [] {},
               .on_installed = [this] { is_installed_ = true; },
               .on_room = [] {}}) {
        redis_.installer.open();
        loop_.on_termination([this] { end_ = "interrupted"; });
    }

    void play(const gateway::SharedDefinitions& definitions, gateway::Record record,
              const gateway::Settings& settings) {
        if (definitions->id != source_id_) {
            use(*definitions);
        }
        if (std::exchange(limits_version_, settings.limits_version()) != settings.limits_version()) {
            copy_limits(settings);
        }
        wait_for_turn(record.received_time());
        record.sender_time = record.received_time();
        record.time = gateway::wall_time();
        bytes_.assign(record.bytes);
        recorder_.add(definitions_, record, bytes_);
        constexpr std::uint64_t records_per_poll = 256;
        if (++played_ % records_per_poll == 0) {
            loop_.poll();
        }
        wait([this] { return recorder_.has_room(); });
    }

    void finish() {
        wait([this] { return played_ == 0 || redis_.is_idle(); });
    }

private:
    void use(const gateway::Definitions& definitions) {
        source_id_ = definitions.id;
        is_installed_ = false;
        const auto plugin = std::make_shared<const targets::Plugin>(
            targets::Plugin{.catalog = publish_ ? published_as(*definitions.catalog, *publish_) : definitions.catalog});
        gateway::DefinitionsDraft draft(*plugin);
        definitions_ = draft.definitions;
        journal_.keep(std::move(draft));
        redis_.use(plugin, definitions_);
        wait([this] { return is_installed_; });
    }

    /// So that each packet gets the limits states that it had when it was live.
    void copy_limits(const gateway::Settings& source) {
        std::vector<gateway::SettingChange> changes;
        for (const auto& [name, setting] : settings_.get().all()) {
            if (source.find(name) == nullptr) {
                changes.push_back({name});
            }
        }
        for (const auto& [name, setting] : source.all()) {
            if (is_about_limits(name.kind)) {
                changes.push_back({name, setting.value});
            }
        }
        settings_.change(std::move(changes), "the recording", gateway::wall_time());
    }

    void wait_for_turn(accessors::Time time) {
        if (speed_ == 0) {
            return;
        }
        // What is older than a packet already played, as after a step of the clock, costs no wait.
        constexpr double longest_wait = 1e8;
        const double step =
            static_cast<double>(std::max<std::int64_t>(time.nanoseconds - last_time_.value_or(time).nanoseconds, 0)) /
            1e9;
        due_ = last_time_ ? due_ + gateway::from_seconds(std::min(step / speed_, longest_wait)) : Clock::now();
        last_time_ = accessors::Time{std::max(time.nanoseconds, last_time_.value_or(time).nanoseconds)};
        loop_.run_until([this] { return !end_.empty(); }, due_ - Clock::now());
    }

    void wait(const std::function<bool()>& done) {
        while (!loop_.run_until([&] { return !end_.empty() || done(); }, 1h)) {
        }
        if (!end_.empty()) {
            throw std::runtime_error("the replay stopped: " + end_);
        }
    }

    double speed_;
    std::optional<targets::Publish> publish_;
    gateway::EventLoop loop_;
    gateway::Log log_;
    ScratchFolder scratch_;
    gateway::Disk disk_;
    gateway::Journal journal_;
    gateway::CurrentSettings settings_{journal_, log_};
    gateway::DecodeWorker decode_worker_{loop_, log_, journal_.decode_watch()};
    gateway::CurrentValues current_values_{log_};
    gateway::PacketRecorder recorder_{journal_, settings_.get(), current_values_, log_};
    gateway::RedisView redis_;
    gateway::SharedDefinitions definitions_;
    std::uint64_t limits_version_ = 0;
    targets::PacketBytes bytes_;
    std::uint64_t source_id_ = 0;
    std::uint64_t played_ = 0;
    std::optional<accessors::Time> last_time_;
    gateway::Instant due_;
    bool is_installed_ = false;
    std::string end_;
};

/// Old values must never pass for live ones.
void refuse_live_scope(const RedisPlace& place) {
    const bool has_links =
        gateway::BlockingClient(place.tables).call({"EXISTS", place.keys.interfaces()}).integer() > 0;
    if (has_links || place.keys.scope() == "DEFAULT" ||
        gateway::GatewayClient(place.streams, place.keys).count_gateways() > 0) {
        throw std::runtime_error(
            fmt::format("the scope {} is for live telemetry; give replay another --scope", place.keys.scope()));
    }
}

}  // namespace

int replay(const ReplayOptions& options) {
    SelectedRecords records(data_directory_of(options.redis), options.selection, targets::PacketKind::telemetry,
                            "Replaying");
    RedisOptions destination = options.redis;
    destination.scope = destination.scope.empty() ? "REPLAY" : destination.scope;
    const RedisPlace place(destination);
    refuse_live_scope(place);

    Player player(place, options.speed, targets::publish_named(options.publish));
    records.for_each({.needs_settings = true}, [&player](const gateway::FoundPacket& found) {
        player.play(found.definitions, found.record, found.settings);
    });
    player.finish();
    complain(fmt::format("Packets replayed into the scope {}: {}", place.keys.scope(), records.packets()));
    return records.exit_status();
}

}  // namespace groundgate::tools
