#include "gateway/commands/request_reader.hpp"

#include <algorithm>
#include <utility>

#include "accessors/text.hpp"
#include "gateway/commands/request_fields.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view group = "groundgate";
constexpr std::string_view consumer = "gateway";
constexpr std::string_view entries_per_read = "64";
/// COSMOS's senders trim the stream to about 100 entries. With reads queued in Redis, it hands each request over at
/// once, even while this process is busy or off the CPU.
constexpr std::size_t queued_reads = 64;

Connection::Options blocking(Connection::Options options) {
    options.blocks = true;
    return options;
}

}  // namespace

RequestReader::RequestReader(const Parts& parts, Callback on_reading)
    : store_(parts.store),
      commands_(parts.commands),
      outbox_(parts.outbox),
      retention_(parts.retention),
      on_reading_(std::move(on_reading)),
      connection_(store_.loop, blocking(store_.connection(store_.streams, "requests", [this] { prepare(); }))) {
    for (const targets::Target& target : parts.catalog.targets()) {
        if (target.name != targets::unknown_name) {
            const std::string key = store_.keys.requests(target.name);
            sources_.try_emplace(key, Source{.target = target.name,
                                             .requests = retention_.stream(key),
                                             .acks = retention_.stream(store_.keys.acks(target.name))});
        }
    }
    std::vector<std::string_view> words{"XREADGROUP",     "GROUP", group, consumer, "COUNT",
                                        entries_per_read, "BLOCK", "0",   "STREAMS"};
    for (const auto& [key, source] : sources_) {
        words.emplace_back(key);
    }
    words.insert(words.end(), sources_.size(), ">");
    append_request(read_request_, words);
    outbox_.on_room([this] { keep_reads_waiting(); });
}

std::vector<std::string> RequestReader::target_names() const {
    std::vector<std::string> names;
    names.reserve(sources_.size());
    for (const auto& [key, source] : sources_) {
        names.push_back(source.target);
    }
    return names;
}

void RequestReader::prepare() {
    reading_ = false;
    reads_waiting_ = 0;
    unprepared_ = sources_.size();
    for (auto& [key, source] : sources_) {
        prepare_source(source);
    }
    if (sources_.empty()) {
        start_reading();
    }
}

void RequestReader::prepare_source(Source& source) {
    const std::string& key = source.requests.key;
    // With no group, what is in the stream at our start was another program's to answer.
    const std::string start = source.inherited ? std::max(*source.inherited, source.taken).text() : "$";
    connection_.send(request({"XGROUP", "CREATE", key, group, start, "MKSTREAM"}), 1, [this](Reply reply) {
        if (reply.is_error() && !reply.text().starts_with("BUSYGROUP")) {
            connection_.fail(reply);
        }
    });
    ask(request({"XINFO", "GROUPS", key}), [&source](Reply groups) {
        for (std::size_t index = 0; index < groups.size() && !source.inherited; ++index) {
            if (groups[index].field("name").text() == group) {
                source.inherited = StreamId::parse(groups[index].field("last-delivered-id").text());
            }
        }
    });
    settle_unacked(source, {});
}

/// Answers the requests that were handed to an earlier connection and never acked.
void RequestReader::settle_unacked(Source& source, StreamId after) {
    const std::string& key = source.requests.key;
    ask(request({"XREADGROUP", "GROUP", group, consumer, "COUNT", entries_per_read, "STREAMS", key, after.text()}),
        [this, &source, &key](Reply reply) {
            const Reply entries = reply[0][1];
            for (std::size_t index = 0; index < entries.size(); ++index) {
                refuse_waiting(source, StreamId::parse(entries[index][0].text()));
            }
            if (entries.size() > 0) {
                settle_unacked(source, StreamId::parse(entries[entries.size() - 1][0].text()));
                return;
            }
            ask(request({"XREVRANGE", key, "+", "-", "COUNT", "1"}), [this, &source](Reply newest) {
                source.waiting = StreamId::parse(newest[0][0].text());
                if (--unprepared_ == 0) {
                    start_reading();
                }
            });
        });
}

