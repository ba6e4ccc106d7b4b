#include "gateway/api/service.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/api/metrics.hpp"
#include "gateway/http/console_files.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway::api {
namespace {

using accessors::to_json;

constexpr std::string_view rpc_path = "/openc3-api/api";
constexpr std::string_view console_prefix = "/api/";

std::map<std::string, const Method*, std::less<>> by_name(std::initializer_list<std::span<const Method>> tables) {
    std::map<std::string, const Method*, std::less<>> methods;
    for (const std::span<const Method> table : tables) {
        for (const Method& method : table) {
            for (const std::string& name : accessors::split_words(method.names)) {
                methods[name] = &method;
            }
        }
    }
    return methods;
}

constexpr std::string_view rpc_type = "application/json-rpc";

HttpResponse rpc_failure(const Value& id, const Failure& failure) {
    const std::string message =
        accessors::is_utf8(failure.what()) ? failure.what() : accessors::printable(failure.what(), 4000);
    const Value data = Object{{"class", failure.class_name},
                              {"message", message},
                              {"backtrace", Array{}},
                              {"instance_variables", failure.variables}};
    const Value error = Object{{"code", failure.code}, {"message", message}, {"data", data}};
    return {failure.status, to_json(Object{{"jsonrpc", "2.0"}, {"id", id}, {"error", error}}), rpc_type};
}

std::string not_served(std::string_view what) {
    return fmt::format("{} is not served by groundgate", accessors::printable(what));
}

std::string_view console_file_name(std::string_view path) {
    return path == "/" ? "index.html" : path.substr(path.empty() ? 0 : 1);
}

bool is_page(std::string_view path) {
    return path == "/" || path == "/healthz" || path == "/readyz" || path == "/metrics" || path == "/openc3-api/ping" ||
           !console_file(console_file_name(path)).empty();
}

}  // namespace

Service::Service(Parts parts, const ServiceOptions& options)
    : parts_(std::move(parts)),
      access_(options.access),
      rpc_methods_(by_name({command_methods(), telemetry_methods(), limits_methods(), model_methods(), link_methods(),
                            subscription_methods()})),
      console_methods_(by_name({console_methods(), console_command_methods(), console_status_methods(),
                                console_operations_methods(), history_methods()})),
      feed_(parts_, access_),
      server_(parts_.loop, parts_.client_budget, options.server,
              {.screen = std::bind_front(&Service::screen, this),
               .body_limit =
                   [this](const HttpRequest& request) {
                       return std::size_t{access_.role_of_token(request.authorization) == Role::none ? 64U << 10
                                                                                                     : 8U << 20};
                   },
               .serve = std::bind_front(&Service::serve, this),
               .open = std::bind_front(&LiveFeed::open, &feed_)}),
      url_(fmt::format("http{}://{}", options.server.certificate_file.empty() ? "" : "s",
                       Endpoint{options.server.local.host, server_.port()}.text())) {
    if (options.on_listening) {
        options.on_listening(url_);
    }
}

void Service::set_users(std::vector<User> users) {
    access_.set_users(std::move(users));
    feed_.check_tokens();
}

std::optional<HttpResponse> Service::screen(const HttpRequest& request, bool is_web_socket) const {
    if (const auto sign = access_.foreign_sign(request)) {
        return HttpResponse{.status = 403, .body = *sign + "\n"};
    }
    if (is_web_socket && request.path != "/api/live") {
        return HttpResponse{.status = 404, .body = "The WebSocket is at /api/live.\n"};
    }
    return std::nullopt;
}

void Service::serve(const HttpRequest& request, const Respond& respond) {
    const bool is_log_in =
        request.path == "/openc3-api/auth/verify" || request.path == "/openc3-api/auth/verify_service";
    const bool takes_post = is_log_in || request.path == rpc_path || request.path.starts_with(console_prefix);
    if (!takes_post && !is_page(request.path)) {
        respond({.status = 404, .body = not_served(request.method + " " + request.path) + ".\n"});
    } else if (takes_post ? request.method != "POST" : request.method != "GET" && request.method != "HEAD") {
        respond({.status = 405, .body = fmt::format("This takes {}.\n", takes_post ? "POST" : "GET")});
    } else if (is_log_in || !takes_post) {
        respond(is_log_in ? log_in(request) : serve_page(request));
    } else if (request.path == rpc_path) {
        serve_rpc(request, respond);
    } else if (request.path == "/api/log_out") {
        access_.end_token(request.authorization);
        feed_.check_tokens();
        respond({.body = "{}", .content_type = "application/json"});
    } else {
        serve_console(request, respond);
    }
}

HttpResponse Service::serve_page(const HttpRequest& request) {
    const std::string& path = request.path;
    if (path == "/healthz" || path == "/openc3-api/ping") {
        return {.body = "OK"};
    }
    if (path == "/readyz") {
        const std::string reason = unreadiness(parts_);
        return {.status = reason.empty() ? 200 : 503, .body = reason.empty() ? "OK" : reason};
    }
    if (path == "/metrics") {
        const std::string_view secret =
            std::string_view(request.authorization).substr(request.authorization.starts_with("Bearer ") ? 7 : 0);
        if (access_.role_of_token(secret) == Role::none &&
            (secret.empty() || access_.user_of_password(secret, request.peer).role == Role::none)) {
            return {.status = 401, .body = "Give the password as the bearer token.\n"};
        }
        return {.body = render_metrics(parts_), .content_type = "text/plain; version=0.0.4; charset=utf-8"};
    }
    const std::string_view name = console_file_name(path);
    if (console_file(name).empty()) {
        return {.status = 404, .body = "This build has no console.\n"};
    }
    return {.body = std::string(console_file(name)),
            .content_type = name.ends_with(".js")    ? "text/javascript; charset=utf-8"
                            : name.ends_with(".css") ? "text/css; charset=utf-8"
                                                     : "text/html; charset=utf-8"};
}

