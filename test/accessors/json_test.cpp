
#include <gmock/gmock.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::accessors {
namespace {

using test::error_of;
using testing::HasSubstr;

Value read(std::string_view json, std::string_view path) {
    JsonDocument document;
    document.parse(json);
    Value value = "left over";
    document.read(JsonPath(path), value);
    return value;
}

TEST(JsonPath, FollowsNamesIndexesAndQuotedNames) {
    constexpr std::string_view json = R"({"a": {"b.c": [5, {"it's": 6}]}, "plain": 7})";
    EXPECT_EQ(read(json, "$.a['b.c'][0]"), 5);
    EXPECT_EQ(read(json, R"($["a"]['b.c'][1]['it\'s'])"), 6);
    EXPECT_EQ(read(json, "plain"), 7);
    EXPECT_TRUE(read(json, "$.a['b.c'][2]").is_null());
    EXPECT_TRUE(read(json, "$.plain.deeper").is_null());
}

TEST(JsonPath, TakesTheFirstMatchOfAnyQuery) {
    constexpr std::string_view json = R"({"log": [3, 4, 5, 6], "limit": 10, "none": [],
        "rails": [{"id": "a", "v": 5, "tags": ["x"]}, {"id": "b", "v": 12.0, "on": null, "tags": ["x", "y"]}],
        "deep": {"er": {"temp": 21}}})";
    const std::vector<std::pair<std::string_view, Value>> cases{
        {"$.log[-1]", 6},
        {"$.log[-5]", {}},
        {"$.log[*]", 3},
        {"$.none[*]", {}},
        {"$.deep.*.temp", 21},
        {"$.log[1:3]", 4},
        {"$.log[::-1]", 6},
        {"$.log[-2:]", 5},
        {"$.log[::0]", {}},
        {"$.log[9, 2, 0]", 5},
        {"$['absent', 'limit']", 10},
        {"$..temp", 21},
        {"$..tags[1]", "y"},
        {"$.rails[?@.id == 'b'].v", 12.0},
        {"$.rails[?(@.v > $.limit)].id", "b"},
        {"$.rails[?@.v == 12].id", "b"},
        {"$.rails[?@.on].id", "b"},
        {"$.rails[?!@.on].id", "a"},
        {"$.rails[?@.on == null].id", "b"},
        {"$.rails[?@.v < 1 || @.id > 'a' && @.v >= 12].id", "b"},
        {"$.rails[?@.v < 'x'].id", {}},
        {"$.rails[?length(@.tags) == 2].id", "b"},
        {"$.rails[?count(@.*) == 3].id", "a"},
        {"$.rails[?value(@..v) == 5].id", "a"},
        {"$.rails[?@.tags[?@ == 'y']].id", "b"},
    };
    for (const auto& [path, expected] : cases) {
        EXPECT_EQ(read(json, path), expected) << path;
    }
}

TEST(JsonPath, RefusesWhatTheStandardDoes) {
    for (const char* path : {"$['a", "$..", "$.a[1:2:3:4]", "$.a[?]", "$.a[?@.* == 1]", "$.a[?length(@)]", "$.a[?1]",
                             "$.a[0,]", "$.a[?@ == 01]", "$.a[-9007199254740992]"}) {
        EXPECT_THAT(error_of([&] { return JsonPath(path); }), HasSubstr("at character")) << path;
    }
    EXPECT_THROW(JsonPath("$[?match(@.a, 'x')]"), UnsupportedPath);
}

TEST(JsonPath, GivesUpOnAQueryThatWouldTakeForEver) {
    const std::string json = std::string(60, '[') + "1" + std::string(60, ']');
    EXPECT_TRUE(read(json, "$..*..*..*..*..*..*..*..*..*..*.absent").is_null());
}

TEST(JsonPath, IsCompiledOnce) {
    JsonPathCache cache;
    EXPECT_EQ(cache.compile("$.a.b"), cache.compile("$.a.b"));
    EXPECT_NE(cache.compile("$.a.b"), cache.compile("$.a.c"));
}

TEST(JsonPath, WritingCreatesWhatIsMissingButReplacesNoOtherKind) {
    Value document = *parse_json(R"({"n": 1})");
    JsonPath("$.a.list[1]").write(document, 2);
    EXPECT_EQ(to_json(document), R"({"n":1,"a":{"list":[null,2]}})");
    EXPECT_THAT(error_of([&] { JsonPath("$.n.x").write(document, 3); }), HasSubstr("not an object"));
}

TEST(JsonDocument, KeepsTheLastDigitOf64BitIntegers) {
    constexpr std::string_view json =
        "[9007199254740993,18446744073709551615,-9223372036854775809,100000000000000000000,1.5]";
    EXPECT_EQ(to_json(*parse_json(json)), json);
}

TEST(JsonDocument, ReadsBothSpellingsOfNonFiniteFloats) {
    const auto value = parse_json(R"([NaN, -Infinity, {"json_class":"Float","raw":"Infinity"}, "a \" NaN"])");
    EXPECT_EQ(to_json(value.value()), R"([{"json_class":"Float","raw":"NaN"},{"json_class":"Float","raw":"-Infinity"},)"
                                      R"({"json_class":"Float","raw":"Infinity"},"a \" NaN"])");
}

TEST(JsonDocument, IgnoresNulFill) {
    EXPECT_EQ(read(std::string("{\"a\":1}\0\0\0", 10), "$.a"), 1);
}

TEST(JsonDocument, BoundsItsDepthWhateverItParsedBefore) {
    const auto nested = [](std::size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); };
    JsonDocument document;
    EXPECT_TRUE(document.parse(nested(max_json_depth) + std::string(100'000, ' ')));
    EXPECT_FALSE(document.parse(nested(max_json_depth + 1)));
    EXPECT_EQ(document.problem(), "it nests too deeply");
}

TEST(JsonWriter, WritesOnlyUtf8AsText) {
    EXPECT_EQ(to_json("°\n\""), R"("°\n\"")");
    EXPECT_EQ(to_json("A\xC3"), R"({"json_class":"String","raw":[65,195]})");
    EXPECT_EQ(to_json("\xED\xA0\x80"), R"({"json_class":"String","raw":[237,160,128]})");
    EXPECT_EQ(to_json(Blob{"A"}), R"({"json_class":"String","raw":[65]})");
}

}  // namespace
}  // namespace groundgate::accessors
