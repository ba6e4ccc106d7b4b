"""Runs a plugin's own Python for groundgate, in a child process. docs/plugin-code.md says what it offers."""
