#include "targets/commands/command_builder.hpp"

#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "targets/stored/definition_json.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::targets {
namespace {

using test::error_of;
using test::hex;
using test::load_lab;
using testing::HasSubstr;

/// Builds the command C, both from its definition and from the copy that tools get through Redis.
BuiltCommand build(const std::string& definition, const Object& parameters, bool range_check = true, bool raw = false) {
    const Plugin plugin = load_lab("COMMAND LAB C BIG_ENDIAN\n" + definition);
    const CommandRequest request{"LAB", "C", parameters, range_check, raw};
    BuiltCommand built = build_command(*plugin.catalog, request);
    const Packet stored = definition_from_json(*accessors::parse_json(to_json(definition_to_json(*built.definition))),
                                               PacketKind::command);
    const BuiltCommand from_stored = build_command(stored, request);
    EXPECT_EQ(from_stored.bytes, built.bytes);
    EXPECT_EQ(from_stored.hazard, build_command(*built.definition, request).hazard);
    built.definition = nullptr;
    return built;
}

TEST(Hazards, AreJudgedFromTheBytesHoweverTheyWereAskedFor) {
    const std::string valve = R"(APPEND_ID_PARAMETER OP 8 UINT 5 5 5
        APPEND_PARAMETER POS 8 UINT 0 1 1
          STATE SHUT 0
          STATE VENT 1 HAZARDOUS)";
    for (const bool range_check : {true, false}) {
        for (const Object& parameters : {Object{{"POS", "VENT"}}, Object{{"POS", 1}}, Object{{"pos", 1.0}}, Object{}}) {
            const BuiltCommand built = build(valve, parameters, range_check);
            EXPECT_EQ(built.bytes, hex("05 01"));
            EXPECT_EQ(built.hazard, "POS VENT is hazardous");
        }
        EXPECT_EQ(build(valve, {{"POS", "SHUT"}}, range_check).hazard, std::nullopt);
    }
    EXPECT_TRUE(build(valve, {{"POS", 1.9}}, false).hazard);
    EXPECT_TRUE(build(valve + "\nOVERFLOW TRUNCATE", {{"POS", 257}}, false).hazard);
}

TEST(Hazards, SurviveConversionRoundingOverlapAndArrays) {
    const std::string converted =
        "APPEND_PARAMETER P 8 UINT 0 9 0\nPOLY_WRITE_CONVERSION 1 10\nSTATE OFF 0\nSTATE FIRE 3 HAZARDOUS";
    EXPECT_TRUE(build(converted, {{"P", "FIRE"}}).hazard);
    EXPECT_TRUE(build(converted, {{"P", 31}}, false, true).hazard);
    EXPECT_FALSE(build(converted, {{"P", "OFF"}}).hazard);
    EXPECT_TRUE(build("APPEND_PARAMETER P 32 FLOAT 0 1 0\nSTATE HOT 0.1 HAZARDOUS", {{"P", "HOT"}}).hazard);
    EXPECT_TRUE(
        build("PARAMETER ALL 0 8 UINT 0 255 0\nPARAMETER P 7 1 UINT 0 1 0\nSTATE ON 1 HAZARDOUS", {{"ALL", 3}}).hazard);
    EXPECT_TRUE(
        build("APPEND_ARRAY_PARAMETER P 8 UINT 16\nSTATE OFF 0\nSTATE ON 1 HAZARDOUS", {{"P", Array{"OFF", "ON"}}})
            .hazard);
}

TEST(Hazards, FollowTheIdentityThatTheBytesHave) {
    const std::string commands = R"(APPEND_ID_PARAMETER OP 8 UINT 0 255 1
        COMMAND LAB FIRE BIG_ENDIAN
          HAZARDOUS Burns
          APPEND_ID_PARAMETER OP 8 UINT 2 2 2
        COMMAND LAB BARRED BIG_ENDIAN
          DISABLED
          APPEND_ID_PARAMETER OP 8 UINT 3 3 3)";
    EXPECT_EQ(build(commands, {{"OP", 2}}).hazard, "Its parameters make it the command LAB FIRE: Burns");
    EXPECT_THAT(error_of([&] { build(commands, {{"OP", 3}}); }), HasSubstr("LAB BARRED, which cannot be sent"));
    EXPECT_EQ(build(commands, {{"OP", 4}}).hazard, std::nullopt);
}

TEST(Hazards, OfAMoreSpecificCommandCountToo) {
    const std::string commands = R"(APPEND_ID_PARAMETER OP 8 UINT 8 8 8
        APPEND_PARAMETER SUB 8 UINT 0 255 0
        COMMAND LAB PYRO BIG_ENDIAN
          HAZARDOUS
          APPEND_ID_PARAMETER OP 8 UINT 8 8 8
          APPEND_ID_PARAMETER SUB 8 UINT 9 9 9)";
    EXPECT_TRUE(build(commands, {{"SUB", 9}}).hazard);
    EXPECT_FALSE(build(commands, {{"SUB", 8}}).hazard);
}

