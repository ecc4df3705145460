package findings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mechtrace/mechtrace/internal/files/table"
	"github.com/mechtrace/mechtrace/internal/metrics"
	"github.com/mechtrace/mechtrace/internal/stats"
)

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func span(interval *[2]float64) string {
	if interval == nil {
		return "none"
	}
	return percent(interval[0]) + " to " + percent(interval[1])
}

// Text lays the evidence's prevalence out for a terminal.
func Text(whole []Prevalence, comparisons []Comparison, caveat string) string {
	if len(whole) == 0 || whole[0].Code != Evidence {
		return "No student speaks, so there is no prevalence.\n"
	}
	text := whole[0].sentence() + "\n"
	if caveat != "" {
		text += caveat + "\n"
	}
	for _, c := range comparisons {
		if c.Code != Evidence {
			continue
		}
		t := metrics.Table{Title: "Reasoning by attribute"}
		t.Add(c.By, "conversations", "student turns", "share", "95% interval for conversations like these")
		for _, p := range c.Values {
			share := percent(p.Share)
			if p.Method == stats.ByModel {
				share += " (uncorrected)"
			}
			t.Add(p.Value, p.Conversations, p.Turns, share, span(p.General))
		}
		text += "\n" + t.String()
		for _, line := range []string{c.verdict(), c.Obstacle, c.Forecast} {
			if line != "" {
				text += "  " + line + "\n"
			}
		}
	}
	return text
}

func (p Prevalence) sentence() string {
	switch {
	case p.Method == stats.ByLabels:
		return fmt.Sprintf("All %d student turns are labelled, and %s of them show reasoning.", p.Turns, percent(p.Share))
	case p.Method == stats.ByBounds:
		return fmt.Sprintf("Of the %d student turns %d are labelled, which puts the share that show reasoning from %s; with the model's probabilities for the rest, it is %s.",
			p.Turns, p.Labelled, span(p.Interval), percent(p.Share))
	case p.Method == stats.ByPPI:
		sample := fmt.Sprintf("%d turns labelled at random", p.Labelled)
		if p.Drawn > 0 {
			sample = fmt.Sprintf("%d labelled turns, taken as a random sample by conversation (%d of %d)", p.Labelled, p.Drawn, p.Conversations)
		}
		return fmt.Sprintf("An estimated %s of the %d student turns show reasoning (95%% interval %s), by prediction-powered inference "+
			"(Angelopoulos et al., 2023) from the model's probabilities and %s.", percent(p.Share), p.Turns, span(p.Interval), sample)
	case p.Labelled > 0:
		return fmt.Sprintf("By %s, and the model's uncorrected probabilities for the rest, %s of the %d student turns show reasoning.", counted(p.Labelled, "label"), percent(p.Share), p.Turns)
	}
	return fmt.Sprintf("By the model alone, uncorrected by labels, %s of the %d student turns show reasoning.", percent(p.Share), p.Turns)
}

// verdict says what was found, what that assumes, and what it does not cover.
func (c Comparison) verdict() string {
	var clear, untested []string
	for _, d := range c.Differences {
		what := fmt.Sprintf("%q against %q", d.To, d.From)
		if d.From == "" {
			what = "each " + c.Unit
		}
		if d.Clear {
			clear = append(clear, fmt.Sprintf("%s, %+.1f points (%+.1f to %+.1f)", what, 100*d.Difference, 100*d.Interval[0], 100*d.Interval[1]))
		}
	}
	text := fmt.Sprintf("By %q the share differs: %s. %s", c.By, strings.Join(clear, "; "), c.Assumed)
	switch {
	case len(c.Differences) == 0:
		text = fmt.Sprintf("No difference by %q could be tested.", c.By)
	case clear == nil && len(c.Differences) == 1 && c.Differences[0].From == "":
		text = fmt.Sprintf("No trend by %q is clear of chance. %s", c.By, c.Assumed)
	case clear == nil:
		text = fmt.Sprintf("No difference by %q is clear of chance. %s", c.By, c.Assumed)
	}
	for _, p := range c.Values {
		if len(c.Differences) > 0 && !slices.ContainsFunc(c.Differences, func(d Difference) bool { return d.From == "" || d.From == p.Value || d.To == p.Value }) {
			untested = append(untested, p.Value)
		}
	}
	if untested != nil {
		text += fmt.Sprintf(" Not tested, for want of usable labels or clusters: %s.", table.Quote(untested...))
	}
	if c.Lacking > 0 {
		text += fmt.Sprintf(" Conversations left out for having no %q: %d.", c.By, c.Lacking)
	}
	return text
}

// WhyNoInterval is empty unless it is the way that the sample's labels lie which keeps the evidence from having one.
func (c *Collector) WhyNoInterval() string {
	all, design := c.corpus(0, c.eachAlone())
	switch {
	case design == stats.OfRows:
		return "There is no interval, since the labels are on some rows of turns that have several, and a part of a turn does not say whether the whole shows reasoning. " +
			"Draw whole turns at random and label all their rows, or use a model that was trained to keep rows apart."
	case design == stats.OfStretches:
		return "There is no interval, since the labels lie in unbroken stretches, as turns drawn at random do not. Draw single turns or whole conversations at random."
	case design == stats.OfConversations && design.Usable(all.Parts) >= stats.LeastSample:
		return fmt.Sprintf("There is no interval, since the labels lie in fewer than %d of the conversations, which says too little of the others. "+
			"Label more conversations drawn at random, or turns drawn from all of them.", stats.LeastClusters)
	}
	return ""
}
