package main

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/mechtrace/mechtrace/internal/cli"
	"github.com/mechtrace/mechtrace/internal/cli/program"
)

// A group is flags that several commands take alike, and that the page lists once.
type group struct {
	title string
	rows  [][]string
}

func flagsPage() string {
	p := newPage("Commands and flags", "the commands")
	p.block(`Flags may come before or after the files. Every command takes ` + "`--help` and `--version`" + `.
Results go to stdout or to [files](columns.md), and progress, warnings and errors go to stderr. A file is written whole or not at all.
The exit code is 0 on success, 1 on bad input or a failed run, and 2 on bad usage. Ctrl-C stops a run cleanly.`)

	root := program.Command(cli.NewConsole(io.Discard, io.Discard))
	groups := []group{
		{"Reading transcripts", rowsOf(func(flags *pflag.FlagSet) { cli.AddInputFlags(flags) })},
		{"Choosing a backend", rowsOf(func(flags *pflag.FlagSet) { cli.AddDeviceFlags(flags) })},
		{"Training a scorer", difference(common(root, "cv", "fit"), common(root, "cv", "predict"))},
		{"Reading answers", common(root, "fit", "predict")},
	}
	p.block("```\n" + usages(root) + "```")
	for _, cmd := range cli.Subcommands(root) {
		describe(p, cmd, groups)
	}
	for _, g := range groups {
		p.block("## " + g.title)
		p.table(flagsHeader, g.rows)
	}
	return p.String()
}

var flagsHeader = []string{"flag", "default", "meaning"}

func usages(cmd *cobra.Command) string {
	return regexp.MustCompile(`(?m)^  `).ReplaceAllString(cli.Usages(cmd), "")
}

func describe(p *page, cmd *cobra.Command, groups []group) {
	p.block("## " + cmd.CommandPath())
	p.block(cmd.Long)
	if cmd.Name() == "completion" { // Its commands are cobra's own.
		return
	}
	p.block("```\n" + usages(cmd) + "```")
	rows, links := flagRows(cmd.Flags()), []string{}
	for _, g := range groups {
		if len(difference(g.rows, rows)) == 0 {
			rows, links = difference(rows, g.rows), append(links, link(g.title))
		}
	}
	if p.table(flagsHeader, rows); len(links) > 0 {
		p.block("It also takes the flags under " + joined(links, "and") + ".")
	}
	for _, sub := range cli.Subcommands(cmd) {
		describe(p, sub, groups)
	}
}

func rowsOf(add func(*pflag.FlagSet)) [][]string {
	flags := pflag.NewFlagSet("", pflag.PanicOnError)
	add(flags)
	return flagRows(flags)
}

// common returns the rows that two of score's commands share.
func common(root *cobra.Command, first, second string) [][]string {
	a, _, _ := root.Find([]string{"score", first})
	b, _, _ := root.Find([]string{"score", second})
	return difference(flagRows(a.Flags()), difference(flagRows(a.Flags()), flagRows(b.Flags())))
}

func difference(rows, without [][]string) [][]string {
	return slices.DeleteFunc(slices.Clone(rows), func(row []string) bool {
		return slices.ContainsFunc(without, func(other []string) bool { return slices.Equal(row, other) })
	})
}

var (
	statedDefault = regexp.MustCompile(` \(default (.*)\)$`)
	literal       = regexp.MustCompile(`--[a-z][a-z0-9-]*|\$[A-Z_]+`)
)

func flagRows(flags *pflag.FlagSet) (rows [][]string) {
	flags.SortFlags = false
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name, byDefault := "--"+flag.Name, ""
		if flag.Value.Type() != "bool" {
			name += " " + value
		}
		if name = code(name); flag.Shorthand != "" {
			name += ", " + code("-"+flag.Shorthand)
		}
		usage = literal.ReplaceAllString(usage, "`$0`")
		if stated := statedDefault.FindStringSubmatch(usage); stated != nil {
			usage, byDefault = strings.TrimSuffix(usage, stated[0]), stated[1]
		} else if !slices.Contains([]string{"", "false", "[]"}, flag.DefValue) {
			byDefault = code(flag.DefValue)
		}
		rows = append(rows, []string{name, byDefault, sentences(strings.ToUpper(usage[:1])+usage[1:],
			rule("It needs ", flag.Annotations[cli.Needs], "and"), rule("It does not go with ", flag.Annotations[cli.Excludes], "or"))})
	})
	return rows
}

func rule(lead string, others []string, last string) string {
	var names []string
	for _, other := range others {
		names = append(names, code("--"+other))
	}
	if names == nil {
		return ""
	}
	return lead + joined(names, last)
}
