#include "tools/cli/redis_options.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/io/data_directory.hpp"
#include "targets/commands/command_request.hpp"

namespace groundgate::tools {

gateway::RedisUrl parse_url(const std::string& text) {
    try {
        return gateway::RedisUrl::parse(text);
    } catch (const std::invalid_argument& error) {
        throw UsageError(error.what());
    }
}

std::string parse_scope(const std::string& text) {
    std::string scope = text.empty() ? "DEFAULT" : accessors::to_upper(text);
    if (scope.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != std::string::npos ||
        scope.find("__") != std::string::npos) {
        throw UsageError(fmt::format("a scope has only letters, digits, '-' and single '_', unlike '{}'", text));
    }
    return scope;
}

std::filesystem::path data_directory_of(const RedisOptions& options) {
    return options.data_directory.empty() ? gateway::DataDirectory::default_path()
                                          : std::filesystem::path(options.data_directory);
}

RedisPlace::RedisPlace(const RedisOptions& options) {
    gateway::DataDirectory::Address address{.redis = options.url};
    if (options.url.empty()) {
        const std::filesystem::path folder = data_directory_of(options);
        const auto stored = gateway::DataDirectory::read_address(folder);
        if (!stored) {
            throw std::runtime_error(
                fmt::format("no gateway has left its address in {}; start one, or give its --data-dir or --redis",
                            folder.string()));
        }
        address = *stored;
    }
    const std::string& second = options.streams_url.empty() ? address.streams_redis : options.streams_url;
    tables = parse_url(address.redis);
    streams = second.empty() ? tables : parse_url(second);
    keys = gateway::Keys(parse_scope(options.scope.empty() ? address.scope : options.scope));
}

StoredDefinitions::StoredDefinitions(const RedisPlace& place)
    : source_(place.tables, place.keys), scope_(place.keys.scope()) {}

std::shared_ptr<const targets::Packet> StoredDefinitions::find(const gateway::DefinitionName& name) {
    if (auto packet = cache_.find(name)) {
        return packet;
    }
    const std::vector<std::string> names = packet_names(name.kind, name.target);
    std::vector<std::shared_ptr<const targets::Packet>> aliased;
    for (const std::string& own : names) {
        auto packet = cache_.find({name.kind, name.target, own});
        if (packet && std::ranges::count(packet->aliases, name.packet) > 0) {
            aliased.push_back(std::move(packet));
        }
    }
    if (aliased.size() == 1) {
        return aliased.front();
    }
    const std::string suggestion = targets::did_you_mean(name.packet, {names.begin(), names.end()});
    if (name.kind == targets::PacketKind::command) {
        throw targets::unknown_command(name.target, name.packet, suggestion);
    }
    throw std::runtime_error(fmt::format("Packet '{} {}' does not exist{}", name.target, name.packet, suggestion));
}

std::vector<std::string> StoredDefinitions::packet_names(targets::PacketKind kind, const std::string& target) {
    const std::vector<std::string> known = source_.target_names();
    if (std::ranges::count(known, target) == 0) {
        throw std::runtime_error(fmt::format("Target '{}' does not exist{}", target,
                                             known.empty()
                                                 ? fmt::format("; no gateway has run in the scope {}", scope_)
                                                 : targets::did_you_mean(target, {known.begin(), known.end()})));
    }
    return source_.packet_names(kind, target);
}

}  // namespace groundgate::tools
