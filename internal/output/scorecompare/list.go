package scorecompare

import (
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/csvout"
	"github.com/mechtrace/mechtrace/internal/output/scoreout"
)

var (
	outcomeColumn = csvout.Column{"outcome", "which models scored the answer right: `" + strings.Join(outcomeNames[:], "`, `") + "`"}
	modelColumn   = csvout.Column{"model", "`A` for the first run, and `B` for the second"}
)

// The files of a comparison.
var (
	Page     = csvout.Entry{Name: "compare.html", About: "One self-contained page with a sample of both models' saliency maps, which can be tagged there."}
	Outcomes = csvout.Entry{
		Name: "outcomes.csv", About: "A row for each item and outcome.",
		Layout: csvout.Layout{
			Columns:  []csvout.Column{scoreout.ItemColumn, outcomeColumn, {"answers", "how many answers have that outcome"}, {"share", "their share of the item's answers"}},
			Telltale: "item outcome answers share",
		},
	}
	Tags = csvout.Entry{
		Name: "tags.csv", About: "A row for each map in the sample, to fill in and give to `--tags`. One that exists is never replaced.",
		Layout: csvout.Layout{
			Columns:  withFindings("write 1 for: ", csvout.Column{keyColumn, "the map's key, which must stay as it is"}, scoreout.ItemColumn, scoreout.IDColumn, outcomeColumn, modelColumn),
			Telltale: "map item id outcome model keywords_captured",
		},
	}
	Tallies = csvout.Entry{
		Name: "tallies.csv", About: "A row for each item, model and outcome. It is written with `--tags`.",
		Layout: csvout.Layout{
			Columns: withFindings("how many have the tag: ", scoreout.ItemColumn, modelColumn, outcomeColumn,
				csvout.Column{"maps", "how many maps are in the sample"}, csvout.Column{"tagged", "how many of them have any tag"}),
			Telltale: "item model outcome maps tagged",
		},
	}

	Files = []csvout.Entry{Page, Outcomes, Tags, Tallies}
)

func withFindings(lead string, columns ...csvout.Column) []csvout.Column {
	for _, finding := range Findings {
		columns = append(columns, csvout.Column{finding.Column, lead + strings.ToLower(finding.Label)})
	}
	return columns
}
