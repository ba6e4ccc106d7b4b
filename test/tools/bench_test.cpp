#include <cmath>

#include <gmock/gmock.h>

#include "test/support/plugin_folder.hpp"
#include "tools/bench/arrivals.hpp"
#include "tools/bench/report.hpp"

namespace groundgate::bench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::FieldsAre;
using testing::HasSubstr;

Results results_with(std::string_view metric, const Samples& runs, std::string_view condition = "saturated") {
    Results results;
    for (const double run : runs) {
        results.table("telemetry", "Title").add("ccsds", condition, {{metric, run}});
    }
    return results;
}

TEST(BenchStatistics, MedianAndSpreadDoNotDependOnOrder) {
    EXPECT_EQ(median({30, 10, 20}), 20);
    EXPECT_EQ(median({40, 10, 30, 20}), 25);
    EXPECT_EQ(spread({110, 90, 100}), 0.1);
    EXPECT_EQ(spread({0, 0}), 0);
    EXPECT_TRUE(std::isnan(median({})));
}

TEST(BenchStatistics, APercentileIsOneOfTheSamples) {
    Samples samples;
    for (int sample = 200; sample > 0; --sample) {
        samples.push_back(sample);
    }
    EXPECT_EQ(percentile(samples, 0.5), 100);
    EXPECT_EQ(percentile(samples, 0.99), 198);
    EXPECT_EQ(percentile({1, 2, 3}, 0.99), 3);
    EXPECT_TRUE(std::isnan(percentile({}, 0.5)));
}

TEST(BenchStatistics, MannWhitneyCountsTheOrdersThatAreAsExtreme) {
    // Five and five have 252 orders. In each direction, 1 has U = 0, 4 have U <= 2, and 7 have U <= 3.
    EXPECT_DOUBLE_EQ(mann_whitney_p({1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}), 2.0 / 252);
    EXPECT_DOUBLE_EQ(mann_whitney_p({1, 2, 3, 4, 7}, {5, 6, 8, 9, 10}), 8.0 / 252);
    EXPECT_DOUBLE_EQ(mann_whitney_p({5, 6, 7, 9, 10}, {1, 2, 3, 4, 8}), 14.0 / 252);
    EXPECT_DOUBLE_EQ(mann_whitney_p({1, 2}, {3, 4, 1e9}), 2.0 / 10);
}

TEST(BenchStatistics, TiesAreNoEvidence) {
    EXPECT_EQ(mann_whitney_p({7, 7, 7, 7}, {7, 7, 7, 7}), 1);
    // Of the 6 pairs from 1 2 2 3, only 1 3 and 2 2 are nearer the middle than 1 2.
    EXPECT_DOUBLE_EQ(mann_whitney_p({1, 2}, {2, 3}), 4.0 / 6);
}

TEST(BenchCompare, SaysSoWhenNoResultCouldBeSignificant) {
    const Metric rate = Metric::named("packets_per_s");
    EXPECT_EQ(judge(rate, {1}, {1000}), Verdict::too_few_runs);
    EXPECT_EQ(judge(rate, {1, 2, 3}, {1000, 1001, 1002, 1003}), Verdict::too_few_runs);
    EXPECT_EQ(judge(rate, {1, 2, 3, 4}, {1000, 1001, 1002, 1003}), Verdict::better);
}

TEST(BenchCompare, KnowsWhichWayIsBetter) {
    const Samples low{1, 2, 3, 4, 5};
    const Samples high{6, 7, 8, 9, 10};
    EXPECT_EQ(judge(Metric::named("packets_per_s"), high, low), Verdict::worse);
    EXPECT_EQ(judge(Metric::named("p99_ms"), high, low), Verdict::better);
    EXPECT_EQ(judge(Metric::named("ceiling_per_s"), high, low), Verdict::different);
    EXPECT_EQ(judge(Metric::named("p99_ms"), {1, 3, 5, 7, 9}, {2, 4, 6, 8, 10}), Verdict::no_clear_difference);
}

