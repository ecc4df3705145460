package output

import (
	"bytes"
	"io"

	"github.com/mechtrace/mechtrace/internal/output/figure"
	"github.com/mechtrace/mechtrace/internal/output/ranking"
)

var plots = &Output{
	Name: "best-moment.FORMAT, plots/001-NAME.FORMAT", Patterns: []string{"best-moment.*", "plots/*"},
	About: "A figure of the best moment of the corpus, and one of each conversation's.", Analyze: OnPlots,
	start: func(a *Analysis, _ string, to Destination) (writer, error) {
		best := ranking.Top[[]byte]{N: 1}
		save := func(name string, plot []byte) error {
			return a.write(to, name, func(w io.Writer) error {
				_, err := w.Write(plot)
				return err
			})
		}
		add := func(item Item) error {
			var plot bytes.Buffer
			if err := figure.Write(&plot, a.Plots, item.Result, a.Window, a.Notice()); err != nil {
				return err
			}
			m := item.Moments(a.Window, 1)[0]
			best.Offer(ranking.OfMoment(m.First, m.Last, m.Score, a.Window), plot.Bytes)
			return save("plots/"+a.numbered(item, a.Plots), plot.Bytes())
		}
		return writer{add, func() error {
			if found := best.Best(); found != nil {
				return save("best-moment."+a.Plots, found[0])
			}
			return nil
		}}, nil
	},
}

// oneFigure's Add fails if the conversation has no moment of the rank that Options.Moment asks for.
func oneFigure(format string) *Output {
	return &Output{
		Name: "figure." + format, About: "A figure of one moment of one conversation.", InApp: true, OfOne: true,
		start: func(a *Analysis, name string, to Destination) (writer, error) {
			return writer{add: func(item Item) error {
				return a.write(to, name, func(w io.Writer) error {
					return figure.WriteMoment(w, format, item.Result, a.Window, max(a.Moment, 1), a.Notice())
				})
			}}, nil
		},
	}
}
