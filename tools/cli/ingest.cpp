// `groundgate ingest`. All the slow work is done here, and not in the gateway: framing, identifying, and finding what
// the journal already holds.

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/archive/held_packets.hpp"
#include "gateway/io/data_directory.hpp"
#include "gateway/telemetry/ingestion.hpp"
#include "gateway/telemetry/intake.hpp"
#include "tools/cli/file_survey.hpp"
#include "tools/cli/framing.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/hex_lines.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/spool.hpp"

namespace groundgate::tools {
namespace {

class FileIngester {
public:
    explicit FileIngester(const IngestOptions& options)
        : options_(options),
          folder_(data_directory_of({.data_directory = options.data_directory})),
          gateway_({.data_directory = folder_}),
          input_(options.stream.file) {}

    int run() {
        ask("begin");
        // Two ingests at once could both find a packet missing from the journal, and both add it.
        const gateway::File lock(folder_ / "ingest-lock", O_WRONLY | O_CREAT);
        if (::flock(lock.descriptor(), LOCK_EX | LOCK_NB) != 0) {
            complain("waiting for another ingest to end");
            ::flock(lock.descriptor(), LOCK_EX);
        }
        const accessors::Value facts = ask("begin");
        const LoadedPlugin loaded = load_plugin_of(facts["plugin"]);
        definitions_ = gateway::DefinitionsDraft(loaded.plugin).definitions;
        if (facts["definitions"] != accessors::Value(definitions_->id)) {
            throw std::runtime_error(
                "the plugin's files have changed since the gateway read them; run `groundgate reload` first");
        }
        gateway::HeldPackets held(definitions_);
        const bool is_all_read = read_file(loaded, held);
        check_reading();
        const bool is_all_searched = search(held);
        std::vector<bool> is_new;
        std::uint64_t new_bytes = 0;
        spool_.for_each([&](const gateway::Record& record, std::string_view) {
            is_new.push_back(!held.take_if_held(record));
            added_ += is_new.back() ? 1 : 0;
            new_bytes += is_new.back() ? record.size() : 0;
        });
        check_room(facts, new_bytes);
        if (!options_.dry_run) {
            send_new(is_new);
        }
        print_outcome();
        return is_all_read && is_all_searched ? 0 : 1;
    }

private:
    static LoadedPlugin load_plugin_of(const accessors::Value& source) {
        const auto texts = [&source](std::string_view key) {
            std::vector<std::string> all;
            for (const accessors::Value& text : source[key].elements()) {
                all.emplace_back(text.text());
            }
            return all;
        };
        return LoadedPlugin({std::string(source["folder"].text()), texts("variables"), source["allows_code"].is_true()},
                            texts("interfaces"));
    }

    accessors::Value ask(std::string_view action, accessors::Object question = {}) {
        question.insert(question.end(), {{"ask", "ingest"}, {"action", action}, {"user", user_name()}});
        return gateway_.ask_owner(question, std::chrono::seconds(60));
    }

    bool read_file(const LoadedPlugin& loaded, gateway::HeldPackets& held) {
        const StreamOptions& stream = options_.stream;
        const targets::Catalog& catalog = *definitions_->catalog;
        gateway::PacketLookup lookup(targets_of(stream, &loaded, protocols::Direction::read), {},
                                     root_containers_for(stream, loaded));
        lookup.use(definitions_->catalog);
        Progress progress("Reading");
        const auto take = [&](accessors::ByteView bytes, const protocols::Label& label) {
            const targets::Packet* packet = gateway::labelled_packet(catalog, label, targets::PacketKind::telemetry);
            packet = packet != nullptr ? packet : lookup.find(bytes, targets::PacketKind::telemetry);
            survey_.add(packet, bytes);
            survey_.has_receipt_times = survey_.has_receipt_times || label.time;
            const std::string extra = gateway::extra_of(label);
            const gateway::Record record{
                .definitions = definitions_->id,
                .packet_index = (packet != nullptr ? *packet : catalog.unknown(targets::PacketKind::telemetry)).index,
                .sender_time = label.time,
                .bytes = bytes,
                .extra = extra};
            held.expect(record);
            spool_.add(record);
            if (survey_.packets % packets_per_look == 0) {
                progress.show(input_.share_read(), survey_.packets);
            }
        };
        if (stream.hex) {
            return input_.for_each_line([&take](std::string_view line) { take(parse_hex_line(line), {}); });
        }
        Framing framing(stream, &loaded, protocols::Direction::read);
        const bool is_all_read = framing.read(input_, take);
        survey_.discarded_bytes = framing.discarded_bytes();
        return is_all_read && survey_.discarded_bytes == 0;
    }

    void check_reading() const {
        if (const std::string doubt = survey_.doubt(); survey_.packets == 0 || (!doubt.empty() && !options_.force)) {
            throw std::runtime_error(fmt::format(
                "{}: {}, so nothing is ingested. Give --target for the framing of its link, or --protocol, or --hex{}",
                input_.name(), survey_.packets == 0 ? "no packet was found" : doubt,
                survey_.packets == 0 ? "" : ". If `groundgate decode` reads it as it should be, give --force"));
        }
        if (const std::vector<std::string> names = survey_.timeless_types(); !names.empty()) {
            complain(fmt::format("warning: with no PACKET_TIME, these get the time of this ingest as their own: {}",
                                 accessors::printable(accessors::join(names, ", "))));
        }
    }

