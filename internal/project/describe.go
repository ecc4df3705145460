package project

import (
	"cmp"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/transcript"
)

// Notice is what users must be told about the model in use; it may be empty.
func (p *Project) Notice() string { return p.active.Load().notice() }

// ModelName names the model in use.
func (p *Project) ModelName() string { return p.active.Load().Name }

func (m *runner) notice() string {
	notice := m.model.Notice()
	if m.ID == reasonsID {
		notice = "The model in use finds the giving of reasons, not reasoning about how things work; for that, choose the starter under Models. " + notice
	} else if notice != "" && !isReadyMade(m.ID) && !m.model.FromStarter() && !m.model.FromExamplesAlone() && m.model.Info().Conversations > len(m.scheme.examples()) {
		notice = "This model learned partly from made-up conversations, model-written and model-labelled. Label more of your own turns to outweigh them."
	}
	if !sameClasses(m.scheme.Codebook, m.model.Codebook()) {
		notice += " The model's codebook is not that of this workspace's labels; retraining makes one that is."
	}
	for _, caveat := range m.caveats.list() {
		notice += " Note: " + caveat + "."
	}
	return strings.TrimSpace(notice)
}

func (m *runner) legend(labels scheme) report.Legend {
	return report.Legend{Classes: m.model.Codebook().Classes(), LabelClasses: labels.Codebook.Classes()}
}

// A Description says which model and codebook are in use, and who has coded. Codebook is a version, to send back with a change.
type Description struct {
	Model      int64                  `json:"model"`
	Backend    string                 `json:"backend"`
	Notice     string                 `json:"notice"`
	Dimensions []transcript.Dimension `json:"dimensions"`
	Codebook   string                 `json:"codebook"`
	Coders     []string               `json:"coders"`
	Renames    []Rename               `json:"renames"`
	report.Legend
	ReadsPhenomenon bool `json:"reads_phenomenon"`
	// Preparing is set until the model can run.
	Preparing *Preparation `json:"preparing,omitempty"`
	// Untidy warns, until there is room to rebuild the workspace's file, that erased text may linger in it.
	Untidy string `json:"untidy,omitempty"`
}

// Describe describes the project as it is now.
func (p *Project) Describe() (Description, error) {
	m := p.active.Load()
	coders, err := p.store.Coders()
	renames, renamesErr := p.renames()
	var untidy string
	if err := p.store.Tidy(); err != nil {
		untidy = err.Error()
	}
	return Description{m.ID, p.config.Device.Name(), m.notice(), m.scheme.Codebook.Dimensions, m.scheme.version(), append([]string{}, coders...), renames, m.legend(m.scheme),
		m.model.ReadsPhenomenon(), m.preparing.state.Load(), untidy}, cmp.Or(err, renamesErr)
}
