#include "accessors/binary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include <gmock/gmock.h>

#include "accessors/bits.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/number_reader.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::accessors {
namespace {

using test::error_of;
using test::hex;

Value read(const Field& field, ByteView packet) {
    Value value;
    read_binary(field, packet, value);
    return value;
}

TEST(Binary, LittleEndianBitFieldContinuesIntoLowerAddresses) {
    EXPECT_EQ(read({12, 12, DataType::unsigned_int, ByteOrder::little_endian}, hex("34 12")), 0x234);
}

TEST(Binary, UnalignedFieldOf64BitsSpansNineBytes) {
    const Field field{4, 64, DataType::signed_int};
    EXPECT_EQ(read(field, hex("08 00 00 00 00 00 00 00 1F")), -9223372036854775807LL);
    EXPECT_TRUE(read(field, hex("08 00 00 00 00 00 00 00")).is_null());
}

TEST(Binary, RaggedOpenArrayIsNull) {
    const Field field{.bit_size = 16, .array_bits = 0};
    EXPECT_EQ(read(field, hex("0001 0002")), Value(Array{1, 2}));
    EXPECT_TRUE(read(field, hex("0001 00")).is_null());
}

TEST(Binary, RefusesWhatItWouldHaveToGuess) {
    Bytes packet(8, '\0');
    const auto writing = [&](const Field& field, const Value& value) {
        return error_of([&] { write_binary(field, value, packet); });
    };
    EXPECT_EQ(writing({0, 8}, true), "true cannot be written as UINT");
    EXPECT_EQ(writing({0, 8}, std::nan("")), "nan cannot be written as UINT");
    EXPECT_EQ(writing({0, 32, DataType::floating}, 1e39), "1e+39 does not fit in a 32-bit FLOAT");
    EXPECT_EQ(writing({0, 16, DataType::string}, "°C"), "3 bytes do not fit in a STRING of 2 bytes");
    EXPECT_EQ(writing({0, 16, DataType::block}, 7), "7 cannot be written as BLOCK");
    EXPECT_EQ(packet, Bytes(8, '\0'));
}

TEST(Binary, NumberReaderAgreesWithTheGeneralOne) {
    std::mt19937_64 random(7);
    int read = 0;
    for (int trial = 0; trial < 50'000; ++trial) {
        const Field field{
            .bit_offset = static_cast<std::int64_t>(random() % 2 == 0 ? random() % 100 : random() % 12 * 8),
            .bit_size = static_cast<std::int64_t>(random() % 2 == 0 ? 1 + random() % 64 : 8 << random() % 4),
            .type = static_cast<DataType>(random() % 3),
            .order = static_cast<ByteOrder>(random() % 2)};
        Bytes packet(random() % 24, '\0');
        std::ranges::generate(packet, [&random] { return static_cast<char>(random()); });
        Value fast;
        Value general;
        if (!layout_problem(field) && NumberReader(field).read(packet, fast)) {
            // A field that is counted from the end of the packet is always read the general way.
            Field from_end = field;
            from_end.bit_offset -= 8 * std::ssize(packet);
            read_binary(from_end, packet, general);
            ASSERT_EQ(to_json(fast), to_json(general)) << field.bit_offset << " " << field.bit_size;
            ++read;
        }
    }
    EXPECT_GT(read, 5000);
}

TEST(TextBuffer, KeepsPiecesOfEverySize) {
    const std::string_view source = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    TextBuffer buffer;
    std::string expected;
    for (std::size_t size = 0; size <= source.size(); ++size) {
        (buffer += source.substr(0, size)).append_integer(INT64_MIN + static_cast<std::int64_t>(size));
        expected.append(source.substr(0, size)) += std::to_string(INT64_MIN + static_cast<std::int64_t>(size));
    }
    EXPECT_EQ(buffer.view(), expected);
}

TEST(Binary, WritingChangesOnlyItsOwnBitsAndReadsBack) {
    std::mt19937_64 random(1);
    for (int round = 0; round < 5000; ++round) {
        const auto size = static_cast<std::int64_t>(1 + random() % 64);
        const auto offset = static_cast<std::int64_t>(72 + random() % 16);
        const auto order = static_cast<ByteOrder>(random() % 2);
        const std::uint64_t value = random() >> (64 - size);
        Bytes packet(24, '\xFF');
        write_bits(packet, offset, size, order, value);

        int zeros = 0;
        for (const char byte : packet) {
            zeros += 8 - std::popcount(static_cast<std::uint8_t>(byte));
        }
        ASSERT_EQ(read_bits(packet, offset, size, order), value) << offset << " " << size;
        ASSERT_EQ(zeros, size - std::popcount(value)) << offset << " " << size;
    }
}

}  // namespace
}  // namespace groundgate::accessors
