
#include <gmock/gmock.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "targets/language/plugin_loader.hpp"
#include "targets/stored/definition_json.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::targets {
namespace {

using test::error_of;
using test::load_lab;
using test::PluginFolder;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

std::string error_in(std::string_view items) {
    return error_of([&] { load_lab("TELEMETRY LAB P BIG_ENDIAN\n" + std::string(items)); });
}

const Packet& packet_p(const Plugin& plugin) {
    return *plugin.catalog->find("LAB")->telemetry.find("P");
}

TEST(Definitions, ErrorsGiveThePlaceAndTheNearestWord) {
    EXPECT_THAT(error_in("\nAPEND_ITEM A 8 UINT"),
                EndsWith("lab.txt:3: unknown keyword 'APEND_ITEM'; did you mean APPEND_ITEM?"));
    EXPECT_THAT(error_in("APPEND_ITEM A 8 UNIT"), AllOf(HasSubstr("lab.txt:2: "), EndsWith("did you mean UINT?")));
    EXPECT_THAT(error_in("APPEND_ITEM TEMP 8 UINT\nSELECT_ITEM TMEP"), EndsWith("did you mean TEMP?"));
    EXPECT_THAT(error_in("APPEND_ID_ITEM A 8 UINT"), HasSubstr("write APPEND_ID_ITEM <name> <bits> <type> <ID value>"));
    EXPECT_THAT(error_in("ACCESSOR JsonAccessor\nAPPEND_ITEM A 8 UINT\nKEY $.a[*"), HasSubstr("lab.txt:4: JSONPath"));
    EXPECT_THAT(error_in("APPEND_ITEM A 8 UINT “Pasted”"), HasSubstr("lab.txt:2: “ is a typographic quote"));
}

TEST(Definitions, RefuseWhatWouldPutItemsInTheWrongPlace) {
    EXPECT_THAT(error_in("APPEND_ITEM N 8 UINT\nAPPEND_ITEM A 0 BLOCK\nVARIABLE_BIT_SIZE M\nAPPEND_ITEM M 8 UINT"),
                EndsWith("one number that precedes it"));
    EXPECT_THAT(error_in("APPEND_ITEM A 8 UINT\nAPPEND_ITEM B 24 UINT '' LITTLE_ENDIAN"),
                HasSubstr("cannot be appended"));
    EXPECT_THAT(error_in("ITEM A 2000000000 8 UINT"), HasSubstr("at most 16777216 bytes"));
}

TEST(Definitions, RefuseATimeThatDependsOnItselfOrOnNothing) {
    EXPECT_THAT(error_in("ITEM T 0 0 DERIVED\nREAD_CONVERSION unix_time_conversion.rb T"),
                HasSubstr("depends on itself"));
    EXPECT_THAT(error_in("ITEM T 0 0 DERIVED\nREAD_CONVERSION unix_time_conversion.rb S"), HasSubstr("reads 'S'"));
}

TEST(Definitions, WarnOfWhatLoadsButMayNotBeMeant) {
    const Plugin plugin = load_lab(R"(TELEMETRY LAB P BIG_ENDIAN
        APPEND_ITEM A 16 UINT LITTLE_ENDIAN
          GENERIC_READ_CONVERSION_START
            value * "2
          GENERIC_READ_CONVERSION_END
        ITEM B 8 8 UINT)");
    EXPECT_THAT(plugin.warnings.messages, ElementsAre(HasSubstr("lab.txt:2: LITTLE_ENDIAN is read as the description"),
                                                      HasSubstr("lab.txt:4: groundgate cannot run GenericConversion"),
                                                      HasSubstr("lab.txt:6: B overlaps A")));
}

TEST(Definitions, CommentsDoNotContinue) {
    const Plugin plugin =
        load_lab("TELEMETRY LAB P BIG_ENDIAN # this &\nAPPEND_ITEM A 8 UINT\n# that &\nAPPEND_ITEM B 8 UINT");
    EXPECT_EQ(packet_p(plugin).items.size(), 2U);
}

TEST(Definitions, ReadTheSameHoweverAnEditorSavedThem) {
    const std::string latin1 =
        "TELEMETRY LAB P BIG_ENDIAN\r\nAPPEND_ITEM A 8 UINT\r\nUNITS Celsius \xB0"
        "C\r\n";
    std::string utf16 = "\xFF\xFE";
    for (const char byte : latin1) {
        utf16 += {byte, '\0'};
    }
    for (const std::string& saved :
         {latin1, utf16, utf16.substr(2),
          std::string("\xEF\xBB\xBFtelemetry LAB P big_endian\rAPPEND_ITEM\u00A0a 8 uint\r\tunits Celsius °C")}) {
        EXPECT_EQ(packet_p(load_lab(saved)).find("A")->units->symbol, "°C");
    }
}

TEST(Definitions, DoNotReadATemplateFromOutsideThePlugin) {
    EXPECT_THAT(error_of([] { load_lab("COMMAND LAB C BIG_ENDIAN\nTEMPLATE_FILE ../../../../elsewhere"); }),
                HasSubstr("outside the plugin"));
}

// In quadratic time, this would take minutes.
TEST(Definitions, WithManyStatesAndLimitsSetsComeBackFromJson) {
    constexpr std::size_t count = 60'000;
    std::string states = "APPEND_ITEM A 32 UINT\n";
    std::string limits = "APPEND_ITEM B 32 UINT\nLIMITS DEFAULT 1 ENABLED -2 -1 1 2\n";
    for (std::size_t number = 1; number <= count; ++number) {
        states += fmt::format("STATE S{0} {0}\n", number);
        limits += fmt::format("LIMITS S{0} 1 ENABLED -2 -1 1 {0}\n", number);
    }
    const Plugin plugin = load_lab("TELEMETRY LAB P BIG_ENDIAN\n" + states + limits);

    const std::string json = accessors::to_json(definition_to_json(packet_p(plugin)));
    const Packet stored = definition_from_json(accessors::parse_json(json).value(), PacketKind::telemetry);

    EXPECT_EQ(stored.find("A")->state_of(count)->name, "S60000");
    EXPECT_EQ(stored.find("B")->limits.bands("S60000")->red_high, 60'000);
    EXPECT_EQ(stored.find("B")->limits.sets.size(), count + 1);
}

TEST(PluginFile, SubstitutesVariablesAndLoadsOneFolderUnderTwoNames) {
    PluginFolder folder;
    folder.write("plugin.txt", R"(TARGET LAB <%= first %>
          LOG_RETAIN_TIME 60
        TARGET LAB SPARE
        INTERFACE <%= first %>_INT tcpip_client_interface.rb <%= host %> 1 1 nil nil
          MAP_TLM_TARGET spare
        # <%= not run %>
        VARIABLE first MAIN
        VARIABLE host localhost)");
    folder.write("targets/LAB/cmd_tlm/a.txt", "TELEMETRY X P BIG_ENDIAN 'Of <%= target_name %>'");
    const Plugin plugin = folder.load({{"host", "127.0.0.1"}});
    EXPECT_EQ(plugin.catalog->find("MAIN")->telemetry.find("P")->description, "Of MAIN");
    EXPECT_EQ(plugin.catalog->find("SPARE")->telemetry.find("P")->target_name, "SPARE");
    EXPECT_EQ(plugin.interfaces.at(0).name, "MAIN_INT");
    EXPECT_EQ(plugin.interfaces.at(0).words.at(1), "127.0.0.1");
    EXPECT_THAT(plugin.interfaces.at(0).command_targets, IsEmpty());
    EXPECT_THAT(error_of([&] { folder.load({{"hots", "x"}}); }), EndsWith("did you mean host?"));
}

TEST(PluginFile, RefusesMistakesWithTheirLine) {
    const auto error_for = [](std::string_view text) {
        return error_of([&] { PluginFolder().write("plugin.txt", text).write("targets/LAB/target.txt", "").load(); });
    };
    EXPECT_THAT(error_for("TARGET LABB X"),
                EndsWith("plugin.txt:1: there is no folder targets/LABB; did you mean LAB?"));
    EXPECT_THAT(error_for("TARGET LAB LAB\nMAP_TARGET LAB"),
                EndsWith("plugin.txt:2: MAP_TARGET must follow an INTERFACE or ROUTER line"));
    EXPECT_THAT(error_for("INTERFACE I x.rb\nMAP_TARGET NONE"), EndsWith("plugin.txt:2: there is no TARGET NONE"));
    EXPECT_THAT(error_for("\n<% if true %>"), HasSubstr("plugin.txt:2: in ERB: this 'if' has no 'end'"));
}

}  // namespace
}  // namespace groundgate::targets
