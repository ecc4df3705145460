package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// Choice adds a flag that takes one of a few words. Its default is what *target holds.
func Choice(flags *pflag.FlagSet, target *string, name, usage string, choices ...string) {
	flags.Var(choice{target, choices}, name, usage)
}

type choice struct {
	target  *string
	choices []string
}

func (c choice) String() string { return *c.target }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return fmt.Errorf("choose one of %s", strings.Join(c.choices, ", "))
	}
	*c.target = value
	return nil
}

// The annotations in which a flag lists others, for [CheckRules] and for the reference.
const (
	Needs    = "needs"
	Excludes = "excludes" // One of the two would otherwise be ignored.
)

// Rule declares, of each flag in the map, that it [Needs] or [Excludes] those listed for it.
func Rule(flags *pflag.FlagSet, rule string, others map[string][]string) {
	for name, list := range others {
		if err := flags.SetAnnotation(name, rule, list); err != nil {
			panic(err)
		}
	}
}

// CheckRules refuses the first flag that breaks one.
func CheckRules(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		for _, other := range flag.Annotations[Needs] {
			if err == nil && !flags.Changed(other) {
				err = Usagef("--%s needs --%s", flag.Name, other)
			}
		}
		for _, other := range flag.Annotations[Excludes] {
			if err == nil && flags.Changed(other) {
				err = Usagef("--%s does not go with --%s", flag.Name, other)
			}
		}
	})
	return err
}

// AddAboutFlag declares --about, which gives pipeline.Data's Phenomenon.
func AddAboutFlag(flags *pflag.FlagSet, about *string) {
	flags.StringVar(about, "about", "", "a `SENTENCE` or two on what the talk tries to explain, so that turns about that count for more. A conversation's own attribute phenomenon comes first")
}
