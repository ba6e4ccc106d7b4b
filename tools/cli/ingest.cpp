// `groundgate ingest`. All the slow work is done here, and not in the gateway: framing, identifying, and finding what
// the journal already holds.

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

#include "accessors/json_writer.hpp"
#include "gateway/archive/held_packets.hpp"
#include "gateway/io/data_directory.hpp"
#include "gateway/telemetry/ingestion.hpp"
#include "gateway/telemetry/intake.hpp"
#include "tools/cli/framing.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/hex_lines.hpp"
#include "tools/cli/redis_options.hpp"

namespace groundgate::tools {
namespace {

/// The file's packets as records, in a temporary file, since they are gone through twice and may come from a pipe.
class Spool {
public:
    void add(const gateway::Record& record) {
        append_record(bytes_ = "", record, gateway::Ingestion::record_position);
        require(file_ && std::fwrite(bytes_.data(), 1, bytes_.size(), file_.get()) == bytes_.size());
        ++count_;
    }

    std::uint64_t count() const { return count_; }

    /// `visit` gets each record, and its bytes.
    void for_each(const std::function<void(const gateway::Record&, std::string_view)>& visit) {
        require(count_ == 0 || std::fseek(file_.get(), 0, SEEK_SET) == 0);
        for (std::uint64_t done = 0; done < count_; ++done) {
            bytes_.clear();
            read_up_to(gateway::record_header_bytes);
            read_up_to(gateway::claimed_size(bytes_));
            const auto record = gateway::parse_record(bytes_, gateway::Ingestion::record_position);
            if (!record) {
                throw std::runtime_error("a temporary file is damaged");
            }
            visit(*record, bytes_);
        }
    }

private:
    static void require(bool has_worked) {
        if (!has_worked) {
            throw std::system_error(errno, std::generic_category(), "cannot keep the packets in a temporary file");
        }
    }

    void read_up_to(std::size_t size) {
        const std::size_t start = std::min(bytes_.size(), size);
        bytes_.resize(size);
        require(std::fread(&bytes_[start], 1, size - start, file_.get()) == size - start);
    }

    std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{std::tmpfile(), std::fclose};
    std::string bytes_;
    std::uint64_t count_ = 0;
};

class FileIngester {
public:
    explicit FileIngester(const IngestOptions& options)
        : options_(options),
          folder_(data_directory_of({.data_directory = options.data_directory})),
          gateway_({.data_directory = folder_}),
          input_(options.stream.file) {}

    int run() {
        ask("begin");
        // Two at once would each find that the other's packets are not held yet.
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
        const bool is_all_searched = search(held);
        send_new(held);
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
        return LoadedPlugin({std::string(source["folder"].text()), texts("variables")}, texts("interfaces"));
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
            unknown_ += packet == nullptr ? 1 : 0;
            const std::string extra = gateway::extra_of(label);
            const gateway::Record record{
                .definitions = definitions_->id,
                .packet_index = (packet != nullptr ? *packet : catalog.unknown(targets::PacketKind::telemetry)).index,
                .sender_time = label.time,
                .bytes = bytes,
                .extra = extra};
            held.expect(record);
            spool_.add(record);
            if (spool_.count() % packets_per_look == 0) {
                progress.show(input_.share_read(), spool_.count());
            }
        };
        const bool is_all_read =
            stream.hex ? input_.for_each_line([&take](std::string_view line) { take(parse_hex_line(line), {}); })
                       : Framing(stream, &loaded, protocols::Direction::read).read(input_, take);
        if (unknown_ == spool_.count()) {
            throw std::runtime_error(fmt::format(
                "{}: {}, so nothing is ingested. Give --target for the framing of its link, or --protocol, or --hex; "
                "`groundgate decode` shows how a file is read",
                input_.name(), unknown_ == 0 ? "no packet was found" : "none of its packets is known"));
        }
        return is_all_read;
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
                                      progress.show(share_done, spool_.count());
                                  }});
        held.search(history);
        return is_whole;
    }

    void send_new(gateway::HeldPackets& held) {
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
            spool_.for_each([&](const gateway::Record& record, std::string_view bytes) {
                const bool is_held = held.take_if_held(record);
                ++(is_held ? held_ : added_);
                pending += is_held || options_.dry_run ? "" : bytes;
                send_pieces(piece_bytes);
                if ((held_ + added_) % packets_per_look == 0) {
                    progress.show(static_cast<double>(held_ + added_) / static_cast<double>(spool_.count()), added_);
                }
            });
            send_pieces(1);
            if (!options_.dry_run) {
                ask("end", {{"packets", added_}, {"file", input_.name()}});
            }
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
        print(
            options_.json
                ? accessors::to_json(accessors::Object{
                      {"packets", spool_.count()}, {"added", added_}, {"already_held", held_}, {"unknown", unknown_}}) +
                      "\n"
                : fmt::format("{} packets: {} {}, {} already held{}\n", spool_.count(), added_,
                              options_.dry_run ? "would be added" : "added as stored telemetry", held_,
                              unknown_ > 0 ? fmt::format("; {} of them all are unknown", unknown_) : ""));
    }

    static constexpr std::uint64_t packets_per_look = 256;

    const IngestOptions& options_;
    std::filesystem::path folder_;
    Gateways gateway_;
    Input input_;
    gateway::SharedDefinitions definitions_;
    Spool spool_;
    std::uint64_t unknown_ = 0;
    std::uint64_t held_ = 0;
    std::uint64_t added_ = 0;
    std::uint64_t sent_bytes_ = 0;
};

}  // namespace

int ingest(const IngestOptions& options) {
    return FileIngester(options).run();
}

}  // namespace groundgate::tools
