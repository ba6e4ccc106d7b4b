#pragma once

#include "gateway/api/live_feed.hpp"
#include "gateway/api/repeats.hpp"

namespace groundgate::gateway::api {

struct ServiceOptions {
    HttpServer::Options server;
    AccessOptions access;
    bool refuses_hazardous_rpc = false;
    bool is_optional = false;  ///< Nobody asked for it, so the gateway runs on if it cannot listen.
    std::function<void(const std::string& url)> on_listening;
};

/// All that the gateway serves over HTTP. docs/http.md has the routes.
class Service {
public:
    /// Throws std::runtime_error.
    Service(Parts parts, const ServiceOptions& options);
    Service(const Service&) = delete;
    Service& operator=(const Service&) = delete;
    ~Service() { *parts_.is_stopping = true; }

    std::string url() const { return url_; }
    void stop() {
        *parts_.is_stopping = true;
        server_.stop();
    }
    void set_users(std::vector<User> users);
    bool is_idle() const { return server_.is_idle(); }

private:
    using Respond = HttpServer::Respond;
    using Methods = std::map<std::string, const Method*, std::less<>>;

    std::optional<HttpResponse> screen(const HttpRequest& request, bool is_web_socket) const;
    void serve(const HttpRequest& request, const Respond& respond);
    HttpResponse serve_page(const HttpRequest& request);
    HttpResponse log_in(const HttpRequest& request);
    void serve_rpc(const HttpRequest& request, const Respond& respond);
    void serve_console(const HttpRequest& request, Respond respond);
    /// `method` is null if there is none of that name.
    void run(const HttpRequest& request, const Method* method, const std::string& name, const Value& arguments,
             Answer::Envelope envelope, Answer::Send send);
    static void perform(const Method& method, Call& call);

    Parts parts_;
    Access access_;
    Methods rpc_methods_;
    Methods console_methods_;
    Answer::Waiting waiting_;
    Repeats repeats_;
    LiveFeed feed_;
    HttpServer server_;
    std::string url_;
    Throttle messages_;
};

}  // namespace groundgate::gateway::api
