package server

import (
	"net/http"
	"strings"

	"github.com/mechtrace/mechtrace/internal/output/report"
	"github.com/mechtrace/mechtrace/transcript"
)

// Notice is what users must be told about the model in use; it may be empty.
func (s *Server) Notice() string { return s.active.Load().notice() }

// ModelName names the model in use.
func (s *Server) ModelName() string { return s.active.Load().Name }

func (m *runner) notice() string {
	notice := m.model.Notice()
	if notice != "" && m.ID != starter.ID && m.model.Info().Conversations > len(m.scheme.examples()) {
		notice = "This model learned partly from made-up conversations, model-written and model-labelled. Label more of your own turns to outweigh them."
	}
	if !sameClasses(m.scheme.Codebook, m.model.Codebook()) {
		notice = strings.TrimSpace(notice + " The model's codebook is not that of this workspace's labels; retraining makes one that is.")
	}
	return notice
}

func (m *runner) legend(labels scheme) report.Legend {
	return report.Legend{Classes: m.model.Codebook().Classes, LabelClasses: labels.Codebook.Classes}
}

func (s *Server) describeWorkspace(w http.ResponseWriter, _ *request) error {
	m := s.active.Load()
	coders, err := s.store.Coders()
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, struct {
		Model      int64                  `json:"model"`
		Backend    string                 `json:"backend"`
		Notice     string                 `json:"notice"`
		Upload     int64                  `json:"upload_limit"`
		Dimensions []transcript.Dimension `json:"dimensions"`
		Codebook   string                 `json:"codebook"`
		Coders     []string               `json:"coders"`
		SignIn     bool                   `json:"sign_in"`
		report.Legend
	}{m.ID, s.device.Name(), m.notice(), s.limits.Upload, m.scheme.Codebook.AllDimensions(), m.scheme.version(), append([]string{}, coders...), s.access.NeedsToken(), m.legend(m.scheme)})
}
