#include <fmt/core.h>

#include "accessors/text.hpp"
#include "tools/cli/shell_words.hpp"
#include "tools/cli/usage.hpp"

namespace groundgate::tools {
namespace {

using accessors::join;

constexpr std::string_view bash_script = R"bash(# bash completion for groundgate and groundgatectl.
_groundgate() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} subcommand='' options='' words='' paths=''
  # bash makes three words of --name=value.
  if [[ $word == = ]]; then
    word=''
  elif [[ $before == = ]]; then
    before=${{COMP_WORDS[COMP_CWORD - 2]}}
  fi
  ((COMP_CWORD == 1)) || subcommand=${{COMP_WORDS[1]}}
  case $subcommand in
{}  esac
  COMPREPLY=()
  if [[ $word == -* || -z $words$paths && -z $word ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
  elif [[ -n $paths ]]; then
    compopt -o "$paths" 2>/dev/null
  else
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
  fi
}}
complete -F _groundgate groundgate groundgatectl
)bash";

constexpr std::string_view zsh_script = R"zsh(#compdef groundgate groundgatectl
_groundgate() {{
  if ((CURRENT == 2)); then
    local -a subcommands=({}
    )
    _describe subcommand subcommands || _arguments{}
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _groundgate "$@"
else
  compdef _groundgate groundgate groundgatectl
fi
)zsh";

/// The assignments that make the script offer an argument's values.
std::string bash_offer(const Argument& argument) {
    const char* paths = argument.takes_file() ? "default" : argument.takes_folder() ? "dirnames" : "";
    return fmt::format("words={} paths={}", shell_word(join(argument.choices, " ")), shell_word(paths));
}

std::string bash_case(const std::string& name, const Usage& usage) {
    std::vector<std::string> names;
    std::string values;
    for (const Argument& option : usage.options) {
        names.insert(names.end(), option.names.begin(), option.names.end());
        if (!option.value.empty()) {
            values += fmt::format("        {}) options='' {} ;;\n", join(option.names, " | "), bash_offer(option));
        }
    }
    std::string text = fmt::format("    {})\n      options={}\n", shell_word(name), shell_word(join(names, " ")));
    for (const Usage& subcommand : usage.subcommands) {
        text += fmt::format("      words+=' {}'\n", subcommand.name);
    }
    for (const Argument& positional : usage.positionals) {
        if (!positional.choices.empty()) {
            text += fmt::format("      [[ \" ${{COMP_WORDS[*]:2:COMP_CWORD-2}} \" =~ \\ ({})\\  ]] || {}\n",
                                join(positional.choices, "|"), bash_offer(positional));
        } else if (positional.takes_file() || positional.takes_folder()) {
            text += fmt::format("      {}\n", bash_offer(positional));
        }
    }
    return text + (values.empty() ? "" : fmt::format("      case $before in\n{}      esac\n", values)) + "      ;;\n";
}

std::string zsh_value(const Argument& argument) {
    const std::string action = !argument.choices.empty() ? "(" + join(argument.choices, " ") + ")"
                               : argument.takes_file()   ? "_files"
                               : argument.takes_folder() ? "_files -/"
                                                         : " ";
    return fmt::format(":{}:{}", with_backslashes(argument.value, ":"), action);
}

std::string zsh_arguments(const Usage& usage) {
    std::string text;
    const auto add = [&text](const std::string& spec) { text += " \\\n        " + shell_word(spec); };
    for (const Argument& option : usage.options) {
        const bool is_flag = option.value.empty();
        for (const std::string& name : option.names) {
            add(fmt::format("{}{}{}[{}]{}", option.repeats ? "*" : "", name,
                            !is_flag && name.starts_with("--") ? "=" : "", with_backslashes(option.help, "[]:\\"),
                            is_flag ? "" : zsh_value(option)));
        }
    }
    for (const Argument& positional : usage.positionals) {
        add((positional.repeats ? "*" : "") + zsh_value(positional));
    }
    return text;
}

std::string fish_word(std::string_view text) {
    return "'" + with_backslashes(text, "'\\") + "'";
}

std::string fish_value(const Argument& argument) {
    if (!argument.choices.empty()) {
        return " -f -a " + fish_word(join(argument.choices, " "));
    }
    return argument.takes_file() ? " -F" : argument.takes_folder() ? " -f -a '(__fish_complete_directories)'" : " -f";
}

std::string fish_lines(const std::string& condition, const Usage& usage) {
    std::string text;
    const auto add = [&](const std::string& when, const std::string& what) {
        text += fmt::format("complete -c groundgate -n {}{}\n", fish_word(when), what);
    };
    for (const Usage& subcommand : usage.subcommands) {
        add(condition, fmt::format(" -a {} -d {}", subcommand.name, fish_word(subcommand.summary)));
    }
    for (const Argument& option : usage.options) {
        std::string what;
        for (const std::string& name : option.names) {
            what += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
        }
        what += option.value.empty() ? "" : " -r" + fish_value(option);
        add(condition, what + " -d " + fish_word(option.help));
    }
    for (const Argument& positional : usage.positionals) {
        if (!positional.choices.empty()) {
            add(condition + "; and not __fish_seen_subcommand_from " + join(positional.choices, " "),
                fish_value(positional));
        } else if (positional.takes_file() || positional.takes_folder()) {
            add(condition, fish_value(positional));
        }
    }
    return text;
}

}  // namespace

std::string bash_completion(const Usage& program) {
    std::string cases = bash_case("", program);
    for (const Usage& subcommand : program.subcommands) {
        cases += bash_case(subcommand.name, subcommand);
    }
    return fmt::format(bash_script, cases);
}

std::string zsh_completion(const Usage& program) {
    std::string summaries;
    std::string cases;
    for (const Usage& subcommand : program.subcommands) {
        summaries += "\n      " + shell_word(subcommand.name + ":" + subcommand.summary);
        cases += fmt::format("    {})\n      _arguments{}\n      ;;\n", subcommand.name, zsh_arguments(subcommand));
    }
    return fmt::format(zsh_script, summaries, zsh_arguments(program), cases);
}

std::string fish_completion(const Usage& program) {
    std::string script = "complete -c groundgate -f\n" + fish_lines("__fish_use_subcommand", program);
    for (const Usage& subcommand : program.subcommands) {
        script += fish_lines(fmt::format("contains -- {} (commandline -opc)[2]", subcommand.name), subcommand);
    }
    return script;
}

}  // namespace groundgate::tools
