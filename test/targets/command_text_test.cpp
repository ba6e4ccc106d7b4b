
#include "targets/commands/command_text.hpp"

#include <gmock/gmock.h>

#include "accessors/json_writer.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::targets {
namespace {

using test::load_lab;

constexpr std::string_view definition = R"(COMMAND LAB C BIG_ENDIAN
    APPEND_PARAMETER N 64 UINT MIN MAX 0
    APPEND_PARAMETER TEXT 64 STRING ""
    APPEND_ARRAY_PARAMETER LIST 8 UINT 16
    APPEND_PARAMETER KEY 16 BLOCK ""
      OBFUSCATE)";

std::string parameters_of(std::string_view text) {
    const Plugin plugin = load_lab(definition);
    return accessors::to_json(CommandText(text).to_request(find_command(*plugin.catalog, "LAB", "C")).parameters);
}

TEST(CommandText, ReadsABareWordByItsParametersType) {
    EXPECT_EQ(parameters_of("lab c WITH n 007,text 007"), R"({"N":7,"TEXT":"007"})");
    EXPECT_EQ(parameters_of("LAB C with N 0xFFFFFFFFFFFFFFFF, KEY 0x00ff"),
              R"({"N":18446744073709551615,"KEY":{"json_class":"String","raw":[0,255]}})");
    EXPECT_EQ(parameters_of("LAB C with N '5', KEY '0x00'"), R"({"N":"5","KEY":"0x00"})");
}

TEST(CommandText, DoesNotRespellAStatesNameAsANumber) {
    const Plugin plugin =
        load_lab("COMMAND LAB C BIG_ENDIAN\nAPPEND_PARAMETER CH 8 UINT 0 1 0\nSTATE 01 0\nSTATE 02 1");
    const Packet& command = find_command(*plugin.catalog, "LAB", "C");
    EXPECT_THROW(CommandText("LAB C with CH 01").to_request(command), CommandError);
    EXPECT_EQ(CommandText("LAB C with CH 02").to_request(command).parameters.at(0).value, "02");
}

TEST(CommandText, KeepsCommasInsideQuotesAndBrackets) {
    EXPECT_EQ(parameters_of(R"(LAB C with TEXT 'a, it\'s with', LIST [0x10, ON], N 1)"),
              R"({"TEXT":"a, it's with","LIST":[16,"ON"],"N":1})");
}

TEST(CommandText, RefusesWhatCouldBeMisread) {
    for (const char* text :
         {"LAB", "LAB C N 1", "LAB C with", "LAB C with N", "LAB C with N 1 TEXT a", "LAB C with N 1,5",
          "LAB C with N 1,,", "LAB C with TEXT “a”", "LAB C with TEXT 'a", "LAB C with TEXT 'a' 'b'",
          "LAB C with LIST [1, 2", "LAB C with LIST [1,,2]", "LAB C with LIST [1][2]", "LAB C with KEY 0xZZ"}) {
        EXPECT_THROW(parameters_of(text), CommandError) << text;
    }
}

TEST(CommandText, DescribesARequestOnOneLineWithoutItsSecrets) {
    const Plugin plugin = load_lab(definition);
    EXPECT_EQ(
        describe_request(find_command(*plugin.catalog, "LAB", "C"), {"LAB", "C", {{"text", "a\nb"}, {"KEY", "pw"}}}),
        R"(LAB C with TEXT 'a\x0ab', KEY *****)");
}

}  // namespace
}  // namespace groundgate::targets
