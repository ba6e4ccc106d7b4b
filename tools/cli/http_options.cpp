#include "tools/cli/http_options.hpp"

#include "accessors/value_text.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

gateway::Endpoint parse_address(const std::string& text) {
    const std::size_t colon = text.rfind(':');
    const auto port = colon != std::string::npos ? accessors::parse_integer(text.substr(colon + 1)) : std::nullopt;
    if (!port || *port < 0 || *port > 65535 || colon == 0) {
        throw UsageError(fmt::format("--http takes HOST:PORT or off, not '{}'", text));
    }
    const std::string host = text.starts_with('[') ? text.substr(1, colon - 2) : text.substr(0, colon);
    if (host != "localhost" && !gateway::is_numeric(host)) {
        throw UsageError(
            fmt::format("--http takes a numeric address or localhost, not '{}'; give names to --http-host", host));
    }
    return {host == "localhost" ? "127.0.0.1" : host, static_cast<std::uint16_t>(*port)};
}

}  // namespace

std::optional<gateway::api::ServiceOptions> http_options_of(const RunOptions& options,
                                                            const std::filesystem::path& data_directory) {
    if (options.http == "off") {
        return std::nullopt;
    }
    const gateway::Endpoint local = parse_address(options.http.empty() ? "127.0.0.1:2901" : options.http);
    const gateway::AccessOptions access{from_environment("GROUNDGATE_PASSWORD"),
                                        from_environment("GROUNDGATE_READ_ONLY_PASSWORD"), options.http_hosts,
                                        gateway::read_users(data_directory)};
    if (access.password.empty() && !access.users && (!gateway::is_loopback(local.host) || !access.host_names.empty())) {
        throw UsageError(
            "to be reached from other machines, the gateway needs a password: set GROUNDGATE_PASSWORD, "
            "or run `groundgate user add`");
    }
    if (!access.read_only_password.empty() &&
        ((access.password.empty() && !access.users) || access.password == access.read_only_password)) {
        throw UsageError("GROUNDGATE_READ_ONLY_PASSWORD needs a GROUNDGATE_PASSWORD that differs from it");
    }
    return gateway::api::ServiceOptions{.server = {local, options.http_certificate, options.http_key},
                                        .access = access,
                                        .refuses_hazardous_rpc = options.no_hazardous_rpc,
                                        .is_optional = options.http.empty() && options.http_certificate.empty()};
}

}  // namespace groundgate::tools
