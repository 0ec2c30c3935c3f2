// Package report renders what a climb or a task found.
//
//	err := report.Text(os.Stdout, &result, report.Style{})
//
// [Text], [Plan] and [Outcome] are for people, and [Agent] is the capped
// payload for a coding agent. [JSON] holds everything, uncapped. [GitHub],
// [StepSummary], [SARIF] and [GitLab] are for CI systems.
//
// A tool's output and a file's name stay text in all of them: neither can
// become a terminal escape, a workflow command or markup.
package report
