// Package text makes other people's text safe and short enough to show.
//
// A finding's message is whatever a tool printed, and the tool printed what an
// agent wrote. The built-in reports pass it through this package, and a report
// of your own should too: [Plain] or [Line] for a terminal, [Inert] for a CI
// log, and [ShellQuote] for a command.
package text
