#pragma once

#include "gateway/hosts/class_hosts.hpp"

namespace groundgate::gateway {

/// Runs the plugin's own write conversions. A command is checked and built in one step, so the caller waits for them,
/// and in a gateway that is the event loop. Hence the short limits.
class WriteConversions final : public targets::WriteRunner {
public:
    explicit WriteConversions(const std::shared_ptr<HostContext>& context) { use(context); }

    /// Ends the children that it has. Later ones report to `context`.
    void use(const std::shared_ptr<HostContext>& context);
    accessors::Value convert(const targets::PluginClass& conversion, const accessors::Value& value,
                             targets::CommandBuffer& buffer) override;

private:
    accessors::Value serve(const accessors::Value& call, const targets::PluginClass& conversion,
                           targets::CommandBuffer& buffer);

    std::shared_ptr<HostContext> context_;
    std::optional<ClassHosts> hosts_;
    std::uint64_t calls_ = 0;
    int depth_ = 0;
};

/// Null unless the plugin's own code is allowed to run.
WriteConversions* write_conversions_of(const targets::PluginCode* code);

}  // namespace groundgate::gateway
