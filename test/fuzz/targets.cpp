#include "test/fuzz/targets.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "accessors/cbor.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/markup.hpp"
#include "accessors/text.hpp"
#include "accessors/text_template.hpp"
#include "gateway/commanding/pus_report.hpp"
#include "gateway/journal/archive_reader.hpp"
#include "gateway/journal/recovery.hpp"
#include "gateway/links/link_config.hpp"
#include "gateway/settings/settings.hpp"
#include "protocols/registry.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"
#include "targets/language/packet_checks.hpp"
#include "targets/language/text_file.hpp"
#include "targets/operations/condition.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/packets/packet_decoder.hpp"
#include "targets/script/formula.hpp"
#include "targets/stored/catalog_json.hpp"
#include "targets/xtce/xtce_files.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::fuzz {
namespace {

using accessors::ByteView;

void require(bool holds) {
    if (!holds) {
        std::abort();
    }
}

std::string_view take_until(std::string_view& input, std::string_view separator) {
    const std::string_view part = input.substr(0, input.find(separator));
    input.remove_prefix(std::min(input.size(), part.size() + separator.size()));
    return part;
}

std::string decoded(const targets::Packet& packet, ByteView content) {
    targets::PacketBytes bytes;
    bytes.assign(content);
    targets::PacketDecoder decoder(packet);
    decoder.decode(bytes, {});
    std::string json;
    decoder.append_json(json);
    return json;
}

/// A command can be defined as megabytes of one-bit elements, which is slow and shows nothing.
bool is_small(const targets::Packet& command) {
    return command.defined_bytes() < 1000;
}

void exercise(const targets::Packet& packet, const targets::Packet& stored, ByteView content) {
    const std::string json = decoded(packet, content);
    require(accessors::is_utf8(json) && json == decoded(stored, content));
    try {
        if (packet.kind == targets::PacketKind::command && is_small(packet)) {
            obfuscated(packet, build_command(packet, {}).bytes);
        }
    } catch (const std::runtime_error&) {
        return;
    }
}

void exercise_all(const targets::Catalog& catalog, ByteView content) {
    // What the journal keeps of the definitions must decode as they do.
    std::string text;
    append_catalog_json(text, catalog);
    const auto json = accessors::parse_json(text);
    require(json.has_value());
    const auto stored = targets::catalog_from_json(*json);
    for (const targets::Packet* packet : catalog.packets()) {
        exercise(*packet, *stored->packets().at(packet->index), content);
    }
    for (const targets::Target& target : catalog.targets()) {
        targets::Identifier identifier(target.telemetry);
        targets::PacketBytes bytes;
        bytes.assign(content);
        if (identifier.identify(bytes) == nullptr) {
            identifier.explain(bytes);
        }
    }
}

struct Collector : protocols::PacketSink {
    void on_packet(ByteView packet, const protocols::Label& /*label*/) override { packets.emplace_back(packet); }
    void on_drop(const protocols::Drop& drop) override { require(drop.size > 0); }

    std::vector<accessors::Bytes> packets;
};

}  // namespace

void definitions(std::string_view input) {
    test::PluginFolder folder;
    folder.write("targets/LAB/cmd_tlm/lab.txt", take_until(input, "\n---\n"));
    const ByteView content = take_until(input, "\n---\n");
    folder.write("plugin.txt", input.empty() ? "TARGET LAB LAB" : input);
    targets::Plugin plugin;
    try {
        plugin = folder.load();
        gateway::read_link_configs(plugin);
    } catch (const targets::ConfigError&) {
        return;
    }
    exercise_all(*plugin.catalog, content);
}

void operations(std::string_view input) {
    test::PluginFolder folder;
    folder.write("operations.txt", take_until(input, "\n---\n"));
    folder.write("targets/LAB/cmd_tlm/lab.txt", take_until(input, "\n---\n"));
    gateway::PusReport::read(input, 9 + input.size() % 16);
    targets::Plugin plugin;
    try {
        plugin = folder.load();
    } catch (const targets::ConfigError&) {
        return;
    }
    const targets::Target& target = *plugin.catalog->find("LAB");
    targets::PacketBytes bytes;
    bytes.assign(input);
    for (const targets::Packet& command : target.commands) {
        for (const targets::CommandCheck& check : command.verifiers) {
            const targets::Condition& condition = *check.condition;
            std::vector<targets::Reading> readings = condition.first_readings(command, input, {});
            for (std::size_t index = 0; index < readings.size(); ++index) {
                const targets::Operand& operand = condition.operands[index];
                for (const targets::ItemName& source : operand.sources) {
                    const targets::Packet& packet = *target.telemetry.find(source.packet);
                    operand.update(readings[index], read_item(packet, targets::PacketReader(packet, bytes), source.item,
                                                              operand.is_raw));
                }
            }
            condition.holds(readings);
            require(!condition.describe(readings).empty());
        }
    }
}

