#include "accessors/cbor.hpp"

#include <gmock/gmock.h>

#include "accessors/json_writer.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::accessors {
namespace {

using test::hex;

// The examples are from appendix A of RFC 8949.

TEST(Cbor, ReadsAndWritesTheStandardsExamples) {
    for (const auto& [digits, json] :
         std::vector<std::pair<std::string, std::string>>{{"17", "23"},
                                                          {"1903e8", "1000"},
                                                          {"1bffffffffffffffff", "18446744073709551615"},
                                                          {"3bffffffffffffffff", "-18446744073709551616"},
                                                          {"fb3ff199999999999a", "1.1"},
                                                          {"f6", "null"},
                                                          {"62c3bc", R"("ü")"},
                                                          {"a26161016162820203", R"({"a":1,"b":[2,3]})"}}) {
        const CborDocument document = parse_cbor(hex(digits));
        EXPECT_EQ(to_json(document.root), json);
        EXPECT_EQ(to_hex(to_cbor(document.root)), digits);
    }
}

TEST(Cbor, ReadsTheFormsThatItDoesNotWrite) {
    for (const auto& [digits, json] :
         std::vector<std::pair<std::string, std::string>>{{"f97bff", "65504.0"},
                                                          {"f90001", "5.960464477539063e-08"},
                                                          {"c249010000000000000000", "18446744073709551616"},
                                                          {"c11a514b67b0", "1363896240"},
                                                          {"7f657374726561646d696e67ff", R"("streaming")"},
                                                          {"bf61610161629f0203ffff", R"({"a":1,"b":[2,3]})"},
                                                          {"a201020304", R"({"1":2,"3":4})"}}) {
        EXPECT_EQ(to_json(parse_cbor(hex(digits)).root), json);
    }
}

TEST(Cbor, TrustsNoLengthAndNoDepth) {
    EXPECT_EQ(parse_cbor(hex("9b ffffffffffffffff 00")).problem, "it is cut short");
    EXPECT_EQ(parse_cbor(hex("5a ffffffff")).problem, "it is cut short");
    EXPECT_EQ(parse_cbor(Bytes(1000, '\x81')).problem, "it nests too deeply");
    EXPECT_EQ(parse_cbor('\x9F' + Bytes(max_cbor_values, '\0') + '\xFF').problem, "it has too many values");
}

}  // namespace
}  // namespace groundgate::accessors
