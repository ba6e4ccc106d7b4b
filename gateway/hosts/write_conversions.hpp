#pragma once

#include <atomic>
#include <thread>

#include "gateway/hosts/class_hosts.hpp"

namespace groundgate::gateway {

/// Runs the plugin's own write conversions. A command is checked and built in one step, so the caller waits for them,
/// and in a gateway that is the event loop. Hence the short limits.
class WriteConversions final : public targets::WriteRunner {
public:
    explicit WriteConversions(const std::shared_ptr<HostContext>& context) { use(context); }

    /// Ends the children that it has. Later ones report to `context`, and only the calling thread may use them.
    void use(const std::shared_ptr<HostContext>& context);
    accessors::Value convert(const targets::PluginClass& conversion, const targets::Item& parameter,
                             const accessors::Value& value, targets::CommandBuffer& buffer) override;

private:
    accessors::Value serve(const accessors::Value& call, const targets::PluginClass& conversion, std::string_view scope,
                           targets::CommandBuffer& buffer);

    std::shared_ptr<HostContext> context_;
    std::optional<ClassHosts> hosts_;
    std::uint64_t calls_ = 0;
    int depth_ = 0;
    std::atomic<std::thread::id> thread_;
};

/// Null unless the plugin's own code is allowed to run.
WriteConversions* write_conversions_of(const targets::PluginCode* code);

}  // namespace groundgate::gateway