TEST(BenchCompare, SetsTheSameFiguresSideBySide) {
    const auto sheets = compare(results_with("packets_per_s", {98, 99, 100, 101, 102}),
                                results_with("packets_per_s", {147, 149, 150, 151, 153}));
    EXPECT_THAT(sheets.at(1).cells.at(1),
                ElementsAre("ccsds", "saturated", "packets/s", "100 ±2%", "150 ±2%", "+50.0%", "0.008", "BETTER"));
}

TEST(BenchCompare, CountsTheRowsThatItCouldNotMatch) {
    const auto sheets = compare(results_with("p50_ms", {1}, "100 Hz"), results_with("p50_ms", {1}));
    EXPECT_THAT(sheets.back().cells, Contains(ElementsAre("rows only in A", "1")));
    EXPECT_THAT(sheets.back().cells, Contains(ElementsAre("rows only in B", "1")));
}

TEST(BenchResults, ALossInOneRunIsNotHiddenByTheOthers) {
    const Results results = results_with("lost", {0, 0, 3, 0, 0});
    EXPECT_TRUE(results.has_faults());
    EXPECT_FALSE(results_with("lost", {0, 0}).has_faults());
    EXPECT_EQ(report(results).at(1).cells.at(1).back(), "3");
    EXPECT_EQ(judge(Metric::named("lost"), {0}, {0, 0, 3}), Verdict::worse);
}

TEST(BenchResults, ARungThatAnEarlierRunLeftOutKeepsItsPlace) {
    Table table;
    for (const char* condition : {"low", "top", "low", "middle", "top"}) {
        table.add("ccsds", condition, {{"p50_ms", 1}, {"p99_ms", NAN}});
    }
    ASSERT_EQ(table.rows.size(), 3);
    EXPECT_EQ(table.rows[1].condition, "middle");
    EXPECT_THAT(table.rows[2].runs_of("p50_ms"), ElementsAre(1, 1));
    EXPECT_THAT(table.rows[2].runs_of("p99_ms"), ElementsAre());
}

TEST(BenchResults, EveryRunSurvivesAFile) {
    const Results read = Results::from_json(results_with("p50_ms", {0.1, 3, 2e-7}).to_json(), "a.json");
    EXPECT_THAT(read.find("telemetry")->find("ccsds", "saturated")->runs_of("p50_ms"), ElementsAre(0.1, 3, 2e-7));
}

TEST(BenchResults, AFaultyFileIsRefusedWithThePlace) {
    EXPECT_THAT(test::error_of([] { Results::from_json("{}", "a.json"); }), HasSubstr("a.json is not what"));
    const std::string text = results_with("p50_ms", Samples(most_runs + 1, 1)).to_json();
    EXPECT_EQ(test::error_of([&] { Results::from_json(text, "a.json"); }),
              "a.json: telemetry, ccsds, saturated: the runs of p50_ms must be 1 to 30 numbers");
}

TEST(BenchReport, NumbersHaveThreeSignificantDigits) {
    EXPECT_EQ(format_number(1'234'567), "1,230,000");
    EXPECT_EQ(format_number(999.7), "1,000");
    EXPECT_EQ(format_number(4.876), "4.88");
    EXPECT_EQ(format_number(0.0123), "0.012");
    EXPECT_EQ(format_number(0), "0");
}

TEST(SequenceCheck, CountsGapsRepeatsAndAMissingEnd) {
    SequenceCheck check(10);
    for (const int sequence : {11, 14, 14, 15}) {
        check.observe(sequence);
    }
    EXPECT_THAT(check.faults(15), FieldsAre(2, 1));
    EXPECT_THAT(check.faults(20), FieldsAre(7, 1));
}

TEST(SequenceCheck, FindsTheNumbersHoweverTheStreamIsCut) {
    SequenceCheck check;
    for (const char* part : {"FF0000", "0001FF00000002FF", "00000104"}) {
        check.observe(test::hex(part), {.size = 5, .sequence_offset = 1});
    }
    EXPECT_THAT(check.faults(0x104), FieldsAre(0x101, 0));
}

}  // namespace
}  // namespace groundgate::bench
