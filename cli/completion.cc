#include <ostream>

#include <absl/strings/str_replace.h>
#include <fmt/ranges.h>

#include "cli/command.h"

// Writes shell completion from the commands' own tables.
namespace chandler::cli {
namespace {

const Option kShell = {
    .name = "SHELL", .help = "The shell", .choices = {"bash", "zsh", "fish"}, .required = true};

std::string BashReply(const Option& option) {
  if (option.takes_path) return "compopt -o default";
  return fmt::format("words='{}'", fmt::join(option.choices, " "));
}

std::string BashScript(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("{} ", command.name);
    std::string flags;
    std::string positional = ":";
    for (const Option& option : command.options) {
      if (option.positional()) {
        positional = BashReply(option);
        continue;
      }
      flags += fmt::format("{} ", option.name);
      if (option.value.empty()) continue;
      const std::string letter =
          option.letter == 0 ? "" : fmt::format("|{}:-{}", command.name, option.letter);
      cases += fmt::format("    {}:{}{}) {} ;;\n", command.name, option.name, letter, BashReply(option));
    }
    cases += fmt::format("    {}:*) if [[ $word == -* ]]; then words='{}--help'; else {}; fi ;;\n",
                         command.name, flags, positional);
  }
  return fmt::format(R"(_chandler() {{
  local word=$2 previous=$3 command=${{COMP_WORDS[1]}} words=
  ((COMP_CWORD > 1)) || command=
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  case $command:$previous in
    :* | help:help) words='{}help --help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -F _chandler chandler
)",
                     names, cases);
}

// For use between single quotes, in one of zsh's specifications.
std::string ZshText(std::string_view text) {
  return absl::StrReplaceAll(ToAbsl(text), {{"'", "'\\''"}, {":", "\\:"}, {"[", "\\["}, {"]", "\\]"}});
}

std::string ZshSpecifications(const Option& option) {
  std::string action = option.takes_path ? "_files" : " ";
  if (!option.choices.empty()) action = fmt::format("({})", fmt::join(option.choices, " "));
  const std::string_view star = option.repeats ? "*" : "";
  if (option.positional()) return fmt::format(" \\\n      '{}:{}:{}'", star, option.name, action);
  const bool has_value = !option.value.empty();
  const std::string rest = fmt::format("[{}]{}", ZshText(option.help),
                                       has_value ? fmt::format(":{}:{}", ZshText(option.value), action) : "");
  std::string text = fmt::format(" \\\n      '{}{}{}{}'", star, option.name, has_value ? "=" : "", rest);
  if (option.letter != 0) text += fmt::format(" \\\n      '{}-{}{}'", star, option.letter, rest);
  return text;
}

std::string ZshScript(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.name, ZshText(command.summary));
    cases += fmt::format("    {}) _arguments '--help[Show help]'", command.name);
    for (const Option& option : command.options) cases += ZshSpecifications(option);
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef chandler
_chandler() {{
  local -a subcommands=(
{}  )
  if ((CURRENT == 2)); then
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _chandler ]]; then _chandler "$@"; else compdef _chandler chandler; fi
)",
                     names, cases);
}

std::string FishScript(std::span<const Command> commands) {
  const auto described = [](std::string_view text) {
    return fmt::format(" -d '{}'\n", absl::StrReplaceAll(ToAbsl(text), {{"'", "\\'"}}));
  };
  std::string script = "complete -c chandler -f\ncomplete -c chandler -l help -d 'Show help'\n";
  for (const Command& command : commands) {
    script += fmt::format("complete -c chandler -n __fish_use_subcommand -a {}{}", command.name,
                          described(command.summary));
    for (const Option& option : command.options) {
      script += fmt::format("complete -c chandler -n '__fish_seen_subcommand_from {}'", command.name);
      if (!option.positional()) script += fmt::format(" -l {}", option.name.substr(2));
      if (option.letter != 0) script += fmt::format(" -s {}", option.letter);
      if (!option.value.empty()) script += " -r";
      script += option.takes_path ? " -F" : " -f";
      if (!option.choices.empty()) script += fmt::format(" -a '{}'", fmt::join(option.choices, " "));
      script += described(option.help);
    }
  }
  return script;
}

absl::Status RunCompletion(const Invocation& invocation) {
  const std::string shell = invocation.Get(kShell);
  const auto script = shell == "bash" ? BashScript : shell == "zsh" ? ZshScript : FishScript;
  invocation.session.out.text << script(Commands());
  return absl::OkStatus();
}

}  // namespace

int CompleteForKubectl(std::span<const std::string> words, std::ostream& out) {
  const std::string_view word = words.empty() ? std::string_view() : words.back();
  const auto offer = [&](std::string_view text, std::string_view help) {
    if (text.starts_with(word)) out << text << (help.empty() ? "" : "\t") << help << '\n';
  };
  bool offers_files = false;
  for (const Command& command : Commands()) {
    if (words.size() <= 1) offer(command.name, command.summary);
    if (words.size() <= 1 || words.front() != command.name) continue;
    const std::string& previous = words[words.size() - 2];
    const auto awaited = std::ranges::find_if(command.options, [&](const Option& option) {
      return !option.value.empty() &&
             (previous == option.name || previous == std::string{'-', option.letter});
    });
    for (const Option& option : command.options) {
      const bool is_value = awaited != command.options.end();
      if (!is_value && word.starts_with('-')) {
        offer(option.name, option.help);
      } else if (is_value ? &option == &*awaited : option.positional()) {
        for (const std::string_view choice : option.choices) offer(choice, "");
        offers_files = offers_files || option.takes_path;
      }
    }
  }
  out << (offers_files ? ":0\n" : ":4\n");  // Whether the shell may add file names.
  return 0;
}

Command CompletionCommand() {
  return {.name = "completion",
          .summary = "Print a shell's completion script",
          .details =
              "It completes commands, options and their values in shells that start after it is saved.\n"
              "'kubectl chandler' needs no script: kubectl's own completion asks the program\n"
              "kubectl_complete-chandler on PATH.",
          .options = {kShell},
          .examples = {{"For bash", "bash > ~/.local/share/bash-completion/completions/chandler"},
                       {"For zsh", "zsh > \"${fpath[1]}/_chandler\""},
                       {"For fish", "fish > ~/.config/fish/completions/chandler.fish"}},
          .run = RunCompletion};
}

}  // namespace chandler::cli
