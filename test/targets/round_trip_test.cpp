#include <random>

#include <gmock/gmock.h>

#include "accessors/json_writer.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/packets/packet_decoder.hpp"
#include "targets/stored/definition_json.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::targets {
namespace {

/// A random command, and a value for each of its parameters.
class Layout {
public:
    explicit Layout(unsigned seed) : random_(seed) {
        const bool is_document = seed % 4 == 0;
        text =
            "COMMAND LAB PART LITTLE_ENDIAN\nVIRTUAL\nAPPEND_PARAMETER X 32 INT MIN MAX 0\nCOMMAND LAB C BIG_ENDIAN\n";
        text += !is_document ? "" : seed % 8 == 0 ? "ACCESSOR CborAccessor\n" : "ACCESSOR JsonAccessor\n";
        for (std::uint64_t count = 1 + pick(10); count > 0; --count) {
            add(fmt::format("P{}", count), pick(is_document ? 5 : 9));
        }
    }

    std::string text;
    Object values;

private:
    std::uint64_t pick(std::uint64_t choices) { return random_() % choices; }
    std::string_view order() { return pick(2) == 0 ? "\"\" BIG_ENDIAN" : "\"\" LITTLE_ENDIAN"; }

    Integer integer(bool is_signed, std::uint64_t bits) {
        const auto range =
            integer_range(is_signed ? DataType::signed_int : DataType::unsigned_int, static_cast<std::int64_t>(bits));
        return pick(4) == 0   ? range.lowest
               : pick(3) == 0 ? range.highest
                              : range.lowest + random_() % (range.highest - range.lowest + 1);
    }

    Array integers(std::uint64_t count, std::uint64_t bits) {
        Array elements;
        while (elements.size() < count) {
            elements.emplace_back(integer(true, bits));
        }
        return elements;
    }

    void add_integer(const std::string& name, std::uint64_t bits, std::string_view ending) {
        const bool is_signed = bits > 1 && pick(2) == 0;
        text += fmt::format("APPEND_PARAMETER {} {} {} MIN MAX 0 {}\n", name, bits, is_signed ? "INT" : "UINT", ending);
        values.push_back({name, integer(is_signed, bits)});
    }

    void add(const std::string& name, std::uint64_t kind) {
        const std::uint64_t bits = 8 << pick(4);
        const std::uint64_t count = pick(6);
        if (kind == 0) {
            add_integer(name, bits, order());
        } else if (kind == 1) {
            const std::uint64_t first = 1 + pick(63);
            add_integer(name, first, "");
            add_integer(name + "B", 64 - first, "");
        } else if (kind == 2) {
            text += fmt::format("APPEND_PARAMETER {} {} FLOAT MIN MAX 0 {}\n", name, 32 << pick(2), order());
            values.push_back({name, static_cast<double>(integer(true, 20)) / 64});
        } else if (kind == 3) {
            text += fmt::format("APPEND_PARAMETER {} 48 STRING \"\"\n", name);
            values.push_back({name, std::string(count, 'a')});
        } else if (kind == 4) {
            text += fmt::format("APPEND_ARRAY_PARAMETER {} {} INT {} {}\n", name, bits, bits * (count + 1), order());
            values.push_back({name, integers(count + 1, bits)});
        } else if (kind == 5) {
            text += fmt::format(
                "APPEND_PARAMETER {0}N 16 UINT MIN MAX 0\nAPPEND_PARAMETER {0} 0 BLOCK \"abc\"\nVARIABLE_BIT_SIZE {0}N "
                "8 -8\n",
                name);
            values.push_back({name, Blob{Bytes(count, static_cast<char>(pick(256)))}});
        } else if (kind == 6) {
            text += fmt::format(
                "APPEND_PARAMETER {0}N 8 UINT MIN MAX 0\nAPPEND_ARRAY_PARAMETER {0} {1} INT 0 {2}\nVARIABLE_BIT_SIZE "
                "{0}N {1}\n",
                name, bits, order());
            values.push_back({name, integers(count, bits)});
        } else if (kind == 7) {
            text += fmt::format(
                "APPEND_PARAMETER {0}N 2 UINT 0 3 0\nAPPEND_PARAMETER {0} 0 INT MIN MAX -9000\nVARIABLE_BIT_SIZE "
                "{0}N\n",
                name);
            values.push_back({name, integer(true, bits - 2)});
        } else {
            text += fmt::format("APPEND_STRUCTURE {} DEFINED CMD LAB PART\n", name);
            values.push_back({name + ".X", integer(true, 32)});
        }
    }

    std::mt19937_64 random_;
};

TEST(RandomLayouts, DecodeUndoesEncodeAlsoByTheStoredDefinition) {
    for (unsigned seed = 0; seed < 400; ++seed) {
        Layout layout(seed);
        SCOPED_TRACE(layout.text);
        std::ranges::shuffle(layout.values, std::mt19937(seed));
        const Plugin plugin = test::load_lab(layout.text);
        const Packet& command = *plugin.catalog->find("LAB")->commands.find("C");
        const Packet stored = definition_from_json(definition_to_json(command), PacketKind::command);
        const Bytes content = build_command(command, {.parameters = layout.values}).bytes;
        ASSERT_EQ(build_command(stored, {.parameters = layout.values}).bytes, content);
        PacketBytes bytes;
        bytes.assign(content);
        ASSERT_TRUE(ExpectedSize(stored).allows(bytes));
        for (const auto& [name, given] : layout.values) {
            Value read;
            PacketReader(stored, bytes).read_raw(*stored.find(name), read);
            ASSERT_EQ(to_json(read), to_json(given)) << name;
        }
    }
}

}  // namespace
}  // namespace groundgate::targets