    /// It goes by their size before compaction, which is all that is known.
    void check_room(const accessors::Value& facts, std::uint64_t new_bytes) const {
        const double needed = static_cast<double>(new_bytes) / 1e6;
        const double cap = facts["limit_bytes"].to_double().value_or(0) / 1e6;
        if (needed > cap / 2 && !options_.force) {
            throw std::runtime_error(fmt::format(
                "its new packets take {:.1f} MB of a journal of {:.1f} MB, and could push out most of the history, so "
                "nothing is ingested. Raise --journal-mb, or give --force",
                needed, cap));
        }
        if (new_bytes > 0 && needed + facts["journal_bytes"].to_double().value_or(0) / 1e6 > cap * 7 / 8) {
            complain(fmt::format(
                "warning: the journal is near its cap, so up to {:.1f} MB of its oldest telemetry makes room", needed));
        }
    }

    bool search(gateway::HeldPackets& held) {
        Progress progress("Looking for those that are held");
        bool is_whole = true;
        const auto on_loss = [&](const gateway::Loss& loss) {
            if (loss.kind == gateway::Loss::Kind::unopened) {
                throw std::runtime_error(loss.message + ", so nothing is ingested");
            }
            progress.clear();
            complain(loss.message);
            is_whole = false;
        };
        gateway::History history(gateway::DataDirectory::journal_in(folder_),
                                 {.at_hand = definitions_, .on_loss = on_loss, .on_progress = [&](double share_done) {
                                      progress.show(share_done, survey_.packets);
                                  }});
        held.search(history);
        return is_whole;
    }

    void send_new(const std::vector<bool>& is_new) {
        // In hexadecimal, this fits in a line of the control socket.
        constexpr std::size_t piece_bytes = std::size_t{48} << 10;
        Progress progress("Ingesting");
        std::string pending;
        const auto send_pieces = [&](std::size_t least) {
            std::string_view rest = pending;
            for (; rest.size() >= least; rest.remove_prefix(std::min(rest.size(), piece_bytes))) {
                send(rest.substr(0, piece_bytes), progress);
            }
            pending.erase(0, pending.size() - rest.size());
        };
        try {
            std::size_t number = 0;
            spool_.for_each([&](const gateway::Record&, std::string_view bytes) {
                pending += is_new[number] ? bytes : "";
                send_pieces(piece_bytes);
                if (++number % packets_per_look == 0) {
                    progress.show(static_cast<double>(number) / static_cast<double>(is_new.size()), number);
                }
            });
            send_pieces(1);
            ask("end", {{"packets", added_}, {"file", input_.name()}});
        } catch (const std::runtime_error& error) {
            throw std::runtime_error(
                fmt::format("{}. Ingest it again: what has gone in is then left out", error.what()));
        }
    }

    void send(std::string_view piece, Progress& progress) {
        using namespace std::chrono_literals;
        const accessors::Object question{{"offset", sent_bytes_}, {"hex", accessors::to_hex(piece)}};
        std::chrono::milliseconds waited{};
        for (accessors::Value answer = ask("piece", question); !answer["wait"].is_null();
             answer = ask("piece", question)) {
            const auto pause = std::clamp(waited / 4, 1ms, 500ms);
            if (waited < 3s && waited + pause >= 3s) {
                progress.clear();
                complain(fmt::format("waiting: {}", answer["wait"].text()));
            }
            std::this_thread::sleep_for(pause);
            waited += pause;
        }
        sent_bytes_ += piece.size();
    }

    void print_outcome() const {
        const std::uint64_t held = survey_.packets - added_;
        if (options_.json) {
            print(accessors::to_json(accessors::Object{{"packets", survey_.packets},
                                                       {"added", added_},
                                                       {"already_held", held},
                                                       {"unknown", survey_.unknown},
                                                       {"malformed", survey_.malformed},
                                                       {"discarded_bytes", survey_.discarded_bytes}}) +
                  "\n");
            return;
        }
        print(fmt::format("{} packets: {} {}, {} already held\n", survey_.packets, added_,
                          options_.dry_run ? "would be added" : "added as stored telemetry", held));
        if (survey_.unknown + survey_.malformed + survey_.discarded_bytes > 0) {
            print(fmt::format(
                "In the file, {} packets are unknown, {} do not fit their definitions, and {} bytes are in no packet\n",
                survey_.unknown, survey_.malformed, survey_.discarded_bytes));
        }
    }

    static constexpr std::uint64_t packets_per_look = 256;

    const IngestOptions& options_;
    std::filesystem::path folder_;
    Gateways gateway_;
    Input input_;
    gateway::SharedDefinitions definitions_;
    Spool spool_;
    FileSurvey survey_;
    std::uint64_t added_ = 0;
    std::uint64_t sent_bytes_ = 0;
};

}  // namespace

int ingest(const IngestOptions& options) {
    return FileIngester(options).run();
}

}  // namespace groundgate::tools