void xtce(std::string_view input) {
    static std::string_view file;  // A TextReader cannot capture.
    file = take_until(input, "\n---\n");
    const ByteView content = take_until(input, "\n---\n");
    std::vector<targets::Target> loaded{{.name = "LAB"}};
    try {
        targets::Warnings warnings;
        const auto read = [](const std::filesystem::path& /*path*/) { return targets::normalise_text(file, {}); };
        // The length of the file chooses the dialect, so that each is tried.
        const auto dialect = static_cast<targets::XtceDialect>(file.size() % (1 + targets::named_dialects.size()));
        read_xtce_files({.files = {{"lab.xtce"}}, .dialect = dialect, .read = read}, loaded.front(), warnings);
        complete_targets(loaded, warnings);
    } catch (const targets::ConfigError&) {
        return;
    }
    const targets::Catalog catalog(std::move(loaded));
    exercise_all(catalog, content);
    try {
        const targets::CommandText text(input);
        const targets::Packet& command = find_command(catalog, text.target_name(), text.command_name());
        if (is_small(command)) {
            require(accessors::is_utf8(decoded(command, build_command(catalog, text.to_request(command)).bytes)));
        }
    } catch (const targets::CommandError&) {
        return;
    }
}

void json_path(std::string_view input) {
    try {
        const accessors::JsonPath path(take_until(input, "\n"));
        accessors::JsonDocument document;
        document.parse(input);
        accessors::Value found;
        document.read(path, found);
        accessors::Value root = document.root();
        path.write(root, 7);
        require(document.parse(to_json(root)) || !document.problem().starts_with("it is malformed"));
    } catch (const accessors::ValueError&) {
        return;
    }
}

void command_text(std::string_view input) {
    static const targets::Plugin plugin = test::load_lab(R"(COMMAND LAB BIN BIG_ENDIAN
        APPEND_ID_PARAMETER OP 8 UINT 0 255 1
        APPEND_PARAMETER MODE 5 INT MIN MAX 0
          STATE 01 0
          STATE FIRE -3 HAZARDOUS
        APPEND_PARAMETER BITS 3 UINT nil nil 0
          OVERFLOW SATURATE
        APPEND_PARAMETER REAL 32 FLOAT nil nil 0
          POLY_WRITE_CONVERSION 1 2 3
        APPEND_ARRAY_PARAMETER LIST 16 STRING 32
        APPEND_PARAMETER DATA 0 BLOCK ""
          OBFUSCATE
      COMMAND LAB DOC BIG_ENDIAN
        ACCESSOR JsonAccessor
        APPEND_PARAMETER ANY 0 ANY 1
          KEY $.a[1].b
        APPEND_ARRAY_PARAMETER LIST 8 UINT 0
        APPEND_PARAMETER ON 0 BOOL FALSE)");
    try {
        const targets::CommandText text(input);
        const targets::Packet& command = find_command(*plugin.catalog, text.target_name(), text.command_name());
        const targets::CommandRequest request = text.to_request(command);
        require(describe_request(command, request).find('\n') == std::string::npos);
        obfuscated(command, build_command(*plugin.catalog, request).bytes);
    } catch (const targets::CommandError&) {
        return;
    }
}

void protocols(std::string_view input) {
    const std::vector<std::string> words = accessors::split_words(take_until(input, "\n"));
    try {
        // The rest take each read for a packet.
        const std::string name = words.empty() ? "" : accessors::class_key(words.front());
        const bool frames = !name.starts_with("CRC") && !name.starts_with("CMD") && !name.starts_with("CCSDS") &&
                            !name.starts_with("CFS") && !name.starts_with("BURST");
        std::array<Collector, 2> results;
        for (const bool by_byte : {false, true}) {
            protocols::ProtocolStack stack;
            stack.add(protocols::make_protocol(words));
            const std::size_t step = by_byte ? 1 : input.size();
            for (std::size_t start = 0;
                 start < input.size() && stack.read(input.substr(start, step), results[by_byte ? 1 : 0]);) {
                start += step;
            }
            if (by_byte) {
                require(results[0].packets == results[1].packets || !frames);
                accessors::Bytes packet(input);
                stack.write(packet);
            }
        }
    } catch (const protocols::ProtocolError&) {
        return;
    }
}

