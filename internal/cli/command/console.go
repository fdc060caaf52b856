// Package command is what every command shares: its streams, the form of its result, its exit code and common flags.
package command

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/terminal"
)

// Env is the process that a command runs in.
type Env struct {
	// Program is the name that the process was started by.
	Program  string
	In       io.Reader
	Out, Err io.Writer
	Getenv   func(string) string
}

// Console runs one command line, and writes its result as text, JSON or YAML.
type Console struct {
	Env
	// Output is the value of --output.
	Output Choice
	// Explain, if set, may add advice to an error before it is reported.
	Explain func(context.Context, error) error
	// started is set once the command line has been understood.
	started bool
	// printed is set once a result in JSON or YAML is on stdout, which takes only one.
	printed bool
}

// NewConsole returns a console that writes text until Output is set.
func NewConsole(env Env) *Console {
	env.Out, env.Err = screenFor(env.Out, env.Getenv), screenFor(env.Err, env.Getenv)
	return &Console{Env: env, Output: Choice{Value: "text", Options: []string{"text", "json", "yaml"}}}
}

// Execute runs a command line, reports any error, and returns the exit code.
func (c *Console) Execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(c.In)
	root.SetOut(c.Out)
	root.SetErr(c.Err)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !c.started {
		err = &UsageError{Err: err}
	}
	if err != nil && c.Explain != nil {
		err = c.Explain(ctx, err)
	}
	return c.exit(cmd, err)
}

// Run adapts a command's body. Any error before it is reached is one of usage.
func (c *Console) Run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c.started = true
		return body(cmd.Context(), args)
	}
}

// WantsData reports whether the result is to be JSON or YAML.
func (c *Console) WantsData() bool { return c.Output.Value == "json" || c.Output.Value == "yaml" }

// WantsMarkdown reports whether the result is to be a document.
func (c *Console) WantsMarkdown() bool { return c.Output.Value == "markdown" }

// document is a result that has a form in Markdown.
type document interface{ Markdown(io.Writer) }

// Result writes a command's result to stdout: as JSON or YAML, as its own document, or through text.
func (c *Console) Result(value any, text func(io.Writer)) error {
	if document, is := value.(document); is && c.WantsMarkdown() {
		document.Markdown(terminal.ScreenOf(c.Out).Writer)
		text(c.Err)
		return nil
	}
	if !c.WantsData() {
		text(c.Out)
		return nil
	}
	c.printed = true
	if c.Output.Value == "yaml" {
		return terminal.YAML(c.Out, value)
	}
	return terminal.JSON(c.Out, value)
}

// Prose is where text for people goes: stdout, unless that is kept for JSON, YAML or Markdown.
func (c *Console) Prose() io.Writer {
	if c.WantsData() || c.WantsMarkdown() {
		return c.Err
	}
	return c.Out
}