TEST(Hazards, AreAssumedWhereAStateCannotBeReadBack) {
    EXPECT_TRUE(build("APPEND_PARAMETER OP 8 UINT 1 1 1\nPARAMETER M 0 0 DERIVED 0 1 0\nSTATE KILL 1 HAZARDOUS",
                      {{"M", "KILL"}})
                    .hazard);
}

TEST(Commands, Keep64BitIntegersAndAllByteValues) {
    EXPECT_EQ(build("APPEND_PARAMETER T 64 UINT MIN MAX 0", {{"T", 9007199254740993}}).bytes, hex("0020000000000001"));
    Bytes every_byte(256, '\0');
    std::iota(every_byte.begin(), every_byte.end(), '\0');
    EXPECT_EQ(build("APPEND_PARAMETER B 0 BLOCK ''", {{"B", Blob{every_byte}}}).bytes, every_byte);
}

TEST(Commands, AreRefusedInCosmossWords) {
    const std::string heat =
        "APPEND_PARAMETER WATTS 8 UINT 0 100 10\nAPPEND_PARAMETER BANK 8 UINT 0 1 0\nSTATE MAIN 0\nSTATE SPARE 1";
    const auto refusal = [&](const Object& parameters) { return error_of([&] { build(heat, parameters); }); };
    EXPECT_EQ(refusal({{"WATTS", 200}}), "Command parameter 'LAB C WATTS' = 200 not in valid range of 0 to 100");
    EXPECT_EQ(refusal({{"BANK", "NOPE"}}), "Command parameter 'LAB C BANK' = NOPE not one of MAIN, SPARE");
    EXPECT_EQ(refusal({{"WATS", 1}}), "Item 'LAB C WATS' does not exist; did you mean WATTS?");
    EXPECT_EQ(refusal({{"WATTS", 1}, {"watts", 2}}), "Command parameter 'LAB C WATTS' is given twice");
    EXPECT_THAT(refusal({{"WATTS", std::nan("")}}), HasSubstr("not in valid range"));
    EXPECT_THAT(refusal({{"WATTS", Value()}}), HasSubstr("is not a number"));
    EXPECT_THAT(refusal({{"WATTS", "abc"}}), HasSubstr("is not a number"));
}

TEST(Commands, DoNotGuessBetweenAStatesNameAndAnothersValue) {
    const std::string channel = "APPEND_PARAMETER CH 8 UINT 0 1 0\nSTATE 1 0\nSTATE 2 1";
    EXPECT_THAT(error_of([&] { build(channel, {{"CH", 1}}); }), HasSubstr("give it as text"));
    EXPECT_EQ(build(channel, {{"CH", "1"}}).bytes, hex("00"));
    EXPECT_EQ(build(channel, {{"CH", 2}}).bytes, hex("01"));
}

TEST(Commands, AreRefusedIfTheyNeedCodeThatCannotRun) {
    EXPECT_THAT(
        error_of([] {
            build(
                "APPEND_PARAMETER P 8 UINT 0 9 0\nGENERIC_WRITE_CONVERSION_START\nbuffer\nGENERIC_WRITE_CONVERSION_END",
                {});
        }),
        HasSubstr("write conversion that groundgate cannot run"));
    EXPECT_THAT(error_of([] { build("VALIDATOR v.rb\nAPPEND_PARAMETER P 8 UINT 0 9 0", {}); }), HasSubstr("VALIDATOR"));
}

TEST(Commands, KeepTheRoomOfADeletedParameter) {
    EXPECT_EQ(build("APPEND_PARAMETER A 8 UINT 0 9 1\nAPPEND_PARAMETER B 8 UINT 0 9 2\nDELETE_PARAMETER B", {}).bytes,
              hex("01 00"));
}

TEST(JsonCommands, HoldOnlyWhatAnInstrumentCanParse) {
    const std::string json =
        "ACCESSOR JsonAccessor\nAPPEND_PARAMETER V 64 FLOAT nil nil 1\nKEY $.v\nAPPEND_PARAMETER ON 0 BOOL FALSE\nKEY "
        "$.on";
    EXPECT_EQ(build(json, {{"ON", "true"}}).bytes, R"({"v":1.0,"on":true})");
    EXPECT_THAT(error_of([&] { build(json, {{"V", HUGE_VAL}}); }), HasSubstr("JSON has no way to write inf"));
    EXPECT_THAT(error_of([&] { build(json, {{"ON", 1}}); }), HasSubstr("cannot be written as BOOL"));
}

}  // namespace
}  // namespace groundgate::targets
