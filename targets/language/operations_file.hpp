#pragma once

#include <map>
#include <span>

#include "targets/language/check_keywords.hpp"
#include "targets/language/statement_reader.hpp"
#include "targets/xtce/xtce_files.hpp"

// `operations.txt` holds what COSMOS has no keyword for, so that the plugin still loads there.
namespace groundgate::targets {

struct Operations {
    bool has_cosmos4_names = false;
    /// By target. The paths lead from its `cmd_tlm/`.
    std::map<std::string, XtceSources> xtce;
    std::vector<Statement> packet_times;
    std::vector<Statement> publishing;
    std::vector<LeftOut> left_out;  ///< What `import` could not carry over.
    std::vector<Statement> naming_a_target;
    std::vector<CommandBlock> command_blocks;
    bool is_in_command_block = false;
    std::vector<Statement> rules;  ///< For read_rules().
};

/// Throws ConfigError.
XtceDialect dialect_arg(const Statement& statement, std::size_t index);

/// The one that the line's first argument names. Throws ConfigError.
Target& target_in(const Statement& statement, std::span<Target> targets);

/// This comes before the definitions, since it says how to read them. Throws ConfigError.
Operations read_operations(RenderedText text, Warnings& warnings);
/// Throws ConfigError for a line whose target is none of these.
void check_target_names(const Operations& operations, std::span<Target> targets);
/// Does what needs the definitions. Throws ConfigError.
void apply_operations(const Operations& operations, std::span<Target> targets, Warnings& warnings);

}  // namespace groundgate::targets