void RequestReader::start_reading() {
    reading_ = true;
    keep_reads_waiting();
    on_reading_();
}

void RequestReader::keep_reads_waiting() {
    for (; is_reading() && !sources_.empty() && reads_waiting_ < queued_reads && !outbox_.is_full(); ++reads_waiting_) {
        ask(read_request_, [this](Reply streams) {
            for (std::size_t stream = 0; stream < streams.size(); ++stream) {
                Source& source = sources_.find(streams[stream][0].text())->second;
                const Reply entries = streams[stream][1];
                for (std::size_t index = 0; index < entries.size(); ++index) {
                    take(source, entries[index]);
                }
            }
            --reads_waiting_;
            keep_reads_waiting();
        });
    }
}

void RequestReader::take(Source& source, Reply entry) {
    const StreamId id = StreamId::parse(entry[0].text());
    const Reply fields = entry[1];
    std::size_t size = 0;
    for (std::size_t index = 1; index < fields.size(); index += 2) {
        size += fields[index].text().size();
    }
    retention_.added(source.requests, id, Retention::entry_cost(size));
    if (id <= source.waiting) {
        refuse_waiting(source, id);
        return;
    }
    source.taken = id;
    const auto done = [this, &source, id](const Outcome& outcome) { acknowledge(source, id, outcome); };
    CommandOrder order;
    try {
        order = read_request_fields([fields](std::string_view name) {
            const Reply value = fields.field(name);
            return value.is_nil() ? std::nullopt : std::optional(value.text());
        });
    } catch (const targets::CommandError& error) {
        done(Outcome::refused(error.what()));
        return;
    }
    if (order.request.target_name == source.target) {
        commands_.submit(order, done);
    } else {
        done(Outcome::refused(fmt::format("Malformed request: it names the target '{}', but is in the stream of {}",
                                          accessors::printable(order.request.target_name), source.target)));
    }
}

void RequestReader::refuse_waiting(Source& source, StreamId id) {
    if (id <= source.inherited.value_or(StreamId{})) {
        acknowledge(source, id, Outcome::uncertain("a gateway read this request and stopped before it answered"));
    } else if (id > source.taken) {
        source.taken = id;
        acknowledge(source, id, Outcome::refused("Not sent: no gateway was reading requests when this one was made"));
    }
    // Otherwise this run has taken it already, and its ack is written or on its way.
}

void RequestReader::acknowledge(Source& source, StreamId id, const Outcome& outcome) {
    const std::string request_id = id.text();
    outbox_.add(request({"XADD", source.acks.key, "*", "result", outcome.result, "id", request_id}),
                [this, &source, id, cost = Retention::entry_cost(outcome.result.size())](Reply ack_id) {
                    retention_.added(source.acks, StreamId::parse(ack_id.text()), cost);
                    // Only now: a request that has left the group's pending list is never looked at again.
                    outbox_.add(request({"XACK", source.requests.key, group, id.text()}));
                });
    if (outcome.kind == Outcome::Kind::written) {
        ++counters_.written;
    } else if (outcome.kind == Outcome::Kind::uncertain) {
        ++counters_.uncertain;
        store_.log.error("{} request {}: {}", source.target, request_id, outcome.result);
    } else {
        ++counters_.refused;
        std::string reason = outcome.result;
        std::ranges::replace(reason, '\n', ' ');
        store_.log.warn(refusal_messages_, "{} request {} refused: {}", source.target, request_id, reason);
    }
}

void RequestReader::ask(const std::string& request, ReplyHandler handler) {
    connection_.send(request, 1, [this, handler = std::move(handler)](Reply reply) {
        if (reply.is_error()) {
            connection_.fail(reply);
        } else {
            handler(reply);
        }
    });
}

}  // namespace groundgate::gateway