void documents(std::string_view input) {
    const accessors::CborDocument whole = accessors::parse_cbor(input);
    if (whole.is_exact) {
        require(accessors::parse_cbor(to_cbor(whole.root)).problem.empty());
    }
    // Reading CBOR in place must give what reading it whole does.
    accessors::CborView view(input);
    require(view.problem() == whole.problem);
    for (const char* text : {"$", "$.a", "$[1]", "$.b[0]", "$['1']"}) {
        const accessors::JsonPath path(text);
        accessors::Value value;
        require(view.read_within(path, value, accessors::max_held_values));
        require(to_json(value) == to_json(path.find(whole.root)));
        accessors::Array elements;
        view.for_each_element(
            path,
            [&elements](accessors::Value& element) {
                elements.push_back(element);
                return true;
            },
            accessors::max_held_values);
        require(accessors::to_json(elements) == accessors::to_json(value.elements()));
    }
    const std::string path(take_until(input, "\n"));
    const accessors::TextTemplate pattern(path);
    if (const auto values = pattern.match(input)) {
        require(input.find(pattern.fill(*values)) != input.npos);
    }
    try {
        const accessors::XPath compiled(path.starts_with('/') ? path : "//*");
        for (const auto syntax : {accessors::MarkupDocument::Syntax::html, accessors::MarkupDocument::Syntax::xml}) {
            accessors::MarkupDocument document(input, syntax);
            document.read(compiled);
            document.write(compiled, "<&>");
            document.bytes();
        }
    } catch (const accessors::ValueError&) {
        return;
    }
}

/// As a GENERIC conversion and as a class's file, in both languages.
void code(std::string_view input) {
    struct EveryItemIsThree : targets::ItemSource {
        accessors::Value read(const targets::ItemInput& /*input*/) const override { return 3; }
    };
    const std::array<std::string, 1> arguments{"2"};
    for (const auto language : {targets::script::Language::ruby, targets::script::Language::python}) {
        for (const bool is_class : {false, true}) {
            try {
                const targets::script::Source source{.text = input, .language = language};
                const auto formula =
                    is_class ? targets::script::Formula(source, "Scale", arguments) : targets::script::Formula(source);
                require(accessors::is_utf8(to_json(formula.evaluate(7, EveryItemIsThree()))));
            } catch (const targets::script::ScriptError& error) {
                require(error.line >= 0);
            }
        }
    }
}

void journal(std::string_view input) {
    std::string intact = gateway::segment_header();
    for (const auto kind : {gateway::RecordKind::checkpoint, gateway::RecordKind::request,
                            gateway::RecordKind::settings, gateway::RecordKind::packet}) {
        gateway::append_record(intact, {.kind = kind, .bytes = input}, {2, intact.size()});
    }
    test::PluginFolder folder;
    folder.write(gateway::segment_path("", 1), input).write(gateway::segment_path("", 2), intact);
    gateway::DefinitionVersions versions(folder.path());
    gateway::Log log;
    try {
        std::size_t records = 0;
        for (const auto& [id, size] : {std::pair(1, input.size()), std::pair(2, intact.size())}) {
            gateway::SegmentReader(folder.path(), id)
                .for_each(
                    size, [&records](const gateway::Entry&) { ++records; }, [](gateway::Position, std::uint64_t) {});
        }
        const gateway::Checkpoint checkpoint = recover_folder(folder.path(), versions, log).state.checkpoint("boot");
        require(records >= 4 && accessors::parse_json(checkpoint.facts));
        gateway::Settings::from_json(checkpoint.settings);
        targets::catalog_from_json(accessors::parse_json(input).value_or(accessors::Value()));
    } catch (const std::runtime_error&) {
        return;
    }
}

void archive(std::string_view input) {
    gateway::ArchiveName::parse(input);
    try {
        gateway::Block block(std::string(input.substr(input.empty() ? 0 : 1)),
                             {.records = input.empty() ? 0U : accessors::byte_at(input, 0)}, 1);
        for (std::size_t row = 0; row < block.size(); ++row) {
            require(block.entry(row).record.bytes.size() >= block.width());
        }
    } catch (const gateway::MalformedBlock&) {  // NOLINT(bugprone-empty-catch): that is the right answer.
    }

    std::vector<gateway::Entry> entries;
    for (std::size_t start = 0; start < input.size() && entries.size() < gateway::most_block_records; start += 5) {
        entries.push_back({{1, start}, {.bytes = input.substr(start, 3 + accessors::byte_at(input, start) % 4)}});
    }
    if (!entries.empty()) {
        gateway::Block block(encode_block(entries, true), {.records = static_cast<std::uint32_t>(entries.size())}, 1);
        for (std::size_t row = 0; row < block.size(); ++row) {
            require(block.entry(row).record.bytes == entries[row].record.bytes);
        }
    }

    test::PluginFolder folder;
    const std::array paths{folder.write("file", input).path() / "file"};
    try {
        gateway::ArchiveReader(paths, 1, [](const gateway::Loss&) {}).find(0);
    } catch (const std::runtime_error&) {
        return;
    }
}

}  // namespace groundgate::fuzz
