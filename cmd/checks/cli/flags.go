package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/stairwell/stairwell/staircase"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
	onSet   func(value string) // optional
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	if c.onSet != nil {
		c.onSet(value)
	}
	return nil
}

// choiceFlag adds a flag that takes one of the allowed words.
func choiceFlag(cmd *cobra.Command, name, initial, usage string, allowed ...string) *choice {
	c := &choice{value: initial, allowed: allowed}
	cmd.Flags().Var(c, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)) // the flag was just defined
	return c
}

// formatFlag adds --format to a command that prints text or JSON.
func formatFlag(cmd *cobra.Command) *choice {
	return choiceFlag(cmd, "format", "text", "how to print the result", "text", "json")
}

// selectionFlags adds the flags that choose what a climb covers.
func selectionFlags(cmd *cobra.Command, o *staircase.Options) {
	cmd.Flags().Func("rungs", "the `rungs` to climb, such as 1,2 (default: those up to 3)", func(list string) error {
		for item := range strings.SplitSeq(list, ",") {
			id, err := strconv.Atoi(strings.TrimSpace(item))
			if err != nil {
				return errors.New("give the rungs' numbers with commas between, such as 1,2")
			}
			o.Rungs = append(o.Rungs, id)
		}
		return nil
	})
	cmd.Flags().StringVar(&o.Base, "base", "", "measure the change from the merge base with `REF`")
	scope := choiceFlag(cmd, "scope", "changed", "what to check", "changed", "all")
	scope.onSet = func(value string) { o.All = value == "all" }
}
