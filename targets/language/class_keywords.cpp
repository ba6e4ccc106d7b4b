#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "targets/language/definition_context.hpp"
#include "targets/language/literals.hpp"

namespace groundgate::targets {
namespace {

using accessors::class_key;
using Context = DefinitionContext;

void set_accessor(const Statement& statement, Context& context) {
    Packet& packet = context.packet(statement);
    packet.accessor = accessor_named(statement.arg(0));
    packet.accessor_name = statement.arg(0);
    packet.accessor_arguments = statement.args_from(1);
    if (packet.accessor != Accessor::unsupported) {
        return;
    }
    if (const std::string key = class_key(statement.arg(0)); key != "FORMACCESSOR" && key != "HTTPACCESSOR") {
        context.find_class(statement, statement.arg(0), "accessor", {accessor_names.begin(), accessor_names.end()});
    }
    context.warnings.add(statement.where, "groundgate cannot run the accessor {}, so {} {}", statement.arg(0),
                         packet.full_name(),
                         packet.kind == PacketKind::command ? "will be refused" : "is never identified");
}

void skip_class(const Statement& statement, Context& context, const std::string& name) {
    context.packet(statement, PacketKind::telemetry).skipped_classes.push_back(name);
    context.warnings.add(statement.where, "groundgate cannot run the {} {}, so it is left out", statement.keyword,
                         name);
    context.warnings.left_out.push_back(
        {LeftOut::Kind::action, fmt::format("{} of {}", name, context.open_packet->full_name()), statement.where,
         fmt::format("groundgate cannot run the class of a {}", statement.keyword)});
}

void add_processor(const Statement& statement, Context& context) {
    constexpr std::int64_t most_samples = 10'000;
    Packet& packet = context.packet(statement, PacketKind::telemetry);
    const std::string name = accessors::to_upper(statement.arg(0));
    const std::string key = class_key(statement.arg(1));
    const bool is_statistics = key == "STATISTICSPROCESSOR";
    // A processor that we cannot run still replaces an earlier one of its name. So a placeholder without a `where` is
    // stored first, which complete_targets() removes.
    Processor& processor =
        context.lists->find_or_add(list_prefix(packet) + statement.keyword, packet.processors, name, &Processor::name);
    processor = {.name = name};
    if (!is_statistics && key != "WATERMARKPROCESSOR") {
        context.find_class(statement, statement.arg(1), "processor", {"statistics_processor", "watermark_processor"});
        if (auto code = context.own_class(statement, 1)) {
            processor = {.name = name, .where = statement.where, .code = std::move(code)};
        } else {
            skip_class(statement, context, statement.arg(1));
        }
        return;
    }
    const std::size_t mode = is_statistics ? 4 : 3;
    check_argument_count(
        statement,
        is_statistics ? "<name> <class> <item> <samples> [CONVERTED|RAW]" : "<name> <class> <item> [CONVERTED|RAW]",
        mode, mode + 1);
    const std::int64_t samples = is_statistics ? integer_arg(statement, 3, "number of samples") : 0;
    if (is_statistics && (samples < 1 || samples > most_samples)) {
        throw ConfigError(statement.where, "the number of samples must be 1 to {}", most_samples);
    }
    processor = {.name = name,
                 .where = statement.where,
                 .input = {.name = accessors::to_upper(statement.arg(2)),
                           .converted = statement.args.size() == mode ||
                                        choice_arg(statement, mode, "mode", {"CONVERTED", "RAW"}) == 0},
                 .samples = static_cast<std::size_t>(samples)};
}

void set_validator(const Statement& statement, Context& context) {
    Packet& packet = context.packet(statement, PacketKind::command);
    packet.validator = statement.arg(0);
    packet.validator_code = context.own_class(statement, 0);
    packet.runs_validator = packet.validator_code != nullptr;
    if (!packet.runs_validator) {
        context.warnings.add(statement.where, "groundgate cannot run a VALIDATOR, so {} will be refused",
                             packet.full_name());
    }
}

void skip_named_class(const Statement& statement, Context& context) {
    skip_class(statement, context, statement.arg(0));
}

void set_limits_response(const Statement& statement, Context& context) {
    if (auto code = context.own_class(statement, 0)) {
        context.item(statement, PacketKind::telemetry).limits_response = std::move(code);
    } else {
        skip_named_class(statement, context);
    }
}

constexpr auto class_table = std::to_array<Keyword<Context>>({
    {"ACCESSOR", "<class> [arguments...]", 1, any_number, set_accessor},
    {"PROCESSOR", "<name> <class> [arguments...]", 2, any_number, add_processor},
    {"VALIDATOR", "<class> [arguments...]", 1, any_number, set_validator},
    {"SUBPACKETIZER", "<class> [arguments...]", 1, any_number, skip_named_class},
    {"LIMITS_RESPONSE", "<class> [arguments...]", 1, any_number, set_limits_response},
});

}  // namespace

DefinitionKeywords class_keywords() {
    return class_table;
}

}  // namespace groundgate::targets
