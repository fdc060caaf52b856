package cli

import (
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
)

// rebootFlags have an effect only on a change that reboots nodes.
func rebootFlags() []string {
	return []string{"window", "pool-order", "hold-after", "node-time", "fewest-reboots", "ignore-budgets"}
}

// helpByJob groups the commands, and the flags of those that have many.
func helpByJob() command.Help {
	return command.Help{
		Commands: []command.Section{
			{Title: "Look at a cluster", Names: []string{"status", "check", "history", "gather"}},
			{Title: "Change the network", Names: []string{"migrate", "ipsec", "plan", "apply"}},
			{Title: "Steer a change", Names: []string{"approve", "pause", "resume", "abort"}},
			{Title: "Work on files, with no cluster", Names: []string{"validate", "render"}},
			{Title: "Practise on a simulated cluster", Names: []string{"demo", "sandbox"}},
			{Title: "Repair and remove", Names: []string{"force-reset", "cleanup"}},
		},
		Flags: []command.Section{
			{Title: "Flags for review and approval", Names: []string{"dry-run", "yes", "out", "ticket"}},
			{Title: "Flags for reboots", Names: rebootFlags()},
			{Title: "Flags for following the change", Names: []string{
				"wait", "timeout", "pause-after-step", "skip-proof", "on-event", "exit-on-blocked",
			}},
		},
	}
}

// withoutReboots stops offering the flags for reboots. They were released, so they are still accepted.
func withoutReboots(cmd *cobra.Command) *cobra.Command {
	for _, name := range rebootFlags() {
		cobra.CheckErr(cmd.Flags().MarkHidden(name))
	}
	return cmd
}
