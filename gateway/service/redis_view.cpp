#include "gateway/service/redis_view.hpp"

#include <utility>

#include "accessors/text.hpp"

namespace groundgate::gateway {

RedisView::RedisView(EventLoop& loop, Log& log, Journal& journal, CurrentSettings& settings,
                     CurrentValues& current_values, DecodeWorker& decode_worker, const Options& options, Events events)
    : journal_(journal),
      current_values_(current_values),
      events_(std::move(events)),
      second_server_(options.streams ? std::make_unique<RedisServer>(loop, log, *options.streams, options.gateway_id,
                                                                     std::bind_front(&RedisView::on_fault, this))
                                     : nullptr),
      keys(options.scope),
      tables_server(loop, log, options.tables, options.gateway_id, std::bind_front(&RedisView::on_fault, this)),
      streams_server(second_server_ ? *second_server_ : tables_server),
      cosmos(keys),
      outbox(log, streams_server),
      upkeep(log, streams_server, "upkeep", [this] { watch_memory(); }),
      retention(loop, upkeep, cosmos, options.retention),
      memory(log, streams_server, upkeep, &retention),
      tables_upkeep_(second_server_ ? std::make_unique<TablesUpkeep>(log, tables_server) : nullptr),
      tables(log),
      value_tables(keys, tables, tables_upkeep_ ? tables_upkeep_->memory : memory, current_values, decode_worker,
                   [this] { publisher.wake(); }),
      installer({log, keys, tables_server, outbox, settings, cosmos}, options.follows_other_tools,
                {.on_cosmos = events_.on_cosmos,
                 .on_count = [this](const targets::Packet& packet, std::uint64_t count) { on_count(packet, count); },
                 .on_former_packet = [this](targets::PacketKind kind, const std::string& target,
                                            std::string_view packet) { survey_streams_of(kind, target, packet); },
                 .on_installed = [this] { on_installed(); },
                 .on_loss =
                     [this](const std::string& key) {
                         tables.rewrite_hash(key);
                         publisher.wake();
                     },
                 .on_flush = [this] { on_flush(); }}),
      publisher({log, keys, streams_server, tables_server, journal, retention, memory, outbox, tables, value_tables,
                 decode_worker},
                options.publish, events_.on_room) {
    journal_.set_listener([this] { publisher.wake(); });
}

void RedisView::use(std::shared_ptr<const targets::Plugin> plugin, SharedDefinitions definitions) {
    definitions_ = std::move(definitions);
    publisher.use(definitions_);
    installer.install(std::move(plugin), definitions_->id);
}

bool RedisView::is_idle() const {
    return publisher.is_caught_up() && value_tables.is_idle() && tables.is_idle() && outbox.is_empty() &&
           upkeep.is_empty();
}

std::vector<std::string> RedisView::memory_warnings() {
    memory.refresh();
    std::vector<std::string> warnings = memory.warnings();
    if (tables_upkeep_) {
        tables_upkeep_->memory.refresh();
        std::ranges::move(tables_upkeep_->memory.warnings(), std::back_inserter(warnings));
    }
    return warnings;
}

/// A full Redis takes no claim and no definition, so trimming cannot wait for those. It needs to know only which
/// streams are COSMOS's to trim.
void RedisView::on_fault(const RedisFault& fault) {
    if (fault.is_out_of_memory) {
        if (!has_upkeep_) {
            start_upkeep();
            Outbox& questions = tables_upkeep_ ? tables_upkeep_->upkeep : upkeep;
            questions.add(request({"HGETALL", Keys::services}), [this, &questions](Reply registry) {
                cosmos.read_registry(registry);
                questions.add(request({"HGETALL", keys.service_status()}), [this](Reply status) {
                    cosmos.read_status(status);
                    survey_streams();
                });
            });
        }
        memory.note_out_of_memory();
    }
    events_.on_fault(fault);
}

void RedisView::start_upkeep() {
    has_upkeep_ = true;
    upkeep.open();
    if (tables_upkeep_) {
        tables_upkeep_->upkeep.open();
    }
    watch_memory();
}

void RedisView::watch_memory() {
    std::vector<std::string> stream_keys{keys.claims()};
    std::vector<std::string> table_keys{keys.targets()};
    for (const targets::Target& target : definitions_->catalog->targets()) {
        stream_keys.push_back(keys.positions(target.name));
        table_keys.push_back(keys.overrides(target.name));
    }
    if (tables_upkeep_) {
        tables_upkeep_->memory.watch(std::move(table_keys));
    } else {
        std::ranges::move(table_keys, std::back_inserter(stream_keys));
    }
    memory.watch(std::move(stream_keys));
}

void RedisView::survey_streams() {
    if (std::exchange(has_surveyed_streams_, true)) {
        return;
    }
    retention.start();
    for (const targets::Packet* packet : definitions_->catalog->packets()) {
        survey_streams_of(packet->kind, packet->target_name, packet->name);
    }
    // Those of packets that are no longer defined. Another gateway may have taken them over.
    for (const auto& [name, type] : journal_.state().types.all()) {
        const std::vector<std::string> words = accessors::split_words(name);
        if (words.size() == 3) {
            survey_streams_of(words[0] == "c" ? targets::PacketKind::command : targets::PacketKind::telemetry, words[1],
                              words[2], type.count);
        }
    }
    retention.survey(keys.limits_events());
}

void RedisView::survey_streams_of(targets::PacketKind kind, std::string_view target, std::string_view packet,
                                  std::optional<std::uint64_t> last_count) {
    if (const auto streams = keys.streams(kind, target, packet); surveyed_streams_.insert(streams.front()).second) {
        for (const std::string& stream : streams) {
            retention.survey(stream, last_count);
        }
    }
}

/// Compares Redis with the journal again, as every new connection does.
void RedisView::on_flush() {
    installer.survey();
    if (is_open_) {
        publisher.open();
    }
}

void RedisView::on_count(const targets::Packet& packet, std::uint64_t count) {
    if (journal_.raise_count(*definitions_, packet.index, count)) {
        current_values_.supersede(*definitions_, packet, count);
    }
}

void RedisView::on_installed() {
    // What vanished during the install was not noticed.
    tables.rewrite_all();
    if (!std::exchange(is_open_, true)) {
        outbox.open();
        publisher.open();
        survey_streams();
    }
    start_upkeep();
    publisher.wake();
    events_.on_installed();
}

}  // namespace groundgate::gateway