/// COSMOS's client takes any body for a token, so a refusal has none.
HttpResponse Service::log_in(const HttpRequest& request) {
    if (access_.is_locked_out(request.peer)) {
        return {.status = 429};
    }
    const User user = access_.user_of_password(accessors::parse_json(request.body).value_or(Value())["password"].text(),
                                               request.peer);
    if (user.role == Role::none) {
        parts_.log.warn(messages_, "a wrong password from {}", request.peer);
        return {.status = 401};
    }
    return {.body = access_.new_token(user)};
}

void Service::serve_rpc(const HttpRequest& request, const Respond& respond) {
    const Value json = accessors::parse_json(request.body).value_or(Value());
    const auto is_absent_or = [&json](std::string_view key, bool fits) { return fits || json[key].is_null(); };
    if (json["method"].text().empty() || !is_absent_or("params", json["params"].get_if<Array>() != nullptr) ||
        !is_absent_or("keyword_params", json["keyword_params"].get_if<Object>() != nullptr)) {
        respond(rpc_failure({}, Failure("Invalid Request", -32600, 400)));
        return;
    }
    std::string name(json["method"].text());
    std::ranges::transform(name, name.begin(), [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    });
    const auto method = rpc_methods_.find(name);
    Answer::Send send = [respond, id = json["id"]](std::string body, const Failure* failure) {
        respond(failure != nullptr ? rpc_failure(id, *failure) : HttpResponse{200, std::move(body), rpc_type});
    };
    run(request, method != rpc_methods_.end() ? method->second : nullptr, name, json,
        {R"({"jsonrpc":"2.0","id":)" + to_json(json["id"]) + R"(,"result":)", "}"}, std::move(send));
}

void Service::serve_console(const HttpRequest& request, Respond respond) {
    const std::string name = request.path.substr(console_prefix.size());
    const auto method = console_methods_.find(name);
    const bool exists = method != console_methods_.end();
    const Value arguments = accessors::parse_json(request.body).value_or(Value());
    if (const std::string nonce(arguments["nonce"].text().substr(0, Repeats::longest_nonce));
        exists && method->second->changes && !nonce.empty() &&
        access_.role_of_token(request.authorization) == Role::commander) {
        respond = repeats_.admit(nonce, std::move(respond));
        if (!respond) {
            return;
        }
    }
    run(request, exists ? method->second : nullptr, name, arguments, {},
        [respond, exists](std::string body, const Failure* failure) {
            const int status = failure == nullptr ? 200 : failure->status != 500 ? failure->status : exists ? 400 : 404;
            respond({status,
                     failure == nullptr ? std::move(body)
                                        : to_json(Object{{"error", accessors::printable(failure->what(), 4000)}}),
                     "application/json"});
        });
}

void Service::run(const HttpRequest& request, const Method* method, const std::string& name, const Value& arguments,
                  Answer::Envelope envelope, Answer::Send send) {
    const auto answer = std::make_shared<Answer>(parts_.loop, waiting_, std::move(envelope), std::move(send));
    const bool is_rpc = request.path == rpc_path;
    const User& user = access_.user_of_token(request.authorization);
    const Role role = user.role;
    const std::string_view scope = arguments["keyword_params"]["scope"].text();
    if (role == Role::none) {
        answer->fail(Failure(request.authorization.empty() ? "Token is required" : "Token is invalid", -32500, 401));
    } else if (method == nullptr) {
        answer->fail(Failure(not_served("The call '" + name + "'")));
    } else if (is_rpc && scope != parts_.keys.scope()) {
        answer->fail(scope.empty() ? Failure("Scope is required", -32500, 401)
                                   : Failure("This gateway serves the scope " + parts_.keys.scope(), -32501, 403));
    } else if (method->changes && role != Role::commander) {
        answer->fail(Failure("This password is read-only", -32501, 403));
    } else {
        Call call(parts_, name, arguments,
                  user.name.empty() ? fmt::format("{} {}", is_rpc ? "script" : "console", request.peer) : user.name,
                  answer);
        call.is_named_user = !user.name.empty();
        call.is_read_only = role != Role::commander;
        call.reached_at = request.reached_at;
        perform(*method, call);
    }
}

void Service::perform(const Method& method, Call& call) {
    const std::shared_ptr<Answer>& answer = call.answer;
    try {
        if (const Value result = method.run(call); !answer->is_awaited()) {
            answer->give(result);
        }
    } catch (const Failure& failure) {
        answer->fail(failure);
    } catch (const std::exception& error) {
        answer->fail(Failure(reason_of(error)));
    }
}

}  // namespace groundgate::gateway::api
