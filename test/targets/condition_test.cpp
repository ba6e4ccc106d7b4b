#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"
#include "targets/operations/condition_parser.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::test {
namespace {

class Conditions : public testing::Test {
protected:
    std::shared_ptr<const targets::Condition> parse(std::string_view text) const {
        return targets::parse_condition(text, {plugin_.catalog->targets(), command(), {}});
    }

    /// The first of several packets is the one from before the command.
    bool holds(std::string_view text, const std::vector<std::string_view>& packets,
               const std::string& parameters = "MODE SAFE") const {
        const auto condition = parse(text);
        const targets::BuiltCommand built =
            targets::build_command(command(), targets::CommandText("LAB SET with " + parameters).to_request(command()));
        std::vector<targets::Reading> readings = condition->first_readings(command(), built.bytes, built.unconverted);
        const targets::Packet& packet = *plugin_.catalog->find("LAB")->telemetry.find("HK");
        for (const std::string_view digits : packets) {
            const accessors::Bytes content = hex(digits);
            targets::PacketBytes bytes;
            bytes.assign(content);
            for (std::size_t index = 0; index < readings.size(); ++index) {
                if (const targets::Operand& operand = condition->operands[index]; !operand.sources.empty()) {
                    operand.update(readings[index], read_item(packet, targets::PacketReader(packet, bytes),
                                                              operand.sources[0].item, operand.is_raw));
                }
            }
        }
        return condition->holds(readings);
    }

private:
    const targets::Packet& command() const { return *plugin_.catalog->find("LAB")->commands.find("SET"); }

    targets::Plugin plugin_ = load_lab(R"(
TELEMETRY LAB HK BIG_ENDIAN
  APPEND_ITEM COUNT 8 UINT
  APPEND_ITEM MODE 8 UINT
    STATE SAFE 0
    STATE RUN 1
  APPEND_ITEM TEMP 8 UINT
    POLY_READ_CONVERSION 0 0.5
  APPEND_ITEM VOLTS 32 FLOAT
  APPEND_ITEM NAME 16 STRING
  APPEND_ITEM WIDE 64 UINT
  APPEND_ARRAY_ITEM CELLS 8 UINT 16
COMMAND LAB SET BIG_ENDIAN
  APPEND_PARAMETER MODE 8 UINT 0 9 5
    STATE SAFE 5
    STATE RUN 6
  APPEND_PARAMETER POWER 8 UINT 0 1 0
    STATE OFF 0
    STATE ON 1
  APPEND_PARAMETER TEMP 8 UINT 0 50 0
    POLY_WRITE_CONVERSION 0 4
)");
};

TEST_F(Conditions, AndBindsTighterThanOr) {
    EXPECT_TRUE(holds("LAB HK COUNT == 1 or LAB HK COUNT == 2 and LAB HK MODE == RUN", {"01 00"}));
    EXPECT_FALSE(holds("(LAB HK COUNT == 1 OR lab hk count==2) and LAB HK MODE == RUN", {"01 00"}));
}

TEST_F(Conditions, StatesAreComparedByNameIfBothSidesShareAnyAndOtherwiseByValue) {
    EXPECT_TRUE(holds("LAB HK MODE == <MODE>", {"00 01"}, "MODE RUN"));
    EXPECT_FALSE(holds("LAB HK MODE == <MODE>", {"00 06"}, "MODE RUN"));
    EXPECT_TRUE(holds("LAB HK MODE == <POWER>", {"00 01"}, "POWER ON"));
    EXPECT_TRUE(holds("LAB HK MODE != SAFE and LAB HK MODE == 7 and LAB HK MODE > RUN", {"00 07"}));
}

TEST_F(Conditions, ValuesAreInEngineeringUnitsUnlessTheyAreRaw) {
    EXPECT_TRUE(
        holds("LAB HK TEMP == <TEMP> and raw(LAB HK TEMP) == 20 and raw(<TEMP>) == 40", {"00 00 14"}, "TEMP 10"));
    EXPECT_TRUE(holds("LAB HK TEMP == <TEMP> within 0.5", {"00 00 15"}, "TEMP 10"));
    EXPECT_FALSE(holds("LAB HK TEMP == <TEMP> within 0.5", {"00 00 16"}, "TEMP 10"));
}

TEST_F(Conditions, NumbersAreComparedAtTheirOwnPrecision) {
    const std::string_view packet = "00 00 00 3dcccccd 4f4b fffffffffffffffe";
    EXPECT_TRUE(holds("LAB HK VOLTS == 0.1 and LAB HK NAME == 'OK'", {packet}));
    EXPECT_FALSE(holds("LAB HK VOLTS > 0.1 or LAB HK WIDE == 18446744073709551615", {packet}));
}

TEST_F(Conditions, NothingHoldsOfAValueThatIsMissingOrNotANumber) {
    for (const std::string_view packet : {"00", "00 00 00 7fc00000"}) {
        EXPECT_FALSE(holds("LAB HK VOLTS != 1 or LAB HK VOLTS < 1 or LAB HK VOLTS >= 1", {packet})) << packet;
    }
}

TEST_F(Conditions, ACounterMayWrapButAResetIsNoStep) {
    EXPECT_TRUE(holds("LAB HK COUNT increases", {"ff", "00"}));
    EXPECT_TRUE(holds("LAB HK COUNT increases", {"fe", "01"}));
    EXPECT_FALSE(holds("LAB HK COUNT increases", {"c8", "00"}));
    EXPECT_TRUE(holds("LAB HK COUNT increases", {"c8", "00", "01"}));
    EXPECT_FALSE(holds("LAB HK COUNT increases", {"05"}));
    EXPECT_FALSE(holds("LAB HK COUNT increases by 2", {"05", "06"}));
    EXPECT_TRUE(holds("LAB HK COUNT decreases by 2", {"05", "04", "03"}));
}

TEST_F(Conditions, AMistakeIsExplained) {
    for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
             {"", "expected TARGET PACKET ITEM, a <PARAMETER> or a value, not the end"},
             {"HK COUNT > 1", "not 'HK COUNT'"},
             {"COUNT > 1", "'COUNT' is no item"},
             {"LAB HK CUONT > 1", "did you mean COUNT?"},
             {"LAB HK COUNT = 1", "expected ==, !=, <, <=, >, >=, increases or decreases, not '='"},
             {"LAB HK COUNT > 1 && LAB HK COUNT < 3", "expected 'and' or 'or', not '&&'"},
             {"(LAB HK COUNT > 1", "expected ')'"},
             {"LAB HK MODE == SAEF", "did you mean SAFE?"},
             {"LAB HK COUNT == HIGH", "text is no number"},
             {"LAB HK NAME > 1", "text is no number"},
             {"LAB HK NAME == 'OK", "not closed"},
             {"LAB HK CELLS == 1", "is an array"},
             {"LAB HK NAME increases", "only a number"},
             {"<TEMP> > 1", "names no telemetry"},
             {std::string(40, '('), "over 32 deep"}}) {
        EXPECT_THAT(error_of([&] { parse(text); }), testing::HasSubstr(message)) << text;
    }
}

}  // namespace
}  // namespace groundgate::test
